// Imports text in pieces of a chosen size. A header alone, since fuzzers use it too.
#pragma once

#include "model/builder.h"
#include "model/rows.h"
#include "model/slices.h"
#include "readers/input.h"

typedef bool import_fn(struct tkl_input *input, size_t piece_bytes, struct tkl_builder *builder,
                       struct tkl_error *err);

// NULL if the text is refused.
static inline struct tkl_trace *import_in_pieces(import_fn *import, struct tkl_str text,
                                                 size_t piece_bytes, struct tkl_error *err)
{
    struct tkl_input *input = tkl_input_open_memory(text, 0, err);
    struct tkl_builder *builder =
        input ? tkl_builder_create(&(struct tkl_builder_options){0}, err) : NULL;
    bool ok =
        builder && import(input, piece_bytes, builder, err) && tkl_builder_finish(builder, err);
    struct tkl_trace *trace = ok ? tkl_builder_take(builder) : NULL;
    tkl_builder_destroy(builder);
    tkl_input_close(input);
    return trace;
}

static inline void digest_put_table(struct tkl_buffer *all, struct tkl_trace *trace,
                                    enum tkl_kind kind)
{
    size_t count, row_bytes = tkl_schema_of(kind)->column_count * sizeof(int64_t);
    if (tkl_schema_of(kind)->shape == TKL_SHAPE_CATALOG) {
        const void *rows = tkl_trace_table(trace, kind, &count);
        tkl_buffer_put(all, rows, count * row_bytes);
        return;
    }
    struct tkl_row_scan scan = {trace, kind, INT64_MIN, INT64_MAX};
    for (const void *row; (row = tkl_row_scan_next(&scan));) {
        tkl_buffer_put(all, row, row_bytes);
        tkl_buffer_put_str(all, tkl_rows_bytes(&scan.rows, scan.row - 1));
    }
}

static inline void digest_put_zones(struct tkl_buffer *all, struct tkl_trace *trace)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    struct tkl_slices slices = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t block = 0; block < streams[i].block_count; block++) {
            tkl_slices_load(&slices, trace, &streams[i], block);
            for (size_t row = slices.own; row < slices.count; row++) {
                const int64_t zone[] = {streams[i].owner, slices.ts[row],
                                        tkl_slices_dur(&slices, row), slices.name[row]};
                tkl_buffer_put(all, zone, sizeof zone);
            }
        }
    }
    tkl_slices_deinit(&slices);
}

// Of every id, row, name and loss in the trace, or of the error.
static inline uint64_t digest_of(import_fn *import, struct tkl_str text, size_t piece_bytes)
{
    struct tkl_error err;
    struct tkl_trace *trace = import_in_pieces(import, text, piece_bytes, &err);
    if (!trace)
        return tkl_str_hash(tkl_str_of(err.message)) + (uint64_t)err.offset;
    struct tkl_buffer all = {0};
    for (enum tkl_kind kind = TKL_KIND_PROCESS; kind <= TKL_KIND_ZONE_ARGS; kind++)
        digest_put_table(&all, trace, kind);
    digest_put_zones(&all, trace);
    for (size_t id = 0; id < tkl_trace_name_count(trace); id++)
        tkl_buffer_put_str(&all, tkl_name_text(tkl_trace_name(trace, (int64_t)id)));
    uint64_t digest = tkl_str_hash(tkl_buffer_str(&all));
    tkl_buffer_deinit(&all);
    tkl_trace_destroy(trace);
    return digest;
}
