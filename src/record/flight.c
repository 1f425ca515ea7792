#include "record/flight.h"

#include <inttypes.h>

#include "base/units.h"
#include "os/clock.h"
#include "os/disk.h"
#include "os/process.h"

#define FORGET_NS 500000000
#define SETTLE_NS 700000000 // sources hold some events back for nearly this long, to sort them
#define NOTICE_NS 250000000 // kept beyond the window, as we hear of a frame a little after it
#define MOST_AFTER_NS 2000000000
#define MOST_SAVES 10 // of each kind that the user did not ask for

bool tkl_flight_init(struct tkl_flight *flight, const struct tkl_watch *watch,
                     struct tkl_builder *builder, const char *path, struct tkl_error *err)
{
    const struct tkl_record_options *options = watch->options;
    *flight = (struct tkl_flight){options, watch, builder, .recent = {INT64_MIN}};
    flight->begun_ns = tkl_monotonic_ns();
    flight->slow_frames = flight->deaths = (struct tkl_flight_ration){0, INT64_MIN, INT64_MIN};
    return tkl_flight_saver_init(&flight->saver, options, path, err);
}

void tkl_flight_announce(const struct tkl_flight *flight)
{
    struct tkl_label last = tkl_label_duration(flight->options->last_ns);
    if (TKL_PROGRAM_HAS_REQUESTS)
        tkl_record_notify(flight->options, "keeping the last %s; `kill -USR1 %" PRId64 "` saves it",
                          last.text, tkl_own_process_id());
    else
        tkl_record_notify(flight->options, "keeping the last %s", last.text);
}

// A save that fails is no reason to stop: the next may not.
static void end_save(struct tkl_flight *flight)
{
    struct tkl_error err;
    if (!tkl_flight_saver_end(&flight->saver, &err))
        tkl_record_warn(flight->options, "not saved", &err);
}

void tkl_flight_deinit(struct tkl_flight *flight)
{
    end_save(flight);
    tkl_flight_saver_deinit(&flight->saver);
    free(flight->plans.items);
}

static void add_plan(struct tkl_flight *flight, struct tkl_flight_plan plan, const char *reason)
{
    plan.due_ns = tkl_add_clamped(plan.window.to_ts, SETTLE_NS);
    snprintf(plan.window.reason, sizeof plan.window.reason, "%s", reason);
    tkl_builder_allocated(flight->builder, tkl_array_push(&flight->plans, plan));
}

// Events that fall in the last save need no other. Those soon after it wait, and share the next,
// which takes up where that one left off. False if the event goes unsaved.
static bool plan_rationed(struct tkl_flight *flight, struct tkl_flight_ration *ration,
                          struct tkl_bounds event, int64_t after_ns, bool regardless,
                          const char *reason)
{
    int64_t last_ns = flight->options->last_ns;
    if (event.end_ts <= ration->covered_ts)
        return true;
    if (ration->saves >= MOST_SAVES && !regardless)
        return false;
    ration->saves++;
    ration->latest_ts = TKL_MAX(event.end_ts, tkl_add_clamped(ration->latest_ts, last_ns));
    int64_t start_ts = TKL_MAX(event.start_ts, flight->recent.whole_from_ts);
    ration->covered_ts = tkl_add_clamped(ration->latest_ts, after_ns);
    struct tkl_flight_window window = {TKL_MIN(ration->latest_ts - last_ns, start_ts),
                                       ration->covered_ts};
    add_plan(flight, (struct tkl_flight_plan){window, event, .ration = ration}, reason);
    return true;
}

static void tell_of_limit(struct tkl_flight *flight, struct tkl_flight_ration *ration,
                          const char *what_and_what_next)
{
    if (!ration->told)
        tkl_record_notify(flight->options, "warning: %d saves were for %s", MOST_SAVES,
                          what_and_what_next);
    ration->told = true;
}

