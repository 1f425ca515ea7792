// What the probe and the recorder share. A process makes one region for itself and one ring for
// each thread, and hands each to the recorder, which from then on can read whatever is stored there
// even if the process is killed.
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#ifdef _MSC_VER
#include <intrin.h>
#endif

#define TKL_WIRE_VERSION 1

#define TKL_WIRE_RECORDER_VARIABLE "TICKLINE_RECORDER" // where the recorder listens
#define TKL_WIRE_CLOCK_VARIABLE "TICKLINE_CLOCK"       // the counter that it reads, or "system"
#define TKL_WIRE_GROUP_VARIABLE "TICKLINE_GROUP" // picks a control page other than the user's own
#define TKL_WIRE_RECORDER_BYTES 48

// A program under an emulator has another counter than the recorder, and must not use it.
#if defined(__aarch64__)
#define TKL_WIRE_COUNTER_NAME "cntvct"
#elif defined(__x86_64__) || defined(_M_X64)
#define TKL_WIRE_COUNTER_NAME "tsc"
#else
#define TKL_WIRE_COUNTER_NAME "none"
#endif

// The CPU's counter, where it has one that we know; else 0.
static inline uint64_t tkl_wire_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(_M_X64) && !defined(_M_ARM64EC)
    return __rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

// A CPU may read its counter while it still waits for a lock's memory. After this it may not.
static inline void tkl_wire_order_counter(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(_M_X64) && !defined(_M_ARM64EC)
    _mm_lfence();
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#endif
}

// The counter and the monotonic clock at one moment.
struct tkl_wire_reading {
    uint64_t ticks, ns;
};

// The tightest of a few, since any one may be interrupted.
static inline struct tkl_wire_reading tkl_wire_read_clocks(uint64_t (*clock_ns)(void))
{
    struct tkl_wire_reading best = {0};
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = tkl_wire_counter(), ns = clock_ns();
        uint64_t spread = tkl_wire_counter() - before;
        if (spread <= least) {
            least = spread;
            best = (struct tkl_wire_reading){before + spread / 2, ns};
        }
    }
    return best;
}

#define TKL_WIRE_OFFERS 16

// A recorder's invitation to programs that it did not start.
struct tkl_wire_offer {
    _Atomic uint32_t number; // 0 if there is none here; never the same twice
    int32_t only_pid;        // or 0
    char clock[8];
    char recorder[TKL_WIRE_RECORDER_BYTES];
};

// Each user has one of these pages. Probes only read it, and their macros test `signal` itself.
struct tkl_wire_control {
    _Atomic int signal; // 0 while there are no offers; else new whenever they change
    _Atomic uint32_t changes;
    struct tkl_wire_offer offers[TKL_WIRE_OFFERS];
};

enum tkl_wire_subject {
    TKL_WIRE_PROCESS, // comes before the process's rings
    TKL_WIRE_RING,
    TKL_WIRE_FAILURE, // the process could not make its region
};

// The one message of a connection, sent with the region. A connection without one only wakes the
// recorder.
struct tkl_wire_greeting {
    uint32_t version;
    uint32_t subject;
    int32_t error; // the errno of a failure
};

#define TKL_WIRE_THREAD_NAME_BYTES 16
#define TKL_WIRE_CLOSED 0x7c105edU // unlikely in a stray write

// The start of a process's region. Sites fill the rest.
struct tkl_wire_process {
    _Atomic uint32_t heartbeat; // the recorder advances it for as long as it runs
    uint32_t system_clock;      // ticks are nanoseconds of the monotonic clock, not the counter's
    _Atomic uint64_t dropped;   // events, of which a zone is one
    int32_t parent_pid;
    uint32_t command_size;
    char command[2012];      // arguments, each with a terminator
    _Atomic uint32_t exited; // its last copy of the probe has been unloaded, as by exit()
    _Atomic uint32_t closed; // TKL_WIRE_CLOSED once the recorder has let go
    _Atomic uint32_t called; // a thread has woken the recorder, which clears this as it reads
};

// Followed by the name and the file, which a zero and a category may end. A site's id is its offset
// in the region, in words.
struct tkl_wire_site {
    uint32_t line;
    uint16_t name_size;
    uint16_t file_size;
};

enum {
    TKL_WIRE_NO_SITE, // the name is the text before the record
    TKL_WIRE_END,     // in place of a zone's site
    TKL_WIRE_FIRST_SITE = sizeof(struct tkl_wire_process) / 8,
};

// Followed by the words, a power of two of them. Positions count words, and wrap.
struct tkl_wire_ring {
    _Alignas(128) _Atomic uint32_t head;        // the thread has written whole records up to here
    _Atomic uint32_t withheld;                  // open zones whose begins are waiting for room
    _Alignas(128) _Atomic uint32_t tail;        // the recorder has read up to here
    _Atomic uint32_t waiting;                   // the thread sleeps on `tail`
    char last_name[TKL_WIRE_THREAD_NAME_BYTES]; // the system's, as the process exits
    _Alignas(128) uint64_t words[];
};

