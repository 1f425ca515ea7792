// What providers' events become: TraceLogging's starts and stops are slices, ezEngine's events are
// what that engine means by them, and the rest are rows of `event`.
#pragma once

#include "readers/etl/arguments.h"
#include "readers/etl/threads.h"
#include "readers/etl/types.h"

// Set the first two members and leave the rest zero.
struct tkl_etl_events {
    struct tkl_etl_threads *threads;
    struct tkl_etl_arguments *args;
    struct tkl_row_writer *rows;
    tkl_name_id level_key, opcode_key, version_key, task_key, keywords_key;
    tkl_name_id correlation_key, text_key, type_key, log_message;

    TKL_ARRAY(struct tkl_etl_open_scope) scopes;
    size_t free_scope;
    struct tkl_map innermost; // by utid and provider
    struct tkl_map started;   // the sites that have begun a scope
};

void tkl_etl_events_deinit(struct tkl_etl_events *events);

// A row of `event`, with the fields if there are any.
void tkl_etl_event_add(struct tkl_etl_events *events, const struct tkl_etl_record_type *type,
                       const struct tkl_etl_record *record, const struct tkl_etl_event *event,
                       const struct tkl_etl_fields *fields);

// False if the event is malformed, in which case it is kept with the fields that could be read.
bool tkl_etl_tracelogging_add(struct tkl_etl_events *events, const struct tkl_etl_record_type *type,
                              const struct tkl_etl_record *record,
                              const struct tkl_etl_event *event);
