#include "model/file_writer.h"

#include "model/row_block.h"
#include "model/tkl_file.h"

enum {
    PAGE_ENTRIES = 1024
};

bool tkl_file_writer_init(struct tkl_file_writer *writer, struct tkl_trace *trace,
                          struct tkl_store *store, struct tkl_error *err)
{
    *writer = (struct tkl_file_writer){.trace = trace, .store = store};
    for (size_t kind = 0; kind < TKL_KIND_COUNT; kind++)
        writer->lists[kind] = (struct tkl_block_list){.kind = (enum tkl_kind)kind, .store = store};
    char header[TKL_FILE_HEADER_BYTES] = TKL_FILE_MAGIC;
    tkl_store(header + 8, TKL_FILE_VERSION, 4);
    int64_t offset;
    return tkl_store_write(store, (struct tkl_str){header, sizeof header}, &offset, err);
}

void tkl_file_writer_deinit(struct tkl_file_writer *writer)
{
    for (size_t kind = 0; kind < TKL_KIND_COUNT; kind++) {
        tkl_block_list_deinit(&writer->lists[kind]);
        free(writer->written[kind].items);
    }
    tkl_rows_deinit(&writer->rows);
}

static bool write_names(struct tkl_file_writer *writer, struct tkl_error *err)
{
    struct tkl_block_list *list = &writer->lists[TKL_KIND_NAME_ROW];
    int64_t count = (int64_t)tkl_trace_name_count(writer->trace);
    tkl_rows_reset(&writer->rows, TKL_KIND_NAME_ROW, list->row_count);
    for (int64_t id = list->row_count; id < count; id++) {
        const struct tkl_name *name = tkl_trace_name(writer->trace, id);
        struct tkl_name_row row = {name->plain, name->category, name->file, name->line};
        if (!tkl_block_list_add_row(list, &writer->rows, &row, tkl_name_text(name), err))
            return false;
    }
    return tkl_block_list_put_rows(list, &writer->rows, err);
}

// Each run of rows that differ from the file's is a block.
static bool write_table(struct tkl_file_writer *writer, enum tkl_kind kind, bool changes_too,
                        struct tkl_error *err)
{
    struct tkl_block_list *list = &writer->lists[kind];
    list->blocks.count = 0; // the index lists only the last copy
    size_t count, width = tkl_schema_of(kind)->column_count;
    const int64_t *cells = tkl_trace_table(writer->trace, kind, &count);
    size_t known = writer->written[kind].count / width;
    if (!tkl_array_extend(&writer->written[kind], count * width))
        return tkl_fail_memory(err);
    size_t i = changes_too ? 0 : known;
    for (tkl_rows_reset(&writer->rows, kind, (int64_t)i); i < count; i++) {
        const int64_t *row = cells + i * width;
        int64_t *written = writer->written[kind].items + i * width;
        if (i < known && memcmp(row, written, width * sizeof *row) == 0) {
            if (!tkl_block_list_put_rows(list, &writer->rows, err))
                return false;
            writer->rows.first = (int64_t)i + 1;
        } else {
            memcpy(written, row, width * sizeof *row);
            if (!tkl_block_list_add_row(list, &writer->rows, row, TKL_STR(""), err))
                return false;
        }
    }
    return tkl_block_list_put_rows(list, &writer->rows, err);
}

static bool is_catalog(size_t kind)
{
    const struct tkl_schema *schema = tkl_schema_of((int64_t)kind);
    return schema && schema->shape == TKL_SHAPE_CATALOG;
}

bool tkl_file_writer_update(struct tkl_file_writer *writer, bool changes_too, struct tkl_error *err)
{
    size_t count;
    tkl_trace_table(writer->trace, TKL_KIND_STATS, &count); // may add names
    bool ok = write_names(writer, err);
    for (size_t kind = 0; ok && kind < TKL_KIND_COUNT; kind++)
        ok = !is_catalog(kind) || write_table(writer, (enum tkl_kind)kind, changes_too, err);
    return ok;
}

struct index {
    struct tkl_block_list *pages, *streams;
    struct tkl_rows entries, stream_rows;
};

static bool index_list(struct index *index, const struct tkl_block_list *list,
                       struct tkl_error *err)
{
    struct tkl_stream_row row = {list->kind, list->owner, (int64_t)list->blocks.count,
                                 list->row_count};
    bool ok = !row.blocks ||
              tkl_block_list_add_row(index->streams, &index->stream_rows, &row, TKL_STR(""), err);
    for (size_t i = 0; ok && i < list->blocks.count; i++) {
        ok = tkl_block_list_add_row(index->pages, &index->entries, &list->blocks.items[i].block,
                                    tkl_block_list_outcomes(list, i), err) &&
             (index->entries.count < PAGE_ENTRIES ||
              tkl_block_list_put_rows(index->pages, &index->entries, err));
    }
    return ok;
}

static bool write_root(struct tkl_file_writer *writer, const struct index *index,
                       struct tkl_error *err)
{
    tkl_rows_reset(&writer->rows, TKL_KIND_BLOCK, 0);
    const struct tkl_block_list *parts[] = {index->streams, index->pages};
    for (size_t part = 0; part < TKL_COUNT_OF(parts); part++) {
        for (size_t i = 0; i < parts[part]->blocks.count; i++) {
            if (!tkl_rows_push(&writer->rows, &parts[part]->blocks.items[i].block, TKL_STR("")))
                return tkl_fail_memory(err);
        }
    }
    struct tkl_block root;
    if (!tkl_rows_put(&writer->rows, TKL_KIND_BLOCK, TKL_ROOT_OWNER, writer->store, &root, err))
        return false;
    char trailer[TKL_TRAILER_BYTES];
    tkl_store(trailer, (uint64_t)root.offset, 8);
    memcpy(trailer + 8, TKL_TRAILER_MAGIC, sizeof trailer - 8);
    return tkl_store_write(writer->store, (struct tkl_str){trailer, sizeof trailer}, &root.offset,
                           err);
}

bool tkl_file_writer_finish(struct tkl_file_writer *writer, struct tkl_block_list *const *lists,
                            size_t count, struct tkl_error *err)
{
    // The last copy of the catalog is whole, however many changes came before.
    for (size_t kind = 0; kind < TKL_KIND_COUNT; kind++) {
        if (is_catalog(kind))
            writer->written[kind].count = 0;
    }
    struct index index = {&writer->lists[TKL_KIND_BLOCK], &writer->lists[TKL_KIND_STREAM_ROW]};
    tkl_rows_reset(&index.entries, TKL_KIND_BLOCK, 0);
    tkl_rows_reset(&index.stream_rows, TKL_KIND_STREAM_ROW, 0);
    bool ok = tkl_file_writer_update(writer, true, err);
    for (size_t kind = 0; ok && kind < TKL_KIND_COUNT; kind++) {
        if (kind == TKL_KIND_NAME_ROW || is_catalog(kind))
            ok = index_list(&index, &writer->lists[kind], err);
    }
    for (size_t i = 0; ok && i < count; i++)
        ok = index_list(&index, lists[i], err);
    ok = ok && tkl_block_list_put_rows(index.pages, &index.entries, err) &&
         tkl_block_list_put_rows(index.streams, &index.stream_rows, err) &&
         write_root(writer, &index, err);
    tkl_rows_deinit(&index.entries);
    tkl_rows_deinit(&index.stream_rows);
    return ok;
}
