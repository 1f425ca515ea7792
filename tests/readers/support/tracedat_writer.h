// Assembles trace.dat files in either version and byte order, for the tests and the benchmark.
#pragma once

#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "base/buffer.h"

#define DAT_CPUS 8
#define DAT_INSTANCES 2 // the top level, and "second"
#define DAT_CHUNK_PAGES 10

// A field is "DECLARATION:SIZE", and they follow each other with no padding. A size of L is a long.
struct dat_format {
    const char *name, *fields[9], *print;
};

// clang-format off
#define DAT_FORMATS(X) \
    X(PRINT, "print", {"unsigned long ip:L", "char buf[]:0"}, "\"%ps: %s\", (void *)REC->ip, REC->buf") \
    X(BPRINT, "bprint", {"unsigned long ip:L", "const char * fmt:L", "u32 buf[]:0"}, "\"%ps: %s\", (void *)REC->ip, REC->fmt") \
    X(SWITCH, "sched_switch", {"char prev_comm[16]:16", "pid_t prev_pid:4", "int prev_prio:4", "long prev_state:L", "char next_comm[16]:16", "pid_t next_pid:4", "int next_prio:4"}, \
      "\"%s %d %d %ld ==> %s %d %d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state, REC->next_comm, REC->next_pid, REC->next_prio") \
    X(WAKING, "sched_waking", {"char comm[16]:16", "pid_t pid:4", "int prio:4", "int target_cpu:4"}, \
      "\"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, REC->target_cpu") \
    X(IDLE, "cpu_idle", {"u32 state:4", "u32 cpu_id:4"}, "\"state=%u cpu_id=%u\", REC->state, REC->cpu_id") \
    X(KINDS, "kinds", {"short small:2", "u16 pair[2]:4", "__data_loc char[] far:4", "__rel_loc char[] near:4", "__data_loc u32[] list:4", "void * site:L", "const char * label:L"}, "\"%pS\", REC->site") \
    X(AMD_SUBMIT, "amdgpu_cs_ioctl", {"u64 sched_job_id:8", "char timeline[8]:8", "u32 context:4", "u32 seqno:4"}, "\"%u\", REC->seqno") \
    X(AMD_RUN, "amdgpu_sched_run_job", {"u64 sched_job_id:8", "char timeline[8]:8", "u32 context:4", "u32 seqno:4"}, "\"%u\", REC->seqno") \
    X(SIGNALED, "dma_fence_signaled", {"u32 context:4", "u32 seqno:4"}, "\"%u\", REC->seqno") \
    X(OLD_SUBMIT, "drm_sched_job", {"u64 id:8", "char name[8]:8", "struct dma_fence * fence:L"}, "\"%p\", REC->fence") \
    X(OLD_RUN, "drm_run_job", {"u64 id:8", "char name[8]:8", "struct dma_fence * fence:L"}, "\"%p\", REC->fence") \
    X(OLD_DONE, "drm_sched_process_job", {"struct dma_fence * fence:L"}, "\"%p\", REC->fence") \
    X(NEW_SUBMIT, "drm_sched_job_queue", {"char dev[8]:8", "char name[8]:8", "u64 fence_context:8", "u64 fence_seqno:8"}, "\"%s\", REC->name") \
    X(NEW_RUN, "drm_sched_job_run", {"char dev[8]:8", "char name[8]:8", "u64 fence_context:8", "u64 fence_seqno:8"}, "\"%s\", REC->name") \
    X(NEW_DONE, "drm_sched_job_done", {"u64 fence_context:8", "u64 fence_seqno:8"}, "\"%llu\", REC->fence_seqno") \
    X(VBLANK, "drm_vblank_event", {"int crtc:4", "u32 seq:4"}, "\"%u\", REC->seq")
#define DAT_ID(id, ...) DAT_##id,
#define DAT_ROW(id, ...) [DAT_##id] = {__VA_ARGS__},
enum dat_id { DAT_NO_EVENT, DAT_FORMATS(DAT_ID) DAT_IDS };
static const struct dat_format dat_formats[] = {DAT_FORMATS(DAT_ROW)};
// clang-format on

