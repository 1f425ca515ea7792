// One query on many traces, a trace to a core. Answers come in the order in which the traces were
// added, on the thread that adds them. Only a few traces for each core are in hand at once, so
// memory depends neither on their number nor on the size of their answers.
#pragma once

#include "fleet/spool.h"
#include "readers/reader.h"

struct tkl_fleet;

struct tkl_answer {
    const char *path;
    struct tkl_error error;  // of kind TKL_ERROR_NONE if the trace answered
    struct tkl_spool rows;   // empty if it did not
    struct tkl_buffer notes; // for the caller's own use
};

struct tkl_fleet_options {
    const char *query; // the last statement gives the rows; those before it may only prepare
    struct tkl_read_options reading; // for each trace
    void *context;

    // These two may be NULL, and run on any thread. The first can narrow `filter` before the
    // query, which fails if it does; the second sees the trace afterwards, failed or not.
    bool (*before)(void *context, struct tkl_answer *answer, struct tkl_trace *trace,
                   struct tkl_filter *filter, struct tkl_arena *arena, struct tkl_error *err);
    void (*after)(void *context, struct tkl_answer *answer, struct tkl_trace *trace);

    // A failure here stops the fleet, whereas that of a trace does not.
    bool (*receive)(void *context, const struct tkl_answer *answer, struct tkl_error *err);
};

// Fails if the query is wrong whatever the trace. What the options point to must outlive the fleet.
struct tkl_fleet *tkl_fleet_create(const struct tkl_fleet_options *options, struct tkl_error *err);
// Drops the answers that have not been received.
void tkl_fleet_destroy(struct tkl_fleet *fleet);

// The names of the query's columns, which the fleet owns.
const char *const *tkl_fleet_columns(const struct tkl_fleet *fleet, size_t *count);

// Adds a trace, or those in a folder: see paths.h. May deliver earlier answers.
bool tkl_fleet_add(struct tkl_fleet *fleet, const char *path, struct tkl_error *err);
// Delivers all that are left.
bool tkl_fleet_finish(struct tkl_fleet *fleet, struct tkl_error *err);
