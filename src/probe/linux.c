// system.h for Linux. Regions are sealed memfds, passed over an abstract socket: neither has a name
// in any file system, so nothing is left behind, whoever is killed.
#include "probe/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "probe/linux/mapping.h"
#include "probe/wire_linux.h"

#define SMALLEST_BODY_BYTES 8192
#define NAP_NS 2000000
#define MOST_BLOCKED_NAPS 500

static const char *recorder_name = "";
static atomic_int recorder_pid;
static pthread_key_t exit_key;
static atomic_bool has_exit_key;

struct tkl_system_saved tkl_system_enter(void)
{
    struct tkl_system_saved saved = {errno};
#ifndef __ANDROID__ // which has no cancellation
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.state);
#endif
    return saved;
}

void tkl_system_leave(struct tkl_system_saved saved)
{
#ifndef __ANDROID__
    pthread_setcancelstate(saved.state, NULL);
#endif
    errno = saved.error;
}

__attribute__((constructor(101))) static void on_load(void)
{
    tkl_probe_loaded();
}

__attribute__((destructor(101))) static void on_unload(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key); // its destructor may be about to be unmapped
    tkl_probe_unloading();
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    tkl_probe_thread_exiting();
}

void tkl_system_choose_once(void (*choose)(void))
{
    static pthread_once_t chosen = PTHREAD_ONCE_INIT;
    pthread_once(&chosen, choose);
}

const char *tkl_system_setting(const char *name)
{
    return getauxval(AT_SECURE) ? NULL : getenv(name);
}

void tkl_system_say(const char *line)
{
    syscall(SYS_write, STDERR_FILENO, line, strlen(line));
}

void tkl_system_start(const char *recorder)
{
    recorder_name = recorder;
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    pthread_atfork(NULL, NULL, tkl_probe_forked);
}

void tkl_system_watch_thread(void)
{
    if (has_exit_key)
        pthread_setspecific(exit_key, &exit_key);
}

void tkl_system_lock(struct tkl_system_lock *lock)
{
    pthread_mutex_lock(&lock->native);
}

void tkl_system_unlock(struct tkl_system_lock *lock)
{
    pthread_mutex_unlock(&lock->native);
}

void *tkl_system_alloc(size_t size_bytes)
{
    void *memory = tkl_probe_map(size_bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (memory)
        madvise(memory, size_bytes, MADV_WIPEONFORK);
    return memory;
}

const struct tkl_wire_control *tkl_system_map_control(const char *group)
{
    char path[TKL_WIRE_CONTROL_PATH_BYTES];
    size_t size = sizeof(struct tkl_wire_control);
    int descriptor = tkl_probe_within_file_limit(size) && !getauxval(AT_SECURE)
                         ? tkl_wire_open_control(group, path)
                         : -1;
    if (descriptor < 0)
        return NULL;
    void *page = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return page == MAP_FAILED ? NULL : page;
}

static int create_memory(const char *name, size_t size_bytes)
{
    if (!tkl_probe_within_file_limit(size_bytes)) {
        errno = EFBIG;
        return -1;
    }
    int descriptor = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return -1;
    int failed;
    do {
        failed = fallocate(descriptor, 0, 0, (off_t)size_bytes);
    } while (failed && errno == EINTR);
    if (!failed && fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

// The address of the mapping whose line in /proc/self/maps has `name` in it, or NULL.
static void *find_mapping(const char *name)
{
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return NULL;
    char chunk[2048], line[160];
    size_t size = 0;
    void *found = NULL;
    for (ssize_t got; !found && (got = read(maps, chunk, sizeof chunk)) > 0;) {
        for (ssize_t i = 0; i < got && !found; i++) {
            if (chunk[i] == '\n') {
                line[size] = '\0';
                size = 0;
                if (strstr(line, name))
                    sscanf(line, "%p", &found);
            } else if (size < sizeof line - 1) {
                line[size++] = chunk[i];
            }
        }
    }
    close(maps);
    return found;
}

// A symbol would not do: a program does not export its own to a library that it loads. Copies come
// here from their constructors, which the loader runs one at a time.
void *tkl_system_named_place(const char *name, size_t size_bytes)
{
    char mapping[48];
    snprintf(mapping, sizeof mapping, " /memfd:%s ", name);
    void *place = find_mapping(mapping);
    int descriptor = place ? -1 : create_memory(name, size_bytes);
    if (descriptor >= 0) {
        place = tkl_probe_map(size_bytes, MAP_PRIVATE, descriptor);
        close(descriptor);
    }
    return place;
}

void *tkl_system_meeting_place(size_t size_bytes)
{
    return tkl_system_named_place(TKL_PROBE_MEETING_PLACE, size_bytes);
}

// Never blocks: the connection waits in the recorder's backlog, and keeps what is sent alive.
static int connect_to_recorder(void)
{
    struct sockaddr_un recorder = {AF_UNIX};
    size_t size = strnlen(recorder_name, TKL_WIRE_RECORDER_BYTES);
    memcpy(recorder.sun_path + 1, recorder_name, size);
    socklen_t recorder_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&recorder, recorder_size) == 0)
        return connection;
    close(connection);
    return -1;
}

// Anyone may take the name of a recorder that has ended.
static bool is_same_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
        return false;
    recorder_pid = peer.pid;
    return true;
}

