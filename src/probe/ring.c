// The ring back end: all that the fast path in ring.h cannot do, from the first event of a thread
// to a full ring.
#include "probe/ring.h"

#include "probe/backend.h"
#include "probe/file_writer.h"
#include "probe/process.h"

TKL_PROBE_OWN_SLOT struct tkl_writer *tkl_ring_writer_slot;
TKL_PROBE_OWN_SLOT struct tkl_ring_recall tkl_ring_memory_slot;
static TKL_PROBE_OWN_SLOT atomic_bool in_slow_path_slot;
#define in_slow_path TKL_PROBE_OWN(in_slow_path_slot)

// NULL when memory runs out.
static struct tkl_writer *own_writer(void)
{
    if (!tkl_ring_writer || !tkl_ring_writer->tid) {
        tkl_ring_writer = tkl_process_find_writer();
        tkl_system_watch_thread();
    }
    return tkl_ring_writer;
}

static void put_with(struct tkl_writer *writer, struct tkl_probe_event event)
{
    (writer->to_file ? tkl_file_writer_put : tkl_writer_put)(writer, event);
}

static void enter_session(struct tkl_writer *writer, uint32_t session)
{
    if (writer->session != session)
        tkl_writer_restart(writer, session);
    struct tkl_ring_recall *said = &tkl_ring_memory;
    if (said->told_session == session)
        return;
    said->told_session = session;
    if (said->name_size)
        put_with(writer,
                 (struct tkl_probe_event){TKL_WIRE_THREAD_NAME, 0, said->name, said->name_size});
    if (said->in_fiber)
        put_with(writer, (struct tkl_probe_event){TKL_WIRE_FIBER_ENTER, .value = said->fiber});
}

// For a site that the table has no room for.
static void spell_out(struct tkl_writer *writer, const struct tkl_probe_site *site)
{
    struct tkl_probe_event name = {TKL_WIRE_SITE_TEXT}, category = {TKL_WIRE_SITE_TEXT, 1};
    put_with(writer, tkl_probe_with_string(name, site->name));
    if (site->category && *site->category)
        put_with(writer, tkl_probe_with_string(category, site->category));
}

// Marks it as busy. NULL if it is so already.
static struct tkl_writer *claim(struct tkl_writer *writer)
{
    if (!writer || tkl_ring_is_set(&writer->busy))
        return NULL;
    tkl_ring_set_flag(&writer->busy, true);
    return writer;
}

// False if the event is lost. Claims the thread's writer, unless the caller has.
static bool write_event(struct tkl_writer **claimed, struct tkl_probe_site *site,
                        struct tkl_probe_event event)
{
    int switch_value = TKL_PROBE_IS_ON(); // first, so that a change from here on brings us back
    if (!tkl_process_is_settled())
        tkl_process_settle();
    tkl_process_set_switch();
    uint32_t session = tkl_process_session();
    if (session && !*claimed)
        *claimed = claim(own_writer());
    struct tkl_writer *writer = *claimed;
    if (!session || !writer)
        return !session;
    enter_session(writer, session);
    if (site && event.argument == TKL_WIRE_NO_SITE)
        event.argument = tkl_process_add_site(site);
    if (site && event.argument == TKL_WIRE_NO_SITE)
        spell_out(writer, site);
    put_with(writer, event);
    writer->switch_value = switch_value;
    return true;
}

static void put_in_ring(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    // As when a recorder is attached to some other process.
    if (!tkl_process_session() && tkl_process_is_settled()) {
        tkl_process_set_switch();
        return;
    }
    // A signal handler must not write, or take a lock, where it has interrupted the probe. Both
    // paths must be shut to it at once, or one of them would write half of its zone.
    bool written = false;
    if (!tkl_ring_is_set(&in_slow_path) &&
        !(tkl_ring_writer && tkl_ring_is_set(&tkl_ring_writer->busy))) {
        struct tkl_writer *writer =
            tkl_ring_writer && tkl_ring_writer->tid ? claim(tkl_ring_writer) : NULL;
        tkl_ring_set_flag(&in_slow_path, true);
        struct tkl_system_saved saved = tkl_system_enter();
        written = write_event(&writer, site, *event);
        tkl_system_leave(saved);
        tkl_ring_set_flag(&in_slow_path, false);
        if (writer)
            tkl_ring_set_flag(&writer->busy, false);
    }
    if (!written)
        tkl_process_count_dropped(!tkl_probe_event_is_end(*event));
}

static const char *open_ring(void)
{
    if (!tkl_process_start())
        return "out of memory";
    tkl_process_set_switch();
    return NULL;
}

const struct tkl_backend tkl_backend_ring = {open_ring, put_in_ring, tkl_process_unload};

void tkl_probe_thread_exiting(void)
{
    if (!tkl_ring_writer || !tkl_ring_writer->tid)
        return;
    char name[TKL_WIRE_THREAD_NAME_BYTES];
    uint32_t size = tkl_system_thread_name(tkl_ring_writer->tid, name);
    if (tkl_ring_writer->session == tkl_process_session())
        put_in_ring(NULL, &(struct tkl_probe_event){TKL_WIRE_THREAD_EXIT, 0, name, size});
    tkl_ring_writer->exiting = true;
}

void tkl_probe_forked(void)
{
    tkl_ring_writer = NULL;
    tkl_ring_memory.told_session = 0;
    tkl_process_forget_parent();
}
