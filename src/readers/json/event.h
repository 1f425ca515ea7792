// Decodes one event, whose keys may come in any order. Any thread: nothing here needs the builder.
#pragma once

#include "readers/json/arguments.h"
#include "readers/phases.h"

// A `pid` or `tid` is a number from 0 up, or absent, or else the complement of a tkl_local_name.
#define TKL_JSON_ABSENT INT64_MIN

// As struct tkl_phase_event, but with a worker's names.
struct tkl_json_event {
    int64_t ts, dur; // `ts` may be absent in metadata
    int64_t pid, tid;
    uint64_t id, bind_id;
    tkl_local_name name, category, id_space, id_text;
    uint32_t start, size;           // in the text
    uint32_t args_start, args_size; // among the packed arguments
    char phase;
    uint8_t instant_scope, id_scope;
    bool binds_to_enclosing, flow_in, flow_out;
};

// Takes the object that the scanner is at. Unless the scanner fails, returns why the object is no
// event, or NULL. For `{}`, with which some writers end their array, that is NULL with no phase.
const char *tkl_json_decode_event(struct tkl_json_scanner *in, struct tkl_local_names *names,
                                  struct tkl_json_arguments *arguments,
                                  struct tkl_json_event *event);
