// system.h for Windows. Regions are sections with no name, handed over as wire_windows.h describes.
#include "probe/system.h"

#include <errno.h>
#include <stdlib.h>

#include "probe/wire_windows.h"

#define MEETING_PLACE TKL_PROBE_MEETING_PLACE "@"
#define POST_NAP_MS 2
#define MOST_POST_NAPS 500

// Classes of information that ntdll gives.
#define PROCESS_BASICS 0
#define THREAD_SUSPEND_COUNT 35

_Static_assert(sizeof(struct tkl_system_lock) == sizeof(SRWLOCK), "a lock is an SRWLOCK");

static const char *recorder_name = "";

struct tkl_system_saved tkl_system_enter(void)
{
    DWORD last_error = GetLastError();
    return (struct tkl_system_saved){errno, (int)last_error};
}

void tkl_system_leave(struct tkl_system_saved saved)
{
    errno = saved.error;
    SetLastError((DWORD)saved.state);
}

// The loader calls this for as long as this copy is loaded. A fiber-local destructor would run as
// each fiber is deleted.
static void NTAPI on_thread_event(void *module, DWORD reason, void *unused)
{
    (void)module;
    (void)unused;
    if (reason == DLL_THREAD_DETACH)
        tkl_probe_thread_exiting();
}

#ifdef _MSC_VER
static void on_load(void)
{
    tkl_probe_loaded();
    atexit(tkl_probe_unloading);
}

#ifdef _M_IX86
#define KEEP(symbol) __pragma(comment(linker, "/include:_" #symbol))
#else
#define KEEP(symbol) __pragma(comment(linker, "/include:" #symbol))
#endif
#pragma comment(lib, "advapi32")
#pragma warning(disable : 4996) // getenv
#pragma section(".CRT$XCT", read)
#pragma section(".CRT$XLT", read)
__declspec(allocate(".CRT$XCT")) void (*const tkl_probe_load_hook)(void) = on_load;
__declspec(allocate(".CRT$XLT")) const PIMAGE_TLS_CALLBACK tkl_probe_thread_hook = on_thread_event;
KEEP(tkl_probe_load_hook)
KEEP(tkl_probe_thread_hook)
KEEP(_tls_used)
#else
__attribute__((constructor(101))) static void on_load(void)
{
    tkl_probe_loaded();
}

__attribute__((destructor(101))) static void on_unload(void)
{
    tkl_probe_unloading();
}

__attribute__((section(".CRT$XLT"), used)) static const PIMAGE_TLS_CALLBACK thread_hook =
    on_thread_event;
#endif

void tkl_system_choose_once(void (*choose)(void))
{
    static INIT_ONCE chosen;
    BOOL pending;
    if (InitOnceBeginInitialize(&chosen, 0, &pending, NULL) && pending) {
        choose();
        InitOnceComplete(&chosen, 0, NULL);
    }
}

const char *tkl_system_setting(const char *name)
{
    return getenv(name);
}

void tkl_system_say(const char *line)
{
    DWORD written;
    if (!WriteFile(GetStdHandle(STD_ERROR_HANDLE), line, (DWORD)strlen(line), &written, NULL))
        OutputDebugStringA(line); // most games have no console
}

void tkl_system_start(const char *recorder)
{
    recorder_name = recorder;
}

// The handle stays open, since the section's name goes with the last one.
const struct tkl_wire_control *tkl_system_map_control(const char *group)
{
    char name[TKL_WIRE_CONTROL_NAME_BYTES];
    HANDLE section = tkl_wire_open_control(group, name);
    return section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, sizeof(struct tkl_wire_control))
                   : NULL;
}

void tkl_system_watch_thread(void)
{
    // on_thread_event sees every thread.
}

void tkl_system_lock(struct tkl_system_lock *lock)
{
    AcquireSRWLockExclusive((SRWLOCK *)lock);
}