struct dat_ring {
    struct tkl_buffer pages, records;
    uint64_t page_ts, ts;
    int64_t lost; // before the open page; -1 for an unknown number
};

// Set the first five.
struct dat_writer {
    int version;
    bool is_big_endian;
    const char *compression; // of version 7
    size_t long_bytes, page_bytes;
    const char *clock, *kallsyms, *printk, *comms; // any may be NULL
    unsigned instance;                             // that events go to
    bool is_used[DAT_IDS];
    struct dat_ring rings[DAT_INSTANCES][DAT_CPUS];
    struct tkl_buffer options, payload, file;
};

static inline void dat_put(const struct dat_writer *dat, struct tkl_buffer *out, uint64_t value,
                           size_t size)
{
    tkl_buffer_put_uint(out, dat->is_big_endian ? tkl_swap_bytes(value) >> (64 - 8 * size) : value,
                        size);
}

static inline void dat_patch(struct dat_writer *dat, size_t at, uint64_t value)
{
    tkl_store(dat->file.data + at, dat->is_big_endian ? tkl_swap_bytes(value) : value, 8);
}

static inline void dat_put_text(struct tkl_buffer *out, const char *text)
{
    tkl_buffer_put(out, text, strlen(text) + 1);
}

static inline void dat_put_counted(const struct dat_writer *dat, struct tkl_buffer *out,
                                   struct tkl_str bytes, size_t count_bytes)
{
    dat_put(dat, out, bytes.size, count_bytes);
    tkl_buffer_put_str(out, bytes);
}

static inline void dat_pad(struct tkl_buffer *out, size_t multiple)
{
    while (out->size % multiple && !out->failed)
        tkl_buffer_put_u8(out, 0);
}

static inline void dat_option(struct dat_writer *dat, unsigned id, struct tkl_str bytes)
{
    dat_put(dat, &dat->options, id, 2);
    dat_put_counted(dat, &dat->options, bytes, 4);
}

// Events.

static inline void dat_close_page(struct dat_writer *dat, struct dat_ring *ring)
{
    if (!ring->records.size)
        return;
    uint64_t flags = ring->lost > 0 ? ~UINT64_C(0) << 30 : ring->lost ? ~UINT64_C(0) << 31 : 0;
    dat_put(dat, &ring->pages, ring->page_ts, 8);
    dat_put(dat, &ring->pages, ring->records.size | flags, dat->long_bytes);
    tkl_buffer_put_str(&ring->pages, tkl_buffer_str(&ring->records));
    dat_put(dat, &ring->pages, (uint64_t)TKL_MAX(ring->lost, 0), dat->long_bytes);
    dat_pad(&ring->pages, dat->page_bytes);
    ring->records.size = 0;
    ring->lost = 0;
}

static inline void dat_lose(struct dat_writer *dat, unsigned cpu, int64_t count)
{
    dat_close_page(dat, &dat->rings[dat->instance][cpu]);
    dat->rings[dat->instance][cpu].lost = count;
}

static inline void dat_put_head(struct dat_writer *dat, struct dat_ring *ring, uint64_t type,
                                uint64_t delta)
{
    delta &= (1 << 27) - 1;
    dat_put(dat, &ring->records, dat->is_big_endian ? type << 27 | delta : delta << 5 | type, 4);
}

static inline size_t dat_field_size(const struct dat_writer *dat, const char *field)
{
    const char *size = strchr(field, ':') + 1;
    return *size == 'L' ? dat->long_bytes : strtoul(size, NULL, 10);
}

struct dat_value {
    uint64_t number;
    struct tkl_str bytes; // instead, if there are any
};

