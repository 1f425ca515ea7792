#include "analysis/check/losses.h"

enum {
    NOTHING = 0,
    FRAMES = 1 << TKL_SUBJECT_FRAME,
    ZONES = 1 << TKL_SUBJECT_ZONE,
    COUNTERS = 1 << TKL_SUBJECT_COUNTER,
    ANYTHING = FRAMES | ZONES | COUNTERS,
};

// By name, since that is all that a stored trace keeps of the module that counted the loss.
static const struct reach {
    unsigned kinds;
    bool distorts;
    const char *names;
} reaches[] = {
    // Stack samples and their symbols.
    {NOTHING, false,
     "callers_not_kept etl_stack_keys_undefined perf_callers_unknown perf_cpu_lost_records "
     "perf_guardrail_stops perf_mappings_not_inherited perf_samples_lost perf_samples_skipped "
     "perf_stacks_not_unwound perf_throttled symbol_file_mismatch symbol_file_unsupported "
     "symbolizer_failed"},
    // Scheduling.
    {NOTHING, false,
     "mismatched_sched_switch_tids perf_task_records_lost perf_threads_not_attached "
     "sched_times_adjusted task_state_invalid utrace_backward_switches wpr_trace_lost"},
    // Arguments, flows, self times and the ends of long texts.
    {NOTHING, false,
     "arguments_too_deep ctf_texts_cut etl_probe_texts_cut json_dropped_arguments names_cut "
     "old_args_forgotten probe_flows_forgotten self_times_overstated values_cut"},
    {ZONES, false,
     "ctf_zones_without_thread events_without_id probe_spans_unsound slices_on_counter_tracks "
     "utrace_bad_cpu_batches utrace_bad_gpu_frames zones_too_deep"},
    {COUNTERS, false, "counter_values_invalid counter_values_without_track"},
    {ZONES | COUNTERS, false, "utrace_bad_stat_batches"},
    {ZONES, true, "zone_times_adjusted"},
    {FRAMES | COUNTERS, true, "utrace_values_adrift"},
    {FRAMES | ZONES, true,
     "tracedat_clock_unscaled tracedat_clocks_differ tracedat_time_backwards utrace_no_clock"},
};

static struct reach reach_of(struct tkl_str name)
{
    for (size_t i = 0; i < TKL_COUNT_OF(reaches); i++) {
        if (tkl_str_lists(tkl_str_of(reaches[i].names), ' ', name))
            return reaches[i];
    }
    return (struct reach){ANYTHING};
}

struct tkl_bearing tkl_losses_bearing_on(struct tkl_trace *trace, unsigned kinds,
                                         struct tkl_str allowed)
{
    struct tkl_bearing bearing = {0};
    size_t count;
    const struct tkl_stats *stats = tkl_trace_table(trace, TKL_KIND_STATS, &count);
    for (const struct tkl_stats *stat = stats; count--; stat++) {
        struct tkl_str name = tkl_name_text(tkl_trace_name(trace, stat->name));
        if (stat->value <= 0 || tkl_str_lists(allowed, ',', name) ||
            tkl_str_is(tkl_name_text(tkl_trace_name(trace, stat->severity)), "info"))
            continue;
        struct reach reach = reach_of(name);
        const char **first = reach.distorts ? &bearing.distorts : &bearing.omits;
        if ((reach.kinds & kinds) && !*first)
            *first = name.data ? name.data : TKL_DAMAGED_BLOCKS;
    }
    return bearing;
}
