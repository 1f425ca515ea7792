// The names of the fields of the messages that are known, for `dump` and `event_type`.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum tkl_proto_type {
    TKL_PROTO_UINT,
    TKL_PROTO_INT,
    TKL_PROTO_BOOL,
    TKL_PROTO_FIXED64,
    TKL_PROTO_DOUBLE,
    TKL_PROTO_TEXT,
    TKL_PROTO_BYTES,
    TKL_PROTO_MESSAGE,
};

// A message is an array of these, up to one whose number is 0.
struct tkl_proto_field {
    uint32_t number;
    const char *name;
    enum tkl_proto_type type;
    bool repeated;
    const struct tkl_proto_field *message; // or NULL, if its own fields are not known
};

extern const struct tkl_proto_field tkl_proto_trace_packet[];

// NULL if it is not known. `message` may be NULL.
const struct tkl_proto_field *tkl_proto_find(const struct tkl_proto_field *message,
                                             uint32_t number);

// What a packet with this payload is called: "track_event", or "packet_1234" in `spare`.
const char *tkl_payload_name(uint32_t number, char spare[static 24]);