static void heed_frames(struct tkl_flight *flight)
{
    const struct tkl_record_options *options = flight->options;
    struct tkl_frame frame = tkl_builder_take_longest_frame(flight->builder);
    if (!options->trigger_ns || frame.dur <= options->trigger_ns)
        return;
    char reason[64];
    snprintf(reason, sizeof reason, "frame %" PRId64 " took %s", frame.number,
             tkl_label_duration(frame.dur).text);
    struct tkl_bounds event = {frame.ts, frame.ts + frame.dur};
    if (plan_rationed(flight, &flight->slow_frames, event,
                      TKL_MIN(options->last_ns / 4, MOST_AFTER_NS),
                      frame.dur / 2 >= flight->slowest_ns, reason))
        flight->slowest_ns = TKL_MAX(flight->slowest_ns, frame.dur);
    else
        tell_of_limit(flight, &flight->slow_frames,
                      "slow frames; from now on only one twice as slow as any of those is saved");
}

static void heed_deaths(struct tkl_flight *flight, int64_t now_ns, size_t death_count)
{
    if (death_count != flight->death_count &&
        !plan_rationed(flight, &flight->deaths, (struct tkl_bounds){now_ns, now_ns}, 0, false,
                       "a program died"))
        tell_of_limit(flight, &flight->deaths, "programs that died; no more of those are saved");
    flight->death_count = death_count;
}

static void heed_requests(struct tkl_flight *flight, int64_t now_ns)
{
    if (flight->requests == flight->watch->program.requests)
        return;
    flight->requests = flight->watch->program.requests;
    for (size_t i = 0; i < flight->plans.count; i++) {
        if (!flight->plans.items[i].ration) {
            flight->plans.items[i].window.to_ts = now_ns;
            return;
        }
    }
    struct tkl_flight_window window = {now_ns - flight->options->last_ns, now_ns};
    add_plan(flight, (struct tkl_flight_plan){window, {now_ns, now_ns}}, "a signal asked for it");
}

static bool begin_save(struct tkl_flight *flight, struct tkl_flight_window window,
                       struct tkl_error *err)
{
    // The time before we began is not lost for want of memory.
    if (flight->recent.whole_from_ts > flight->begun_ns)
        window.from_ts = TKL_MAX(window.from_ts, flight->begun_ns);
    return tkl_flight_saver_begin(&flight->saver, flight->builder, &window,
                                  flight->recent.whole_from_ts, err);
}

// A file is smaller than its blocks are in memory.
static bool has_room_on_disk(const struct tkl_flight *flight, struct tkl_error *err)
{
    int64_t free_bytes = tkl_disk_free_bytes(flight->watch->path);
    int64_t most_bytes = (int64_t)tkl_builder_held_bytes(flight->builder);
    return free_bytes < 0 || free_bytes - most_bytes >= flight->watch->reserve_bytes ||
           tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "the disk is nearly full (%s left)",
                    tkl_label_bytes(free_bytes).text);
}

// Where memory is short, waiting would lose the event itself. A third of what is left comes after
// it.
static bool is_urgent(const struct tkl_flight *flight, const struct tkl_flight_plan *plan,
                      int64_t now_ns)
{
    int64_t from_ts = flight->recent.whole_from_ts;
    return from_ts > TKL_MAX(plan->window.from_ts, flight->begun_ns) &&
           now_ns - plan->event.end_ts > (plan->event.end_ts - from_ts) / 2;
}

static void carry_out(struct tkl_flight *flight, size_t i, int64_t now_ns)
{
    struct tkl_flight_plan *plans = flight->plans.items;
    struct tkl_flight_window window = plans[i].window;
    struct tkl_flight_ration *ration = plans[i].ration;
    if (ration && window.to_ts > now_ns) { // what happens next needs another save
        ration->latest_ts = TKL_MIN(ration->latest_ts, now_ns);
        ration->covered_ts = window.to_ts = now_ns;
    }
    memmove(&plans[i], &plans[i + 1], (--flight->plans.count - i) * sizeof *plans);
    tkl_record_notify(flight->options, "saving, as %s", window.reason);
    struct tkl_error err;
    if (!has_room_on_disk(flight, &err) || !begin_save(flight, window, &err))
        tkl_record_warn(flight->options, "not saved", &err);
}

