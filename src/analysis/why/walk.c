#include "analysis/why/walk.h"

#include "model/filter.h"

#define LONGEST_CHAIN 12
#define PROMPT_NS 200000  // one thing that comes this soon after another may be its effect
#define NESTED_WAITS 64   // how far back to look for one that is still open
#define STATES_TO_A_CPU 4 // from being blocked; some sources never name one

struct walk {
    struct tkl_account *account;
    struct tkl_window *window;
    struct tkl_trace *trace;
    bool is_windows;
    int64_t chain[LONGEST_CHAIN]; // the threads that are waiting for this one
    size_t chain_size;
};

// A time in which nothing changes for a thread.
struct piece {
    const struct tkl_lane *lane;
    size_t entry; // the thread's
    int64_t ts, end_ts;
    uint32_t path;
    unsigned activity;
    const struct tkl_thread_state *state; // or NULL
    const struct tkl_wait *wait;          // or NULL
};

static void follow(struct walk *walk, size_t parent, int64_t utid, int64_t track_id, int64_t ts,
                   int64_t end_ts);

static int64_t end_of(int64_t ts, int64_t dur)
{
    return dur < 0 ? INT64_MAX : tkl_add_clamped(ts, dur);
}

static bool is_prompt(int64_t ts, int64_t later_ts)
{
    return later_ts <= tkl_add_clamped(ts, PROMPT_NS);
}

static struct tkl_str text_of(const struct walk *walk, int64_t name)
{
    return tkl_name_text(tkl_trace_name(walk->trace, name));
}

static bool can_follow(const struct walk *walk, int64_t utid)
{
    for (size_t i = 0; i < walk->chain_size; i++)
        if (walk->chain[i] == utid)
            return false;
    return utid > TKL_IDLE && walk->chain_size < LONGEST_CHAIN;
}

static size_t entry_of(struct walk *walk, const struct piece *piece, unsigned activity)
{
    size_t doing = tkl_account_child(walk->account, piece->entry, TKL_ENTRY_ACTIVITY, activity);
    return tkl_account_zones(walk->account, walk->window, doing, piece->path);
}

static void charge(struct walk *walk, size_t entry, int64_t ts, int64_t end_ts)
{
    tkl_account_at(walk->account, entry)->self_ns += end_ts - ts;
}

static void add_work(struct walk *walk, const struct piece *piece)
{
    size_t entry = entry_of(walk, piece, piece->activity);
    charge(walk, entry, piece->ts, piece->end_ts);
    const struct tkl_lane *lane = piece->lane;
    TKL_BISECT(i, lane->samples.count, lane->samples.items[at].ts >= piece->ts)
    for (; i < lane->samples.count && lane->samples.items[i].ts < piece->end_ts; i++)
        tkl_account_sample(walk->account, walk->trace, entry, lane->samples.items[i].callsite_id);
}

// The CPU that it was put off, else the one that it got next.
static int64_t wanted_cpu(const struct piece *piece)
{
    const struct tkl_thread_state *state = piece->state, *first = piece->lane->states.items;
    if (state > first && state[-1].cpu != TKL_NONE && piece->activity == TKL_RUNNABLE)
        return state[-1].cpu;
    size_t next = (size_t)(state - first);
    size_t end = TKL_MIN(next + STATES_TO_A_CPU, piece->lane->states.count);
    while (next < end && first[next].cpu == TKL_NONE)
        next++;
    return next < end ? first[next].cpu : TKL_NONE;
}

static void add_queueing(struct walk *walk, const struct piece *piece)
{
    size_t runnable =
        tkl_account_child(walk->account, piece->entry, TKL_ENTRY_ACTIVITY, TKL_RUNNABLE);
    tkl_stays stays = tkl_window_stays(walk->window, wanted_cpu(piece));
    TKL_BISECT(i, stays.count, end_of(stays.items[at].ts, stays.items[at].dur) > piece->ts)
    for (int64_t ts = piece->ts, end_ts; ts < piece->end_ts; ts = end_ts) {
        int64_t holder = TKL_NONE;
        end_ts = i < stays.count ? stays.items[i].ts : INT64_MAX;
        if (end_ts <= ts) {
            holder = stays.items[i].utid;
            end_ts = TKL_MAX(end_of(end_ts, stays.items[i].dur), ts);
            i++;
        }
        end_ts = TKL_MIN(end_ts, piece->end_ts);
        charge(walk,
               tkl_account_turn(walk->account, walk->trace, runnable, TKL_ENTRY_HOLDER, holder, ts,
                                end_ts),
               ts, end_ts);
    }
}

