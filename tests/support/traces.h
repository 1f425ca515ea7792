// What tests ask of a trace. Inline, since the tests of base and os do not link the model.
#pragma once

#include "model/builder.h"
#include "model/trace.h"
#include "support/test.h"

// Destroys the builder.
static inline struct tkl_trace *finish_builder(struct tkl_builder *builder)
{
    struct tkl_error err;
    struct tkl_trace *trace = tkl_builder_into_trace(builder, true, &err);
    assert_ok(trace);
    return trace;
}

// 0 if it has no row.
static inline int64_t stat_value(struct tkl_trace *trace, const char *name)
{
    size_t count;
    const struct tkl_stats *stats = tkl_trace_table(trace, TKL_KIND_STATS, &count);
    for (size_t i = 0; i < count; i++)
        if (tkl_str_is(tkl_name_text(tkl_trace_name(trace, stats[i].name)), name))
            return stats[i].value;
    return 0;
}

static inline bool tells_of_loss(struct tkl_trace *trace)
{
    size_t count;
    const struct tkl_stats *stats = tkl_trace_table(trace, TKL_KIND_STATS, &count);
    for (size_t i = 0; i < count; i++)
        if (stats[i].value > 0 &&
            tkl_str_is(tkl_name_text(tkl_trace_name(trace, stats[i].severity)), "data_loss"))
            return true;
    return false;
}

static inline int64_t record_count(struct tkl_trace *trace)
{
    size_t count;
    const struct tkl_event_type *types = tkl_trace_table(trace, TKL_KIND_EVENT_TYPE, &count);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += types[i].count;
    return total;
}
