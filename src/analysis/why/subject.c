#include "analysis/why/subject.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/threads.h"
#include "analysis/why/walk.h"
#include "analysis/zone_scan.h"
#include "base/random.h"
#include "os/pool.h"

#define MOST_PEERS 4096
#define NEW_ENTRY_EFFORT 5 // its cache misses and fresh memory
// These bound the memory for a subject of any length. A cut hides flows, so a thread that may never
// be waited for is allowed more.
#define OWN_BLOCKS_AT_ONCE 64
#define OTHER_BLOCKS_AT_ONCE 512

struct tkl_subject tkl_subject_of_frame(struct tkl_trace *trace, const struct tkl_frame *frame)
{
    return (struct tkl_subject){
        frame->ts, frame->dur,    tkl_frame_thread(trace, frame),
        TKL_NONE,  frame->number, frame->utid == TKL_NONE ? frame->upid : TKL_NONE};
}

static struct tkl_subject subject_on(struct tkl_trace *trace, int64_t track_id)
{
    const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, track_id);
    bool is_threads = track && !tkl_track_place(trace, track_id);
    return (struct tkl_subject){
        .utid = is_threads ? track->utid : TKL_NONE, track_id, .upid = TKL_NONE};
}

bool tkl_subject_of_zone(struct tkl_subject *subject, struct tkl_window *window, int64_t slice_id,
                         struct tkl_error *err)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(window->trace, TKL_KIND_ZONES, &count);
    TKL_BISECT(next, count, streams[at].first_id > slice_id)
    struct tkl_zone_facts zone;
    if (!next || !tkl_window_zone(window, streams[next - 1].owner,
                                  slice_id - streams[next - 1].first_id, &zone))
        return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                        "has no slice with the id %" PRId64, slice_id);
    *subject = subject_on(window->trace, zone.track_id);
    subject->ts = zone.ts;
    subject->dur = tkl_sub_clamped(zone.end_ts, zone.ts);
    subject->is_unfinished = !zone.finished;
    subject->number = slice_id;
    subject->name = zone.name;
    return true;
}

// Keeps the zones whose scrambled ids end in `thinning` zero bits, so the sample does not depend on
// how the work was shared.
struct sample {
    tkl_subjects zones;
    unsigned thinning;
};

struct search {
    const struct tkl_subject *subject;
    struct tkl_trace *trace;
    bool *is_peer; // by name
    struct sample workers[TKL_MAX_WORKERS];
};

static bool is_sampled(int64_t id, unsigned thinning)
{
    return !(tkl_random(&(uint64_t){(uint64_t)id}) & ((UINT64_C(1) << thinning) - 1));
}

static void thin_out(struct sample *sample, unsigned thinning)
{
    size_t count = sample->zones.count;
    sample->thinning = thinning;
    sample->zones.count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_sampled(sample->zones.items[i].number, thinning))
            sample->zones.items[sample->zones.count++] = sample->zones.items[i];
}

static bool offer(struct sample *sample, struct tkl_subject zone)
{
    if (!tkl_array_push(&sample->zones, zone))
        return false;
    while (sample->zones.count > MOST_PEERS)
        thin_out(sample, sample->thinning + 1);
    return true;
}

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    struct search *search = context;
    struct sample *sample = &search->workers[visit->worker];
    const struct tkl_slices *slices = visit->slices;
    struct tkl_subject zone = subject_on(search->trace, visit->stream->owner);
    if (tkl_thread_key(search->trace, zone.utid) !=
        tkl_thread_key(search->trace, search->subject->utid))
        return true;
    for (size_t row = visit->first_new; row < slices->count; row++) {
        if (TKL_LIKELY(!search->is_peer[slices->name[row]]))
            continue;
        zone.number = visit->stream->first_id + tkl_slices_ordinal(slices, row);
        zone.ts = slices->ts[row];
        zone.dur = tkl_slices_dur(slices, row);
        zone.name = search->subject->name;
        if (zone.dur >= 0 && zone.number != search->subject->number &&
            is_sampled(zone.number, sample->thinning) && !offer(sample, zone))
            return tkl_fail_memory(err);
    }
    return true;
}

bool tkl_subject_find_peers(const struct tkl_subject *subject, struct tkl_trace *trace,
                            const struct tkl_filter *filter, tkl_subjects *peers,
                            struct tkl_error *err)
{
    size_t name_count = tkl_trace_name_count(trace);
    struct search search = {subject, trace, calloc(name_count, sizeof(bool))};
    if (!search.is_peer)
        return tkl_fail_memory(err);
    uint64_t key = tkl_zone_key(trace, subject->name);
    for (size_t name = 1; name < name_count; name++)
        search.is_peer[name] = tkl_zone_key(trace, (tkl_name_id)name) == key;
    struct tkl_filter place = *filter;
    place.by_place = true;
    place.place = tkl_track_place(trace, subject->track_id);
    bool ok = tkl_scan_whole_zones(trace, &place, visit_block, &search, err);
    struct sample all = {0};
    for (struct sample *part = search.workers; part < search.workers + TKL_MAX_WORKERS; part++) {
        thin_out(&all, TKL_MAX(all.thinning, part->thinning));
        for (size_t i = 0; ok && i < part->zones.count; i++)
            ok = !is_sampled(part->zones.items[i].number, all.thinning) ||
                 offer(&all, part->zones.items[i]) || tkl_fail_memory(err);
        free(part->zones.items);
    }
    free(search.is_peer);
    *peers = all.zones;
    return ok;
}