static bool find_source(struct walk *walk, const struct tkl_flow *flow,
                        struct tkl_zone_facts *source)
{
    return tkl_window_zone(walk->window, flow->out_track, flow->out_ordinal, source) &&
           can_follow(walk, source->utid);
}

static uint32_t path_at(const struct tkl_lane *lane, int64_t ts)
{
    TKL_BISECT(next, lane->stretches.count, lane->stretches.items[at].ts > ts)
    return lane->stretches.items[next - 1].path;
}

// The thread could not go on with the zone that a flow arrived at until the flow's source was done.
static void await_source(struct walk *walk, struct piece piece, const struct tkl_flow *flow,
                         const struct tkl_zone_facts *source, int64_t end_ts)
{
    piece.path = piece.path ? piece.path : path_at(piece.lane, flow->ts);
    follow(walk, entry_of(walk, &piece, TKL_BLOCKED), source->utid, TKL_NONE, piece.ts, end_ts);
}

// A piece that may be a wait, by the flow that arrives at its end. Returns how far that explains
// it.
static int64_t add_wait_for_flow(struct walk *walk, const struct piece *piece)
{
    const struct tkl_lane *lane = piece->lane;
    bool surely_idle = piece->activity == TKL_BLOCKED || !piece->path ||
                       walk->window->paths.items[piece->path].is_wait;
    int64_t end_ts = piece->activity == TKL_BLOCKED ? end_of(piece->state->ts, piece->state->dur)
                                                    : piece->end_ts;
    TKL_BISECT(i, lane->arrivals.count, !is_prompt(piece->ts, lane->arrivals.items[at].ts))
    struct tkl_zone_facts source;
    if (i == lane->arrivals.count || !is_prompt(end_ts, lane->arrivals.items[i].ts) ||
        !find_source(walk, &lane->arrivals.items[i], &source))
        return piece->ts;
    const struct tkl_flow *flow = &lane->arrivals.items[i];
    if (!surely_idle &&
        (path_at(lane, flow->ts) != piece->path ||
         !is_prompt(TKL_MIN(source.end_ts, flow->ts), TKL_MAX(source.end_ts, flow->ts))))
        return piece->ts;
    end_ts = TKL_MAX(TKL_MIN(TKL_MIN(source.end_ts, flow->ts), piece->end_ts), piece->ts);
    await_source(walk, *piece, flow, &source, end_ts);
    return end_ts;
}

// Follows a thread that ended a wait. What it did before it had the job to do is no part of the
// cause.
static void follow_waker(struct walk *walk, size_t parent, int64_t utid, int64_t ts, int64_t end_ts)
{
    const struct tkl_lane *lane = tkl_window_lane(walk->window, utid, TKL_NONE);
    if (!lane)
        return;
    TKL_BISECT(next, lane->arrivals.count, lane->arrivals.items[at].ts > end_ts)
    const struct tkl_flow *job = next ? &lane->arrivals.items[next - 1] : NULL;
    struct tkl_zone_facts source;
    walk->chain[walk->chain_size++] = utid;
    if (job && job->ts > ts && find_source(walk, job, &source) && source.end_ts > ts &&
        source.end_ts <= job->ts) {
        size_t entry = tkl_account_turn(walk->account, walk->trace, parent, TKL_ENTRY_THREAD, utid,
                                        ts, end_ts);
        await_source(walk, (struct piece){lane, entry, ts}, job, &source, source.end_ts);
        ts = source.end_ts;
    }
    walk->chain_size--;
    follow(walk, parent, utid, TKL_NONE, ts, end_ts);
}

// The waker's own wait for the same object, if that ended between these times; else NULL.
static const struct tkl_wait *earlier_turn(struct walk *walk, const struct tkl_wait *wait,
                                           int64_t ts, int64_t end_ts)
{
    const struct tkl_lane *lane = tkl_window_lane(walk->window, wait->waker_utid, TKL_NONE);
    TKL_BISECT(next, lane ? lane->waits.count : 0, lane->waits.items[at].ts >= wait->signal_ts)
    for (size_t i = next; i && next - i < NESTED_WAITS; i--) {
        const struct tkl_wait *turn = &lane->waits.items[i - 1];
        if (turn->object == wait->object && can_follow(walk, turn->waker_utid) &&
            turn->signal_ts > ts && turn->signal_ts < end_ts)
            return turn;
    }
    return NULL;
}

