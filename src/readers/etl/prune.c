#include "readers/etl/prune.h"

#include "base/map.h"
#include "readers/etl/streams.h"
#include "readers/etl/threads.h"

#define RECORD_ALIGNMENT 8
#define FILLER 0xff

// Where a buffer's header says how much of it is used.
static const size_t used_size_places[] = {4, 8, 48};

// A pid stays in the family when another process takes it over, which errs on the side of keeping.
static void find_family(const struct tkl_etl_file *file, struct tkl_builder *builder,
                        struct tkl_map *family)
{
    struct tkl_etl_streams streams = {file, builder, true};
    tkl_etl_streams_start(&streams);
    struct tkl_etl_fields fields;
    for (const struct tkl_etl_record *record; (record = tkl_etl_streams_next(&streams));)
        if (tkl_etl_process_start_read(&fields, record) &&
            tkl_map_get(family, TKL_ETL_NUMBER(&fields, ParentId), 0))
            tkl_builder_allocated(builder,
                                  tkl_map_set(family, TKL_ETL_NUMBER(&fields, ProcessId), 0, true));
    tkl_etl_streams_deinit(&streams);
}

static bool is_kept(const struct tkl_etl_record *record, const struct tkl_map *family)
{
    enum {
        SYSTEM_PID = 4
    };
    return record->form != TKL_ETL_EVENT || record->pid <= SYSTEM_PID ||
           record->pid == TKL_ETL_NO_ID || tkl_map_get(family, record->pid, 0) ||
           tkl_etl_layout_of(record)->role == TKL_ETL_ROLE_PAGES;
}

// `size` includes the header. False if nothing had to go.
static bool prune_buffer(uint8_t *bytes, size_t size, const struct tkl_map *family)
{
    size_t from = TKL_ETL_BUFFER_HEADER_BYTES, to = from;
    for (struct tkl_etl_record record = {0};
         from < size && tkl_etl_record_read(&record, bytes + from, size - from);) {
        size_t padding = (RECORD_ALIGNMENT - record.size % RECORD_ALIGNMENT) % RECORD_ALIGNMENT;
        size_t step = TKL_MIN(record.size + padding, size - from);
        if (is_kept(&record, family)) {
            memmove(bytes + to, bytes + from, step);
            to += step;
        }
        from += step;
    }
    if (to == from)
        return false;
    memmove(bytes + to, bytes + from, size - from); // what we cannot read, others may
    uint32_t used = (uint32_t)(size - (from - to));
    memset(bytes + used, FILLER, size - used);
    for (size_t i = 0; i < TKL_COUNT_OF(used_size_places); i++)
        if (tkl_load(bytes + used_size_places[i], sizeof used) == size)
            memcpy(bytes + used_size_places[i], &used, sizeof used);
    return true;
}

static bool prune_buffers(const struct tkl_etl_file *file, const struct tkl_file *output,
                          const struct tkl_map *family, struct tkl_error *err)
{
    uint8_t *bytes = malloc(file->buffer_bytes);
    bool ok = bytes || tkl_fail_memory(err);
    for (size_t i = 0; ok && i < file->buffers.count; i++) {
        const struct tkl_etl_buffer *buffer = &file->buffers.items[i];
        size_t size = TKL_ETL_BUFFER_HEADER_BYTES + (size_t)buffer->used_bytes, got = 0;
        if (buffer->is_compressed || buffer->is_cut || size > file->buffer_bytes)
            continue;
        ok = tkl_file_read_at(output, buffer->offset, bytes, size, &got, err) &&
             (got < size || !prune_buffer(bytes, size, family) ||
              tkl_file_write_at(output, buffer->offset, bytes, size, err));
    }
    free(bytes);
    return ok;
}

bool tkl_etl_prune(const char *path, int64_t pid, struct tkl_error *err)
{
    struct tkl_builder *builder = tkl_builder_create(&(struct tkl_builder_options){0}, err);
    struct tkl_etl_file file = {0};
    struct tkl_file output = {0};
    struct tkl_map family = {0};
    bool ok = builder && tkl_etl_file_open_path(&file, path, builder, err) &&
              (tkl_map_set(&family, (uint64_t)pid, 0, true) || tkl_fail_memory(err));
    if (ok)
        find_family(&file, builder, &family);
    ok = ok && tkl_builder_check(builder, err) && tkl_file_open_shared(&output, path, false, err) &&
         prune_buffers(&file, &output, &family, err);
    tkl_map_deinit(&family);
    tkl_file_close(&output);
    tkl_etl_file_close(&file);
    tkl_builder_destroy(builder);
    return ok;
}