static int64_t end_of_part(struct tkl_trace *trace, int64_t own_track, int64_t ts, int64_t end_ts)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    for (size_t i = 0; i < count; i++) {
        size_t last = streams[i].owner == own_track ? OWN_BLOCKS_AT_ONCE : OTHER_BLOCKS_AT_ONCE;
        if (last < streams[i].block_count)
            last += tkl_stream_seek(trace, &streams[i], 0, ts, end_ts);
        int64_t cut_ts = last < streams[i].block_count
                             ? tkl_stream_block(trace, &streams[i], last)->min_key
                             : end_ts;
        end_ts = cut_ts > ts ? TKL_MIN(cut_ts, end_ts) : end_ts;
    }
    return end_ts;
}

static void walk_in_parts(struct tkl_window *window, struct tkl_account *account, int64_t utid,
                          int64_t track_id, int64_t ts, int64_t end_ts)
{
    int64_t own_track = track_id == TKL_NONE ? tkl_window_track(window, utid) : track_id;
    for (int64_t until_ts; ts < end_ts; ts = until_ts) {
        until_ts = end_of_part(window->trace, own_track, ts, end_ts);
        tkl_window_move(window, ts, until_ts);
        tkl_walk_thread(account, window, utid, track_id, ts, until_ts);
    }
}

struct leg {
    int64_t end_ts, utid;
};

typedef TKL_ARRAY(struct leg) legs;

static int compare_legs(const void *left, const void *right)
{
    return TKL_ORDER(((const struct leg *)left)->end_ts, ((const struct leg *)right)->end_ts);
}

// Android passes a frame from thread to thread, and each names its zone with the frame's number:
// "Choreographer#doFrame 191185", "DrawFrames 191185".
static legs find_legs(const struct tkl_subject *frame, struct tkl_window *window)
{
    char ending[24];
    snprintf(ending, sizeof ending, " %" PRId64, frame->number);
    legs found = {0};
    size_t count;
    const struct tkl_thread *threads = tkl_trace_table(window->trace, TKL_KIND_THREAD, &count);
    tkl_window_move(window, frame->ts, tkl_add_clamped(frame->ts, frame->dur));
    for (int64_t utid = 0; utid < (int64_t)count; utid++) {
        const struct tkl_lane *lane =
            threads[utid].upid == frame->upid ? tkl_window_lane(window, utid, TKL_NONE) : NULL;
        int64_t end_ts = INT64_MIN;
        for (size_t i = 0; lane && i + 1 < lane->stretches.count; i++) {
            tkl_name_id name = window->paths.items[lane->stretches.items[i].path].name;
            if (tkl_str_ends(tkl_name_text(tkl_trace_name(window->trace, name)),
                             tkl_str_of(ending)))
                end_ts = lane->stretches.items[i + 1].ts;
        }
        if (end_ts > frame->ts)
            window->failed |= !tkl_array_push(&found, (struct leg){end_ts, utid});
    }
    // Failing that, a thread that is asleep when the frame ends had done its part.
    const struct tkl_lane *own =
        found.count ? NULL : tkl_window_lane(window, frame->utid, TKL_NONE);
    TKL_BISECT(next, own ? own->states.count : 0, own->states.items[at].ts >= window->to_ts)
    const struct tkl_thread_state *last = next ? &own->states.items[next - 1] : NULL;
    if (last && last->ts > frame->ts && last->dur > window->to_ts - last->ts &&
        tkl_activity_of(tkl_name_text(tkl_trace_name(window->trace, last->state)),
                        tkl_scheduler_is_windows(window->trace)) == TKL_BLOCKED)
        window->failed |= !tkl_array_push(&found, (struct leg){last->ts, frame->utid});
    tkl_array_sort(&found, compare_legs);
    return found;
}

void tkl_subject_account(const struct tkl_subject *subject, struct tkl_window *window,
                         struct tkl_account *account)
{
    int64_t ts = subject->ts, end_ts = tkl_add_clamped(ts, subject->dur);
    size_t entries_before = account->entries.count;
    legs relay = subject->upid != TKL_NONE ? find_legs(subject, window) : (legs){0};
    if (!relay.count)
        walk_in_parts(window, account, subject->utid, subject->track_id, ts, end_ts);
    for (size_t i = 0; i < relay.count; i++) {
        int64_t until_ts = TKL_MIN(relay.items[i].end_ts, end_ts);
        walk_in_parts(window, account, relay.items[i].utid, TKL_NONE, ts, until_ts);
        ts = until_ts;
    }
    if (relay.count) {
        size_t rest = tkl_account_child(account, 0, TKL_ENTRY_REASON, TKL_REASON_HANDED_OVER);
        tkl_account_at(account, rest)->self_ns += end_ts - ts;
    }
    free(relay.items);
    window->effort += NEW_ENTRY_EFFORT * (account->entries.count - entries_before);
}

bool tkl_account_of(struct tkl_account *account, const struct tkl_subject *subject,
                    struct tkl_window *window)
{
    if (!tkl_account_init(account))
        return false;
    tkl_subject_account(subject, window, account);
    tkl_account_finish(account);
    return !account->failed && !window->failed;
}
