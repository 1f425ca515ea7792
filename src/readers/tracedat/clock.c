#include "model/origin.h"
#include "readers/tracedat/file.h"

#define UPTIME_TICK_NS 10000000 // the clock `uptime` counts in USER_HZ

static const struct tkl_stat not_nanoseconds = {
    "tracedat_clock_unscaled", TKL_ERROR,
    "clocks that count something other than time, whose ticks are shown as nanoseconds"};
static const struct tkl_stat clocks_differ = {
    "tracedat_clocks_differ", TKL_ERROR,
    "instances on another clock than the first, whose events may be out of place"};

struct tkl_host_sample {
    int64_t ticks, offset;
    uint64_t scale, fraction_bits;
};

void tkl_tracedat_clock_deinit(struct tkl_tracedat_clock *clock)
{
    free(clock->samples.items);
    free(clock->sample_ends.items);
}

void tkl_tracedat_clock_name(struct tkl_tracedat *dat, struct tkl_str name)
{
    // Either a name, or all the kernel's with the chosen one in brackets.
    size_t bracket = tkl_str_until(name, '[').size;
    name = bracket < name.size ? tkl_str_until(tkl_str_skip(name, bracket + 1), ']') : name;
    if (!name.size || tkl_str_is(name, "tsc2nsec")) // trace-cmd's name for a scaled x86-tsc
        return;
    tkl_name_id id = tkl_builder_intern(dat->builder, name);
    if (!dat->clock.name)
        dat->clock.name = id;
    else if (id != dat->clock.name)
        tkl_builder_report(dat->builder, &clocks_differ, 1, TKL_NO_OFFSET, "the clock %.*s",
                           TKL_STR_ARGS(name));
}

void tkl_tracedat_clock_read_scale(struct tkl_tracedat *dat, struct tkl_cursor *in)
{
    dat->clock.multiplier = tkl_tracedat_take(dat, in, 4);
    dat->clock.divisor = UINT64_C(1) << tkl_tracedat_take(dat, in, 4) % 64;
}

static int compare_samples(const void *first, const void *second)
{
    const struct tkl_host_sample *a = first, *b = second;
    return TKL_ORDER(a->ticks, b->ticks);
}

static bool read_samples(struct tkl_tracedat *dat, struct tkl_cursor *in)
{
    struct tkl_tracedat_clock *clock = &dat->clock;
    uint64_t count = tkl_tracedat_take(dat, in, 4);
    struct tkl_cursor ticks = tkl_cursor_take(in, 8 * count);
    struct tkl_cursor offsets = tkl_cursor_take(in, 8 * count);
    struct tkl_cursor scales = tkl_cursor_take(in, 8 * count);
    bool ok = true;
    while (ok && !in->failed && count--) {
        struct tkl_host_sample sample = {(int64_t)tkl_tracedat_take(dat, &ticks, 8),
                                         (int64_t)tkl_tracedat_take(dat, &offsets, 8),
                                         tkl_tracedat_take(dat, &scales, 8)};
        ok = tkl_array_push(&clock->samples, sample);
    }
    ok = ok && tkl_array_push(&clock->sample_ends, clock->samples.count);
    return tkl_builder_allocated(dat->builder, ok) && !in->failed;
}

void tkl_tracedat_clock_read_shift(struct tkl_tracedat *dat, struct tkl_cursor *in)
{
    struct tkl_tracedat_clock *clock = &dat->clock;
    clock->samples.count = clock->sample_ends.count = 0;
    tkl_cursor_bytes(in, 8); // the id of the host's trace
    clock->interpolates = tkl_tracedat_take(dat, in, 4) & 1;
    for (uint64_t cpus = tkl_tracedat_take(dat, in, 4); cpus && read_samples(dat, in);)
        cpus--;
    for (size_t i = 0; i < clock->samples.count && tkl_cursor_left(in); i++) // absent in old files
        clock->samples.items[i].fraction_bits = tkl_tracedat_take(dat, in, 8) % 64;
    for (size_t cpu = 0, start = 0; cpu < clock->sample_ends.count; cpu++) {
        size_t end = clock->sample_ends.items[cpu];
        if (end > start)
            tkl_sort(clock->samples.items + start, end - start, sizeof *clock->samples.items,
                     compare_samples);
        start = end;
    }
}

static void tell_origin(struct tkl_builder *builder, const struct tkl_tracedat_clock *clock)
{
    static const char *const names[] = {[TKL_ON_MONOTONIC] = "mono",
                                        [TKL_ON_BOOT] = "boot",
                                        [TKL_ON_MONOTONIC_RAW] = "mono_raw",
                                        [TKL_ON_LOCAL] = "local perf"};
    if (clock->samples.count || !clock->name) // a guest's times are on some clock of its host's
        return;
    enum tkl_system_clock which = TKL_COUNT_OF(names) - 1;
    while (which &&
           !tkl_str_lists(tkl_str_of(names[which]), ' ', tkl_builder_text(builder, clock->name)))
        which--;
    if (clock->offset_ns)
        tkl_origin_add_snapshot(builder, which, clock->offset_ns, 0);
    tkl_origin_set_clock(builder, clock->is_dated    ? TKL_ON_REALTIME
                                  : clock->offset_ns ? TKL_ON_UNKNOWN
                                                     : which);
}

void tkl_tracedat_clock_settle(struct tkl_tracedat *dat)
{
    struct tkl_tracedat_clock *clock = &dat->clock;
    tell_origin(dat->builder, clock);
    if (!clock->name)
        return;
    struct tkl_str name = tkl_builder_text(dat->builder, clock->name);
    tkl_builder_set_metadata(dat->builder, "clock", name);
    if (clock->multiplier)
        return;
    if (tkl_str_is(name, "uptime")) {
        clock->multiplier = UPTIME_TICK_NS;
        clock->divisor = 1;
    } else if (tkl_str_is(name, "counter") || tkl_str_is(name, "x86-tsc") ||
               tkl_str_is(name, "ppc-tb")) {
        tkl_builder_report(dat->builder, &not_nanoseconds, 1, TKL_NO_OFFSET,
                           "the clock %.*s; record with -C mono or --tsc2nsec", TKL_STR_ARGS(name));
    }
}

int64_t tkl_tracedat_host_ticks(const struct tkl_tracedat_clock *clock, uint32_t cpu, int64_t ticks)
{
    size_t low = cpu ? clock->sample_ends.items[cpu - 1] : 0, high = clock->sample_ends.items[cpu];
    if (low == high)
        return ticks;
    for (high--; high - low > 1;) { // to the two samples around this time, or else the nearest two
        size_t middle = low + (high - low) / 2;
        *(clock->samples.items[middle].ticks <= ticks ? &low : &high) = middle;
    }
    const struct tkl_host_sample *a = &clock->samples.items[low], *b = &clock->samples.items[high];
    int64_t offset = a->offset;
    if (clock->interpolates && a->ticks < b->ticks) {
        uint64_t rise = (uint64_t)b->offset - (uint64_t)a->offset;
        bool falls = b->offset < a->offset;
        int64_t drift = tkl_scale(tkl_sub_clamped(ticks, a->ticks), falls ? -rise : rise,
                                  (uint64_t)b->ticks - (uint64_t)a->ticks);
        offset = falls ? tkl_sub_clamped(offset, drift) : tkl_add_clamped(offset, drift);
    }
    return tkl_add_clamped(tkl_scale(ticks, a->scale, UINT64_C(1) << a->fraction_bits), offset);
}