// A lock may pass through several hands before it comes to us, and each answers for its own turn.
static void follow_holders(struct walk *walk, size_t parent, const struct tkl_wait *wait,
                           int64_t ts, int64_t end_ts)
{
    for (const struct tkl_wait *earlier; (earlier = earlier_turn(walk, wait, ts, end_ts));
         wait = earlier) {
        follow_waker(walk, parent, wait->waker_utid, earlier->signal_ts, end_ts);
        end_ts = earlier->signal_ts;
    }
    follow_waker(walk, parent, wait->waker_utid, ts, end_ts);
}

// Whether work on a GPU ended just before.
static bool gpu_finished(struct walk *walk, int64_t ts)
{
    tkl_track_ids tracks = tkl_window_gpu_tracks(walk->window);
    for (size_t i = 0; i < tracks.count; i++) {
        const struct tkl_lane *lane = tkl_window_lane(walk->window, TKL_NONE, tracks.items[i]);
        TKL_BISECT(next, lane ? lane->stretches.count : 0, lane->stretches.items[at].ts > ts)
        if (next > 1 && !lane->stretches.items[next - 1].begins &&
            is_prompt(lane->stretches.items[next - 1].ts, ts))
            return true;
    }
    return false;
}

static enum tkl_reason reason_for(struct walk *walk, const struct piece *piece,
                                  const struct tkl_thread_state *woken, bool by_interrupt)
{
    const struct tkl_thread_state *state = piece->state;
    const char *function = tkl_trace_name(walk->trace, state->blocked_function)->text;
    if (state->io_wait > 0)
        return TKL_REASON_DISK;
    if (function && strstr(function, "fence"))
        return TKL_REASON_GPU;
    if (function && strstr(function, "DelayExecution"))
        return TKL_REASON_SLEEP;
    if (!by_interrupt)
        return TKL_REASON_UNKNOWN;
    if (!is_prompt(state->ts, woken->ts) && gpu_finished(walk, woken->ts))
        return TKL_REASON_GPU;
    return tkl_str_starts(text_of(walk, state->state), TKL_STR("D")) && state->io_wait == TKL_NONE
               ? TKL_REASON_DISK
               : TKL_REASON_SLEEP;
}

// The thread that an interrupt lands on is given as the waker, though it woke nobody. Where the
// source does not say, a stranger who is a rarer waker than an idle CPU is taken to be such a one.
static bool is_by_interrupt(struct walk *walk, const struct tkl_thread_state *woken)
{
    if (woken->waker_utid == TKL_IDLE || woken->irq_context != TKL_NONE)
        return woken->waker_utid == TKL_IDLE || woken->irq_context > 0;
    const struct tkl_thread *thread = tkl_trace_row(walk->trace, TKL_KIND_THREAD, woken->utid);
    const struct tkl_thread *waker = tkl_trace_row(walk->trace, TKL_KIND_THREAD, woken->waker_utid);
    return thread && waker && thread->upid != waker->upid &&
           tkl_window_wakings(walk->window, woken->utid, woken->waker_utid) <=
               tkl_window_wakings(walk->window, woken->utid, TKL_IDLE);
}

static void add_blocked(struct walk *walk, struct piece piece)
{
    const struct tkl_thread_state *woken = piece.state + 1;
    if (woken == piece.lane->states.items + piece.lane->states.count ||
        woken->ts != end_of(piece.state->ts, piece.state->dur))
        woken = NULL;
    bool by_interrupt = woken && is_by_interrupt(walk, woken);
    if (woken && !by_interrupt && piece.state->io_wait <= 0 &&
        can_follow(walk, woken->waker_utid)) {
        follow_waker(walk, entry_of(walk, &piece, TKL_BLOCKED), woken->waker_utid, piece.ts,
                     piece.end_ts);
        return;
    }
    enum tkl_reason reason = reason_for(walk, &piece, woken, by_interrupt);
    if (reason == TKL_REASON_UNKNOWN)
        piece.ts = add_wait_for_flow(walk, &piece);
    charge(walk,
           tkl_account_child(walk->account, entry_of(walk, &piece, TKL_BLOCKED), TKL_ENTRY_REASON,
                             reason),
           piece.ts, piece.end_ts);
}