void tkl_system_unlock(struct tkl_system_lock *lock)
{
    ReleaseSRWLockExclusive((SRWLOCK *)lock);
}

void *tkl_system_alloc(size_t size_bytes)
{
    return VirtualAlloc(NULL, size_bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

// Its address is in the name of an atom: atoms outlive the library that added them, and no other
// process can reach them. Copies come here from their constructors, which run one at a time.
void *tkl_system_meeting_place(size_t size_bytes)
{
    char name[TKL_WIRE_NAME_BYTES];
    size_t prefix_size = strlen(MEETING_PLACE);
    if (FindAtomA(MEETING_PLACE)) {
        for (unsigned atom = MAXINTATOM; atom <= UINT16_MAX; atom++)
            if (GetAtomNameA((ATOM)atom, name, sizeof name) > prefix_size &&
                memcmp(name, MEETING_PLACE, prefix_size) == 0)
                return (void *)(uintptr_t)strtoull(name + prefix_size, NULL, 16);
    }
    void *place = tkl_system_alloc(size_bytes);
    snprintf(name, sizeof name, MEETING_PLACE "%p", place);
    return place && AddAtomA(name) && AddAtomA(MEETING_PLACE) ? place : NULL;
}

// It is mapped only while in use, out of the way of the program's stray writes.
static struct tkl_wire_mailbox *open_mailbox(void)
{
    char name[TKL_WIRE_NAME_BYTES];
    snprintf(name, sizeof name, TKL_WIRE_MAILBOX_NAME, recorder_name);
    HANDLE section = OpenFileMappingA(FILE_MAP_READ | FILE_MAP_WRITE | READ_CONTROL, FALSE, name);
    if (!section)
        return NULL;
    struct tkl_wire_mailbox *mailbox = NULL;
    if (tkl_wire_belongs_to_user(section))
        mailbox = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, sizeof *mailbox);
    else
        SetLastError(ERROR_ACCESS_DENIED);
    CloseHandle(section);
    return mailbox;
}

void tkl_system_wake_recorder(void)
{
    char name[TKL_WIRE_NAME_BYTES];
    snprintf(name, sizeof name, TKL_WIRE_BELL_NAME, recorder_name);
    tkl_wire_set_event(name);
}

static bool try_to_post(struct tkl_wire_mailbox *mailbox, uint64_t letter)
{
    uint64_t first = atomic_load(&mailbox->taken);
    for (uint64_t position = first; position - first < TKL_WIRE_SLOTS; position++) {
        uint64_t empty = position;
        if (atomic_compare_exchange_strong(&mailbox->slots[position % TKL_WIRE_SLOTS], &empty,
                                           letter))
            return true;
    }
    return false;
}

static bool post(struct tkl_wire_mailbox *mailbox, uint64_t mark, DWORD value)
{
    uint64_t letter =
        mark | (uint64_t)(value & TKL_WIRE_LETTER_VALUE) << 32 | GetCurrentProcessId();
    for (int naps = 0; !try_to_post(mailbox, letter); naps++) {
        if (naps == MOST_POST_NAPS || tkl_system_recorder_state() < TKL_RECORDER_BLOCKED) {
            SetLastError(ERROR_BUSY);
            return false;
        }
        Sleep(POST_NAP_MS);
    }
    tkl_system_wake_recorder();
    return true;
}

static struct tkl_wire_label *label_of(void *memory)
{
    return (struct tkl_wire_label *)memory - 1;
}

bool tkl_system_open_region(struct tkl_system_region *region, size_t head_bytes, size_t body_bytes)
{
    struct tkl_wire_label *label = NULL;
    DWORD size_bytes = (DWORD)(head_bytes + body_bytes);
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | SEC_COMMIT, 0,
                                        (DWORD)sizeof *label + size_bytes, NULL);
    if (!section)
        return false;
    if (!(label = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0))) {
        CloseHandle(section);
        return false;
    }
    *label = (struct tkl_wire_label){TKL_WIRE_VERSION, .size_bytes = size_bytes};
    *region =
        (struct tkl_system_region){label + 1, size_bytes, .descriptor = HandleToLong(section)};
    return true;
}

