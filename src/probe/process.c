// Joins and leaves recordings: a recorder's, or the process's own ring file.
#include "probe/process.h"

#include "probe/state.h"

struct tkl_process_state *tkl_process;

// Sites keep their ids from one recording to the next. A child under a lower limit than its
// parent's may lose some, which the reader then counts.
static void fill_region(struct tkl_wire_process *region, size_t size_bytes)
{
    region->system_clock = tkl_process->system_clock;
    tkl_system_describe_process(region);
    size_t kept = tkl_process->used_bytes < size_bytes ? tkl_process->used_bytes : size_bytes;
    kept = kept < tkl_process->region_bytes ? kept : tkl_process->region_bytes;
    if (kept)
        memcpy(region + 1, tkl_process->region + 1, kept - sizeof *region);
}

// Another thread may fork between any two steps, so nothing is ever named that has been freed, and
// no size is larger than its memory.
static void adopt_region(struct tkl_wire_process *region, size_t size_bytes, void *mapping,
                         size_t mapping_bytes)
{
    struct tkl_probe_mapping *oldest = tkl_process->mappings;
    oldest += (uintptr_t)tkl_process->region - (uintptr_t)oldest->memory < oldest->size_bytes;
    void *memory = atomic_exchange(&oldest->memory, NULL);
    if (memory)
        tkl_system_free_region(memory, oldest->size_bytes);
    oldest->size_bytes = mapping_bytes;
    if (size_bytes < tkl_process->region_bytes)
        tkl_process->region_bytes = size_bytes;
    tkl_process->region = region;
    tkl_process->region_bytes = size_bytes;
    oldest->memory = mapping;
    tkl_process->threads->pid = tkl_system_process_id();
}

static bool join_recorder(void)
{
    struct tkl_system_region made;
    if (!tkl_system_open_region(&made, sizeof(struct tkl_wire_process), TKL_WIRE_TABLE_BYTES))
        return false;
    fill_region(made.memory, made.size_bytes);
    if (!tkl_system_send_region(&made, TKL_WIRE_PROCESS))
        return false;
    adopt_region(made.memory, made.size_bytes, made.memory, made.size_bytes);
    return true;
}

static bool join_file(void)
{
    struct tkl_ring_file *file = tkl_ring_file_create(&tkl_process->wish);
    if (!file) {
        tkl_process->lost_session = tkl_process->session; // it has said why, and once is enough
        return false;
    }
    struct tkl_wire_process *region = (struct tkl_wire_process *)(file->header + 1);
    fill_region(region, file->region_bytes);
    adopt_region(region, file->region_bytes, file->header, tkl_process->wish.size_bytes);
    tkl_process->threads->file = file;
    return true;
}

static bool is_recorded(void)
{
    return tkl_process->session % 2;
}

static bool is_let_go(void)
{
    return tkl_process->lost_session == tkl_process->session ||
           tkl_process->region->closed == TKL_WIRE_CLOSED;
}

bool tkl_process_has_joined(void)
{
    return tkl_process->threads->pid || (is_recorded() && !is_let_go() &&
                                         (tkl_process->to_file ? join_file() : join_recorder()));
}

static void begin_session(bool to_file)
{
    tkl_process->threads->pid = 0;
    tkl_process->threads->ring_count = 0;
    tkl_process->to_file = to_file;
    tkl_process->invited = !to_file && tkl_process->choice.offer;
    tkl_process->system_clock =
        to_file ? tkl_process->wish.system_clock : tkl_process->choice.system_clock;
    if (to_file ? join_file() : join_recorder())
        tkl_process->session++;
    else if (!to_file)
        tkl_system_report_failure();
}

static bool has_recorder_left(void)
{
    return !tkl_process->to_file && (tkl_choice_is_withdrawn(&tkl_process->choice) ||
                                     tkl_system_recorder_state() == TKL_RECORDER_GONE);
}

static int control_signal(void)
{
    return tkl_process->control ? atomic_load(&tkl_process->control->signal) : 0;
}

static void reconsider(void)
{
    int signal = control_signal();
    if (is_recorded() && (is_let_go() || has_recorder_left()))
        tkl_process->session++;
    for (size_t i = 0; signal && !is_recorded() && i < TKL_WIRE_OFFERS; i++)
        if (tkl_choice_from_offer(&tkl_process->choice, &tkl_process->control->offers[i]))
            begin_session(false);
    tkl_process->considered = signal;
}

bool tkl_process_is_settled(void)
{
    return control_signal() == tkl_process->considered && !(is_recorded() && is_let_go());
}

uint32_t tkl_process_session(void)
{
    return is_recorded() ? tkl_process->session : 0;
}

void tkl_process_set_switch(void)
{
    static const int off = 0, on = -1; // which no signal is
    const int *wanted = is_recorded() && !tkl_process->invited ? &on
                        : tkl_process->control ? (const int *)&tkl_process->control->signal
                                               : &off;
    if (TKL_PROBE_LOAD(tkl_probe_switch) != wanted)
        TKL_PROBE_STORE(tkl_probe_switch, wanted);
}

