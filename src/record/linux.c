// system.h for Linux.
#include "record/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "os/clock.h"
#include "probe/wire_linux.h"

#define MOST_REGION_BYTES (1 << 28)
#define BACKLOG 65535 // the kernel lowers it to what it allows

static struct tkl_str read_line(const char *path, char *line, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return TKL_STR("");
    ssize_t got = read(descriptor, line, size);
    close(descriptor);
    return (struct tkl_str){line, got > 0 ? (size_t)got - 1 : 0};
}

bool tkl_counter_is_invariant(void)
{
    return tkl_wire_counter_is_steady();
}

bool tkl_listener_open(struct tkl_listener *listener, struct tkl_error *err)
{
    uint64_t unique = (uint64_t)tkl_monotonic_ns();
    getentropy(&unique, sizeof unique);
    struct sockaddr_un address = {AF_UNIX};
    char *name = address.sun_path + 1; // after a zero, which makes it abstract
    int size = snprintf(name, sizeof address.sun_path - 1, "tickline-%016" PRIx64, unique);
    int descriptor = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    *listener = (struct tkl_listener){descriptor};
    memcpy(listener->name, name, (size_t)size);
    if (descriptor >= 0 &&
        bind(descriptor, (struct sockaddr *)&address,
             (socklen_t)(name + size - (char *)&address)) == 0 &&
        listen(descriptor, BACKLOG) == 0)
        return true;
    tkl_error_set_errno(err, "", "cannot listen for probes");
    tkl_listener_close(listener);
    return false;
}

void tkl_listener_close(struct tkl_listener *listener)
{
    if (listener->descriptor >= 0)
        close(listener->descriptor);
    for (size_t i = 0; i < listener->connections.count; i++)
        close(listener->connections.items[i]);
    free(listener->connections.items);
    *listener = (struct tkl_listener){-1};
}

// NULL, or why not. Were the memory not sealed, shrinking it would crash us.
static const char *map_region(int descriptor, struct tkl_region *region)
{
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(descriptor, &status) != 0 ||
        status.st_size > MOST_REGION_BYTES)
        return "it sent no usable memory";
    region->size_bytes = (size_t)status.st_size;
    region->memory =
        mmap(NULL, region->size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return region->memory == MAP_FAILED ? strerror(errno) : NULL;
}

enum reception {
    SILENT,
    HUNG_UP,
    RECEIVED
};

static enum reception receive(struct tkl_listener *listener, int connection,
                              struct tkl_arrival *arrival)
{
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    *arrival = (struct tkl_arrival){peer.pid, TKL_WIRE_FAILURE};
    if (peer.uid != geteuid()) {
        bool is_new = peer.pid != listener->stranger; // it calls again, to say that it failed
        listener->stranger = peer.pid;
        arrival->failure = "it belongs to another user";
        return is_new || !peer.pid ? RECEIVED : HUNG_UP;
    }
    struct tkl_wire_greeting greeting = {0};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){&greeting, sizeof greeting},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t got = recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got <= 0)
        return got < 0 && errno == EAGAIN ? SILENT : HUNG_UP;
    int descriptor = -1;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights && rights->cmsg_type == SCM_RIGHTS)
        memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    if (greeting.version != TKL_WIRE_VERSION)
        arrival->failure = "its probe is from another version of tickline";
    else if (greeting.subject != TKL_WIRE_PROCESS && greeting.subject != TKL_WIRE_RING)
        arrival->failure = strerror(greeting.error);
    else if (!(arrival->failure = map_region(descriptor, &arrival->region)))
        arrival->subject = greeting.subject;
    if (descriptor >= 0)
        close(descriptor);
    return RECEIVED;
}

static bool accept_one(struct tkl_listener *listener)
{
    if (!tkl_array_reserve(&listener->connections, listener->connections.count + 1))
        return false;
    int connection = accept4(listener->descriptor, NULL, NULL, SOCK_CLOEXEC);
    return connection >= 0 && tkl_array_push(&listener->connections, connection);
}

static bool receive_oldest(struct tkl_listener *listener, struct tkl_arrival *arrival)
{
    for (size_t i = 0; i < listener->connections.count;) {
        int *connection = &listener->connections.items[i];
        enum reception reception = receive(listener, *connection, arrival);
        if (reception == SILENT) {
            i++;
            continue;
        }
        close(*connection);
        memmove(connection, connection + 1, (--listener->connections.count - i) * sizeof(int));
        if (reception == RECEIVED)
            return true;
    }
    return false;
}

// Older connections are tried again before each new one, which keeps a process's messages in order.
bool tkl_listener_next(struct tkl_listener *listener, struct tkl_arrival *arrival)
{
    while (!receive_oldest(listener, arrival))
        if (!accept_one(listener))
            return false;
    return true;
}

void tkl_listener_wait(const struct tkl_listener *listener, int other_descriptor,
                       int64_t timeout_ns)
{
    size_t count = listener->connections.count;
    struct pollfd watched[] = {{listener->descriptor, POLLIN},
                               {other_descriptor, POLLIN},
                               {count ? listener->connections.items[count - 1] : -1, POLLIN}};
    struct timespec timeout = {timeout_ns / 1000000000, timeout_ns % 1000000000};
    ppoll(watched, TKL_COUNT_OF(watched), &timeout, NULL);
}

void tkl_region_unmap(struct tkl_region region)
{
    munmap(region.memory, region.size_bytes);
}

void tkl_ring_release(struct tkl_region region)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE); // the first has the positions
    if (region.size_bytes > page_bytes)
        madvise((char *)region.memory + page_bytes, region.size_bytes - page_bytes, MADV_REMOVE);
}

void tkl_ring_wake(struct tkl_wire_ring *ring)
{
    if (atomic_exchange(&ring->waiting, 0))
        syscall(SYS_futex, &ring->tail, FUTEX_WAKE, 1);
}

bool tkl_process_is_gone(int64_t pid)
{
    return kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}

struct tkl_str tkl_thread_system_name(int64_t pid, int64_t tid,
                                      char name[TKL_WIRE_THREAD_NAME_BYTES])
{
    char path[80];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/task/%" PRId64 "/comm", pid, tid);
    return read_line(path, name, TKL_WIRE_THREAD_NAME_BYTES);
}