// The handle's value in the recorder, or 0.
static DWORD give(HANDLE recorder, HANDLE object, DWORD access)
{
    HANDLE given;
    return DuplicateHandle(GetCurrentProcess(), object, recorder, &given, access, FALSE, 0)
               ? HandleToULong(given)
               : 0;
}

static void take_back(HANDLE recorder, DWORD given)
{
    if (given)
        DuplicateHandle(recorder, ULongToHandle(given), NULL, NULL, 0, FALSE,
                        DUPLICATE_CLOSE_SOURCE);
}

static bool deliver(struct tkl_wire_mailbox *mailbox, HANDLE section, struct tkl_wire_label *label)
{
    HANDLE recorder = OpenProcess(PROCESS_DUP_HANDLE, FALSE, mailbox->pid);
    if (!recorder)
        return false;
    // While the recorder holds this, no other process can take our id.
    if (label->subject == TKL_WIRE_PROCESS)
        label->process =
            give(recorder, GetCurrentProcess(), SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION);
    DWORD given = give(recorder, section, FILE_MAP_READ | FILE_MAP_WRITE);
    bool posted = given && post(mailbox, TKL_WIRE_LETTER_REGION, given);
    if (!posted) {
        DWORD cause = GetLastError();
        take_back(recorder, given);
        take_back(recorder, label->process);
        SetLastError(cause);
    }
    CloseHandle(recorder);
    return posted;
}

bool tkl_system_send_region(struct tkl_system_region *region, enum tkl_wire_subject subject)
{
    HANDLE section = LongToHandle(region->descriptor);
    struct tkl_wire_label *label = label_of(region->memory);
    label->subject = subject;
    struct tkl_wire_mailbox *mailbox = open_mailbox();
    bool sent = mailbox && deliver(mailbox, section, label);
    if (mailbox)
        UnmapViewOfFile(mailbox);
    CloseHandle(section);
    if (!sent)
        tkl_system_free_region(region->memory, region->size_bytes);
    return sent;
}

void tkl_system_free_region(void *memory, size_t size_bytes)
{
    (void)size_bytes;
    UnmapViewOfFile(label_of(memory));
}

void tkl_system_report_failure(void)
{
    DWORD cause = GetLastError();
    struct tkl_wire_mailbox *mailbox = open_mailbox();
    if (mailbox) {
        post(mailbox, TKL_WIRE_LETTER_FAILURE, cause);
        UnmapViewOfFile(mailbox);
    }
}

// Leaves `answer` as it is if the system will not say.
static void query(const char *function, HANDLE object, int class, void *answer, ULONG size)
{
    typedef LONG NTAPI query_fn(HANDLE, int, void *, ULONG, ULONG *);
    query_fn *ask = (query_fn *)tkl_wire_function("ntdll.dll", function);
    if (ask)
        ask(object, class, answer, size, NULL);
}

// Windows does not cheaply tell a thread that waits from one that is ready to run.
enum tkl_recorder_state tkl_system_recorder_state(void)
{
    struct tkl_wire_mailbox *mailbox = open_mailbox();
    if (!mailbox)
        return GetLastError() == ERROR_FILE_NOT_FOUND ? TKL_RECORDER_GONE : TKL_RECORDER_STOPPED;
    HANDLE thread = OpenThread(THREAD_QUERY_INFORMATION, FALSE, mailbox->tid);
    UnmapViewOfFile(mailbox);
    ULONG suspensions = 1;
    if (thread) {
        query("NtQueryInformationThread", thread, THREAD_SUSPEND_COUNT, &suspensions,
              sizeof suspensions);
        CloseHandle(thread);
    }
    return suspensions ? TKL_RECORDER_STOPPED : TKL_RECORDER_BLOCKED;
}

