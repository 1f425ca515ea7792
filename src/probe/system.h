// What the probe asks of the compiler and the operating system. It never calls malloc, which may
// itself be instrumented, and keeps no descriptor, since programs close those they do not know.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "probe/wire_file.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#if defined(_MSC_VER) && !defined(__clang__)
// It needs /std:c11 and /experimental:c11atomics, and has had __typeof__ since version 17.9.
#define TKL_PROBE_LIKELY(x) (x)
#define TKL_PROBE_INLINE __forceinline
#define TKL_PROBE_OUT_OF_LINE __declspec(noinline)
#define TKL_PROBE_THREAD_LOCAL __declspec(thread)
#define TKL_PROBE_ATOMIC(variable) ((_Atomic(__typeof__(variable)) *)&(variable))
#define TKL_PROBE_LOAD(variable) \
    atomic_load_explicit(TKL_PROBE_ATOMIC(variable), memory_order_acquire)
#define TKL_PROBE_STORE(variable, value) \
    atomic_store_explicit(TKL_PROBE_ATOMIC(variable), value, memory_order_release)
#else
#define TKL_PROBE_LIKELY(x) __builtin_expect(!!(x), 1)
#define TKL_PROBE_INLINE inline __attribute__((always_inline))
#define TKL_PROBE_OUT_OF_LINE __attribute__((noinline))
#ifdef __ANDROID__ // whose loader refuses the model below in an app's library
#define TKL_PROBE_THREAD_LOCAL _Thread_local
#else
// In a shared library, any other model costs a call at each use.
#define TKL_PROBE_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#endif
// For the public header's variables, which C++ shares and so cannot be _Atomic.
#define TKL_PROBE_LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define TKL_PROBE_STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#endif

// A variable declared TKL_PROBE_OWN_SLOT is this thread's only through TKL_PROBE_OWN. It is for
// GCC on Windows, whose _Thread_local calls a function, and malloc: this does what MSVC would.
#if defined(_WIN64) && defined(__x86_64__) && !defined(__clang__)
extern const uintptr_t tkl_probe_tls_start __asm__("_tls_used"); // the first field of its directory
extern uint32_t tkl_probe_tls_index __asm__("_tls_index");

static TKL_PROBE_INLINE void *tkl_probe_own(void *slot)
{
    char **blocks; // one for each module
    __asm__ volatile("movq %%gs:0x58, %0" : "=r"(blocks));
    return blocks[tkl_probe_tls_index] + ((uintptr_t)slot - tkl_probe_tls_start);
}

#define TKL_PROBE_OWN_SLOT __attribute__((section(".tls$")))
#define TKL_PROBE_OWN(slot) (*(__typeof__(slot) *)tkl_probe_own(&(slot)))
#else
#define TKL_PROBE_OWN_SLOT TKL_PROBE_THREAD_LOCAL
#define TKL_PROBE_OWN(slot) (slot)
#endif

// The system calls these, in backend.c and ring.c.
void tkl_probe_loaded(void);
void tkl_probe_unloading(void); // also as the process exits
void tkl_probe_thread_exiting(void);
void tkl_probe_forked(void); // in the child

// Brackets whatever makes system calls, so that errno is kept and the thread is not cancelled.
struct tkl_system_saved {
    int error, state; // whether it can be cancelled, or on Windows its last error
};

struct tkl_system_saved tkl_system_enter(void);
void tkl_system_leave(struct tkl_system_saved saved);

// Calls `choose` the first time, and returns once that has.
void tkl_system_choose_once(void (*choose)(void));
// An environment variable, or NULL, as always in a program that has gained privileges.
const char *tkl_system_setting(const char *name);
// To standard error, in one write.
void tkl_system_say(const char *line);

// Readies this copy for the ring. The calls below reach whichever recorder `recorder` names by
// then.
void tkl_system_start(const char *recorder);
// This user's control page, for as long as the process lives; or NULL. `group` may be NULL.
const struct tkl_wire_control *tkl_system_map_control(const char *group);
// Asks for tkl_probe_thread_exiting in this thread.
void tkl_system_watch_thread(void);

// A zeroed lock is ready for use.
struct tkl_system_lock {
#ifdef _WIN32
    void *native; // an SRWLOCK
#else
    pthread_mutex_t native;
#endif
};

void tkl_system_lock(struct tkl_system_lock *lock);
void tkl_system_unlock(struct tkl_system_lock *lock);

// Zeroed memory that is zeroed again in the child of a fork, or NULL.
void *tkl_system_alloc(size_t size_bytes);
#define TKL_PROBE_MEETING_PLACE "tickline-probe-3" // the number changes with what is kept there

// The same memory for every copy of the probe in the process, zeroed at first; or NULL.
void *tkl_system_meeting_place(size_t size_bytes);
// Another such place, with a short name of its own. Linux only.
void *tkl_system_named_place(const char *name, size_t size_bytes);

// A region on its way to the recorder: open it, fill it in, send it.
struct tkl_system_region {
    void *memory;
    size_t size_bytes;
    int connection, descriptor;
};

// The region has `head_bytes` and then `body_bytes`, a power of two, or a smaller one where the
// process is so limited. It is allocated in full, so touching it cannot fail.
bool tkl_system_open_region(struct tkl_system_region *region, size_t head_bytes, size_t body_bytes);
// Frees the region if it fails. The child of a fork inherits a process's region, but no ring.
bool tkl_system_send_region(struct tkl_system_region *region, enum tkl_wire_subject subject);
void tkl_system_free_region(void *memory, size_t size_bytes);

// An environment variable's path, in UTF-8, made to hold wherever the program moves to.
bool tkl_system_path_setting(const char *name, char *path, size_t size);
#define TKL_SYSTEM_CAUSE_BYTES 128
// Makes a new file, allocated in full, and maps it. Else NULL and a cause, which is empty if a file
// is there already.
void *tkl_system_create_file(const char *path, size_t size_bytes,
                             char cause[TKL_SYSTEM_CAUSE_BYTES]);

// Tells the recorder why the last call about a region failed.
void tkl_system_report_failure(void);
void tkl_system_wake_recorder(void);

enum tkl_recorder_state {
    TKL_RECORDER_GONE,
    TKL_RECORDER_STOPPED, // or the system will not say
    TKL_RECORDER_BLOCKED,
    TKL_RECORDER_RUNNABLE,
};

enum tkl_recorder_state tkl_system_recorder_state(void);
// Sleeps while `word`, a ring's tail, holds `seen`. False if the time ran out.
bool tkl_system_wait(_Atomic uint32_t *word, uint32_t seen, int timeout_ms);

uint64_t tkl_system_clock_ns(void);
bool tkl_system_counter_is_steady(void);
void tkl_system_describe_process(struct tkl_wire_process *process);
void tkl_system_describe_origin(struct tkl_wire_origin *origin);
int32_t tkl_system_process_id(void);
int32_t tkl_system_thread_id(void);
bool tkl_system_thread_is_gone(int32_t tid);
// True at a thread's first call through any copy, where it may have the id of one that has just
// ended. The copies share `key`, which is zeroed at first, and call one at a time.
bool tkl_system_thread_takes_id(uint32_t *key);
// Padded with zeroes. Returns its length.
uint32_t tkl_system_thread_name(int32_t tid, char name[TKL_WIRE_THREAD_NAME_BYTES]);
