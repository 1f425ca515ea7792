#include "readers/utrace/analyzers/steps.h"

#include "readers/utrace/analyzers/cpu/batch.h"

#define LAST_UE4_PROTOCOL 4

const struct tkl_stat tkl_utrace_stat_adrift = {
    "utrace_values_adrift", TKL_ERROR,
    "frames and stats that were sent as steps, whose times or totals lack some of the steps"};

void tkl_utrace_step(struct tkl_utrace_import *import, const struct tkl_utrace_event *event,
                     struct tkl_utrace_stepped *stepped, uint64_t step)
{
    uint64_t start_cycle = tkl_utrace_get_info(event->reader).start_cycle;
    stepped->cycle += step;
    // A true cycle can be a little before the start, but is never nearer to 0 than to it.
    bool follows_gap = tkl_utrace_gaps(import, event->thread) > 0;
    bool lacks_first = stepped->cycle < (follows_gap ? start_cycle : start_cycle / 2);
    stepped->is_adrift |= follows_gap || lacks_first;
    import->has_drift |= stepped->is_adrift;
    if (!lacks_first)
        return;
    stepped->cycle = TKL_MAX(start_cycle + stepped->cycle, import->frame_cycle);
    tkl_utrace_catch_up(stepped, tkl_utrace_passed_cycle(import, event->thread));
}

struct steps {
    struct tkl_utrace_import *import;
};

// False, which retires the analyzer, in a trace of UE 5.
static bool pass(struct steps *steps, const struct tkl_utrace_event *event, uint64_t cycle)
{
    struct tkl_utrace_import *import = steps->import;
    return tkl_utrace_get_info(event->reader).protocol <= LAST_UE4_PROTOCOL &&
           (cycle <= tkl_utrace_passed_cycle(import, event->thread) ||
            tkl_builder_allocated(import->builder,
                                  tkl_map_set(&import->passed_cycles, event->thread, 0, cycle)));
}

static bool on_cycle(void *context, const struct tkl_utrace_event *event)
{
    return pass(context, event, tkl_utrace_uint_at(event, 0));
}

// Batches are most of a trace, so one that has no need of it is spared reading them twice.
static bool on_batch(void *context, const struct tkl_utrace_event *event)
{
    struct steps *steps = context;
    struct tkl_str records = tkl_utrace_payload_at(event, 0);
    return pass(steps, event,
                steps->import->has_drift
                    ? tkl_utrace_batch_v1_last_cycle(records)
                    : tkl_utrace_batch_first_cycle(TKL_UTRACE_BATCH_V1, records));
}

static const struct tkl_utrace_route routes[] = {
    {"CpuProfiler", "EventBatch", on_batch, {"Data"}},
    {"Counters", "SetValueInt", on_cycle, {"Cycle"}},
    {"Counters", "SetValueFloat", on_cycle, {"Cycle"}},
    {"Logging", "LogMessage", on_cycle, {"Cycle"}},
    {"Misc", "Bookmark", on_cycle, {"Cycle"}},
};

const struct tkl_utrace_importer tkl_utrace_steps_importer = {
    sizeof(struct steps),
    {TKL_UTRACE_ROUTES(routes)},
};
