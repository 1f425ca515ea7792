#include "probe/process.h"

#include "probe/choice.h"

#define SITE_TABLE_BYTES ((size_t)1 << 20)

// Zeroed by a fork: the child has none of these threads, and joins the recording anew.
struct threads {
    struct tkl_system_lock lock;
    int32_t pid; // 0 until the process has joined
    _Atomic(struct tkl_writer *) writers;
    unsigned ring_count;
    uint32_t id_key;
    _Atomic uint64_t given_up_at; // a heartbeat, plus one
};

// Kept by a fork, because the ids in the program's sites are.
struct process {
    struct threads *threads;
    _Atomic(struct tkl_wire_process *) region; // the parent's, until a child has joined
    size_t region_bytes;
    size_t used_bytes;
    struct tkl_wire_process *retired; // the one before, in which a thread may yet count a loss
    size_t retired_bytes;

    const struct tkl_wire_control *control; // or NULL
    _Atomic int considered;                 // its signal, when we last looked at its offers
    struct tkl_probe_choice choice;
    _Atomic uint32_t session; // odd while there is a recorder
    atomic_bool recorder_gone;
};

static struct process *process;

static bool join(void)
{
    struct tkl_system_region made;
    size_t header_bytes = sizeof(struct tkl_wire_process);
    if (!tkl_system_open_region(&made, header_bytes, SITE_TABLE_BYTES))
        return false;
    struct tkl_wire_process *region = made.memory, *inherited = process->region;
    region->system_clock = process->choice.system_clock;
    tkl_system_describe_process(region);
    // A child under a lower limit than its parent's may lose sites, which the recorder then counts.
    size_t kept = process->used_bytes < made.size_bytes ? process->used_bytes : made.size_bytes;
    if (inherited)
        memcpy(region + 1, inherited + 1, kept - header_bytes);
    if (!tkl_system_send_region(&made, TKL_WIRE_PROCESS))
        return false;
    if (process->retired)
        tkl_system_free_region(process->retired, process->retired_bytes);
    process->retired = inherited;
    process->retired_bytes = process->region_bytes;
    process->region = region;
    process->region_bytes = made.size_bytes;
    process->threads->pid = tkl_system_process_id();
    return true;
}

static bool is_recorded(void)
{
    return process->session % 2;
}

static void begin_session(void)
{
    process->threads->pid = 0;
    process->threads->ring_count = 0;
    process->threads->given_up_at = 0;
    process->recorder_gone = false;
    if (join())
        process->session++;
    else
        tkl_system_report_failure();
}

static bool is_let_go(void)
{
    return process->recorder_gone || process->region->closed == TKL_WIRE_CLOSED;
}

static int control_signal(void)
{
    return process->control ? atomic_load(&process->control->signal) : 0;
}

static void reconsider(void)
{
    int signal = control_signal();
    if (is_recorded() && (is_let_go() || tkl_choice_is_withdrawn(&process->choice) ||
                          tkl_system_recorder_state() == TKL_RECORDER_GONE))
        process->session++;
    for (size_t i = 0; signal && !is_recorded() && i < TKL_WIRE_OFFERS; i++)
        if (tkl_choice_from_offer(&process->choice, &process->control->offers[i]))
            begin_session();
    process->considered = signal;
}

bool tkl_process_is_settled(void)
{
    return control_signal() == process->considered && !(is_recorded() && is_let_go());
}

uint32_t tkl_process_session(void)
{
    return is_recorded() ? process->session : 0;
}

void tkl_process_set_switch(void)
{
    static const int off = 0, on = -1; // which no signal is
    const int *wanted = is_recorded() && !process->choice.offer ? &on
                        : process->control ? (const int *)&process->control->signal
                                           : &off;
    if (TKL_PROBE_LOAD(tkl_probe_switch) != wanted)
        TKL_PROBE_STORE(tkl_probe_switch, wanted);
}

void tkl_process_settle(void)
{
    tkl_system_lock(&process->threads->lock);
    if (!tkl_process_is_settled())
        reconsider();
    tkl_system_unlock(&process->threads->lock);
}

bool tkl_process_start(void)
{
    static struct process alone; // for want of a meeting place
    process = tkl_system_meeting_place(sizeof *process);
    process = process ? process : &alone;
    tkl_system_start(process->choice.recorder);
    if (!process->threads) {
        if (!(process->threads = tkl_system_alloc(sizeof *process->threads))) {
            process = NULL;
            return false;
        }
        process->used_bytes = sizeof(struct tkl_wire_process);
        process->control = tkl_system_map_control(tkl_system_setting(TKL_WIRE_GROUP_VARIABLE));
        if (tkl_choice_from_environment(&process->choice))
            begin_session();
    }
    tkl_process_settle();
    return true;
}

