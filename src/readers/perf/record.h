// One record of a perf.data file, and the events whose attributes say how it is laid out. The
// numbers are those of the kernel's perf_event.h, which other systems do not have.
#pragma once

#include "base/array.h"
#include "base/cursor.h"
#include "base/map.h"
#include "model/name.h"

#define TKL_PERF_HEADER_BYTES 8 // of a record: its type, `misc` and size

// Number, name, and the fields of its body for `dump`. A field's first character is its size in
// bytes, or `i` for a signed 4, `s` for text to the end, and `n` for the inode or build id of a
// file.
// clang-format off
#define TKL_PERF_RECORD_TYPES(X) \
    X(1, MMAP, "ipid itid 8start 8length 8offset sfilename") \
    X(2, LOST, "8id 8lost") \
    X(3, COMM, "ipid itid scomm") \
    X(4, EXIT, "ipid ippid itid iptid 8time") \
    X(5, THROTTLE, "8time 8id 8stream_id") \
    X(6, UNTHROTTLE, "8time 8id 8stream_id") \
    X(7, FORK, "ipid ippid itid iptid 8time") \
    X(8, READ, "ipid itid") \
    X(9, SAMPLE, "") \
    X(10, MMAP2, "ipid itid 8start 8length 8offset nfile 4prot 4flags sfilename") \
    X(11, AUX, "8aux_offset 8aux_size 8flags") \
    X(12, ITRACE_START, "ipid itid") \
    X(13, LOST_SAMPLES, "8lost") \
    X(14, SWITCH, "") \
    X(15, SWITCH_CPU_WIDE, "inext_prev_pid inext_prev_tid") \
    X(16, NAMESPACES, "ipid itid 8count") \
    X(17, KSYMBOL, "8address 4length 2type 2flags sname") \
    X(18, BPF_EVENT, "2type 2flags 4id") \
    X(19, CGROUP, "8id spath") \
    X(20, TEXT_POKE, "8address 2old_length 2new_length") \
    X(21, AUX_OUTPUT_HW_ID, "8hw_id") \
    X(64, ATTR, "4type 4size 8config 8period 8sample_type 8read_format 8flags") \
    X(65, EVENT_TYPE, "8id sname") \
    X(66, TRACING_DATA, "4size") \
    X(67, BUILD_ID, "ipid") \
    X(68, FINISHED_ROUND, "") \
    X(69, ID_INDEX, "8count") \
    X(70, AUXTRACE_INFO, "4type") \
    X(71, AUXTRACE, "8size 8offset 8reference 4index itid icpu") \
    X(72, AUXTRACE_ERROR, "4type 4code icpu ipid itid") \
    X(73, THREAD_MAP, "8count") \
    X(74, CPU_MAP, "2type") \
    X(75, STAT_CONFIG, "8count") \
    X(76, STAT, "8id 4cpu 4thread 8value 8time_enabled 8time_running") \
    X(77, STAT_ROUND, "8type 8time") \
    X(78, EVENT_UPDATE, "8type 8id") \
    X(79, TIME_CONV, "8time_shift 8time_mult 8time_zero") \
    X(80, FEATURE, "8feature") \
    X(81, COMPRESSED, "") \
    X(82, FINISHED_INIT, "") \
    X(83, COMPRESSED2, "8data_size")
// clang-format on

enum tkl_perf_record_type {
#define TKL_PERF_DECLARE_TYPE(number, NAME, fields) TKL_PERF_##NAME = number,
    TKL_PERF_RECORD_TYPES(TKL_PERF_DECLARE_TYPE) TKL_PERF_TYPE_COUNT,
    TKL_PERF_FIRST_TOOL_TYPE = TKL_PERF_ATTR, // those before it come from the kernel
};

// Bits of a record's `misc`. The upper ones depend on its type.
enum {
    TKL_PERF_MODE_MASK = 7,
    TKL_PERF_MODE_KERNEL = 1,
    TKL_PERF_MODE_USER = 2,
    TKL_PERF_MMAP_IS_DATA = 1 << 13,
    TKL_PERF_MMAP_HAS_BUILD_ID = 1 << 14,
    TKL_PERF_COMM_IS_EXEC = 1 << 13,
    TKL_PERF_SWITCH_IS_OUT = 1 << 13,
    TKL_PERF_SWITCH_IS_PREEMPTION = 1 << 14,
    TKL_PERF_BUILD_ID_HAS_SIZE = 1 << 15,
    TKL_PERF_LOST_TO_FILTER = 1 << 15,
};

