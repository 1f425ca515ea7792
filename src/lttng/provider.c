// Turns the probe's events into LTTng's. One copy serves every copy of the probe in a process.
#include <dlfcn.h>
#include <errno.h>
#include <lttng/ust-fork.h>
#include <lttng/ust-thread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lttng/tracepoints.h"
#include "probe/linux/lttng.h"

// LTTng discards an event that is larger than a sub-buffer, which may be as small as 4 KiB.
#define PIECE_BYTES 2048

static TKL_PROBE_THREAD_LOCAL struct {
    struct tkl_lttng_thread ids; // zero until its first event
    bool in_lttng;               // whose calls of an instrumented allocator cannot be recorded
} self;

static pthread_key_t exit_key;
static bool has_exit_key;

// Waking LTTng's consumer, or waiting for it, takes calls that set errno and can be cancelled.
#define EMIT(event, ...)                                                        \
    do {                                                                        \
        if (lttng_ust_tracepoint_enabled(tickline, event)) {                    \
            int error = errno, cancel_state;                                    \
            pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);      \
            lttng_ust_do_tracepoint(tickline, event, &self.ids, ##__VA_ARGS__); \
            pthread_setcancelstate(cancel_state, NULL);                         \
            errno = error;                                                      \
        }                                                                       \
    } while (0)

// Threads.

static const char *system_name(char name[TKL_WIRE_THREAD_NAME_BYTES])
{
    return prctl(PR_GET_NAME, name) == 0 ? name : "";
}

static TKL_PROBE_OUT_OF_LINE bool start_thread(bool starts_process)
{
    if (self.in_lttng)
        return false;
    int first_error = errno;
    self.in_lttng = true;
    lttng_ust_init_thread();
    if (has_exit_key)
        pthread_setspecific(exit_key, &self);
    self.in_lttng = false;
    self.ids = (struct tkl_lttng_thread){getpid(), (int32_t)syscall(SYS_gettid)};
    if (starts_process)
        EMIT(process_start, program_invocation_short_name);
    char name[TKL_WIRE_THREAD_NAME_BYTES];
    EMIT(thread_start, system_name(name));
    errno = first_error;
    return true;
}

// A thread is often named after it has started.
static void end_thread(void *unused)
{
    (void)unused;
    char name[TKL_WIRE_THREAD_NAME_BYTES];
    if (self.ids.tid)
        EMIT(thread_exit, system_name(name));
}

static void end_process(void)
{
    end_thread(NULL);
}

// Events.

// LTTng's text ends at a zero byte, so from there on it goes as bytes.
static TKL_PROBE_OUT_OF_LINE struct tkl_lttng_text put_rest(const struct tkl_probe_event *event)
{
    size_t most = event->text_size < PIECE_BYTES ? event->text_size : PIECE_BYTES;
    uint16_t head_size = (uint16_t)strnlen(event->text, most);
    struct tkl_lttng_text text = {event->text, head_size, event->text_size - head_size};
    for (uint32_t at = 0; at < text.rest_size; at += PIECE_BYTES) {
        uint32_t left = text.rest_size - at;
        EMIT(text_rest, at, (const uint8_t *)text.data + head_size + at,
             left < PIECE_BYTES ? (uint16_t)left : PIECE_BYTES);
    }
    return text;
}

static void put_with_text(const struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    struct tkl_lttng_text text = put_rest(event);
    switch (event->kind) {
    // clang-format off
    case TKL_WIRE_ZONE:        EMIT(zone_begin_text, &text); break;
    case TKL_WIRE_SPAN:        EMIT(span, site, &text, (int64_t)event->value, event->dur_ns); break;
    case TKL_WIRE_ARG_TEXT:    EMIT(arg_text, site, &text); break;
    case TKL_WIRE_LOG:         EMIT(log, (int32_t)event->value, &text); break;
    case TKL_WIRE_THREAD_NAME: EMIT(thread_name, &text); break;
    default: break;
        // clang-format on
    }
}

static void put(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    if (!TKL_PROBE_LIKELY(self.ids.tid) && !start_thread(false))
        return;
    if (event->text) {
        put_with_text(site, event);
        return;
    }
    switch (event->kind) {
    case TKL_WIRE_ZONE:
        if (site)
            EMIT(zone_begin, site);
        else
            EMIT(zone_end);
        break;
    // clang-format off
    case TKL_WIRE_INSTANT:     EMIT(instant, site); break;
    case TKL_WIRE_FRAME:       EMIT(frame, site); break;
    case TKL_WIRE_COUNTER:     EMIT(counter, site, tkl_probe_event_real(event)); break;
    case TKL_WIRE_ARG_INT:     EMIT(arg_int, site, (int64_t)event->value); break;
    case TKL_WIRE_ARG_REAL:    EMIT(arg_real, site, tkl_probe_event_real(event)); break;
    case TKL_WIRE_ASYNC_BEGIN: EMIT(async_begin, site, event->value); break;
    case TKL_WIRE_ASYNC_END:   EMIT(async_end, site, event->value); break;
    case TKL_WIRE_FLOW_OUT:    EMIT(flow_out, event->value); break;
    case TKL_WIRE_FLOW_IN:     EMIT(flow_in, event->value); break;
    case TKL_WIRE_WAIT_BEGIN:  EMIT(wait_begin, site, event->value); break;
    case TKL_WIRE_WAIT_END:    EMIT(wait_end); break;
    case TKL_WIRE_SIGNAL:      EMIT(signal, event->value); break;
    case TKL_WIRE_FIBER_ENTER: EMIT(fiber_enter, event->value); break;
    case TKL_WIRE_FIBER_LEAVE: EMIT(fiber_leave); break;
    default: break;
        // clang-format on
    }
}

// Forks. LTTng must be told of them, which its own wrapper of `fork` does where it is preloaded.

static bool is_fork_wrapped;
static sigset_t signals_before_fork; // LTTng holds a lock from one handler to the next
static struct tkl_lttng_thread ids_before_fork;

static void before_fork(void)
{
    struct tkl_lttng_thread ids = self.ids;
    self.in_lttng = true;
    self.ids.tid = 0;
    sigset_t signals;
    sigemptyset(&signals);
    if (!is_fork_wrapped)
        lttng_ust_before_fork(&signals);
    signals_before_fork = signals;
    ids_before_fork = ids;
}

static void after_fork_in_parent(void)
{
    sigset_t signals = signals_before_fork;
    self.ids = ids_before_fork;
    self.in_lttng = false;
    if (!is_fork_wrapped)
        lttng_ust_after_fork_parent(&signals);
}

static void after_fork_in_child(void)
{
    if (!is_fork_wrapped)
        lttng_ust_after_fork_child(&signals_before_fork);
    self.in_lttng = false;
    start_thread(true);
}

static int fork_error;

static void start_process(void)
{
    is_fork_wrapped = dlopen("liblttng-ust-fork.so.1", RTLD_LAZY | RTLD_NOLOAD) != NULL;
    fork_error = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
    atexit(end_process);
    start_thread(true);
}

static const char *open_provider(void)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_process);
    return fork_error ? "there is no memory to watch for forks" : NULL;
}

const struct tkl_backend tkl_lttng_provider_1 = {open_provider, put};