// WaitOnAddress does not reach across processes. So the thread makes an event, and puts its id in
// the ring's `waiting`, from which the recorder knows the event's name.
bool tkl_system_wait(_Atomic uint32_t *word, uint32_t seen, int timeout_ms)
{
    struct tkl_wire_ring *ring = (void *)((char *)word - offsetof(struct tkl_wire_ring, tail));
    char name[TKL_WIRE_NAME_BYTES];
    snprintf(name, sizeof name, TKL_WIRE_ROOM_NAME, GetCurrentThreadId());
    HANDLE room = CreateEventA(NULL, FALSE, FALSE, name);
    if (!room) {
        Sleep((DWORD)timeout_ms);
        return atomic_load(word) != seen;
    }
    // The recorder stores `tail` and then takes `waiting`, so one of us sees the other.
    atomic_store(&ring->waiting, GetCurrentThreadId());
    bool woken =
        atomic_load(word) != seen || WaitForSingleObject(room, (DWORD)timeout_ms) == WAIT_OBJECT_0;
    CloseHandle(room);
    return woken;
}

uint64_t tkl_system_clock_ns(void)
{
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)now.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * 1000000000 + ticks % per_second * 1000000000 / per_second;
}

// Each program splits its command line in its own way, so all after its name is one argument.
static uint32_t describe_command(char *command, size_t room)
{
    const wchar_t *line = GetCommandLineW();
    bool quoted = *line == '"';
    size_t name_count = wcscspn(line + quoted, quoted ? L"\"" : L" \t");
    const wchar_t *rest = line + quoted + name_count;
    rest += quoted && *rest;
    rest += wcsspn(rest, L" \t");
    uint32_t size = tkl_wire_to_utf8(line + quoted, name_count, command, room - 2) + 1;
    if (*rest)
        size += tkl_wire_to_utf8(rest, wcslen(rest), command + size, room - size - 1) + 1;
    return size;
}

bool tkl_system_counter_is_steady(void)
{
    return tkl_wire_counter_is_steady();
}

void tkl_system_describe_process(struct tkl_wire_process *process)
{
    struct {
        ULONG_PTR others[5], parent_pid;
    } basics = {0};
    query("NtQueryInformationProcess", GetCurrentProcess(), PROCESS_BASICS, &basics, sizeof basics);
    process->parent_pid = (int32_t)basics.parent_pid;
    process->command_size = describe_command(process->command, sizeof process->command);
}

void tkl_system_describe_origin(struct tkl_wire_origin *origin)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    uint64_t since_1970 =
        ((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - UINT64_C(116444736000000000);
    origin->wall_lead_ns = since_1970 * 100 - tkl_system_clock_ns();
    origin->system = 'W';
    DWORD size = sizeof origin->host_name;
    GetComputerNameA(origin->host_name, &size);
}

int32_t tkl_system_process_id(void)
{
    return (int32_t)GetCurrentProcessId();
}

int32_t tkl_system_thread_id(void)
{
    return (int32_t)GetCurrentThreadId();
}

bool tkl_system_thread_is_gone(int32_t tid)
{
    HANDLE thread = OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, (DWORD)tid);
    if (!thread)
        return GetLastError() == ERROR_INVALID_PARAMETER;
    bool gone = WaitForSingleObject(thread, 0) == WAIT_OBJECT_0 ||
                GetProcessIdOfThread(thread) != GetCurrentProcessId(); // ids are soon used again
    CloseHandle(thread);
    return gone;
}

bool tkl_system_thread_takes_id(uint32_t *key)
{
    if (!*key)
        *key = TlsAlloc() + 1; // which leaves 0 if there is none to be had
    return *key && !TlsGetValue(*key - 1) && TlsSetValue(*key - 1, key);
}

uint32_t tkl_system_thread_name(int32_t tid, char name[TKL_WIRE_THREAD_NAME_BYTES])
{
    return tkl_wire_thread_name(GetCurrentProcessId(), (DWORD)tid, name);
}
