// Decides which inputs share a machine, and what to add to the times of each.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/units.h"
#include "export/merge.h"

// The date at which a clock read zero tells one boot from another. Within one boot it changes only
// if the date is set or the machine sleeps. These allow for the errors of measuring it.
#define SAME_START_NS 1000000
#define SAME_START_ON_ONE_HOST_NS 100000000
#define OTHER_START_NS 1000000000

#define MOST_DRIFT_NS 10000000 // past this, no one offset fits the whole of a trace
#define MOST_TS (INT64_C(1) << 62)

enum likeness {
    UNKNOWN,
    SAME,
    DIFFERENT
};

enum merit {
    NO_CLOCK,
    UNSTEADY,
    WALL_CLOCK,
    SNAPSHOTS_OF_BOTH,
    SNAPSHOTS_OF_ONE,
    OWN_CLOCK,
    PLACED
};

struct party {
    struct tkl_merge_input *input;
    struct tkl_origin origin;
    enum merit merit; // of the best way to align it so far
};

static enum likeness compare(const char *a, const char *b)
{
    return !a || !b ? UNKNOWN : strcmp(a, b) == 0 ? SAME : DIFFERENT;
}

// Negative if the two do not say.
static int64_t distance_of_starts(const struct tkl_origin *a, const struct tkl_origin *b)
{
    const struct tkl_clock_lead *wall_a = &a->leads[TKL_ON_REALTIME],
                                *wall_b = &b->leads[TKL_ON_REALTIME];
    int64_t least = -1;
    for (size_t clock = 0; wall_a->is_known && wall_b->is_known && clock < TKL_ON_REALTIME;
         clock++) {
        if (!a->leads[clock].is_known || !b->leads[clock].is_known)
            continue;
        int64_t distance = tkl_distance(tkl_sub_clamped(wall_a->ns, a->leads[clock].ns),
                                        tkl_sub_clamped(wall_b->ns, b->leads[clock].ns));
        least = least < 0 ? distance : TKL_MIN(least, distance);
    }
    return least;
}

static enum likeness compare_boots(const struct party *a, const struct party *b)
{
    enum likeness ids = compare(a->origin.boot_id, b->origin.boot_id);
    enum likeness hosts = compare(a->origin.host_name, b->origin.host_name);
    enum likeness said = compare(a->input->machine, b->input->machine);
    int64_t distance = distance_of_starts(&a->origin, &b->origin);
    if (ids)
        return ids;
    if (distance > OTHER_START_NS)
        return DIFFERENT;
    if (said || hosts == DIFFERENT)
        return said ? said : DIFFERENT;
    return distance >= 0 && distance <= (hosts ? SAME_START_ON_ONE_HOST_NS : SAME_START_NS)
               ? SAME
               : UNKNOWN;
}

// Containers share a boot, and so its clocks, but each has its own ids, and its own host name.
static enum likeness compare_machines(const struct party *a, const struct party *b)
{
    enum likeness said = compare(a->input->machine, b->input->machine);
    enum likeness hosts = compare(a->origin.host_name, b->origin.host_name);
    enum likeness boots = compare_boots(a, b);
    return said ? said : hosts == DIFFERENT || !boots ? hosts : boots;
}

static bool can_unite(const struct party *parties, size_t count, size_t one, size_t other)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; parties[i].input->machine_input == one && j < count; j++)
            if (parties[j].input->machine_input == other &&
                compare_machines(&parties[i], &parties[j]) == DIFFERENT)
                return false;
    return true;
}

static void group_machines(const struct party *parties, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            size_t one = parties[i].input->machine_input, other = parties[j].input->machine_input;
            if (one == other || compare_machines(&parties[i], &parties[j]) != SAME ||
                !can_unite(parties, i + 1, one, other))
                continue;
            for (size_t k = 0; k <= i; k++)
                if (parties[k].input->machine_input == TKL_MAX(one, other))
                    parties[k].input->machine_input = TKL_MIN(one, other);
        }
    }
}

