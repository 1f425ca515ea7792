// The ring back end: all that the fast path in ring.h cannot do, from the first event of a thread
// to a full ring.
#include "probe/ring.h"

#include "probe/backend.h"
#include "probe/process.h"

TKL_PROBE_OWN_SLOT struct tkl_writer *tkl_ring_writer_slot;
static TKL_PROBE_OWN_SLOT atomic_bool finding_writer_slot;
#define finding_writer TKL_PROBE_OWN(finding_writer_slot)

// NULL if this thread cannot write just now.
static struct tkl_writer *own_writer(void)
{
    if (tkl_ring_is_set(&finding_writer))
        return NULL;
    if (!tkl_ring_writer || !tkl_ring_writer->tid) {
        tkl_ring_set_flag(&finding_writer, true);
        tkl_ring_writer = tkl_process_find_writer();
        tkl_system_watch_thread();
        tkl_ring_set_flag(&finding_writer, false);
    }
    return tkl_ring_writer && !tkl_ring_is_set(&tkl_ring_writer->busy) ? tkl_ring_writer : NULL;
}

// For a site that the table has no room for.
static void spell_out(struct tkl_writer *writer, const struct tkl_probe_site *site)
{
    struct tkl_probe_event name = {TKL_WIRE_SITE_TEXT}, category = {TKL_WIRE_SITE_TEXT, 1};
    tkl_writer_put(writer, tkl_probe_with_string(name, site->name));
    if (site->category && *site->category)
        tkl_writer_put(writer, tkl_probe_with_string(category, site->category));
}

static void put_in_ring(struct tkl_probe_site *site, const struct tkl_probe_event *given)
{
    struct tkl_system_saved saved = tkl_system_enter();
    struct tkl_probe_event event = *given;
    struct tkl_writer *writer = own_writer();
    if (writer) {
        tkl_ring_set_flag(&writer->busy, true);
        if (site && event.argument == TKL_WIRE_NO_SITE)
            event.argument = tkl_process_add_site(site);
        if (site && event.argument == TKL_WIRE_NO_SITE)
            spell_out(writer, site);
        tkl_writer_put(writer, event);
        tkl_ring_set_flag(&writer->busy, false);
    } else {
        tkl_process_count_dropped(!tkl_probe_event_is_end(event));
    }
    tkl_system_leave(saved);
}

static const char *open_ring(void)
{
    return tkl_process_start() ? NULL : "";
}

const struct tkl_backend tkl_backend_ring = {open_ring, put_in_ring, tkl_process_note_thread_names};

void tkl_probe_thread_exiting(void)
{
    if (!tkl_ring_writer || !tkl_ring_writer->tid)
        return;
    char name[TKL_WIRE_THREAD_NAME_BYTES];
    uint32_t size = tkl_system_thread_name(tkl_ring_writer->tid, name);
    if (TKL_PROBE_LOAD(tkl_probe_on))
        put_in_ring(NULL, &(struct tkl_probe_event){TKL_WIRE_THREAD_EXIT, 0, name, size});
    tkl_ring_writer->exiting = true;
}

void tkl_probe_forked(void)
{
    tkl_ring_writer = NULL;
    tkl_process_forget_parent();
}
