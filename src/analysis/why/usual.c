#include "analysis/why/usual.h"

#include "analysis/durations.h"

#define MOST_TYPICAL 25
#define ENOUGH_EFFORT 200000 // large frames vary less, so fewer will do

static int compare_lengths(const void *left, const void *right)
{
    const struct tkl_subject *a = left, *b = right;
    return a->dur != b->dur ? TKL_ORDER(a->dur, b->dur) : TKL_ORDER(a->ts, b->ts);
}

// They are in order of length. Only the middle half is typical.
static bool add_typical(struct tkl_usual *usual, struct tkl_window *window,
                        const struct tkl_subject *sorted, size_t count, size_t median, size_t of)
{
    size_t before = window->effort, wanted = TKL_MIN(MOST_TYPICAL, (of + 1) / 2);
    usual->dur = count ? sorted[median].dur : 0;
    int64_t room_ns = INT64_MAX; // for their sum
    for (size_t i = 0; i < wanted && window->effort - before < ENOUGH_EFFORT; i++) {
        size_t at = i % 2 ? median - (i + 1) / 2 : median + i / 2;
        if (at < count && sorted[at].dur <= room_ns) {
            room_ns -= sorted[at].dur;
            tkl_subject_account(&sorted[at], window, &usual->account);
            usual->count++;
        }
    }
    tkl_account_finish(&usual->account);
    return !usual->account.failed && !window->failed;
}

bool tkl_usual_of_peers(struct tkl_usual *usual, struct tkl_window *window, tkl_subjects *peers)
{
    *usual = (struct tkl_usual){0};
    tkl_array_sort(peers, compare_lengths);
    return tkl_account_init(&usual->account) &&
           add_typical(usual, window, peers->items, peers->count,
                       tkl_percentile_index(peers->count, 50), peers->count);
}

bool tkl_usual_of_frames(struct tkl_usual *usual, struct tkl_window *window,
                         const struct tkl_frame_times *times, const struct tkl_frame *frame)
{
    *usual = (struct tkl_usual){0};
    size_t alike = 0;
    for (size_t i = 0; i < times->frames.count; i++)
        alike += times->frames.items[i].upid == frame->upid;
    size_t median = tkl_percentile_index(alike, 50), first = median - TKL_MIN(median, MOST_TYPICAL);
    struct tkl_subject near[2 * MOST_TYPICAL + 1];
    size_t count = 0, passed = 0, others = alike - (alike && frame != &times->unfinished);
    for (size_t rank = times->frames.count; others && rank-- && count < TKL_COUNT_OF(near);) {
        const struct tkl_frame *other = tkl_frame_times_worst(times, rank);
        if (other->upid == frame->upid && passed++ >= first)
            near[count++] = tkl_subject_of_frame(window->trace, other);
    }
    return tkl_account_init(&usual->account) &&
           add_typical(usual, window, near, count, median - first, alike);
}