// Takes the best clock that it shares with one that has been placed, if that is the best so far.
static void consider(struct party *party, const struct party *placed, size_t placed_index)
{
    struct tkl_merge_input *input = party->input;
    for (enum tkl_system_clock clock = compare_boots(party, placed) == SAME ? 0 : TKL_ON_REALTIME;
         clock < TKL_SYSTEM_CLOCKS; clock++) {
        struct tkl_clock_lead own = party->origin.leads[clock], other = placed->origin.leads[clock];
        int64_t drift_ns = tkl_add_clamped(own.drift_ns, other.drift_ns);
        enum merit merit = drift_ns > MOST_DRIFT_NS ? UNSTEADY
                           : clock == TKL_ON_REALTIME
                               ? WALL_CLOCK
                               : SNAPSHOTS_OF_BOTH + (clock == party->origin.clock) +
                                     (clock == placed->origin.clock);
        if (!own.is_known || !other.is_known || merit <= party->merit)
            continue;
        party->merit = merit;
        input->clock = clock;
        input->partner = placed_index;
        input->drift_ns = drift_ns;
        input->offset_ns =
            tkl_add_clamped(placed->input->offset_ns, tkl_sub_clamped(own.ns, other.ns));
    }
}

static void place(struct party *parties, size_t count, size_t index)
{
    for (size_t i = 0; i < count; i++)
        if (parties[i].merit != PLACED)
            consider(&parties[i], &parties[index], index);
}

static bool tells_of_clocks(const struct tkl_origin *origin)
{
    bool any = false;
    for (size_t clock = 0; clock < TKL_SYSTEM_CLOCKS; clock++)
        any |= origin->leads[clock].is_known;
    return any;
}

static bool may_share_a_boot_clock(const struct party *a, const struct party *b)
{
    bool any = false;
    for (size_t clock = 0; clock < TKL_ON_REALTIME; clock++)
        any |= a->origin.leads[clock].is_known && b->origin.leads[clock].is_known;
    return any && compare_boots(a, b) == UNKNOWN;
}

static bool refuse(const struct party *parties, size_t index, struct tkl_error *err)
{
    const struct party *party = &parties[index], *first = parties;
    const char *cause =
        party->merit == UNSTEADY ? "the clock that it shares jumped or drifted by over 10 ms"
        : !tells_of_clocks(&party->origin) ? "it does not say which clock it is on"
        : !tells_of_clocks(&first->origin) ? "the first input does not say which clock it is on"
        : may_share_a_boot_clock(party, first)
            ? "nothing shows that it is of the first input's boot; if it is, give --same-machine"
        : compare_boots(party, first) == DIFFERENT
            ? "it is of another boot or machine than the first input"
            : "it shares no clock with the first input";
    int64_t starts_ns = tkl_sub_clamped(
        tkl_add_clamped(tkl_trace_bounds(first->input->trace).start_ts, first->input->offset_ns),
        tkl_trace_bounds(party->input->trace).start_ts);
    tkl_error_set(
        err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
        "cannot be aligned: %s. --offset %zu=TIME says what to add to its times: 0 if the "
        "clocks are one, %" PRId64 " to line up the starts",
        cause, index + 1, starts_ns);
    tkl_error_name_file(err, party->input->name);
    return false;
}

// The surest link first, so that the wall clock is never used where a better chain exists.
static bool place_all(struct party *parties, size_t count, struct tkl_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (parties[i].input->alignment != TKL_ALIGNED_BY_CLOCK)
            place(parties, count, i);
    for (;;) {
        size_t best = count;
        for (size_t i = 0; i < count; i++)
            if (parties[i].merit != PLACED &&
                (best == count || parties[i].merit > parties[best].merit))
                best = i;
        if (best == count)
            return true;
        if (parties[best].merit <= UNSTEADY)
            return refuse(parties, best, err);
        parties[best].merit = PLACED;
        place(parties, count, best);
    }
}

static struct tkl_bounds moved_bounds(const struct tkl_merge_input *input)
{
    struct tkl_bounds bounds = tkl_trace_bounds(input->trace);
    return (struct tkl_bounds){tkl_add_clamped(bounds.start_ts, input->offset_ns),
                               tkl_add_clamped(bounds.end_ts, input->offset_ns)};
}

