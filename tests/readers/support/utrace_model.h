// Reads Unreal traces into the model, and shows the result in forms that are easy to compare.
#pragma once

#include "base/array.h"
#include "model/trace.h"
#include "support/test.h"

struct utrace_zone {
    int64_t track_id, ordinal, ts, dur;
    uint32_t depth;
    tkl_name_id name;
};

struct utrace_model {
    struct tkl_trace *trace;
    TKL_ARRAY(struct utrace_zone) zones; // by track, in order of begin
    struct tkl_buffer text;
};

// Fails the test if the trace does not open. `piece_bytes` may be 0, for any amount.
struct utrace_model utrace_model_read(struct tkl_str bytes, size_t piece_bytes);
void utrace_model_deinit(struct utrace_model *model);

// Empty for no name.
const char *utrace_model_name(const struct utrace_model *model, int64_t id);
int64_t utrace_model_stat(const struct utrace_model *model, const char *name);
// The sum of the stats that commands warn of.
int64_t utrace_model_losses(const struct utrace_model *model);

// Each zone as "..NAME TS+DUR KEY=VALUE;", with a dot for each level. Valid until the next call.
struct tkl_str utrace_model_zones(struct utrace_model *model);
