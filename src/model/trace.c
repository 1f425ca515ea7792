// A trace's life, and the record of what went wrong in it.
#include <stdio.h>

#include "model/trace_state.h"
#include "os/memory.h"

#define DEFAULT_MEMORY_BYTES ((size_t)512 << 20)

static const struct tkl_stat damaged_blocks = {"damaged_blocks", TKL_DATA_LOSS,
                                               "blocks of the file that could not be read"};

size_t tkl_default_memory_bytes(void)
{
    size_t share = tkl_memory_allowed() / 4;
    return TKL_MIN(DEFAULT_MEMORY_BYTES, share);
}

struct tkl_trace *tkl_trace_create(size_t memory_bytes, struct tkl_error *err)
{
    struct tkl_trace *trace = calloc(1, sizeof *trace);
    if (!trace || !tkl_name_table_init(&trace->names)) {
        free(trace);
        tkl_fail_memory(err);
        return NULL;
    }
    if (!memory_bytes)
        memory_bytes = tkl_default_memory_bytes();
    // Blocks take half. The other half is for the writers' buffers, and afterwards for a query.
    trace->memory_bytes = memory_bytes / 2;
    trace->scratch.memory_left = memory_bytes / 2;
    return trace;
}

void tkl_trace_destroy(struct tkl_trace *trace)
{
    if (!trace)
        return;
    for (size_t kind = 0; kind < TKL_KIND_COUNT; kind++) {
        free(trace->tables[kind].cells.items);
        free(trace->streams[kind].items);
    }
    for (size_t i = 0; i < trace->lists.count; i++) {
        tkl_block_list_deinit(trace->lists.items[i]);
        free(trace->lists.items[i]);
    }
    for (size_t i = 0; i < trace->pages.count; i++) {
        struct tkl_rows *rows = trace->pages.items[i].rows;
        if (rows)
            tkl_rows_deinit(rows);
        free(rows);
    }
    free(trace->lists.items);
    free(trace->pages.items);
    free(trace->checked);
    free(trace->claimed);
    free(trace->tallies.items);
    tkl_map_deinit(&trace->damaged);
    tkl_name_table_deinit(&trace->names);
    tkl_store_deinit(&trace->scratch);
    tkl_store_deinit(&trace->stored);
    tkl_file_close(&trace->file);
    free(trace);
}

size_t tkl_trace_memory_budget(const struct tkl_trace *trace)
{
    return trace->memory_bytes;
}

void tkl_trace_fail(struct tkl_trace *trace, const struct tkl_error *err)
{
    tkl_mutex_lock(&trace->mutex);
    if (!trace->failed)
        trace->failure = *err;
    trace->failed = true;
    tkl_mutex_unlock(&trace->mutex);
}

bool tkl_trace_allocated(struct tkl_trace *trace, bool allocated)
{
    struct tkl_error err;
    if (!allocated && !tkl_fail_memory(&err))
        tkl_trace_fail(trace, &err);
    return allocated;
}

bool tkl_trace_check(struct tkl_trace *trace, struct tkl_error *err)
{
    if (!trace->failed)
        return true;
    *err = trace->failure;
    return false;
}

void tkl_trace_tally(struct tkl_trace *trace, const struct tkl_stat *stat, int64_t count,
                     int64_t offset, const char *detail)
{
    tkl_mutex_lock(&trace->mutex);
    size_t i = 0;
    while (i < trace->tallies.count && trace->tallies.items[i].stat != stat)
        i++;
    bool ok = tkl_array_extend(&trace->tallies, i + 1);
    if (ok) {
        struct tkl_tally *tally = &trace->tallies.items[i];
        tally->stat = stat;
        tally->count = tkl_add_clamped(tally->count, count);
        // Workers report in any order, so "first" goes by the place in the file.
        if (detail && (!tally->detail[0] || (uint64_t)offset < (uint64_t)tally->offset)) {
            snprintf(tally->detail, sizeof tally->detail, "%s", detail);
            tally->offset = offset;
        }
    }
    tkl_mutex_unlock(&trace->mutex);
    tkl_trace_allocated(trace, ok);
}

void tkl_trace_lose_block(struct tkl_trace *trace, const struct tkl_block *block,
                          const struct tkl_error *err)
{
    if (tkl_error_blames_machine(err)) {
        tkl_trace_fail(trace, err);
        return;
    }
    if (block->kind == TKL_KIND_RUN) // an outline only saves reading its blocks
        return;
    tkl_mutex_lock(&trace->mutex);
    bool known = tkl_map_get(&trace->damaged, (uint64_t)block->offset, 0);
    bool ok = tkl_map_set(&trace->damaged, (uint64_t)block->offset, 0, 1);
    tkl_mutex_unlock(&trace->mutex);
    if (!tkl_trace_allocated(trace, ok) || known)
        return;
    const struct tkl_schema *schema = tkl_schema_of(block->kind);
    const char *held = block->kind == TKL_KIND_ZONES      ? "slice"
                       : block->kind == TKL_KIND_NAME_ROW ? "name"
                       : schema && schema->name           ? schema->name
                                                          : NULL;
    char detail[sizeof err->message + 64];
    snprintf(detail, sizeof detail, "%s; it held %lld %s rows", err->message,
             (long long)block->count, held ? held : "other");
    tkl_trace_tally(trace, &damaged_blocks, 1, block->offset, block->count ? detail : err->message);
}