// A writer changes hands only once its thread is truly gone, as any destructor may hold a zone.
static struct tkl_writer *find_writer(struct threads *threads, int32_t tid)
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
    tkl_system_lock(&process->threads->lock);
    struct tkl_writer *writer = find_writer(process->threads, tkl_system_thread_id());
    tkl_system_unlock(&process->threads->lock);
    return writer;
}

// Rings get smaller as they get many, which keeps a hundred threads within 20 MiB.
static size_t ring_bytes(unsigned ring_count)
{
    return (size_t)(ring_count < 8 ? 1024 : ring_count < 40 ? 256 : 64) << 10;
}

bool tkl_process_add_ring(struct tkl_writer *writer)
{
    struct threads *threads = process->threads;
    tkl_system_lock(&threads->lock);
    struct tkl_system_region made;
    size_t header_bytes = sizeof(struct tkl_wire_ring);
    bool added = writer->session == process->session && (threads->pid || join()) &&
                 tkl_system_open_region(&made, header_bytes, ring_bytes(threads->ring_count)) &&
                 tkl_system_send_region(&made, TKL_WIRE_RING);
    if (added) {
        threads->ring_count++;
        writer->mask = (uint32_t)((made.size_bytes - header_bytes) / sizeof(uint64_t) - 1);
        TKL_PROBE_STORE(writer->ring, made.memory);
    }
    tkl_system_unlock(&threads->lock);
    if (!added && tkl_system_recorder_state() == TKL_RECORDER_GONE)
        process->recorder_gone = true;
    return added;
}

static void add_site(struct tkl_probe_site *site)
{
    size_t name_size = site->name ? strlen(site->name) : 0, file_size = strlen(site->file);
    size_t category_size = site->category ? strlen(site->category) : 0;
    size_t place_size = file_size + (category_size ? 1 + category_size : 0);
    size_t size = sizeof(struct tkl_wire_site) + name_size + place_size, at = process->used_bytes;
    if (size > UINT16_MAX || at + size > process->region_bytes)
        return;
    struct tkl_wire_site *entry = (void *)((char *)process->region + at);
    *entry = (struct tkl_wire_site){site->line, (uint16_t)name_size, (uint16_t)place_size};
    char *name = (char *)(entry + 1), *place = name + name_size;
    memcpy(name, name_size ? site->name : "", name_size);
    memcpy(place, site->file, file_size + (category_size > 0));
    if (category_size)
        memcpy(place + file_size + 1, site->category, category_size);
    process->used_bytes += tkl_wire_words((uint32_t)size) * sizeof(uint64_t);
    // Pairs with the load in ring.h, so whichever thread uses the id has published the entry.
    TKL_PROBE_STORE(site->id, (unsigned)(at / sizeof(uint64_t)));
}

uint32_t tkl_process_add_site(struct tkl_probe_site *site)
{
    tkl_system_lock(&process->threads->lock);
    if (!site->id && (process->threads->pid || join()))
        add_site(site);
    uint32_t id = site->id;
    tkl_system_unlock(&process->threads->lock);
    return id;
}

bool tkl_process_uses_system_clock(void)
{
    return process->choice.system_clock;
}

void tkl_process_count_dropped(uint64_t count)
{
    if (count && is_recorded())
        atomic_fetch_add_explicit(&process->region->dropped, count, memory_order_relaxed);
}

void tkl_process_wake_recorder(void)
{
    if (!atomic_exchange(&process->region->called, 1))
        tkl_system_wake_recorder();
}

uint32_t tkl_process_heartbeat(void)
{
    return atomic_load_explicit(&process->region->heartbeat, memory_order_relaxed);
}

void tkl_process_give_up(uint32_t heartbeat, bool for_good)
{
    if (for_good)
        process->recorder_gone = true;
    process->threads->given_up_at = (uint64_t)heartbeat + 1;
}

bool tkl_process_gave_up(void)
{
    return !is_recorded() || is_let_go() ||
           process->threads->given_up_at == (uint64_t)tkl_process_heartbeat() + 1;
}

// Takes no lock, since exit() may have been called from a signal handler.
void tkl_process_note_thread_names(void)
{
    for (struct tkl_writer *writer = process->threads->writers; writer; writer = writer->next) {
        struct tkl_wire_ring *ring = TKL_PROBE_LOAD(writer->ring);
        if (ring && !writer->exiting && writer->session == process->session)
            tkl_system_thread_name(writer->tid, ring->last_name);
    }
}

// The kernel has done this already, unless it is an emulator that ignores the request.
void tkl_process_forget_parent(void)
{
    if (process && process->threads->pid != tkl_system_process_id())
        memset(process->threads, 0, sizeof *process->threads);
}
