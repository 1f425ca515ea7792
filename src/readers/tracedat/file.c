#include "readers/tracedat/file.h"

#include <zstd.h>

#include "model/origin.h"
#include "readers/tracedat/buffers.h"

#define MIN_PAGE_BYTES 64
#define MAX_SECTIONS 4096 // in a chain of options, or searched for pages

const struct tkl_stat tkl_tracedat_damaged = {"tracedat_damaged", TKL_DATA_LOSS,
                                              "sections, chunks or pages that could not be read"};

// The ids of options, and of the sections that they point to.
enum {
    OPTION_DONE = 0,
    OPTION_DATE = 1,
    OPTION_CPUSTAT = 2,
    OPTION_BUFFER = 3,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_CPUCOUNT = 8, // in gpuvis's old files, the list of TGIDs
    OPTION_TIME_SHIFT = 12,
    OPTION_TSC2NSEC = 14,
    OPTION_HEADER_INFO = 16,
    OPTION_FTRACE_EVENTS = 17,
    OPTION_EVENT_FORMATS = 18,
    OPTION_KALLSYMS = 19,
    OPTION_PRINTK = 20,
    OPTION_CMDLINES = 21,
    OPTION_BUFFER_TEXT = 22,
    OPTION_TGIDS = 32, // gpuvis's
};

// Descriptions. Version 6 has them one after another, and version 7 a section for each.

void tkl_tracedat_set_page_layout(struct tkl_tracedat *dat, struct tkl_str text)
{
    // The file's header has the size of a long in the recorder, which may not be the kernel's.
    struct tkl_event_field field;
    if (tkl_event_field_find(text, "commit", &field) && (field.size == 4 || field.size == 8))
        dat->formats.long_bytes = field.size;
    dat->page_header_bytes = 8 + (uint32_t)dat->formats.long_bytes;
    if (tkl_event_field_find(text, "data", &field) && field.offset < MIN_PAGE_BYTES)
        dat->page_header_bytes = TKL_MAX(dat->page_header_bytes, field.offset);
}

static void read_page_layout(struct tkl_tracedat_part *part)
{
    part->failed |= !tkl_str_is(tkl_tracedat_part_text(part), "header_page");
    tkl_tracedat_set_page_layout(part->dat, tkl_tracedat_part_counted(part, 8));
    tkl_tracedat_part_text(part); // "header_event", whose layout has never changed
    tkl_tracedat_part_counted(part, 8);
}

static void read_formats(struct tkl_tracedat_part *part)
{
    for (uint64_t count = tkl_tracedat_part_number(part, 4); count && !part->failed; count--)
        tkl_event_formats_add(&part->dat->formats, tkl_tracedat_part_counted(part, 8));
}

static void read_systems(struct tkl_tracedat_part *part)
{
    for (uint64_t count = tkl_tracedat_part_number(part, 4); count && !part->failed; count--) {
        tkl_tracedat_part_text(part);
        read_formats(part);
    }
}

static void keep(struct tkl_tracedat *dat, struct tkl_buffer *copy, struct tkl_str text)
{
    copy->size = 0;
    tkl_buffer_put_str(copy, text);
    tkl_builder_allocated(dat->builder, !copy->failed);
}

static void read_kallsyms(struct tkl_tracedat_part *part)
{
    keep(part->dat, &part->dat->formats.addresses.kallsyms, tkl_tracedat_part_counted(part, 4));
}

static void read_printk(struct tkl_tracedat_part *part)
{
    keep(part->dat, &part->dat->formats.addresses.printk_formats,
         tkl_tracedat_part_counted(part, 4));
}

static void read_comms(struct tkl_tracedat_part *part)
{
    keep(part->dat, &part->dat->comms, tkl_tracedat_part_counted(part, 8));
}

