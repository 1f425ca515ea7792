// The gpuvis back end: a zone is one marker, written as it ends. What gpuvis has no token for goes
// in atrace's dialect, which it shows as text.
#include "probe/linux/atrace.h"
#include "probe/linux/marker_file.h"
#include "probe/linux/open_zones.h"

// The kernel stamps a marker a little after we read the clock, so by their times alone zones would
// not nest. The number therefore has a leading zero, and one more for each zone around this one,
// which gpuvis ignores. A signal handler that interrupts an end cannot know its depth, and has
// none.
static void gpuvis_write(struct tkl_line *line, uint32_t zeroes, uint64_t number)
{
    while (zeroes--)
        TKL_LINE_PUT(line, "0");
    tkl_line_put_int(line, (int64_t)number);
    TKL_LINE_PUT(line, ")");
    tkl_marker_file_write(line);
}

static uint32_t gpuvis_zeroes(const struct tkl_open_zones *open, uint32_t depth)
{
    return open->is_ending ? 0 : 1 + (depth < TKL_OPEN_ZONES ? depth : TKL_OPEN_ZONES);
}

// Instants, and both ends of a zone that is too deep to be kept.
static TKL_PROBE_OUT_OF_LINE void gpuvis_write_now(const struct tkl_open_zones *open,
                                                   uint32_t depth,
                                                   const struct tkl_probe_site *site,
                                                   const struct tkl_probe_event *event)
{
    struct tkl_line line;
    line.size = 0;
    tkl_line_put_name(&line, site, event);
    if (event->kind == TKL_WIRE_INSTANT)
        TKL_LINE_PUT(&line, " (lduration=-");
    else if (tkl_probe_event_is_begin(*event))
        TKL_LINE_PUT(&line, " (begin_ctx=");
    else
        TKL_LINE_PUT(&line, "(end_ctx=");
    gpuvis_write(&line, gpuvis_zeroes(open, depth), event->kind == TKL_WIRE_INSTANT ? 0 : depth);
}

static void gpuvis_begin(struct tkl_open_zones *open, const struct tkl_probe_site *site,
                         const struct tkl_probe_event *event)
{
    uint32_t depth = open->depth;
    open->depth = depth + 1;
    atomic_signal_fence(memory_order_seq_cst); // a handler's zones now go above this one
    if (depth >= TKL_OPEN_ZONES) {
        gpuvis_write_now(open, depth, site, event);
        return;
    }
    struct tkl_open_zone *zone = &open->zones[depth];
    zone->line.size = 0;
    tkl_line_put_name(&zone->line, site, event);
    zone->start_ns = tkl_system_clock_ns();
}

static void gpuvis_end(struct tkl_open_zones *open, const struct tkl_probe_event *event)
{
    if (!open->depth)
        return;
    uint32_t depth = open->depth - 1;
    if (depth >= TKL_OPEN_ZONES) {
        gpuvis_write_now(open, depth, NULL, event);
        open->depth = depth;
        return;
    }
    struct tkl_open_zone *zone = &open->zones[depth];
    uint32_t zeroes = gpuvis_zeroes(open, depth);
    bool was_ending = open->is_ending;
    open->is_ending = true;
    size_t name_size = zone->line.size;
    TKL_LINE_PUT(&zone->line, " (lduration=-");
    gpuvis_write(&zone->line, zeroes, tkl_system_clock_ns() - zone->start_ns);
    zone->line.size = name_size; // in case a handler jumps out of the next begin
    atomic_signal_fence(memory_order_seq_cst);
    open->depth = depth;
    open->is_ending = was_ending;
}

static void gpuvis_put(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    bool begins = tkl_probe_event_is_begin(*event), ends = tkl_probe_event_is_end(*event);
    struct tkl_open_zones *open =
        begins || ends || event->kind == TKL_WIRE_INSTANT ? tkl_open_zones_get() : NULL;
    if (!open)
        tkl_atrace_put_marker(site, event);
    else if (begins)
        gpuvis_begin(open, site, event);
    else if (ends)
        gpuvis_end(open, event);
    else
        gpuvis_write_now(open, open->depth, site, event);
}

static const char *gpuvis_open(void)
{
    const char *failure = tkl_atrace_open_marker();
    return failure || tkl_open_zones_start() ? failure : "the process has no thread key to spare";
}

const struct tkl_backend tkl_backend_gpuvis = {gpuvis_open, gpuvis_put, tkl_marker_file_close};
