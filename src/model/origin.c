#include "model/origin.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "model/builder_state.h"
#include "os/machine.h"

#define MOST_SNAPSHOTS 16 // of each clock: the first, and the latest
#define NOISE_NS 20000    // a smaller change is no news
#define SNAPSHOTS_ROW "clock_snapshots."

// In a row, "TS:NS TS:NS".
struct snapshots {
    struct {
        int64_t ts, ns;
    } items[MOST_SNAPSHOTS];
    size_t count;
};

const char *tkl_system_clock_name(enum tkl_system_clock clock)
{
    static const char *const names[TKL_SYSTEM_CLOCKS] = {
        NULL, "monotonic", "boot", "monotonic_raw", "local", "qpc", "realtime"};
    return names[clock];
}

static struct tkl_label row_of(enum tkl_system_clock clock)
{
    struct tkl_label name;
    snprintf(name.text, sizeof name.text, SNAPSHOTS_ROW "%s", tkl_system_clock_name(clock));
    return name;
}

static bool take_number(struct tkl_str *rest, char separator, int64_t *value)
{
    struct tkl_label digits;
    struct tkl_str text = tkl_str_take(rest, separator);
    snprintf(digits.text, sizeof digits.text, "%.*s", TKL_STR_ARGS(text));
    return tkl_parse_integer(digits.text, value);
}

static struct snapshots read_snapshots(struct tkl_trace *trace, enum tkl_system_clock clock)
{
    struct snapshots all = {0};
    struct tkl_str rest = tkl_str_of(tkl_trace_metadata(trace, row_of(clock).text));
    while (all.count < MOST_SNAPSHOTS && take_number(&rest, ':', &all.items[all.count].ts) &&
           take_number(&rest, ' ', &all.items[all.count].ns))
        all.count++;
    return all;
}

static int64_t lead_at(const struct snapshots *all, size_t index)
{
    return tkl_sub_clamped(all->items[index].ns, all->items[index].ts);
}

void tkl_origin_set_clock(struct tkl_builder *builder, enum tkl_system_clock clock)
{
    if (clock)
        tkl_builder_set_metadata(builder, "trace_clock", tkl_str_of(tkl_system_clock_name(clock)));
}

void tkl_origin_set_host(struct tkl_builder *builder, struct tkl_str host_name)
{
    if (host_name.size)
        tkl_builder_set_metadata(builder, "host_name", host_name);
}

void tkl_origin_set_boot(struct tkl_builder *builder, struct tkl_str boot_id)
{
    if (boot_id.size)
        tkl_builder_set_metadata(builder, "boot_id", boot_id);
}

void tkl_origin_add_snapshot(struct tkl_builder *builder, enum tkl_system_clock clock, int64_t ts,
                             int64_t ns)
{
    if (!clock)
        return;
    struct snapshots all = read_snapshots(builder->trace, clock);
    if (all.count && tkl_distance(lead_at(&all, all.count - 1), tkl_sub_clamped(ns, ts)) < NOISE_NS)
        return;
    struct tkl_buffer text = {0};
    for (size_t i = 0; i < all.count; i++)
        if (i != 1 || all.count < MOST_SNAPSHOTS)
            tkl_buffer_printf(&text, "%" PRId64 ":%" PRId64 " ", all.items[i].ts, all.items[i].ns);
    tkl_buffer_printf(&text, "%" PRId64 ":%" PRId64, ts, ns);
    if (tkl_builder_allocated(builder, !text.failed))
        tkl_builder_set_metadata(builder, row_of(clock).text, tkl_buffer_str(&text));
    tkl_buffer_deinit(&text);
}

void tkl_origin_set_here(struct tkl_builder *builder)
{
    struct tkl_machine here = tkl_machine_now();
    tkl_origin_set_clock(builder, here.is_windows ? TKL_ON_QPC : TKL_ON_MONOTONIC);
    tkl_origin_set_host(builder, tkl_str_of(here.host_name));
    tkl_origin_set_boot(builder, tkl_str_of(here.boot_id));
    const int64_t readings[TKL_SYSTEM_CLOCKS] = {[TKL_ON_BOOT] = here.boot_ns,
                                                 [TKL_ON_MONOTONIC_RAW] = here.raw_ns,
                                                 [TKL_ON_REALTIME] = here.realtime_ns};
    for (enum tkl_system_clock clock = 0; clock < TKL_SYSTEM_CLOCKS; clock++)
        if (readings[clock])
            tkl_origin_add_snapshot(builder, clock, here.monotonic_ns, readings[clock]);
}

bool tkl_origin_has_row(const char *name)
{
    return tkl_str_lists(TKL_STR("trace_clock host_name boot_id"), ' ', tkl_str_of(name)) ||
           tkl_str_starts(tkl_str_of(name), TKL_STR(SNAPSHOTS_ROW));
}

// As in clocks.h, a time goes by the latest snapshot at or before it, or else the first.
static struct tkl_clock_lead lead_during(const struct snapshots *all, struct tkl_bounds bounds)
{
    size_t at = 0;
    while (at + 1 < all->count && all->items[at + 1].ts <= bounds.start_ts)
        at++;
    struct tkl_clock_lead lead = {all->count > 0, lead_at(all, at)};
    for (; at < all->count && all->items[at].ts <= bounds.end_ts; at++)
        lead.drift_ns = TKL_MAX(lead.drift_ns, tkl_distance(lead_at(all, at), lead.ns));
    return lead;
}

struct tkl_origin tkl_trace_origin(struct tkl_trace *trace)
{
    struct tkl_origin origin = {.host_name = tkl_trace_metadata(trace, "host_name"),
                                .boot_id = tkl_trace_metadata(trace, "boot_id")};
    struct tkl_str own = tkl_str_of(tkl_trace_metadata(trace, "trace_clock"));
    for (enum tkl_system_clock clock = TKL_ON_UNKNOWN + 1; clock < TKL_SYSTEM_CLOCKS; clock++) {
        struct snapshots all = read_snapshots(trace, clock);
        origin.leads[clock] = lead_during(&all, tkl_trace_bounds(trace));
        if (tkl_str_is(own, tkl_system_clock_name(clock))) {
            origin.clock = clock;
            origin.leads[clock] = (struct tkl_clock_lead){true};
        }
    }
    return origin;
}