// A value for each field, and then one with no number for what follows them.
static inline void dat_event(struct dat_writer *dat, unsigned cpu, uint64_t ts, uint32_t tid,
                             enum dat_id id, const struct dat_value *values)
{
    struct tkl_buffer *payload = &dat->payload;
    payload->size = 0;
    dat->is_used[id] = true;
    dat_put(dat, payload, id, 2);
    dat_put(dat, payload, 0, 2);
    dat_put(dat, payload, tid, 4);
    for (const char *const *field = dat_formats[id].fields; *field; field++, values++) {
        size_t size = dat_field_size(dat, *field), end = payload->size + size;
        tkl_buffer_put_str(payload, values->bytes);
        if (size && size <= 8 && !values->bytes.size)
            dat_put(dat, payload, values->number, size);
        while (payload->size < end && !payload->failed)
            tkl_buffer_put_u8(payload, 0);
    }
    tkl_buffer_put_str(payload, values->bytes);
    tkl_buffer_put_u8(payload, 0);
    dat_pad(payload, 4);

    struct dat_ring *ring = &dat->rings[dat->instance][cpu];
    if (ring->records.size + payload->size + 24 + 2 * dat->long_bytes > dat->page_bytes)
        dat_close_page(dat, ring);
    if (!ring->records.size)
        ring->page_ts = ring->ts = ts;
    uint64_t delta = ts - ring->ts;
    if (delta >> 27) { // CPU 0 extends the time, and the others restate it
        dat_put_head(dat, ring, cpu ? 31 : 30, cpu ? ts : delta);
        dat_put(dat, &ring->records, (cpu ? ts : delta) >> 27, 4);
        delta = 0;
    }
    dat_put_head(dat, ring, payload->size > 112 ? 0 : payload->size / 4, delta);
    if (payload->size > 112)
        dat_put(dat, &ring->records, payload->size + 4, 4);
    tkl_buffer_put_str(&ring->records, tkl_buffer_str(payload));
    ring->ts = ts;
}

#define DAT_TEXT(text)      \
    {                       \
        0, tkl_str_of(text) \
    }
