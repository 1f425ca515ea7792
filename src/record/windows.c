// system.h for Windows: the recorder's end of probe/wire_windows.h.
#include "record/system.h"

#include <inttypes.h>

#include "os/native.h"
#include "probe/wire_windows.h"

#define MOST_REGION_BYTES (1 << 28)

// Ids are soon used again, but not while a handle is open. Each is held as long as its region.
struct held_process {
    void *region;
    DWORD pid;
    HANDLE handle;
};

static TKL_ARRAY(struct held_process) held;

bool tkl_counter_is_invariant(void)
{
    return tkl_wire_counter_is_steady();
}

// Creating what exists only opens it, with whatever security its maker chose.
static bool is_new(HANDLE object)
{
    return object && GetLastError() != ERROR_ALREADY_EXISTS;
}

static bool create_mailbox(struct tkl_listener *listener, const char *recorder)
{
    struct tkl_wire_privacy privacy;
    if (!tkl_wire_privacy_init(&privacy))
        return false;
    char name[TKL_WIRE_NAME_BYTES];
    snprintf(name, sizeof name, TKL_WIRE_BELL_NAME, recorder);
    if (!is_new(listener->bell = CreateEventA(&privacy.attributes, FALSE, FALSE, name)))
        return false;
    snprintf(name, sizeof name, TKL_WIRE_MAILBOX_NAME, recorder);
    listener->section = CreateFileMappingA(INVALID_HANDLE_VALUE, &privacy.attributes,
                                           PAGE_READWRITE, 0, sizeof *listener->mailbox, name);
    if (!is_new(listener->section) ||
        !(listener->mailbox = MapViewOfFile(listener->section, FILE_MAP_WRITE, 0, 0, 0)))
        return false;
    listener->mailbox->pid = GetCurrentProcessId();
    listener->mailbox->tid = GetCurrentThreadId();
    for (uint64_t position = 0; position < TKL_WIRE_SLOTS; position++)
        atomic_init(&listener->mailbox->slots[position], position);
    return true;
}

bool tkl_listener_open(struct tkl_listener *listener, struct tkl_error *err)
{
    *listener = (struct tkl_listener){0};
    snprintf(listener->name, sizeof listener->name, "tickline-%lx-%" PRIx64, GetCurrentProcessId(),
             tkl_wire_counter());
    if (create_mailbox(listener, listener->name))
        return true;
    tkl_fail_native(err, "", "cannot listen for probes");
    tkl_listener_close(listener);
    return false;
}

void tkl_listener_close(struct tkl_listener *listener)
{
    if (listener->mailbox)
        UnmapViewOfFile(listener->mailbox);
    if (listener->section)
        CloseHandle(listener->section);
    if (listener->bell)
        CloseHandle(listener->bell);
    *listener = (struct tkl_listener){0};
}

// Lasts until the next call.
static const char *describe(DWORD cause)
{
    static struct tkl_error error;
    SetLastError(cause);
    tkl_fail_native(&error, "", "cannot share memory");
    return error.message;
}

// NULL, or why not. Memory that was only reserved would crash us.
static const char *read_label(struct tkl_wire_label *shared, struct tkl_arrival *arrival)
{
    MEMORY_BASIC_INFORMATION view;
    if (!VirtualQuery(shared, &view, sizeof view) || view.State != MEM_COMMIT)
        return "it sent no usable memory";
    struct tkl_wire_label label = *(volatile struct tkl_wire_label *)shared;
    if (label.version != TKL_WIRE_VERSION)
        return "its probe is from another version of tickline";
    if (label.size_bytes > TKL_MIN(view.RegionSize - sizeof label, MOST_REGION_BYTES) ||
        (label.subject != TKL_WIRE_PROCESS && label.subject != TKL_WIRE_RING))
        return "it sent no usable memory";
    if (label.subject == TKL_WIRE_PROCESS) {
        struct held_process process = {shared + 1, (DWORD)arrival->pid,
                                       ULongToHandle(label.process)};
        if (GetProcessId(process.handle) != process.pid)
            return "it sent no usable memory";
        if (!tkl_array_push(&held, process))
            return describe(ERROR_NOT_ENOUGH_MEMORY);
    }
    arrival->subject = label.subject;
    arrival->region = (struct tkl_region){shared + 1, label.size_bytes};
    return NULL;
}

// A value that will not map may be any handle of ours, so it is not closed.
static const char *map_region(HANDLE section, struct tkl_arrival *arrival)
{
    struct tkl_wire_label *label = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0);
    if (!label)
        return describe(GetLastError());
    CloseHandle(section);
    const char *failure = read_label(label, arrival);
    if (failure)
        UnmapViewOfFile(label);
    return failure;
}

bool tkl_listener_next(struct tkl_listener *listener, struct tkl_arrival *arrival)
{
    _Atomic uint64_t *slot = &listener->mailbox->slots[listener->taken % TKL_WIRE_SLOTS];
    uint64_t letter = atomic_load(slot);
    if (letter == listener->taken)
        return false;
    atomic_store(slot, listener->taken + TKL_WIRE_SLOTS);
    atomic_store(&listener->mailbox->taken, ++listener->taken);
    DWORD value = letter >> 32 & TKL_WIRE_LETTER_VALUE;
    *arrival = (struct tkl_arrival){(uint32_t)letter, TKL_WIRE_FAILURE};
    arrival->failure = (letter & TKL_WIRE_LETTER_FAILURE) == TKL_WIRE_LETTER_REGION
                           ? map_region(ULongToHandle(value), arrival)
                           : describe(value);
    return true;
}

void tkl_listener_wait(const struct tkl_listener *listener, int other_descriptor,
                       int64_t timeout_ns)
{
    HANDLE watched[] = {listener->bell, LongToHandle(other_descriptor)};
    WaitForMultipleObjects(other_descriptor < 0 ? 1 : 2, watched, FALSE,
                           (DWORD)((timeout_ns + 999999) / 1000000));
}

void tkl_region_unmap(struct tkl_region region)
{
    for (size_t i = 0; i < held.count; i++) {
        if (held.items[i].region == region.memory) {
            CloseHandle(held.items[i].handle);
            held.items[i] = held.items[--held.count];
        }
    }
    UnmapViewOfFile((struct tkl_wire_label *)region.memory - 1);
}

// A section's pages cannot be taken from a process that has it mapped.
void tkl_ring_release(struct tkl_region region)
{
    (void)region;
}

void tkl_ring_wake(struct tkl_wire_ring *ring)
{
    DWORD tid = atomic_exchange(&ring->waiting, 0);
    if (!tid)
        return;
    char name[TKL_WIRE_NAME_BYTES];
    snprintf(name, sizeof name, TKL_WIRE_ROOM_NAME, tid);
    tkl_wire_set_event(name);
}

bool tkl_process_is_gone(int64_t pid)
{
    for (size_t i = 0; i < held.count; i++)
        if (held.items[i].pid == pid)
            return WaitForSingleObject(held.items[i].handle, 0) != WAIT_TIMEOUT;
    return true;
}

struct tkl_str tkl_thread_system_name(int64_t pid, int64_t tid,
                                      char name[TKL_WIRE_THREAD_NAME_BYTES])
{
    return (struct tkl_str){name, tkl_wire_thread_name((DWORD)pid, (DWORD)tid, name)};
}
