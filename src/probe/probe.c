// What the macros call: each makes an event, for the thread's ring or else for the back end.
#include <tickline/probe.h>

#include "probe/backend.h"
#include "probe/ring.h"

#define EVENT(...) ((struct tkl_probe_event){__VA_ARGS__})

static TKL_PROBE_INLINE void hand_on(struct tkl_probe_site *site, struct tkl_probe_event event)
{
    // Pairs with the store in backend.c, which follows the back end's opening.
    if (TKL_PROBE_IS_ON())
        atomic_load_explicit(&tkl_backend_put, memory_order_acquire)(site, &event);
}

// Takes the event apart, so that the fast path never has to build one in memory.
static TKL_PROBE_OUT_OF_LINE void put_slowly(struct tkl_probe_site *site, enum tkl_wire_kind kind,
                                             uint32_t argument, const char *text,
                                             uint32_t text_size, uint64_t value)
{
    hand_on(site, EVENT(kind, argument, text, text_size, value));
}

// These are matched by time with another thread's mark, so they must not seem to come before it.
static TKL_PROBE_INLINE bool takes_over(enum tkl_wire_kind kind)
{
    return kind == TKL_WIRE_FLOW_IN || kind == TKL_WIRE_ASYNC_END || kind == TKL_WIRE_WAIT_END ||
           kind == TKL_WIRE_FIBER_ENTER;
}

static TKL_PROBE_INLINE void put_event(struct tkl_probe_site *site, struct tkl_probe_event event)
{
    if (takes_over(event.kind))
        tkl_wire_order_counter();
    if (TKL_PROBE_LIKELY((!site || event.argument) && tkl_ring_put_quickly(event)))
        return;
    if (event.kind == TKL_WIRE_SPAN)
        hand_on(site, event);
    else
        put_slowly(site, event.kind, event.argument, event.text, event.text_size, event.value);
}

static TKL_PROBE_INLINE void put_at(struct tkl_probe_site *site, struct tkl_probe_event event)
{
    // Pairs with the store in sites.c.
    event.argument = TKL_PROBE_LOAD(site->id);
    put_event(site, event);
}

static TKL_PROBE_INLINE uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

void tkl_probe_begin(struct tkl_probe_site *site)
{
    put_at(site, EVENT(TKL_WIRE_ZONE));
}

void tkl_probe_begin_text(const char *text, size_t size)
{
    put_event(NULL, tkl_probe_with_text(EVENT(TKL_WIRE_ZONE), text, size));
}

void tkl_probe_end(void)
{
    put_event(NULL, EVENT(TKL_WIRE_ZONE, TKL_WIRE_END));
}

int64_t tkl_probe_now_ns(void)
{
    return (int64_t)tkl_system_clock_ns();
}

void tkl_probe_span(struct tkl_probe_site *track, const char *text, size_t size, int64_t start_ns,
                    int64_t dur_ns)
{
    struct tkl_probe_event span = {TKL_WIRE_SPAN, .value = (uint64_t)start_ns, .dur_ns = dur_ns};
    put_at(track, tkl_probe_with_text(span, text, size));
}

void tkl_probe_arg_int(struct tkl_probe_site *key, int64_t value)
{
    put_at(key, EVENT(TKL_WIRE_ARG_INT, .value = (uint64_t)value));
}

void tkl_probe_arg_real(struct tkl_probe_site *key, double value)
{
    put_at(key, EVENT(TKL_WIRE_ARG_REAL, .value = bits_of(value)));
}

void tkl_probe_arg_text(struct tkl_probe_site *key, const char *text, size_t size)
{
    put_at(key, tkl_probe_with_text(EVENT(TKL_WIRE_ARG_TEXT), text, size));
}

void tkl_probe_frame(struct tkl_probe_site *series)
{
    put_at(series, EVENT(TKL_WIRE_FRAME));
}

void tkl_probe_counter(struct tkl_probe_site *site, double value)
{
    put_at(site, EVENT(TKL_WIRE_COUNTER, .value = bits_of(value)));
}

void tkl_probe_instant(struct tkl_probe_site *site)
{
    put_at(site, EVENT(TKL_WIRE_INSTANT));
}

void tkl_probe_log(int level, const char *text, size_t size)
{
    put_event(NULL, tkl_probe_with_text(EVENT(TKL_WIRE_LOG, .value = (uint64_t)level), text, size));
}

void tkl_probe_name_thread(const char *text)
{
    struct tkl_probe_event event = tkl_probe_with_string(EVENT(TKL_WIRE_THREAD_NAME), text);
    put_event(NULL, event);
    struct tkl_ring_recall *said = &tkl_ring_memory;
    said->name_size = event.text_size < sizeof said->name ? event.text_size : sizeof said->name;
    memcpy(said->name, event.text, said->name_size);
}

void tkl_probe_async_begin(struct tkl_probe_site *site, uint64_t id)
{
    put_at(site, EVENT(TKL_WIRE_ASYNC_BEGIN, .value = id));
}

void tkl_probe_async_end(struct tkl_probe_site *site, uint64_t id)
{
    put_at(site, EVENT(TKL_WIRE_ASYNC_END, .value = id));
}

void tkl_probe_flow_out(uint64_t id)
{
    put_event(NULL, EVENT(TKL_WIRE_FLOW_OUT, .value = id));
}

void tkl_probe_flow_in(uint64_t id)
{
    put_event(NULL, EVENT(TKL_WIRE_FLOW_IN, .value = id));
}

void tkl_probe_wait_begin(struct tkl_probe_site *site, uint64_t object)
{
    put_at(site, EVENT(TKL_WIRE_WAIT_BEGIN, .value = object));
}

void tkl_probe_wait_end(void)
{
    put_event(NULL, EVENT(TKL_WIRE_WAIT_END));
}

void tkl_probe_signal(uint64_t object)
{
    put_event(NULL, EVENT(TKL_WIRE_SIGNAL, .value = object));
}

void tkl_probe_fiber_enter(uint64_t id)
{
    put_event(NULL, EVENT(TKL_WIRE_FIBER_ENTER, .value = id));
    tkl_ring_memory.in_fiber = true;
    tkl_ring_memory.fiber = id;
}

void tkl_probe_fiber_leave(void)
{
    put_event(NULL, EVENT(TKL_WIRE_FIBER_LEAVE));
    tkl_ring_memory.in_fiber = false;
}