// Whether to try again. When thousands of threads start at once, the recorder's backlog fills, and
// so does the user's allowance of descriptors in flight.
static bool wait_for_recorder(int *blocked_naps)
{
    if (errno != EAGAIN && errno != ETOOMANYREFS)
        return false;
    int error = errno;
    enum tkl_recorder_state state = tkl_system_recorder_state();
    bool waits = state == TKL_RECORDER_RUNNABLE ||
                 (state == TKL_RECORDER_BLOCKED && ++*blocked_naps < MOST_BLOCKED_NAPS);
    if (waits)
        nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    errno = error;
    return waits;
}

bool tkl_system_open_region(struct tkl_system_region *region, size_t head_bytes, size_t body_bytes)
{
    while (body_bytes > SMALLEST_BODY_BYTES &&
           !tkl_probe_within_file_limit(head_bytes + body_bytes))
        body_bytes /= 2;
    *region = (struct tkl_system_region){NULL, head_bytes + body_bytes, connect_to_recorder(), -1};
    for (int naps = 0; region->connection < 0; region->connection = connect_to_recorder())
        if (!wait_for_recorder(&naps))
            return false;
    if (is_same_user(region->connection))
        region->descriptor = create_memory("tickline", region->size_bytes);
    if (region->descriptor >= 0) {
        region->memory = tkl_probe_map(region->size_bytes, MAP_SHARED, region->descriptor);
        if (region->memory)
            return true;
        close(region->descriptor);
    }
    close(region->connection);
    return false;
}

bool tkl_system_send_region(struct tkl_system_region *region, enum tkl_wire_subject subject)
{
    struct tkl_wire_greeting greeting = {TKL_WIRE_VERSION, subject};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&greeting, sizeof greeting},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &region->descriptor, sizeof(int));
    bool sent;
    for (int naps = 0; !(sent = sendmsg(region->connection, &message, MSG_NOSIGNAL) > 0);)
        if (!wait_for_recorder(&naps))
            break;
    close(region->descriptor);
    close(region->connection);
    if (!sent)
        tkl_system_free_region(region->memory, region->size_bytes);
    else if (subject == TKL_WIRE_RING)
        madvise(region->memory, region->size_bytes, MADV_DONTFORK);
    return sent;
}

void tkl_system_free_region(void *memory, size_t size_bytes)
{
    munmap(memory, size_bytes);
}