// By id, from OPTION_HEADER_INFO.
static const struct description {
    const char *what;
    void (*read)(struct tkl_tracedat_part *part);
} descriptions[] = {
    {"the layout of pages", read_page_layout}, {"ftrace's own event formats", read_formats},
    {"the event formats", read_systems},       {"the kernel's symbols", read_kallsyms},
    {"the printk formats", read_printk},       {"the names of tasks", read_comms},
};

// Options.

static void read_statistics(struct tkl_tracedat *dat, struct tkl_str text)
{
    for (struct tkl_str line; text.size; text = tkl_str_skip(text, line.size + 1)) {
        line = tkl_str_until(text, '\n');
        struct tkl_str key = tkl_str_until(line, ':');
        int64_t count = tkl_kernel_number(tkl_str_skip(line, key.size + 2));
        if (count > 0 && tkl_str_is(key, "overrun"))
            dat->overwritten = tkl_add_clamped(dat->overwritten, count);
        else if (count > 0 &&
                 (tkl_str_is(key, "dropped events") || tkl_str_is(key, "commit overrun")))
            dat->dropped = tkl_add_clamped(dat->dropped, count);
    }
}

// "SYSTEM HOST RELEASE MACHINE"
static void read_uname(struct tkl_tracedat *dat, struct tkl_str text)
{
    tkl_builder_set_metadata(dat->builder, "uname", text);
    tkl_str_take(&text, ' ');
    tkl_origin_set_host(dat->builder, tkl_str_take(&text, ' '));
    dat->release = tkl_builder_text(dat->builder, tkl_builder_intern(dat->builder, text));
}

// Those that both versions have.
static void read_option(struct tkl_tracedat *dat, uint64_t id, struct tkl_cursor *in)
{
    struct tkl_str text = tkl_str_until(tkl_cursor_rest(in), '\0');
    dat->clock.is_dated |= id == OPTION_DATE;
    if (id == OPTION_DATE || id == OPTION_OFFSET)
        dat->clock.offset_ns =
            tkl_add_clamped(dat->clock.offset_ns,
                            tkl_mul_clamped(tkl_kernel_number(text), id == OPTION_DATE ? 1000 : 1));
    else if (id == OPTION_CPUSTAT)
        read_statistics(dat, text);
    else if (id == OPTION_UNAME)
        read_uname(dat, text);
    else if (id == OPTION_TGIDS || (id == OPTION_CPUCOUNT && tkl_cursor_left(in) != 4))
        keep(dat, &dat->tgids, text);
    else if (id == OPTION_TIME_SHIFT)
        tkl_tracedat_clock_read_shift(dat, in);
    else if (id == OPTION_TSC2NSEC)
        tkl_tracedat_clock_read_scale(dat, in);
    if (in->failed)
        tkl_builder_report(dat->builder, &tkl_tracedat_damaged, 1, TKL_NO_OFFSET,
                           "option %u ends before its contents do", (unsigned)id);
}

static bool check(const struct tkl_tracedat_part *part, const char *what, struct tkl_error *err)
{
    return !part->failed || tkl_fail(err, TKL_ERROR_TRUNCATED, part->at,
                                     "cut short or damaged before any event, in %s", what);
}

static bool read_version_6(struct tkl_tracedat_part *part, struct tkl_error *err)
{
    struct tkl_tracedat *dat = part->dat;
    for (size_t i = 0; i < TKL_COUNT_OF(descriptions); i++) {
        descriptions[i].read(part);
        if (!check(part, descriptions[i].what, err))
            return false;
    }
    dat->cpu_count = (uint32_t)tkl_tracedat_part_number(part, 4);
    if (dat->cpu_count > TKL_MAX_CPUS)
        return tkl_fail(err, TKL_ERROR_MALFORMED, part->at - 4, "has %u CPUs; the limit is %d",
                        dat->cpu_count, TKL_MAX_CPUS);
    struct tkl_str word = tkl_tracedat_part_text(part);
    if (tkl_str_is(word, "options  ")) {
        for (uint64_t id; (id = tkl_tracedat_part_number(part, 2)) != OPTION_DONE;) {
            struct tkl_cursor option = tkl_cursor_of(tkl_tracedat_part_counted(part, 4));
            if (id == OPTION_BUFFER && !part->failed)
                tkl_tracedat_read_instance_v6(dat, &option);
            read_option(dat, id, &option);
        }
        word = tkl_tracedat_part_text(part);
    }
    dat->is_latency = tkl_str_is(word, "latency  ");
    if (tkl_str_is(word, "flyrecord"))
        tkl_tracedat_read_cpu_table(part, 0);
    else
        part->failed |= !dat->is_latency;
    return check(part, "the options or the list of CPUs", err);
}