static void add_piece(struct walk *walk, struct piece piece)
{
    const struct tkl_wait *wait = piece.wait;
    if (wait && piece.ts < wait->signal_ts) { // whether it slept or spun
        follow_holders(walk, entry_of(walk, &piece, TKL_BLOCKED), wait, piece.ts, piece.end_ts);
    } else if (piece.activity == TKL_RUNNABLE || (wait && piece.activity == TKL_BLOCKED)) {
        add_queueing(walk, &piece); // without wakings, only the signal shows that it could run
    } else if (piece.activity == TKL_BLOCKED) {
        add_blocked(walk, piece);
    } else {
        if (piece.activity == TKL_ACTIVITY_UNKNOWN && piece.lane->arrivals.count)
            piece.ts = add_wait_for_flow(walk, &piece);
        add_work(walk, &piece);
    }
}

// Cuts the piece short at the next change of state.
static void find_state(struct walk *walk, struct piece *piece, size_t *next)
{
    const struct tkl_lane *lane = piece->lane;
    while (*next < lane->states.count && lane->states.items[*next].ts <= piece->ts)
        ++*next;
    if (*next < lane->states.count)
        piece->end_ts = TKL_MIN(piece->end_ts, lane->states.items[*next].ts);
    const struct tkl_thread_state *state = *next ? &lane->states.items[*next - 1] : NULL;
    if (!state || end_of(state->ts, state->dur) <= piece->ts)
        return;
    piece->end_ts = TKL_MIN(piece->end_ts, end_of(state->ts, state->dur));
    piece->activity = tkl_activity_of(text_of(walk, state->state), walk->is_windows);
    piece->state = state;
}

// The one whose own zone the thread is in, if another thread ended it. Cuts the piece at its
// signal.
static void find_wait(struct walk *walk, struct piece *piece)
{
    const struct tkl_lane *lane = piece->lane;
    const struct tkl_zone_path *zone = &walk->window->paths.items[piece->path];
    TKL_BISECT(next, zone->is_wait ? lane->waits.count : 0, lane->waits.items[at].ts > piece->ts)
    for (size_t i = next; i && next - i < NESTED_WAITS; i--) {
        const struct tkl_wait *wait = &lane->waits.items[i - 1];
        if (wait->name != zone->name || end_of(wait->ts, wait->dur) <= piece->ts)
            continue;
        piece->wait = can_follow(walk, wait->waker_utid) ? wait : NULL;
        if (piece->wait && wait->signal_ts > piece->ts)
            piece->end_ts = TKL_MIN(piece->end_ts, wait->signal_ts);
        return;
    }
}

static void follow(struct walk *walk, size_t parent, int64_t utid, int64_t track_id, int64_t ts,
                   int64_t end_ts)
{
    const struct tkl_lane *lane =
        ts < end_ts ? tkl_window_lane(walk->window, utid, track_id) : NULL;
    if (!lane)
        return;
    size_t entry =
        tkl_account_turn(walk->account, walk->trace, parent, TKL_ENTRY_THREAD, utid, ts, end_ts);
    const struct tkl_stretch *stretches = lane->stretches.items;
    TKL_BISECT(stretch, lane->stretches.count, stretches[at].ts >= ts)
    TKL_BISECT(state, lane->states.count, lane->states.items[at].ts > ts)
    walk->chain[walk->chain_size++] = utid;
    while (ts < end_ts) {
        struct piece piece = {lane, entry, ts, end_ts, 0, TKL_ACTIVITY_UNKNOWN};
        find_state(walk, &piece, &state);
        for (; stretch < lane->stretches.count && stretches[stretch].ts <= ts; stretch++) {
            piece.path = stretches[stretch].path;
            if (stretches[stretch].begins) {
                size_t zone =
                    entry_of(walk, &piece, piece.state ? TKL_RUNNING : TKL_ACTIVITY_UNKNOWN);
                tkl_account_at(walk->account, zone)->calls++;
            }
        }
        piece.path = stretches[stretch - 1].path;
        if (stretch < lane->stretches.count)
            piece.end_ts = TKL_MIN(piece.end_ts, stretches[stretch].ts);
        find_wait(walk, &piece);
        add_piece(walk, piece);
        ts = piece.end_ts;
    }
    walk->chain_size--;
}

void tkl_walk_thread(struct tkl_account *account, struct tkl_window *window, int64_t utid,
                     int64_t track_id, int64_t from_ts, int64_t to_ts)
{
    struct walk walk = {account, window, window->trace, tkl_scheduler_is_windows(window->trace)};
    follow(&walk, 0, utid, track_id, from_ts, to_ts);
}
