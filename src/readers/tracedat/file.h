// All that a trace.dat says besides its events. The layout is that of the manual pages
// trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
#pragma once

#include "base/cursor.h"
#include "readers/kernel/event_format.h"
#include "readers/tracedat/clock.h"

#define TKL_TRACEDAT_MAGIC "\x17\x08\x44tracing"
#define TKL_TRACEDAT_MAX_PAGE_BYTES ((size_t)16 << 20)
#define TKL_TRACEDAT_MAX_PART_BYTES ((size_t)256 << 20) // a section or a chunk, unpacked
#define TKL_TRACEDAT_MAX_BUFFERS 65536

extern const struct tkl_stat tkl_tracedat_damaged;

enum tkl_tracedat_compression {
    TKL_TRACEDAT_PLAIN,
    TKL_TRACEDAT_ZSTD,
    TKL_TRACEDAT_ZLIB,
};

// The pages of one CPU of one instance.
struct tkl_tracedat_buffer {
    tkl_name_id instance; // 0 for the top level
    uint32_t cpu, page_bytes;
    bool is_packed;
    int64_t offset, end; // may lie past the end of a file that was cut
};

struct tkl_tracedat {
    struct tkl_file file;
    struct tkl_builder *builder;
    struct tkl_event_formats formats; // has the byte order
    enum tkl_tracedat_compression compression;
    uint32_t page_bytes, page_header_bytes, cpu_count;
    TKL_ARRAY(struct tkl_tracedat_buffer) buffers;
    struct tkl_tracedat_clock clock;
    struct tkl_str release;
    struct tkl_buffer comms, tgids; // lines of a tid, a space, and its name or its pid
    int64_t overwritten, dropped;   // events, by the kernel's own statistics
    bool has_instances, is_latency;
    void *zstd;
    struct tkl_buffer packed;
    int64_t unpacked_bytes; // so far
};

// Set `file` and `builder` first, and close it whatever this returns.
bool tkl_tracedat_open(struct tkl_tracedat *dat, struct tkl_error *err);
void tkl_tracedat_close(struct tkl_tracedat *dat);

// From the text of tracefs's `header_page`.
void tkl_tracedat_set_page_layout(struct tkl_tracedat *dat, struct tkl_str text);

// Call it after the events: the lists were taken when recording ended, so they only fill gaps.
void tkl_tracedat_name_tasks(struct tkl_tracedat *dat);

// Replaces `out` with bytes of the file: fewer where it ends, none if it cannot be read.
struct tkl_str tkl_tracedat_read(struct tkl_tracedat *dat, int64_t offset, uint64_t size,
                                 struct tkl_buffer *out);

// Replaces `out` with the compressed block at `*offset`, and moves that past it; also if the block
// is damaged, in which case this is false.
bool tkl_tracedat_unpack(struct tkl_tracedat *dat, int64_t *offset, struct tkl_buffer *out);

// A number in the file's byte order.
static inline uint64_t tkl_tracedat_take(const struct tkl_tracedat *dat, struct tkl_cursor *in,
                                         size_t size)
{
    const uint8_t *bytes = tkl_cursor_bytes(in, size);
    return bytes ? tkl_event_load(&dat->formats, bytes, size) : 0;
}
