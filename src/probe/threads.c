// The list of a process's writers, and which thread has each.
#include "probe/process.h"
#include "probe/state.h"

// A writer changes hands only once its thread is truly gone, as any destructor may hold a zone.
static struct tkl_writer *find_writer(struct tkl_process_threads *threads, int32_t tid)
{
    struct tkl_writer *spare = NULL;
    bool takes_id = tkl_system_thread_takes_id(&threads->id_key);
    for (struct tkl_writer *writer = threads->writers; writer; writer = writer->next) {
        if (writer->tid == tid && takes_id) {
            writer->exiting = true; // if it was terminated, it could not say so
            writer->tid = 0;
        }
        if (writer->tid == tid && !writer->exiting)
            return writer; // through another copy of the probe
        if (writer->exiting && (!spare || writer->mask > spare->mask) &&
            tkl_system_thread_is_gone(writer->tid))
            spare = writer;
    }
    if (!spare && (spare = tkl_system_alloc(sizeof *spare))) {
        spare->next = threads->writers;
        threads->writers = spare;
    }
    if (spare)
        tkl_writer_hand_over(spare, tid);
    return spare;
}

struct tkl_writer *tkl_process_find_writer(void)
{
    tkl_system_lock(&tkl_process->threads->lock);
    struct tkl_writer *writer = find_writer(tkl_process->threads, tkl_system_thread_id());
    tkl_system_unlock(&tkl_process->threads->lock);
    return writer;
}

// Takes no lock, since exit() may have been called from a signal handler.
void tkl_process_unload(void)
{
    struct tkl_process_threads *threads = tkl_process->threads;
    threads->visitors++;
    atomic_thread_fence(memory_order_seq_cst); // pairs with the one below
    for (struct tkl_writer *writer = threads->writers; writer; writer = writer->next) {
        struct tkl_wire_ring *ring = TKL_PROBE_LOAD(writer->ring);
        if (ring && !writer->exiting && TKL_PROBE_LOAD(writer->session) == tkl_process->session)
            tkl_system_thread_name(writer->tid, ring->last_name);
    }
    threads->visitors--;
    // The child of a fork has its parent's region until it joins.
    if (--tkl_process->copies == 0 && threads->pid && tkl_process_session())
        tkl_process->region->exited = 1;
}

void tkl_process_free_ring(struct tkl_writer *writer)
{
    struct tkl_wire_ring *ring = writer->ring;
    TKL_PROBE_STORE(writer->ring, NULL);
    // Either a visitor finds no ring, or we see the visitor and leave it mapped.
    atomic_thread_fence(memory_order_seq_cst);
    if (ring && !tkl_process->threads->visitors)
        tkl_system_free_region(ring, sizeof *ring + (writer->mask + 1) * sizeof *ring->words);
}
