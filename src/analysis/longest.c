#include "analysis/longest.h"

#include "analysis/zone_scan.h"
#include "model/args.h"
#include "model/zone_args.h"
#include "os/pool.h"

struct job {
    const struct tkl_filter *filter;
    struct tkl_longest_zones workers[TKL_MAX_WORKERS];
};

static bool outranks(const struct tkl_long_zone *a, const struct tkl_long_zone *b)
{
    return a->self_dur != b->self_dur   ? a->self_dur > b->self_dur
           : a->track_id != b->track_id ? a->track_id < b->track_id
                                        : a->ordinal < b->ordinal;
}

static void offer(struct tkl_longest_zones *longest, const struct tkl_long_zone *zone)
{
    size_t i = longest->count;
    for (; i && outranks(zone, &longest->zones[i - 1]); i--) {
        if (i < TKL_LONGEST_ZONES)
            longest->zones[i] = longest->zones[i - 1];
    }
    if (i < TKL_LONGEST_ZONES)
        longest->zones[i] = *zone;
    longest->count += longest->count < TKL_LONGEST_ZONES;
}

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    (void)err;
    struct job *job = context;
    struct tkl_longest_zones *longest = &job->workers[visit->worker];
    const struct tkl_slices *slices = visit->slices;
    int64_t least = TKL_MAX(longest->zones[TKL_LONGEST_ZONES - 1].self_dur, 1);
    for (size_t row = visit->first_new; row < slices->count; row++) {
        if (TKL_LIKELY(slices->self_dur[row] < least) ||
            !tkl_filter_has_time(job->filter, slices->ts[row], slices->end_ts[row]))
            continue;
        offer(longest, &(struct tkl_long_zone){slices->ts[row], tkl_slices_dur(slices, row),
                                               slices->self_dur[row], visit->stream->owner,
                                               tkl_slices_ordinal(slices, row), slices->name[row]});
        least = TKL_MAX(longest->zones[TKL_LONGEST_ZONES - 1].self_dur, 1);
    }
    return true;
}

bool tkl_find_longest_zones(struct tkl_longest_zones *longest, struct tkl_trace *trace,
                            const struct tkl_filter *filter, struct tkl_error *err)
{
    *longest = (struct tkl_longest_zones){0};
    struct job job = {filter};
    if (!tkl_scan_whole_zones(trace, filter, visit_block, &job, err))
        return false;
    for (size_t worker = 0; worker < TKL_MAX_WORKERS; worker++) {
        for (size_t i = 0; i < job.workers[worker].count; i++)
            offer(longest, &job.workers[worker].zones[i]);
    }
    return true;
}

static struct tkl_str first_text(struct tkl_trace *trace, struct tkl_str args)
{
    struct tkl_cursor in = tkl_cursor_of(args);
    for (struct tkl_arg arg; tkl_args_next(&in, &arg);) {
        if (arg.type == TKL_ARG_TYPE_TEXT)
            return arg.text;
        if (arg.type == TKL_ARG_TYPE_NAME)
            return tkl_name_text(tkl_trace_name(trace, arg.integer));
    }
    return TKL_STR("");
}

void tkl_describe_zone(struct tkl_buffer *text, struct tkl_trace *trace, int64_t track_id,
                       int64_t ordinal)
{
    struct tkl_rows rows = {0};
    struct tkl_zone_arg_walk walk = tkl_zone_arg_walk(trace, track_id, ordinal, 1, &rows);
    struct tkl_str set, found = {0};
    while (!found.size && tkl_zone_arg_walk_next(&walk, &ordinal, &set))
        found = first_text(trace, set);
    tkl_buffer_put_str(text, found);
    tkl_rows_deinit(&rows);
}
