#include "model/file_scan.h"

#include "model/args.h"
#include "model/file_writer.h"
#include "model/row_block.h"
#include "model/tkl_file.h"
#include "model/zone_block.h"

static const struct tkl_stat unfinished_file = {"unfinished_file", TKL_DATA_LOSS,
                                                "files that stop early: cut short, still being "
                                                "recorded, or left by a recorder that was killed"};

struct open_zone {
    int64_t ordinal;
    size_t since_block;
};

struct tkl_scanned_stream {
    struct tkl_block_list *list;
    TKL_ARRAY(struct open_zone) open; // at the end of its last block
};

bool tkl_trace_can_hold(const struct tkl_trace *trace, int64_t kind, int64_t row_count)
{
    const struct tkl_schema *schema = tkl_schema_of(kind);
    if (!schema || schema->shape >= TKL_SHAPE_KEYED)
        return row_count >= 0 && row_count < INT64_C(1) << 40;
    return row_count >= 0 && row_count <= TKL_MAX_NAMES &&
           row_count / TKL_BLOCK_ROWS <= trace->file.size_bytes / TKL_ENVELOPE_BYTES;
}

static struct tkl_scanned_stream *stream_for(struct tkl_file_scan *scan,
                                             const struct tkl_envelope *envelope)
{
    size_t found = tkl_map_get(&scan->stream_of, envelope->kind, envelope->owner);
    if (found)
        return &scan->streams.items[found - 1];
    struct tkl_scanned_stream stream = {
        tkl_trace_add_list(scan->trace, &scan->trace->stored, envelope->kind, envelope->owner)};
    if (!stream.list || !tkl_array_push(&scan->streams, stream) ||
        !tkl_map_set(&scan->stream_of, envelope->kind, envelope->owner, scan->streams.count))
        return NULL;
    return &scan->streams.items[scan->streams.count - 1];
}

// Damage may have taken the file's last names. Their ids must stay vacant: were they given to new
// names, such as those of the damage's own row in `stats`, zones and threads would bear those.
static void note_name(struct tkl_file_scan *scan, int64_t id)
{
    if (id > scan->last_name && tkl_trace_can_hold(scan->trace, TKL_KIND_NAME_ROW, id + 1))
        scan->last_name = id;
}

static void note_names_in_row(struct tkl_file_scan *scan, const struct tkl_schema *schema,
                              size_t row)
{
    const int64_t *cells = tkl_rows_at(&scan->rows, row);
    for (size_t i = 0; i < schema->column_count; i++)
        note_name(scan, schema->columns[i].type == TKL_COLUMN_NAME ? cells[i] : 0);
    struct tkl_cursor args = tkl_cursor_of(tkl_rows_bytes(&scan->rows, row));
    for (struct tkl_arg arg; schema->bytes == TKL_BYTES_ARGS && tkl_args_next(&args, &arg);) {
        note_name(scan, arg.key);
        note_name(scan, arg.type == TKL_ARG_TYPE_NAME ? arg.integer : 0);
    }
}

// Settles the zones that the stream had open and that are not open after this block.
static void settle_zones(struct tkl_scanned_stream *stream, const struct tkl_slices *slices)
{
    struct tkl_block_list *list = stream->list;
    const struct tkl_slices_scratch *scratch = slices->scratch;
    size_t kept = 0;
    for (size_t i = 0; i < stream->open.count; i++) {
        const struct open_zone *zone = &stream->open.items[i];
        size_t row = i + 1;
        bool inherited = row < slices->own && slices->inherited_ordinals[row] == zone->ordinal;
        if (inherited && kept == i && row <= scratch->open_count && scratch->open[row] == row) {
            kept++;
            continue;
        }
        // A zone that is not inherited ended in a block that was lost.
        struct tkl_outcome outcome = {list->blocks.items[list->blocks.count - 1].block.max_key,
                                      TKL_UNFINISHED};
        if (inherited)
            outcome = (struct tkl_outcome){slices->end_ts[row], slices->self_dur[row]};
        tkl_block_list_settle(list, zone->since_block, i, outcome);
    }
    stream->open.count = kept;
}

