#include "readers/tracedat/buffers.h"

#define MAX_CLOCK_BYTES 512

static void add_buffer(struct tkl_tracedat *dat, struct tkl_tracedat_buffer buffer, uint64_t offset,
                       uint64_t size)
{
    if (!size)
        return;
    if (offset > INT64_MAX / 2 || size > INT64_MAX / 2 || buffer.cpu >= TKL_MAX_CPUS ||
        buffer.page_bytes > TKL_TRACEDAT_MAX_PAGE_BYTES) {
        tkl_builder_report(dat->builder, &tkl_tracedat_damaged, 1, TKL_NO_OFFSET,
                           "the place of CPU %u's pages is not valid", buffer.cpu);
        return;
    }
    if (dat->buffers.count == TKL_TRACEDAT_MAX_BUFFERS) {
        tkl_builder_report(dat->builder, &tkl_tracedat_damaged, 1, (int64_t)offset,
                           "a buffer past the limit of 65,536");
        return;
    }
    buffer.offset = (int64_t)offset;
    buffer.end = (int64_t)(offset + size);
    dat->has_instances |= dat->buffers.count && dat->buffers.items[0].instance != buffer.instance;
    tkl_builder_allocated(dat->builder, tkl_array_push(&dat->buffers, buffer));
}

void tkl_tracedat_read_cpu_table(struct tkl_tracedat_part *part, tkl_name_id instance)
{
    struct tkl_tracedat *dat = part->dat;
    size_t before = dat->buffers.count;
    for (uint32_t cpu = 0; cpu < dat->cpu_count && !part->failed; cpu++) {
        uint64_t offset = tkl_tracedat_part_number(part, 8);
        uint64_t size = tkl_tracedat_part_number(part, 8);
        add_buffer(dat, (struct tkl_tracedat_buffer){instance, cpu, dat->page_bytes}, offset, size);
    }
    if (dat->buffers.count == before)
        return;
    // The clock is optional here, and its absence shows as padding or as the first page.
    struct tkl_tracedat_part rest = tkl_tracedat_part_at(dat, (uint64_t)part->at);
    uint64_t size = tkl_tracedat_part_number(&rest, 8);
    if (size <= MAX_CLOCK_BYTES && rest.at < dat->buffers.items[before].offset)
        tkl_tracedat_clock_name(dat, tkl_tracedat_part_bytes(&rest, size));
    tkl_buffer_deinit(&rest.bytes);
}

static struct tkl_str take_text(struct tkl_cursor *in)
{
    struct tkl_str text = tkl_str_until(tkl_cursor_rest(in), '\0');
    tkl_cursor_bytes(in, text.size + 1);
    return text;
}

static tkl_name_id take_instance(struct tkl_tracedat *dat, struct tkl_cursor *in)
{
    struct tkl_str name = take_text(in);
    return name.size ? tkl_builder_intern(dat->builder, name) : 0;
}

static void report_missing(struct tkl_tracedat *dat, uint64_t offset)
{
    tkl_builder_report(dat->builder, &tkl_tracedat_damaged, 1, (int64_t)(offset & INT64_MAX),
                       "the pages of an instance are not where the file says");
}

void tkl_tracedat_read_instance_v6(struct tkl_tracedat *dat, struct tkl_cursor *option)
{
    uint64_t offset = tkl_tracedat_take(dat, option, 8);
    struct tkl_tracedat_part part = tkl_tracedat_part_at(dat, offset);
    bool is_there = tkl_str_is(tkl_tracedat_part_text(&part), "flyrecord");
    if (is_there)
        tkl_tracedat_read_cpu_table(&part, take_instance(dat, option));
    if (!is_there || part.failed)
        report_missing(dat, offset);
    tkl_buffer_deinit(&part.bytes);
}

void tkl_tracedat_read_instance_v7(struct tkl_tracedat *dat, struct tkl_cursor *option)
{
    uint64_t at = tkl_tracedat_take(dat, option, 8);
    struct tkl_tracedat_buffer buffer = {take_instance(dat, option)};
    struct tkl_str clock = take_text(option);
    buffer.page_bytes = (uint32_t)tkl_tracedat_take(dat, option, 4);
    uint64_t count = tkl_tracedat_take(dat, option, 4);
    struct tkl_tracedat_section section;
    if (!count)
        return;
    if (!tkl_tracedat_section_at(dat, at, &section)) {
        report_missing(dat, at);
        return;
    }
    buffer.is_packed = section.is_packed;
    tkl_tracedat_clock_name(dat, clock);
    for (; count && !option->failed; count--) {
        buffer.cpu = (uint32_t)tkl_tracedat_take(dat, option, 4);
        uint64_t offset = tkl_tracedat_take(dat, option, 8);
        uint64_t size = tkl_tracedat_take(dat, option, 8);
        // trace-cmd leaves the count of chunks out of the size.
        add_buffer(dat, buffer, offset, size && buffer.is_packed ? size + 4 : size);
    }
}

// Where the chunks that start here end.
static int64_t end_of_chunks(struct tkl_tracedat_part *part)
{
    int64_t end = part->at + 4;
    for (uint64_t count = tkl_tracedat_part_number(part, 4); count && !part->failed; count--) {
        end += 8 + (int64_t)tkl_tracedat_part_number(part, 4);
        part->at = TKL_MIN(end, part->end);
    }
    return end;
}

// Where time goes back, the next CPU starts.
static int64_t end_of_pages(struct tkl_tracedat_part *part, int64_t limit)
{
    int64_t end = part->at;
    for (uint64_t ticks, latest = 0; end < limit; latest = ticks, end += part->dat->page_bytes) {
        part->at = TKL_MIN(end, part->end);
        ticks = tkl_tracedat_part_number(part, 8);
        if (part->failed)
            return limit;
        if (ticks < latest)
            break;
    }
    return end;
}

void tkl_tracedat_recover_buffers(struct tkl_tracedat *dat,
                                  const struct tkl_tracedat_section *section)
{
    struct tkl_tracedat_buffer buffer = {.page_bytes = dat->page_bytes,
                                         .is_packed = section->is_packed};
    if (dat->buffers.count)
        buffer.instance = tkl_builder_intern_printf(dat->builder, "%zu", dat->buffers.count);
    // A recorder that was killed has not filled in the size.
    int64_t limit = section->end > section->offset ? section->end : dat->file.size_bytes;
    struct tkl_tracedat_part part = tkl_tracedat_part_at(dat, 0);
    for (int64_t end = section->offset; buffer.cpu < TKL_MAX_CPUS && end < part.end; buffer.cpu++) {
        int64_t start = (end + dat->page_bytes - 1) / dat->page_bytes * dat->page_bytes;
        if (start >= TKL_MIN(limit, part.end) || part.failed)
            break;
        part.at = start;
        end = buffer.is_packed ? end_of_chunks(&part) : end_of_pages(&part, limit);
        add_buffer(dat, buffer, (uint64_t)start, (uint64_t)(end - start));
    }
    tkl_buffer_deinit(&part.bytes);
}