#define DAT_EVENT(dat, cpu, ts, tid, id, ...) \
    dat_event(dat, cpu, ts, tid, DAT_##id, (struct dat_value[10]){__VA_ARGS__})

// The file.

static inline void dat_put_format(const struct dat_writer *dat, struct tkl_buffer *out, int id)
{
    static const char line[] = "\tfield:%.*s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n";
    struct tkl_buffer text = {0};
    tkl_buffer_printf(&text,
                      "name: %s\nID: %d\nformat:\n"
                      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
                      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
                      dat_formats[id].name, id);
    size_t offset = 8;
    for (const char *const *field = dat_formats[id].fields; *field; field++) {
        struct tkl_str declaration = tkl_str_until(tkl_str_of(*field), ':');
        size_t size = dat_field_size(dat, *field);
        bool is_signed = strchr("ilp", **field) || tkl_str_starts(declaration, TKL_STR("short"));
        tkl_buffer_printf(&text, line, TKL_STR_ARGS(declaration), offset, size, is_signed);
        offset += size;
    }
    tkl_buffer_printf(&text, "\nprint fmt: %s\n", dat_formats[id].print);
    dat_put_counted(dat, out, tkl_buffer_str(&text), 8);
    tkl_buffer_deinit(&text);
}

static inline void dat_put_formats(const struct dat_writer *dat, struct tkl_buffer *out, int from,
                                   int to)
{
    size_t count = 0;
    for (int id = from; id < to; id++)
        count += dat->is_used[id];
    dat_put(dat, out, count, 4);
    for (int id = from; id < to; id++) {
        if (dat->is_used[id])
            dat_put_format(dat, out, id);
    }
}

// `id` is that of its section in version 7.
static inline void dat_put_description(const struct dat_writer *dat, struct tkl_buffer *out, int id)
{
    if (id == 16) {
        struct tkl_buffer text = {0};
        size_t data = 8 + dat->long_bytes;
        tkl_buffer_printf(&text,
                          "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                          "\tfield: local_t commit;\toffset:8;\tsize:%zu;\tsigned:1;\n"
                          "\tfield: char data;\toffset:%zu;\tsize:%zu;\tsigned:1;\n",
                          dat->long_bytes, data, dat->page_bytes - data);
        dat_put_text(out, "header_page");
        dat_put_counted(dat, out, tkl_buffer_str(&text), 8);
        dat_put_text(out, "header_event");
        dat_put_counted(dat, out, TKL_STR("#\n"), 8);
        tkl_buffer_deinit(&text);
    } else if (id == 17) {
        dat_put_formats(dat, out, DAT_PRINT, DAT_SWITCH);
    } else if (id == 18) {
        dat_put(dat, out, 1, 4);
        dat_put_text(out, "sample");
        dat_put_formats(dat, out, DAT_SWITCH, DAT_IDS);
    } else {
        const char *texts[] = {dat->kallsyms, dat->printk, dat->comms};
        dat_put_counted(dat, out, tkl_str_of(texts[id - 19]), id == 21 ? 8 : 4);
    }
}

static inline bool dat_is_packed(const struct dat_writer *dat)
{
    return dat->version == 7 && strcmp(dat->compression, "none") != 0;
}

static inline void dat_put_packed(struct dat_writer *dat, struct tkl_str bytes)
{
    uLongf size = 2 * (uLong)bytes.size + 1024;
    uint8_t *room = malloc(size);
    if (strcmp(dat->compression, "zstd") == 0)
        size = (uLong)ZSTD_compress(room, size, bytes.data, bytes.size, 1);
    else if (compress(room, &size, (const Bytef *)bytes.data, (uLong)bytes.size) != Z_OK)
        abort();
    dat_put(dat, &dat->file, size, 4);
    dat_put(dat, &dat->file, bytes.size, 4);
    tkl_buffer_put(&dat->file, room, size);
    free(room);
}

// Appends a CPU's pages, and to `table` their offset and size.
static inline void dat_put_ring(struct dat_writer *dat, struct dat_ring *ring,
                                struct tkl_buffer *table)
{
    dat_close_page(dat, ring);
    struct tkl_str pages = tkl_buffer_str(&ring->pages);
    size_t chunk = DAT_CHUNK_PAGES * dat->page_bytes;
    dat_pad(&dat->file, dat->page_bytes);
    dat_put(dat, table, dat->file.size, 8);
    if (dat_is_packed(dat))
        dat_put(dat, &dat->file, (pages.size + chunk - 1) / chunk, 4);
    size_t start = dat->file.size;
    for (; dat_is_packed(dat) && pages.size; pages = tkl_str_skip(pages, chunk))
        dat_put_packed(dat, (struct tkl_str){pages.data, TKL_MIN(chunk, pages.size)});
    tkl_buffer_put_str(&dat->file, pages);
    dat_put(dat, table, dat->file.size - start, 8);
}

static inline void dat_put_flyrecord(struct dat_writer *dat, unsigned instance)
{
    dat_put_text(&dat->file, "flyrecord");
    size_t at = dat->file.size;
    for (size_t i = 0; i < (size_t)2 * DAT_CPUS; i++)
        dat_put(dat, &dat->file, 0, 8);
    if (dat->clock)
        dat_put_counted(dat, &dat->file, tkl_str_of(dat->clock), 8);
    struct tkl_buffer table = {0};
    for (size_t cpu = 0; cpu < DAT_CPUS; cpu++)
        dat_put_ring(dat, &dat->rings[instance][cpu], &table);
    memcpy(dat->file.data + at, table.data, table.size);
    tkl_buffer_deinit(&table);
}

static inline void dat_put_version_6(struct dat_writer *dat)
{
    for (int id = 16; id <= 21; id++)
        dat_put_description(dat, &dat->file, id);
    dat_put(dat, &dat->file, DAT_CPUS, 4);
    dat_put_text(&dat->file, "options  ");
    if (dat->instance)
        dat_option(dat, 3, TKL_STR("12345678second\0"));
    tkl_buffer_put_str(&dat->file, tkl_buffer_str(&dat->options));
    size_t link = dat->file.size - sizeof "12345678second";
    dat_put(dat, &dat->file, 0, 2);
    dat_put_flyrecord(dat, 0);
    if (dat->instance) {
        dat_patch(dat, link, dat->file.size);
        dat_put_flyrecord(dat, 1);
    }
}

// Returns where it starts, and starts `option` with that.
static inline size_t dat_begin_section(struct dat_writer *dat, unsigned id,
                                       struct tkl_buffer *option)
{
    size_t start = dat->file.size;
    option->size = 0;
    dat_put(dat, option, start, 8);
    dat_put(dat, &dat->file, id, 2);
    dat_put(dat, &dat->file, id && dat_is_packed(dat), 2);
    dat_put(dat, &dat->file, 0, 4);
    dat_put(dat, &dat->file, 0, 8);
    return start;
}

static inline void dat_end_section(struct dat_writer *dat, size_t start)
{
    dat_patch(dat, start + 8, dat->file.size - start - 16);
}

static inline void dat_put_instance(struct dat_writer *dat, unsigned instance,
                                    struct tkl_buffer *option)
{
    size_t start = dat_begin_section(dat, 3, option), count = 0;
    struct dat_ring *rings = dat->rings[instance];
    for (size_t cpu = 0; cpu < DAT_CPUS; cpu++)
        count += rings[cpu].records.size != 0;
    dat_put_text(option, instance ? "second" : "");
    dat_put_text(option, dat->clock ? dat->clock : "local");
    dat_put(dat, option, dat->page_bytes, 4);
    dat_put(dat, option, count, 4);
    for (size_t cpu = 0; cpu < DAT_CPUS; cpu++) {
        if (rings[cpu].records.size) {
            dat_put(dat, option, cpu, 4);
            dat_put_ring(dat, &rings[cpu], option);
        }
    }
    dat_end_section(dat, start);
    dat_option(dat, 3, tkl_buffer_str(option));
}

static inline void dat_put_version_7(struct dat_writer *dat)
{
    struct tkl_buffer option = {0}, text = {0};
    dat_put_text(&dat->file, dat->compression);
    dat_put_text(&dat->file, "");
    size_t link = dat->file.size;
    dat_put(dat, &dat->file, 0, 8);
    for (unsigned id = 16; id <= 21; id++) {
        size_t start = dat_begin_section(dat, id, &option);
        text.size = 0;
        dat_put_description(dat, dat_is_packed(dat) ? &text : &dat->file, (int)id);
        if (text.size)
            dat_put_packed(dat, tkl_buffer_str(&text));
        dat_end_section(dat, start);
        dat_option(dat, id, tkl_buffer_str(&option));
    }
    for (unsigned instance = 0; instance <= dat->instance; instance++)
        dat_put_instance(dat, instance, &option);
    option.size = 0;
    dat_put(dat, &option, DAT_CPUS, 4);
    dat_option(dat, 8, tkl_buffer_str(&option));
    dat_option(dat, 0, TKL_STR("\0\0\0\0\0\0\0\0"));
    size_t start = dat_begin_section(dat, 0, &option);
    tkl_buffer_put_str(&dat->file, tkl_buffer_str(&dat->options));
    dat_end_section(dat, start);
    dat_patch(dat, link, start);
    tkl_buffer_deinit(&option);
    tkl_buffer_deinit(&text);
}

// Leaves only `file` to be freed. The second instance is written if it is the current one.
static inline struct tkl_str dat_finish(struct dat_writer *dat)
{
    tkl_buffer_printf(&dat->file, "\x17\x08\x44tracing%d%c%c%c", dat->version, 0,
                      (int)dat->is_big_endian, (int)dat->long_bytes);
    dat_put(dat, &dat->file, dat->page_bytes, 4);
    (dat->version == 6 ? dat_put_version_6 : dat_put_version_7)(dat);
    for (size_t i = 0; i < (size_t)DAT_INSTANCES * DAT_CPUS; i++) {
        tkl_buffer_deinit(&dat->rings[i / DAT_CPUS][i % DAT_CPUS].pages);
        tkl_buffer_deinit(&dat->rings[i / DAT_CPUS][i % DAT_CPUS].records);
    }
    tkl_buffer_deinit(&dat->options);
    tkl_buffer_deinit(&dat->payload);
    return tkl_buffer_str(&dat->file);
}