_Static_assert(sizeof(struct tkl_wire_process) == 2048, "the layout is fixed");
_Static_assert(sizeof(struct tkl_wire_site) == 8, "the layout is fixed");
_Static_assert(sizeof(struct tkl_wire_ring) == 256, "the layout is fixed");

// A record starts with a word that holds a kind, an argument, and the low half of its ticks. Its
// values follow it and its text precedes it. Only ever add at the end.
enum tkl_wire_kind {
    TKL_WIRE_ZONE,         // argument: a site, or TKL_WIRE_END
    TKL_WIRE_INSTANT,      // argument: a site
    TKL_WIRE_FRAME,        // argument: a site
    TKL_WIRE_COUNTER,      // argument: a site; value: a double
    TKL_WIRE_TEXT,         // argument: how many bytes follow. Adds to the next record's text
    TKL_WIRE_EPOCH,        // in place of ticks: their high half, from here on
    TKL_WIRE_THREAD_START, // a new thread has the ring. Value: its id; text: the system's name
    TKL_WIRE_THREAD_NAME,  // text
    TKL_WIRE_THREAD_EXIT,  // text: the system's name. Its other destructors may yet write
    TKL_WIRE_STALL,        // the thread has waited for room. Value: since when
    TKL_WIRE_GAP,          // events are missing from here. Value: how many open zones ended;
                           // argument: whether switches of fiber are among them
    TKL_WIRE_NAMELESS,     // a zone begins whose text was lost in a gap
    TKL_WIRE_SITE_TEXT,    // text: the next record's name, or with argument 1 its category
    TKL_WIRE_SPAN,         // argument: the track's site; text: the name; values: start_ns, dur_ns
    TKL_WIRE_ARG_INT,      // argument: the key's site; value
    TKL_WIRE_ARG_REAL,     // the same, with a double
    TKL_WIRE_ARG_TEXT,     // the same, with text
    TKL_WIRE_LOG,          // value: the level; text
    TKL_WIRE_ASYNC_BEGIN,  // argument: a site; value: the id
    TKL_WIRE_ASYNC_END,    // the same
    TKL_WIRE_FLOW_OUT,     // value: the id
    TKL_WIRE_FLOW_IN,      // the same
    TKL_WIRE_WAIT_BEGIN,   // begins a zone. Argument: a site; value: the object
    TKL_WIRE_WAIT_END,     // ends it
    TKL_WIRE_SIGNAL,       // value: the object
    TKL_WIRE_FIBER_ENTER,  // value: the id
    TKL_WIRE_FIBER_LEAVE,
    TKL_WIRE_KIND_COUNT,
};

#define TKL_WIRE_ARGUMENT_BITS 26
#define TKL_WIRE_PIECE_BYTES 1024                     // the most in one record of text
#define TKL_WIRE_TEXT_BYTES ((UINT32_C(1) << 20) + 1) // in all: one over, so that a cut shows

static inline uint32_t tkl_wire_code(enum tkl_wire_kind kind, uint32_t argument)
{
    return (uint32_t)kind << TKL_WIRE_ARGUMENT_BITS | argument;
}

static inline uint64_t tkl_wire_word(uint32_t code, uint64_t ticks)
{
    return (uint64_t)code << 32 | (uint32_t)ticks;
}

static inline enum tkl_wire_kind tkl_wire_kind_of(uint64_t word)
{
    return (enum tkl_wire_kind)(word >> (32 + TKL_WIRE_ARGUMENT_BITS));
}

static inline uint32_t tkl_wire_argument_of(uint64_t word)
{
    return (uint32_t)(word >> 32) % (UINT32_C(1) << TKL_WIRE_ARGUMENT_BITS);
}

// How many words follow the first.
static inline uint32_t tkl_wire_values(enum tkl_wire_kind kind)
{
    const uint32_t with_one =
        1 << TKL_WIRE_COUNTER | 1 << TKL_WIRE_THREAD_START | 1 << TKL_WIRE_STALL |
        1 << TKL_WIRE_GAP | 1 << TKL_WIRE_ARG_INT | 1 << TKL_WIRE_ARG_REAL | 1 << TKL_WIRE_LOG |
        1 << TKL_WIRE_ASYNC_BEGIN | 1 << TKL_WIRE_ASYNC_END | 1 << TKL_WIRE_FLOW_OUT |
        1 << TKL_WIRE_FLOW_IN | 1 << TKL_WIRE_WAIT_BEGIN | 1 << TKL_WIRE_SIGNAL |
        1 << TKL_WIRE_FIBER_ENTER;
    return kind == TKL_WIRE_SPAN ? 2 : with_one >> kind & 1;
}

static inline uint32_t tkl_wire_words(uint32_t size_bytes)
{
    return (size_bytes + 7) / 8;
}