static bool check_range(const struct tkl_merge_input *input, struct tkl_error *err)
{
    struct tkl_bounds bounds = moved_bounds(input);
    if (bounds.start_ts > -MOST_TS && bounds.end_ts < MOST_TS)
        return true;
    tkl_error_set(err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                  "an offset of %" PRId64 " ns puts its times out of range", input->offset_ns);
    tkl_error_name_file(err, input->name);
    return false;
}

bool tkl_merge_align(struct tkl_merge_input *inputs, size_t count, struct tkl_error *err)
{
    struct party *parties = calloc(count + 1, sizeof *parties);
    if (!parties)
        return tkl_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        struct tkl_merge_input *input = &inputs[i];
        input->alignment = input->has_offset ? TKL_ALIGNED_BY_OFFSET
                           : i               ? TKL_ALIGNED_BY_CLOCK
                                             : TKL_ALIGNED_FIRST;
        input->offset_ns = input->has_offset ? input->offset_ns : 0;
        input->machine_input = i;
        parties[i] = (struct party){input, tkl_trace_origin(input->trace),
                                    input->alignment == TKL_ALIGNED_BY_CLOCK ? NO_CLOCK : PLACED};
    }
    group_machines(parties, count);
    bool ok = place_all(parties, count, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = check_range(&inputs[i], err);
    free(parties);
    return ok;
}

struct tkl_bounds tkl_merge_bounds(const struct tkl_merge_input *inputs, size_t count)
{
    struct tkl_bounds all = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < count; i++) {
        struct tkl_bounds own = moved_bounds(&inputs[i]);
        if (tkl_trace_row(inputs[i].trace, TKL_KIND_BOUNDS, 0))
            all = (struct tkl_bounds){TKL_MIN(all.start_ts, own.start_ts),
                                      TKL_MAX(all.end_ts, own.end_ts)};
    }
    return all.start_ts <= all.end_ts ? all : (struct tkl_bounds){0, 0};
}

static void describe_clock(struct tkl_buffer *text, const struct tkl_merge_input *inputs,
                           size_t index)
{
    const struct tkl_merge_input *input = &inputs[index];
    if (input->alignment == TKL_ALIGNED_FIRST) {
        tkl_buffer_printf(text, "keeps its times");
        return;
    }
    tkl_buffer_printf(text, "moved by %+" PRId64 " ns, ", input->offset_ns);
    if (input->alignment == TKL_ALIGNED_BY_OFFSET)
        tkl_buffer_printf(text, "the offset given");
    else if (input->clock == TKL_ON_REALTIME)
        tkl_buffer_printf(text,
                          "by the wall clock, which is only as exact as its dates and those of %s",
                          inputs[input->partner].name);
    else
        tkl_buffer_printf(text, "by the %s clock that it shares with %s",
                          tkl_system_clock_name(input->clock), inputs[input->partner].name);
    if (input->alignment == TKL_ALIGNED_BY_CLOCK && input->drift_ns)
        tkl_buffer_printf(text, " (it drifted by %s)", tkl_label_duration(input->drift_ns).text);
    struct tkl_bounds own = moved_bounds(input), before = tkl_merge_bounds(inputs, index);
    int64_t gap_ns = TKL_MAX(own.start_ts - before.end_ts, before.start_ts - own.end_ts);
    if (index && gap_ns > 0)
        tkl_buffer_printf(text, "; it lies %s from the inputs before it",
                          tkl_label_duration(gap_ns).text);
}

struct tkl_merge_note tkl_merge_describe(const struct tkl_merge_input *inputs, size_t index)
{
    const struct tkl_merge_input *input = &inputs[index];
    struct tkl_buffer text = {0};
    describe_clock(&text, inputs, index);
    if (input->machine_input != index)
        tkl_buffer_printf(&text, "; threads joined with those of %s where their lives overlap",
                          inputs[input->machine_input].name);
    else if (index)
        tkl_buffer_printf(&text, "; threads kept apart, as another machine's%s",
                          input->machine ? "" : " (--same-machine joins them)");
    struct tkl_merge_note note;
    snprintf(note.text, sizeof note.text, "%.*s",
             TKL_STR_ARGS(text.failed ? TKL_STR("(out of memory for the details)")
                                      : tkl_buffer_str(&text)));
    tkl_buffer_deinit(&text);
    return note;
}