static bool adopt_zones(struct tkl_file_scan *scan, struct tkl_scanned_stream *stream,
                        struct tkl_block *block, struct tkl_error *err)
{
    if (!tkl_zone_block_get(&scan->slices, &scan->trace->stored, block, TKL_MAX_NAMES, err))
        return false;
    for (size_t row = 1; scan->trace->damaged.count && row < scan->slices.count; row++)
        note_name(scan, scan->slices.name[row]);
    const struct tkl_slices_scratch *scratch = scan->slices.scratch;
    block->min_key = scratch->keys.start_ts;
    block->max_key = scratch->keys.end_ts;
    tkl_bounds_widen(&scan->bounds, scratch->keys);
    settle_zones(stream, &scan->slices);
    for (size_t level = stream->open.count + 1; level <= scratch->open_count; level++) {
        struct open_zone zone = {tkl_slices_ordinal(&scan->slices, scratch->open[level]),
                                 stream->list->blocks.count};
        if (!tkl_array_push(&stream->open, zone))
            return tkl_fail_memory(err);
    }
    return tkl_block_list_add(stream->list, block, scratch->open_count) || tkl_fail_memory(err);
}

static bool adopt_rows(struct tkl_file_scan *scan, struct tkl_scanned_stream *stream,
                       struct tkl_block *block, struct tkl_error *err)
{
    enum tkl_kind kind = (enum tkl_kind)block->kind;
    if (!tkl_rows_get(&scan->rows, &scan->trace->stored, block, err))
        return false;
    for (size_t row = 0; scan->trace->damaged.count && row < scan->rows.count; row++)
        note_names_in_row(scan, tkl_schema_of(kind), row);
    struct tkl_block described = tkl_rows_describe(&scan->rows, kind);
    block->min_key = described.min_key;
    block->max_key = described.max_key;
    if (tkl_kind_is_within_bounds(kind))
        tkl_bounds_widen(&scan->bounds, tkl_rows_bounds(&scan->rows, kind));
    return tkl_block_list_add(stream->list, block, 0) || tkl_fail_memory(err);
}

static bool adopt(struct tkl_file_scan *scan, const struct tkl_envelope *envelope,
                  struct tkl_block *block, struct tkl_error *err)
{
    const struct tkl_schema *schema = tkl_schema_of(block->kind);
    if (block->kind == TKL_KIND_BLOCK || block->kind == TKL_KIND_STREAM_ROW) {
        if (envelope->owner == TKL_ROOT_OWNER)
            scan->root_end = block->offset + block->size;
        return tkl_rows_get(&scan->rows, &scan->trace->stored, block, err); // only to report damage
    }
    if (block->kind == TKL_KIND_RUN)
        return true; // an outline counts blocks from the start of its stream, and some may be gone
    if (!schema && block->kind != TKL_KIND_ZONES)
        return true; // from a later release
    struct tkl_scanned_stream *stream = stream_for(scan, envelope);
    if (!stream)
        return tkl_fail_memory(err);
    bool may_repeat = schema && schema->shape == TKL_SHAPE_CATALOG;
    if (block->first < (may_repeat ? 0 : stream->list->row_count) ||
        !tkl_trace_can_hold(scan->trace, block->kind, tkl_add_clamped(block->first, block->count)))
        return tkl_fail(err, TKL_ERROR_MALFORMED, block->offset, "a block is out of sequence");
    return schema ? adopt_rows(scan, stream, block, err) : adopt_zones(scan, stream, block, err);
}