void tkl_system_report_failure(void)
{
    struct tkl_wire_greeting greeting = {TKL_WIRE_VERSION, TKL_WIRE_FAILURE, errno};
    int connection = connect_to_recorder();
    if (connection >= 0) {
        send(connection, &greeting, sizeof greeting, MSG_NOSIGNAL);
        close(connection);
    }
}

void tkl_system_wake_recorder(void)
{
    int connection = connect_to_recorder();
    if (connection >= 0)
        close(connection);
}

static uint32_t read_file(const char *path, char *data, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    ssize_t got = read(descriptor, data, size);
    close(descriptor);
    return got < 0 ? 0 : (uint32_t)got;
}

enum tkl_recorder_state tkl_system_recorder_state(void)
{
    int connection = connect_to_recorder();
    if (connection < 0 && errno == ECONNREFUSED)
        return TKL_RECORDER_GONE;
    if (connection >= 0) {
        bool is_ours = is_same_user(connection);
        close(connection);
        if (!is_ours)
            return TKL_RECORDER_GONE;
    }
    char path[32], status[64] = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", atomic_load(&recorder_pid));
    read_file(path, status, sizeof status - 1);
    const char *name_end = strrchr(status, ')');
    int state = name_end ? name_end[2] : 0;
    return state == 'R'                   ? TKL_RECORDER_RUNNABLE
           : state == 'S' || state == 'D' ? TKL_RECORDER_BLOCKED
                                          : TKL_RECORDER_STOPPED;
}

bool tkl_system_wait(_Atomic uint32_t *word, uint32_t seen, int timeout_ms)
{
    // A deadline, so that a program with a fast timer signal still gets to the end of it.
    uint64_t end_ns = tkl_system_clock_ns() + (uint64_t)timeout_ms * 1000000;
    struct timespec end = {(time_t)(end_ns / 1000000000), (long)(end_ns % 1000000000)};
    while (syscall(SYS_futex, word, FUTEX_WAIT_BITSET, seen, &end, NULL, FUTEX_BITSET_MATCH_ANY))
        if (errno != EINTR)
            return errno == EAGAIN;
    return true;
}

uint64_t tkl_system_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool tkl_system_counter_is_steady(void)
{
    return tkl_wire_counter_is_steady();
}

void tkl_system_describe_process(struct tkl_wire_process *process)
{
    process->parent_pid = getppid();
    process->command_size =
        read_file("/proc/self/cmdline", process->command, sizeof process->command);
}

void tkl_system_describe_origin(struct tkl_wire_origin *origin)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    origin->wall_lead_ns =
        (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec - tkl_system_clock_ns();
    origin->system = 'L';
    read_file("/proc/sys/kernel/random/boot_id", origin->boot_id, sizeof origin->boot_id);
    if (gethostname(origin->host_name, sizeof origin->host_name))
        memset(origin->host_name, 0, sizeof origin->host_name);
}

int32_t tkl_system_process_id(void)
{
    return getpid();
}

int32_t tkl_system_thread_id(void)
{
    return (int32_t)syscall(SYS_gettid);
}

bool tkl_system_thread_is_gone(int32_t tid)
{
    return syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH;
}

bool tkl_system_thread_takes_id(uint32_t *key)
{
    (void)key;
    return false; // ids go all the way round before one is used again
}

uint32_t tkl_system_thread_name(int32_t tid, char name[TKL_WIRE_THREAD_NAME_BYTES])
{
    memset(name, 0, TKL_WIRE_THREAD_NAME_BYTES);
    if (tid == tkl_system_thread_id()) {
        prctl(PR_GET_NAME, name);
    } else {
        char path[48];
        snprintf(path, sizeof path, "/proc/self/task/%d/comm", tid);
        uint32_t size = read_file(path, name, TKL_WIRE_THREAD_NAME_BYTES);
        if (size)
            name[size - 1] = '\0'; // a newline
    }
    return (uint32_t)strlen(name);
}