static void carry_out_plans(struct tkl_flight *flight, int64_t now_ns)
{
    if (flight->saver.snapshot && !flight->saver.ended)
        return;
    end_save(flight);
    const struct tkl_flight_plan *plans = flight->plans.items;
    size_t i = 0;
    while (i < flight->plans.count && plans[i].due_ns > now_ns &&
           !is_urgent(flight, &plans[i], now_ns))
        i++;
    if (i < flight->plans.count)
        carry_out(flight, i, now_ns);
}

static int64_t earliest_wanted(const struct tkl_flight *flight, int64_t now_ns)
{
    int64_t ts = now_ns - flight->options->last_ns;
    for (size_t i = 0; i < flight->plans.count; i++)
        ts = TKL_MIN(ts, flight->plans.items[i].window.from_ts);
    return ts;
}

// A burst can push an event out in one step, so none goes before it has been saved.
static void make_room(struct tkl_flight *flight, int64_t now_ns)
{
    for (;;) {
        const struct tkl_flight_plan *plans = flight->plans.items;
        size_t oldest = 0;
        for (size_t i = 1; i < flight->plans.count; i++)
            if (plans[i].event.start_ts < plans[oldest].event.start_ts)
                oldest = i;
        int64_t spared_ts = flight->plans.count ? plans[oldest].event.start_ts : INT64_MAX;
        flight->recent =
            tkl_builder_forget(flight->builder, earliest_wanted(flight, now_ns) - NOTICE_NS,
                               spared_ts, (size_t)flight->options->memory_bytes);
        if (!flight->recent.overfull || !flight->plans.count)
            return;
        end_save(flight);
        carry_out(flight, oldest, now_ns);
    }
}

static void forget(struct tkl_flight *flight, int64_t now_ns)
{
    const struct tkl_record_options *options = flight->options;
    bool was_crowded = flight->recent.crowded;
    flight->forget_at_ns = now_ns + FORGET_NS;
    make_room(flight, now_ns);
    int64_t kept_ns = now_ns - TKL_MIN(flight->recent.whole_from_ts, now_ns);
    if (kept_ns < options->last_ns && !flight->told_of_cut && !flight->recent.exhausted) {
        flight->told_of_cut = true;
        tkl_record_notify(options, "warning: only the last %s fit in memory; --memory allows more",
                          tkl_label_duration(kept_ns).text);
    }
    if (flight->recent.crowded && !was_crowded)
        tkl_record_notify(options, "warning: names, threads and stacks take a quarter of --memory, "
                                   "so new names and callers are no longer kept");
}

bool tkl_flight_step(struct tkl_flight *flight, int64_t now_ns, size_t death_count,
                     struct tkl_error *err)
{
    // So that the zones of a program that hangs, and has written nothing, reach into the window.
    tkl_builder_cover(flight->builder, now_ns, now_ns);
    heed_frames(flight);
    heed_deaths(flight, now_ns, death_count);
    heed_requests(flight, now_ns);
    carry_out_plans(flight, now_ns);
    if (now_ns >= flight->forget_at_ns ||
        tkl_builder_held_bytes(flight->builder) > (size_t)flight->options->memory_bytes)
        forget(flight, now_ns);
    return !flight->recent.exhausted ||
           tkl_fail(err, TKL_ERROR_NO_MEMORY, TKL_NO_OFFSET,
                    "the threads, tracks and names seen so far have used up --memory, so the "
                    "recording was stopped");
}

bool tkl_flight_finish(struct tkl_flight *flight, int64_t now_ns, struct tkl_error *err)
{
    end_save(flight);
    heed_frames(flight);
    struct tkl_flight_window window = {.reason = "the recording ended"};
    if (flight->plans.count)
        window = flight->plans.items[0].window;
    window.from_ts = earliest_wanted(flight, now_ns);
    window.to_ts = INT64_MAX;
    return begin_save(flight, window, err) && tkl_flight_saver_end(&flight->saver, err);
}