// `found` has a bit for each description that has been read.
static void read_section(struct tkl_tracedat *dat, uint64_t id, uint64_t offset, unsigned *found)
{
    size_t index = id - OPTION_HEADER_INFO;
    if (index >= TKL_COUNT_OF(descriptions) || *found >> index & 1)
        return;
    *found |= 1U << index;
    struct tkl_tracedat_part part = tkl_tracedat_part_of(dat, offset, (uint16_t)id);
    descriptions[index].read(&part);
    if (part.failed)
        tkl_builder_report(dat->builder, &tkl_tracedat_damaged, 1, (int64_t)(offset & INT64_MAX),
                           "the section with %s is cut short or damaged", descriptions[index].what);
    tkl_buffer_deinit(&part.bytes);
}

// Moves `*offset` on to the next section of options, or to 0 after the last.
static bool read_options(struct tkl_tracedat *dat, uint64_t *offset, unsigned *found)
{
    struct tkl_tracedat_part part = tkl_tracedat_part_of(dat, *offset, OPTION_DONE);
    for (uint64_t id = OPTION_BUFFER; id != OPTION_DONE;) {
        id = tkl_tracedat_part_number(&part, 2);
        struct tkl_cursor option = tkl_cursor_of(tkl_tracedat_part_counted(&part, 4)),
                          head = option;
        if (part.failed)
            break;
        uint64_t target = tkl_tracedat_take(dat, &head, 8);
        dat->is_latency |= id == OPTION_BUFFER_TEXT;
        if (id == OPTION_DONE)
            *offset = target;
        if (id == OPTION_BUFFER)
            tkl_tracedat_read_instance_v7(dat, &option);
        read_section(dat, id, target, found);
        read_option(dat, id, &option);
    }
    tkl_buffer_deinit(&part.bytes);
    return !part.failed;
}

// trace-cmd writes its sections back to back, so they can be found with no options to lead there.
static void search_sections(struct tkl_tracedat *dat, int64_t offset, unsigned *found)
{
    bool wants_buffers = !dat->buffers.count;
    struct tkl_tracedat_section section;
    for (size_t i = 0; i < MAX_SECTIONS && tkl_tracedat_section_at(dat, (uint64_t)offset, &section);
         i++, offset = section.end) {
        read_section(dat, section.id, (uint64_t)offset, found);
        if (section.id == OPTION_BUFFER && wants_buffers)
            tkl_tracedat_recover_buffers(dat, &section);
    }
}

static bool read_compression(struct tkl_tracedat_part *part, struct tkl_error *err)
{
    static const char *const names[] = {
        [TKL_TRACEDAT_PLAIN] = "none", [TKL_TRACEDAT_ZSTD] = "zstd", [TKL_TRACEDAT_ZLIB] = "zlib"};
    int64_t offset = part->at;
    struct tkl_str name = tkl_tracedat_part_text(part);
    for (size_t i = 0; i < TKL_COUNT_OF(names); i++) {
        if (tkl_str_is(name, names[i])) {
            part->dat->compression = (enum tkl_tracedat_compression)i;
            tkl_tracedat_part_text(part); // the library's version
            return true;
        }
    }
    return check(part, "the header", err) &&
           tkl_fail(err, TKL_ERROR_UNSUPPORTED, offset,
                    "is compressed with '%.*s'; tickline reads zstd and zlib", TKL_STR_ARGS(name));
}

