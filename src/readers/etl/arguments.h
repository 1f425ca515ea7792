// Turns the fields that `dump` would show into a set of arguments, with keys like `items[2].size`.
#pragma once

#include "base/map.h"
#include "model/args.h"
#include "model/builder.h"
#include "readers/etl/tracelogging.h"

struct tkl_etl_arguments {
    struct tkl_record_sink sink;
    struct tkl_etl_output out; // leads to that sink
    struct tkl_builder *builder;
    struct tkl_buffer set;
    struct tkl_map keys; // by parent, and a hash of the name or the index
    size_t depth;
    struct tkl_etl_scope {
        tkl_name_id key;
        bool is_array;
        uint32_t count;
    } scopes[2 * TKL_ETL_MAX_STRUCT_DEPTH + 2];
};

// They must not move afterwards.
void tkl_etl_arguments_init(struct tkl_etl_arguments *args, struct tkl_builder *builder);
void tkl_etl_arguments_deinit(struct tkl_etl_arguments *args);

// What has gone to `out` since the last call. Valid until more does.
static inline struct tkl_str tkl_etl_arguments_take(struct tkl_etl_arguments *args)
{
    struct tkl_str set = tkl_buffer_str(&args->set);
    args->set.size = 0;
    return set;
}