// Moves `offset` to the next sound header, or to -1 if there is none.
static bool find_block(const struct tkl_file *file, int64_t *offset, struct tkl_envelope *envelope,
                       struct tkl_error *err)
{
    uint8_t window[16384];
    for (size_t size = TKL_ENVELOPE_BYTES, got;; size = sizeof window) {
        if (!tkl_file_read_at(file, *offset, window, size, &got, err))
            return false;
        if (got < TKL_ENVELOPE_BYTES) {
            *offset = -1;
            return true;
        }
        for (size_t i = 0; i + TKL_ENVELOPE_BYTES <= got; i++, ++*offset) {
            if (tkl_envelope_parse(envelope, window + i))
                return true;
        }
    }
}

bool tkl_file_scan_advance(struct tkl_file_scan *scan, struct tkl_error *err)
{
    struct tkl_trace *trace = scan->trace;
    for (;;) {
        struct tkl_envelope envelope;
        struct tkl_block block = {.offset = scan->end};
        if (!find_block(&trace->file, &block.offset, &envelope, err))
            return false;
        if (block.offset < 0 || (scan->is_growing && block.offset > scan->end))
            return true;
        struct tkl_error damage;
        if (block.offset > scan->end) {
            tkl_error_set(&damage, TKL_ERROR_MALFORMED, scan->end, "%lld bytes hold no sound block",
                          (long long)(block.offset - scan->end));
            tkl_trace_lose_block(trace, &(struct tkl_block){.offset = scan->end}, &damage);
            scan->end = block.offset;
        }
        block.kind = envelope.kind;
        block.size = TKL_ENVELOPE_BYTES + envelope.stored_bytes;
        block.first = envelope.first;
        block.count = envelope.count;
        if (block.size > trace->file.size_bytes - block.offset)
            return true;
        if (!adopt(scan, &envelope, &block, &damage)) {
            if (scan->is_growing)
                return true;
            tkl_trace_lose_block(trace, &block, &damage);
        }
        if (!tkl_trace_check(trace, err))
            return false;
        scan->end += block.size;
    }
}

struct tkl_file_scan tkl_file_scan_of(struct tkl_trace *trace, bool is_growing)
{
    return (struct tkl_file_scan){trace, is_growing, TKL_FILE_HEADER_BYTES, TKL_NO_BOUNDS};
}

void tkl_file_scan_deinit(struct tkl_file_scan *scan)
{
    for (size_t i = 0; i < scan->streams.count; i++)
        free(scan->streams.items[i].open.items);
    free(scan->streams.items);
    tkl_map_deinit(&scan->stream_of);
    tkl_rows_deinit(&scan->rows);
    tkl_slices_deinit(&scan->slices);
}

void tkl_trace_count_names(struct tkl_trace *trace)
{
    const struct tkl_stream *names = tkl_trace_stream(trace, TKL_KIND_NAME_ROW, 0);
    if (names && (size_t)names->row_count > trace->names.count) // a scan may have reserved more
        trace->names.count = (size_t)names->row_count;
}

bool tkl_trace_scan_file(struct tkl_trace *trace, struct tkl_error *err)
{
    struct tkl_file_scan scan = tkl_file_scan_of(trace, false);
    bool ok = tkl_file_scan_advance(&scan, err) &&
              (tkl_trace_list_streams(trace) || tkl_fail_memory(err));
    size_t blocks = 0;
    for (size_t i = 0; i < scan.streams.count; i++)
        blocks += scan.streams.items[i].list->blocks.count;
    if (ok && !blocks)
        ok = tkl_fail(err, TKL_ERROR_TRUNCATED, TKL_FILE_HEADER_BYTES,
                      "no block of this .tkl can be read: it is cut short or damaged");
    if (ok && (!scan.root_end || trace->file.size_bytes < scan.root_end + TKL_TRAILER_BYTES))
        tkl_trace_tally(trace, &unfinished_file, 1, scan.end, "the blocks end here, with no index");
    if (ok)
        tkl_trace_widen_bounds(trace, scan.bounds);
    trace->names.count = (size_t)scan.last_name + 1;
    tkl_trace_count_names(trace);
    tkl_file_scan_deinit(&scan);
    return ok;
}
