// The reader's warnings, as rows of `stats` and of `loss`.
#include "model/losses.h"
#include "readers/utrace/analyzers/import.h"

const struct tkl_stat *const tkl_utrace_warning_stats[] = {
    [TKL_UTRACE_TRUNCATED] = &tkl_stat_truncated,
    [TKL_UTRACE_CORRUPT_PACKET] =
        &(const struct tkl_stat){"utrace_corrupt_packet_bytes", TKL_DATA_LOSS,
                                 "bytes of packets that are corrupt"},
    [TKL_UTRACE_DAMAGED_THREAD] =
        &(const struct tkl_stat){"utrace_damaged_thread_bytes", TKL_DATA_LOSS,
                                 "bytes of threads' streams skipped after damage"},
    [TKL_UTRACE_UNDECLARED] = &(const struct tkl_stat){"utrace_undeclared_events", TKL_DATA_LOSS,
                                                       "important events of an undeclared type"},
    [TKL_UTRACE_BAD_DECLARATION] =
        &(const struct tkl_stat){"utrace_bad_declarations", TKL_ERROR,
                                 "declarations of event types that make no sense"},
    [TKL_UTRACE_LOST_TERMINATOR] =
        &(const struct tkl_stat){"utrace_lost_terminators", TKL_ERROR,
                                 "events whose strings and arrays may be incomplete"},
    [TKL_UTRACE_SERIAL_HOLE] =
        &(const struct tkl_stat){"utrace_missing_serials", TKL_DATA_LOSS,
                                 "numbered events that are missing, as after a late connection"},
    [TKL_UTRACE_LATE_EVENT] = &(const struct tkl_stat){"utrace_late_events", TKL_ERROR,
                                                       "events that came too late to be in order"},
};

static const struct tkl_stat no_clock = {"utrace_no_clock", TKL_ERROR,
                                         "traces that give no clock, so that times are in cycles"};

struct losses {
    struct tkl_utrace_import *import;
    struct tkl_error first, first_hole;
    struct tkl_bracket holes; // among the events that have a serial and a time
};

static void keep_first(struct tkl_error *kept, const struct tkl_utrace_warning *warning)
{
    if (!kept->kind)
        tkl_error_set(
            kept, warning->kind == TKL_UTRACE_TRUNCATED ? TKL_ERROR_TRUNCATED : TKL_ERROR_MALFORMED,
            warning->offset, "%s", warning->message);
}

static void on_warning(void *context, const struct tkl_utrace_warning *warning)
{
    struct losses *losses = context;
    struct tkl_utrace_import *import = losses->import;
    if (warning->thread != TKL_UTRACE_NO_THREAD)
        tkl_builder_allocated(import->builder,
                              tkl_map_set(&import->gaps, warning->thread, 0,
                                          tkl_utrace_gaps(import, warning->thread) + 1));
    keep_first(&losses->first, warning);
    const struct tkl_stat *stat = tkl_utrace_warning_stats[warning->kind];
    if (warning->kind == TKL_UTRACE_SERIAL_HOLE) { // late events may yet fill it
        keep_first(&losses->first_hole, warning);
        losses->holes.builder = import->builder;
        tkl_bracket_add(&losses->holes, stat, (int64_t)warning->count);
    } else {
        tkl_builder_report(import->builder, stat, (int64_t)warning->count, warning->offset, "%s",
                           warning->message);
    }
}

// Events with no serial do not wait for a missing one, so they say nothing of its time.
static bool on_timed(void *context, const struct tkl_utrace_event *event)
{
    struct losses *losses = context;
    uint64_t cycle = event->fields[0] ? tkl_utrace_uint_at(event, 0) : losses->import->frame_cycle;
    if (cycle && !(event->type->flags & TKL_UTRACE_NO_SYNC))
        tkl_bracket_pass(&losses->holes, tkl_utrace_time_ns(event->reader, cycle));
    return true;
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    struct losses *losses = context;
    struct tkl_builder *builder = losses->import->builder;
    struct tkl_utrace_info info = tkl_utrace_get_info(reader);
    tkl_bracket_finish(&losses->holes);
    if (info.missing_serials && losses->first_hole.kind)
        tkl_builder_report(builder, tkl_utrace_warning_stats[TKL_UTRACE_SERIAL_HOLE],
                           (int64_t)info.missing_serials, losses->first_hole.offset, "%s",
                           losses->first_hole.message);
    else
        tkl_builder_count(builder, tkl_utrace_warning_stats[TKL_UTRACE_SERIAL_HOLE],
                          (int64_t)info.missing_serials);
    if (!info.cycle_frequency)
        tkl_builder_count(builder, &no_clock, 1);

    if (info.events)
        return;
    if (!losses->first.kind)
        tkl_error_set(&losses->first, TKL_ERROR_TRUNCATED, TKL_NO_OFFSET,
                      "this Unreal trace ends before its first event");
    tkl_builder_fail(builder, &losses->first);
}

static const struct tkl_utrace_route routes[] = {
    {NULL, NULL, on_timed, {"Cycle"}, .flags = TKL_UTRACE_WITH_FIELD},
    {"Misc", "BeginGameFrame", on_timed},
    {"Misc", "EndGameFrame", on_timed},
};

const struct tkl_utrace_importer tkl_utrace_losses_importer = {
    sizeof(struct losses),
    {TKL_UTRACE_ROUTES(routes), .on_warning = on_warning, .on_end = on_end},
};