// Bits of an event's `sample_type`.
enum {
    TKL_PERF_HAS_IP = 1 << 0,
    TKL_PERF_HAS_TID = 1 << 1,
    TKL_PERF_HAS_TIME = 1 << 2,
    TKL_PERF_HAS_ADDR = 1 << 3,
    TKL_PERF_HAS_READ = 1 << 4,
    TKL_PERF_HAS_CALLCHAIN = 1 << 5,
    TKL_PERF_HAS_ID = 1 << 6,
    TKL_PERF_HAS_CPU = 1 << 7,
    TKL_PERF_HAS_PERIOD = 1 << 8,
    TKL_PERF_HAS_STREAM_ID = 1 << 9,
    TKL_PERF_HAS_RAW = 1 << 10,
    TKL_PERF_HAS_BRANCH_STACK = 1 << 11,
    TKL_PERF_HAS_REGS_USER = 1 << 12,
    TKL_PERF_HAS_STACK_USER = 1 << 13,
    TKL_PERF_HAS_WEIGHT = 1 << 14,
    TKL_PERF_HAS_DATA_SRC = 1 << 15,
    TKL_PERF_HAS_IDENTIFIER = 1 << 16,
    TKL_PERF_HAS_TRANSACTION = 1 << 17,
    TKL_PERF_HAS_REGS_INTR = 1 << 18,
    TKL_PERF_HAS_PHYS_ADDR = 1 << 19,
    TKL_PERF_HAS_AUX = 1 << 20,
    TKL_PERF_HAS_CGROUP = 1 << 21,
    TKL_PERF_HAS_DATA_PAGE_SIZE = 1 << 22,
    TKL_PERF_HAS_CODE_PAGE_SIZE = 1 << 23,
    TKL_PERF_HAS_WEIGHT_STRUCT = 1 << 24,
};

// Bits of an event's `flags`.
enum {
    TKL_PERF_BY_FREQUENCY = 1 << 10,
    TKL_PERF_HAS_TRAILERS = 1 << 18, // sample_id_all
    TKL_PERF_NO_USER_CHAINS = 1 << 22,
};

enum {
    TKL_PERF_HARDWARE,
    TKL_PERF_SOFTWARE,
    TKL_PERF_TRACEPOINT,
};

struct tkl_perf_event {
    tkl_name_id name;
    uint32_t type;
    uint64_t config, period, sample_type, read_format, flags;
    uint64_t branch_sample_type, user_registers, interrupt_registers;
};

struct tkl_perf_events {
    TKL_ARRAY(struct tkl_perf_event) list;
    struct tkl_map index_of_id, cpu_of_id;
};

struct tkl_perf_record {
    uint32_t type;
    uint16_t misc;
    struct tkl_str bytes;   // all of it
    struct tkl_cursor body; // between its header and its trailer; in a sample, what follows `raw`

    // The rest is for the kernel's records.
    const struct tkl_perf_event *event;
    int64_t pid, tid, cpu; // or TKL_NONE
    int64_t ts;            // 0 if it has none, as when perf made it up to describe what was there
    uint64_t id, stream_id;

    uint64_t ip, address, period;
    struct tkl_str counts, chain, raw; // the first two are 64-bit numbers
};

// `bytes` are at least a header. False if they are fewer than the record's layout needs, or it is
// of no known event.
bool tkl_perf_decode(const struct tkl_perf_events *events, struct tkl_str bytes,
                     struct tkl_perf_record *record);

// As `perf report --stats` has it.
const char *tkl_perf_type_name(uint32_t type);

// A pid, tid or CPU, for which all ones means none.
static inline int64_t tkl_perf_read_id(struct tkl_cursor *in)
{
    int32_t id = (int32_t)tkl_cursor_u32le(in);
    return TKL_MAX(id, -1);
}

// `count` 64-bit numbers.
static inline struct tkl_str tkl_perf_read_numbers(struct tkl_cursor *in, uint64_t count)
{
    return tkl_cursor_str(in, TKL_MIN(count, UINT32_MAX) * sizeof(uint64_t));
}

// Text that is padded with zeroes to the end.
static inline struct tkl_str tkl_perf_read_text(struct tkl_cursor *in)
{
    return tkl_str_until(tkl_cursor_str(in, tkl_cursor_left(in)), '\0');
}

// A field of 20 bytes, of which the id may be a part.
static inline struct tkl_str tkl_perf_build_id(struct tkl_str field, size_t size)
{
    return (struct tkl_str){field.data, TKL_MIN(size, field.size)};
}

// What an MMAP2 record says of its file: a build id, or else its place.
struct tkl_perf_mapped_file {
    struct tkl_str build_id;
    uint32_t device_major, device_minor;
    uint64_t inode, generation;
};

struct tkl_perf_mapped_file tkl_perf_read_mapped_file(struct tkl_cursor *in, uint16_t misc);

// The bodies of MMAP and MMAP2, and of FORK and EXIT. Each is false for a malformed record.
struct tkl_perf_mmap {
    int64_t pid, tid;
    uint64_t start, length, offset;
    struct tkl_perf_mapped_file file;
    struct tkl_str path;
};

struct tkl_perf_family {
    int64_t pid, parent_pid, tid, parent_tid;
};

bool tkl_perf_read_mmap(const struct tkl_perf_record *record, struct tkl_perf_mmap *mmap);
bool tkl_perf_read_family(const struct tkl_perf_record *record, struct tkl_perf_family *family);