static bool read_version_7(struct tkl_tracedat_part *part, struct tkl_error *err)
{
    struct tkl_tracedat *dat = part->dat;
    if (!read_compression(part, err))
        return false;
    uint64_t offset = tkl_tracedat_part_number(part, 8);
    if (!check(part, "the header", err))
        return false;
    unsigned found = 0;
    struct tkl_map seen = {0}; // a chain may be a loop
    bool ok = offset != 0;
    while (ok && offset)
        ok = seen.count < MAX_SECTIONS && !tkl_map_get(&seen, offset, 0) &&
             tkl_builder_allocated(dat->builder, tkl_map_set(&seen, offset, 0, 1)) &&
             read_options(dat, &offset, &found);
    tkl_map_deinit(&seen);
    if (ok)
        return true;
    search_sections(dat, part->at, &found);
    int64_t place = (int64_t)TKL_MIN(offset, (uint64_t)dat->file.size_bytes);
    tkl_builder_report(dat->builder, &tkl_tracedat_damaged, 1, place,
                       "the list of buffers is cut short or damaged; CPUs may be misnumbered");
    return dat->buffers.count || tkl_fail(err, TKL_ERROR_TRUNCATED, place,
                                          "cut short or damaged before any event, in the options");
}

static bool read_header(struct tkl_tracedat_part *part, struct tkl_error *err)
{
    struct tkl_tracedat *dat = part->dat;
    tkl_tracedat_part_bytes(part, sizeof TKL_TRACEDAT_MAGIC - 1);
    int64_t version = tkl_kernel_number(tkl_tracedat_part_text(part));
    dat->formats.is_big_endian = tkl_tracedat_part_number(part, 1);
    dat->formats.long_bytes = tkl_tracedat_part_number(part, 1) == 4 ? 4 : 8;
    dat->page_header_bytes = 8 + (uint32_t)dat->formats.long_bytes;
    dat->page_bytes = (uint32_t)tkl_tracedat_part_number(part, 4);
    if (!check(part, "the header", err))
        return false;
    if (version != 6 && version != 7)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, sizeof TKL_TRACEDAT_MAGIC - 1,
                        "is a trace.dat of version %lld; tickline reads 6 and 7",
                        (long long)version);
    if (dat->page_bytes < MIN_PAGE_BYTES || dat->page_bytes > TKL_TRACEDAT_MAX_PAGE_BYTES)
        return tkl_fail(err, TKL_ERROR_MALFORMED, part->at - 4,
                        "page size is %u, not between %d and %zu", dat->page_bytes, MIN_PAGE_BYTES,
                        TKL_TRACEDAT_MAX_PAGE_BYTES);
    return (version == 6 ? read_version_6 : read_version_7)(part, err);
}

bool tkl_tracedat_open(struct tkl_tracedat *dat, struct tkl_error *err)
{
    dat->formats.builder = dat->builder;
    struct tkl_tracedat_part part = tkl_tracedat_part_at(dat, 0);
    bool ok = read_header(&part, err);
    tkl_buffer_deinit(&part.bytes);
    if (!tkl_builder_check(dat->builder, err) || !ok)
        return false;
    if (dat->is_latency && !dat->buffers.count)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                        "holds the text of a latency tracer, not events");
    tkl_tracedat_clock_settle(dat);
    return true;
}

void tkl_tracedat_close(struct tkl_tracedat *dat)
{
    tkl_event_formats_finish(&dat->formats);
    tkl_tracedat_clock_deinit(&dat->clock);
    free(dat->buffers.items);
    tkl_buffer_deinit(&dat->comms);
    tkl_buffer_deinit(&dat->tgids);
    tkl_buffer_deinit(&dat->packed);
    ZSTD_freeDCtx(dat->zstd);
    tkl_file_close(&dat->file);
}
