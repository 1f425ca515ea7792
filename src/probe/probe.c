// What the macros call. The fast path reads the counter, stores a word and publishes it; all else,
// from the first event of a thread to a full ring, goes through put_slowly.
#include <tickline/probe.h>

#include "probe/process.h"

static TKL_PROBE_THREAD_LOCAL struct tkl_writer *this_writer;
static TKL_PROBE_THREAD_LOCAL atomic_bool finding_writer;

// Keeps the compiler from moving anything across the change, which a signal handler would see.
static TKL_PROBE_INLINE void set_flag(atomic_bool *flag, bool value)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(flag, value, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static TKL_PROBE_INLINE bool is_set(atomic_bool *flag)
{
    return atomic_load_explicit(flag, memory_order_relaxed);
}

static struct tkl_probe_event with_text(struct tkl_probe_event event, const char *text, size_t size)
{
    event.text = text ? text : "";
    event.text_size = !text ? 0 : size < TKL_WIRE_TEXT_BYTES ? (uint32_t)size : TKL_WIRE_TEXT_BYTES;
    return event;
}

static struct tkl_probe_event with_string(struct tkl_probe_event event, const char *text)
{
    return with_text(event, text, text ? strlen(text) : 0);
}

// NULL if this thread cannot write just now.
static struct tkl_writer *find_writer(void)
{
    if ((!this_writer || !this_writer->tid) && !is_set(&finding_writer)) {
        set_flag(&finding_writer, true);
        this_writer = tkl_process_find_writer();
        tkl_system_watch_thread();
        set_flag(&finding_writer, false);
    }
    bool free = !is_set(&finding_writer) && this_writer && !is_set(&this_writer->busy);
    return free ? this_writer : NULL;
}

static void put_from_site(struct tkl_writer *writer, struct tkl_probe_site *site,
                          struct tkl_probe_event event)
{
    if (site && event.argument == TKL_WIRE_NO_SITE)
        event.argument = tkl_process_add_site(site);
    if (site && event.argument == TKL_WIRE_NO_SITE)
        event = with_string(event, site->name);
    tkl_writer_put(writer, event);
}

// Takes the event apart, so that the fast path never has to build one in memory.
static TKL_PROBE_OUT_OF_LINE void put_slowly(struct tkl_probe_site *site, enum tkl_wire_kind kind,
                                             uint32_t argument, const char *text,
                                             uint32_t text_size, uint64_t value)
{
    if (!TKL_PROBE_LOAD(tkl_probe_on))
        return;
    struct tkl_probe_event event = {kind, argument, text, text_size, value};
    struct tkl_system_saved saved = tkl_system_enter();
    if (this_writer || tkl_process_start()) {
        struct tkl_writer *writer = find_writer();
        if (writer) {
            set_flag(&writer->busy, true);
            put_from_site(writer, site, event);
            set_flag(&writer->busy, false);
        } else {
            tkl_process_count_dropped(!tkl_probe_event_is_end(event));
        }
    }
    tkl_system_leave(saved);
}

static TKL_PROBE_INLINE bool put_quickly(struct tkl_probe_event event)
{
    struct tkl_writer *writer = this_writer;
    if (!TKL_PROBE_LIKELY(writer && !is_set(&writer->busy)))
        return false;
    set_flag(&writer->busy, true);
    uint64_t ticks = tkl_wire_counter();
    bool fits = writer->limit - writer->head >= tkl_probe_event_words(event) &&
                ticks >> 32 == writer->epoch && event.text_size <= TKL_WIRE_PIECE_BYTES;
    if (TKL_PROBE_LIKELY(fits))
        tkl_writer_store(writer, event, ticks);
    set_flag(&writer->busy, false);
    return fits;
}

static TKL_PROBE_INLINE void put(struct tkl_probe_event event)
{
    if (!put_quickly(event))
        put_slowly(NULL, event.kind, event.argument, event.text, event.text_size, event.value);
}

static TKL_PROBE_INLINE void put_site(struct tkl_probe_site *site, enum tkl_wire_kind kind,
                                      uint64_t value)
{
    // Pairs with the store in process.c.
    uint32_t id = TKL_PROBE_LOAD(site->id);
    if (!TKL_PROBE_LIKELY(id && put_quickly((struct tkl_probe_event){kind, id, .value = value})))
        put_slowly(site, kind, id, NULL, 0, value);
}

void tkl_probe_begin(struct tkl_probe_site *site)
{
    put_site(site, TKL_WIRE_ZONE, 0);
}

void tkl_probe_begin_text(const char *text, size_t size)
{
    put(with_text((struct tkl_probe_event){TKL_WIRE_ZONE}, text, size));
}

void tkl_probe_end(void)
{
    put((struct tkl_probe_event){TKL_WIRE_ZONE, TKL_WIRE_END});
}

void tkl_probe_frame(struct tkl_probe_site *site)
{
    put_site(site, TKL_WIRE_FRAME, 0);
}

void tkl_probe_counter(struct tkl_probe_site *site, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_site(site, TKL_WIRE_COUNTER, bits);
}

void tkl_probe_instant(struct tkl_probe_site *site)
{
    put_site(site, TKL_WIRE_INSTANT, 0);
}

void tkl_probe_name_thread(const char *text)
{
    put(with_string((struct tkl_probe_event){TKL_WIRE_THREAD_NAME}, text));
}

void tkl_probe_loaded(void)
{
    struct tkl_system_saved saved = tkl_system_enter();
    tkl_process_start();
    tkl_system_leave(saved);
}

void tkl_probe_unloading(void)
{
    struct tkl_system_saved saved = tkl_system_enter();
    if (tkl_process_start())
        tkl_process_note_thread_names();
    tkl_system_leave(saved);
}

void tkl_probe_thread_exiting(void)
{
    if (!this_writer || !this_writer->tid)
        return;
    char name[TKL_WIRE_THREAD_NAME_BYTES];
    uint32_t size = tkl_system_thread_name(this_writer->tid, name);
    put_slowly(NULL, TKL_WIRE_THREAD_EXIT, 0, name, size, 0);
    this_writer->exiting = true;
}

void tkl_probe_forked(void)
{
    this_writer = NULL;
    tkl_process_forget_parent();
}