void tkl_process_settle(void)
{
    tkl_system_lock(&tkl_process->threads->lock);
    if (!tkl_process_is_settled())
        reconsider();
    tkl_system_unlock(&tkl_process->threads->lock);
}

bool tkl_process_start(void)
{
    static struct tkl_process_state alone; // for want of a meeting place
    tkl_process = tkl_system_meeting_place(sizeof *tkl_process);
    tkl_process = tkl_process ? tkl_process : &alone;
    tkl_system_start(tkl_process->choice.recorder);
    if (!tkl_process->threads) {
        if (!(tkl_process->threads = tkl_system_alloc(sizeof *tkl_process->threads))) {
            tkl_process = NULL;
            return false;
        }
        tkl_process->used_bytes = sizeof(struct tkl_wire_process);
        tkl_process->control = tkl_system_map_control(tkl_system_setting(TKL_WIRE_GROUP_VARIABLE));
        if (tkl_choice_from_environment(&tkl_process->choice))
            begin_session(false);
        if (!is_recorded() && tkl_ring_wish_from_environment(&tkl_process->wish))
            begin_session(true);
    }
    tkl_process->copies++;
    tkl_process_settle();
    return true;
}

// Rings get smaller as they get many, which keeps a hundred threads within 20 MiB.
static size_t ring_bytes(unsigned ring_count)
{
    return (size_t)(ring_count < 8 ? 1024 : ring_count < 40 ? 256 : 64) << 10;
}

bool tkl_process_add_ring(struct tkl_writer *writer)
{
    struct tkl_process_threads *threads = tkl_process->threads;
    tkl_system_lock(&threads->lock);
    struct tkl_system_region made;
    size_t header_bytes = sizeof(struct tkl_wire_ring);
    bool added = writer->session == tkl_process->session && tkl_process_has_joined() &&
                 tkl_system_open_region(&made, header_bytes, ring_bytes(threads->ring_count)) &&
                 tkl_system_send_region(&made, TKL_WIRE_RING);
    if (added) {
        threads->ring_count++;
        writer->mask = (uint32_t)((made.size_bytes - header_bytes) / sizeof(uint64_t) - 1);
        TKL_PROBE_STORE(writer->ring, made.memory);
    }
    tkl_system_unlock(&threads->lock);
    if (!added && tkl_system_recorder_state() == TKL_RECORDER_GONE)
        tkl_process_give_up(writer->session, 0, true);
    return added;
}

bool tkl_process_keeps_file(void)
{
    return tkl_process->to_file;
}

struct tkl_ring_file *tkl_process_file(void)
{
    tkl_system_lock(&tkl_process->threads->lock);
    struct tkl_ring_file *file =
        tkl_process->to_file && tkl_process_has_joined() ? tkl_process->threads->file : NULL;
    tkl_system_unlock(&tkl_process->threads->lock);
    return file;
}

bool tkl_process_uses_system_clock(void)
{
    return tkl_process->system_clock;
}

uint64_t tkl_process_now_ticks(void)
{
    return tkl_process->system_clock ? tkl_system_clock_ns() : tkl_wire_counter();
}

void tkl_process_count_dropped(uint64_t count)
{
    // Until a child has a file, the region is in its parent's.
    if (count && is_recorded() && (!tkl_process->to_file || tkl_process->threads->pid))
        atomic_fetch_add_explicit(&tkl_process->region->dropped, count, memory_order_relaxed);
}

void tkl_process_wake_recorder(void)
{
    if (!atomic_exchange(&tkl_process->region->called, 1))
        tkl_system_wake_recorder();
}

uint32_t tkl_process_heartbeat(void)
{
    return atomic_load_explicit(&tkl_process->region->heartbeat, memory_order_relaxed);
}

static uint64_t moment_of(uint32_t session, uint32_t heartbeat)
{
    return (uint64_t)session << 32 | heartbeat;
}

// A thread may come here long after its recording has ended, and must not end the next one.
void tkl_process_give_up(uint32_t session, uint32_t heartbeat, bool for_good)
{
    if (session != tkl_process->session)
        return;
    if (for_good)
        tkl_process->lost_session = session;
    tkl_process->threads->given_up_at = moment_of(session, heartbeat);
}

bool tkl_process_gave_up(uint32_t session)
{
    return session != tkl_process->session || is_let_go() ||
           tkl_process->threads->given_up_at == moment_of(session, tkl_process_heartbeat());
}

// The kernel has done this already, unless it is an emulator that ignores the request.
void tkl_process_forget_parent(void)
{
    if (tkl_process && tkl_process->threads->pid != tkl_system_process_id())
        memset(tkl_process->threads, 0, sizeof *tkl_process->threads);
}
