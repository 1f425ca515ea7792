// Opens a .tkl through its index.
#include "model/file_scan.h"
#include "model/file_writer.h"
#include "model/row_block.h"
#include "model/tkl_file.h"

// An index of up to this many pages is read at once, so that damage to it is mended by a scan.
#define EAGER_PAGES 16

static bool check_header(const struct tkl_file *file, struct tkl_error *err)
{
    uint8_t header[TKL_FILE_HEADER_BYTES];
    size_t got;
    if (!tkl_file_read_at(file, 0, header, sizeof header, &got, err))
        return false;
    if (got < sizeof header)
        return tkl_fail(err, TKL_ERROR_TRUNCATED, (int64_t)got, "the file ends inside its header");
    uint32_t version = (uint32_t)tkl_load(header + 8, 4);
    if (memcmp(header, TKL_FILE_MAGIC, 8) != 0 || version == 0)
        return tkl_fail(err, TKL_ERROR_MALFORMED, 0, "the .tkl header is damaged");
    return version <= TKL_FILE_VERSION ||
           tkl_fail(err, TKL_ERROR_UNSUPPORTED, 8,
                    "format version %u is from a newer tickline; this one reads up to version %d",
                    version, TKL_FILE_VERSION);
}

// From here on, false means that the index cannot be used. `err` says why only if a read failed.

static bool read_root(struct tkl_trace *trace, struct tkl_rows *root, struct tkl_error *err)
{
    int64_t end = trace->file.size_bytes - TKL_TRAILER_BYTES;
    uint8_t bytes[TKL_ENVELOPE_BYTES];
    size_t got;
    if (!tkl_file_read_at(&trace->file, end, bytes, TKL_TRAILER_BYTES, &got, err) ||
        got < TKL_TRAILER_BYTES || memcmp(bytes + 8, TKL_TRAILER_MAGIC, 8) != 0)
        return false;
    int64_t offset = (int64_t)tkl_load(bytes, 8);
    struct tkl_envelope envelope;
    if (offset < 0 || offset > end ||
        !tkl_file_read_at(&trace->file, offset, bytes, sizeof bytes, &got, err) ||
        got < sizeof bytes || !tkl_envelope_parse(&envelope, bytes))
        return false;
    struct tkl_block block = {TKL_KIND_BLOCK, offset, end - offset, 0, envelope.count};
    return tkl_rows_get(root, &trace->stored, &block, err);
}

static bool add_streams(struct tkl_trace *trace, const struct tkl_rows *rows, int64_t *listed)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct tkl_stream_row *row = tkl_rows_at(rows, i);
        if (row->blocks <= 0 || row->blocks > trace->file.size_bytes || row->owner < 0 ||
            !tkl_trace_can_hold(trace, row->kind, row->rows))
            return false;
        struct tkl_stream stream = {.kind = (enum tkl_kind)row->kind,
                                    .owner = row->owner,
                                    .row_count = row->rows,
                                    .block_count = (size_t)row->blocks,
                                    .first_block = (size_t)*listed};
        *listed += row->blocks;
        if (row->kind < TKL_KIND_ZONES || row->kind >= TKL_KIND_COUNT)
            continue; // from a later release
        size_t count;
        const struct tkl_stream *before = tkl_trace_streams(trace, stream.kind, &count);
        if ((count && before[count - 1].owner >= row->owner) ||
            !tkl_trace_add_stream(trace, stream))
            return false;
    }
    return true;
}

static bool read_index(struct tkl_trace *trace)
{
    struct tkl_rows root = {0}, rows = {0};
    struct tkl_error err = {.kind = TKL_ERROR_MALFORMED};
    int64_t listed = 0, paged = 0;
    bool ok = read_root(trace, &root, &err) && tkl_trace_claim_blocks(trace, &root, &err);
    for (size_t i = 0; ok && i < root.count; i++) {
        const struct tkl_block *block = tkl_rows_at(&root, i);
        if (block->kind == TKL_KIND_STREAM_ROW) {
            ok = tkl_rows_get(&rows, &trace->stored, block, &err) &&
                 add_streams(trace, &rows, &listed);
        } else if (block->kind == TKL_KIND_BLOCK) {
            ok = block->first == paged && block->count > 0 && block->count <= TKL_BLOCK_ROWS &&
                 tkl_trace_allocated(
                     trace, tkl_array_push(&trace->pages, (struct tkl_index_page){*block}));
            paged += block->count;
        }
    }
    tkl_rows_deinit(&root);
    tkl_rows_deinit(&rows);
    if (!ok && tkl_error_blames_machine(&err))
        tkl_trace_fail(trace, &err);
    if (!ok || !paged || listed != paged || paged > trace->file.size_bytes / TKL_ENVELOPE_BYTES)
        return false;
    trace->checked = calloc((size_t)paged, sizeof *trace->checked);
    for (size_t i = 0; trace->pages.count <= EAGER_PAGES && i < trace->pages.count; i++)
        tkl_trace_load_page(trace, &trace->pages.items[i]);
    return tkl_trace_allocated(trace, trace->checked != NULL);
}

// A scan finds the earlier copies of these tables.
static bool read_catalog(struct tkl_trace *trace)
{
    for (enum tkl_kind kind = TKL_KIND_PROCESS; kind <= TKL_KIND_BOUNDS; kind++) {
        size_t count;
        tkl_trace_table(trace, kind, &count);
    }
    return trace->damaged.count == 0;
}

static struct tkl_trace *start(struct tkl_file *file, size_t memory_bytes, struct tkl_error *err)
{
    struct tkl_trace *trace = tkl_trace_create(memory_bytes, err);
    if (trace) {
        trace->file = *file;
        trace->stored.tkl = &trace->file;
    }
    return trace;
}

// Destroys the trace but not its file.
static void abandon(struct tkl_trace *trace)
{
    trace->file = (struct tkl_file){0};
    tkl_trace_destroy(trace);
}

struct tkl_trace *tkl_trace_load(struct tkl_file *file, size_t memory_bytes, struct tkl_error *err)
{
    struct tkl_trace *trace = check_header(file, err) ? start(file, memory_bytes, err) : NULL;
    bool indexed = trace && read_index(trace);
    if (indexed)
        tkl_trace_count_names(trace);
    bool whole = indexed && read_catalog(trace);
    if (trace && !tkl_trace_check(trace, err)) { // a scan mends the file, not the machine
        abandon(trace);
        trace = NULL;
    } else if (trace && !whole) {
        abandon(trace);
        trace = start(file, memory_bytes, err);
        if (trace && !tkl_trace_scan_file(trace, err)) {
            abandon(trace);
            trace = NULL;
        }
    }
    if (!trace) {
        tkl_error_name_file(err, file->path);
        tkl_file_close(file);
    }
    *file = (struct tkl_file){0};
    return trace;
}
