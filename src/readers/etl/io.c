#include "readers/etl/io.h"

enum {
    OPCODE_NAME_DELETED = 35,
    OPCODE_NAME_AT_END = 36,
    OPCODE_OPERATION_END = 76,
};

void tkl_etl_io_deinit(struct tkl_etl_io *io)
{
    tkl_map_deinit(&io->names);
    tkl_map_deinit(&io->awaited_names);
}

// A file that was open already is named only when it is closed or when tracing ends.
static tkl_name_id name_of(struct tkl_etl_io *io, uint64_t key)
{
    struct tkl_builder *builder = io->args->builder;
    tkl_name_id name = (tkl_name_id)tkl_map_get(&io->names, key, 0);
    if (!name)
        name = (tkl_name_id)tkl_map_get(&io->awaited_names, key, 0);
    if (!name) {
        name = tkl_builder_reserve_site(builder,
                                        (struct tkl_site){tkl_builder_intern_text(builder, "")});
        tkl_builder_allocated(builder, tkl_map_set(&io->awaited_names, key, 0, name));
    }
    return name;
}

void tkl_etl_file_name(struct tkl_etl_io *io, const struct tkl_etl_record *record,
                       const struct tkl_etl_fields *fields)
{
    struct tkl_builder *builder = io->args->builder;
    uint64_t key = TKL_ETL_NUMBER(fields, FileKey);
    tkl_name_id awaited = (tkl_name_id)tkl_map_get(&io->awaited_names, key, 0), name = 0;
    bool is_last = record->opcode == OPCODE_NAME_DELETED || record->opcode == OPCODE_NAME_AT_END;
    if (awaited || !is_last)
        name = tkl_builder_intern(
            builder, tkl_etl_value_text(TKL_ETL_VALUE(fields, FileName), &io->args->out.text));
    if (awaited) {
        tkl_builder_define_site(builder, awaited, (struct tkl_site){name});
        tkl_map_set(&io->awaited_names, key, 0, 0);
    }
    if (record->opcode != OPCODE_NAME_AT_END)
        tkl_builder_allocated(builder, tkl_map_set(&io->names, key, 0, is_last ? 0 : name));
}

static struct tkl_windows_io operation_of(struct tkl_etl_io *io,
                                          const struct tkl_etl_record *record,
                                          const struct tkl_etl_fields *fields)
{
    tkl_etl_fields_dump(&io->args->out, fields);
    if (TKL_ETL_NUMBER(fields, FileKey) && !TKL_ETL_HAS(fields, FileName)) {
        if (!io->name_key)
            io->name_key = tkl_builder_intern_text(io->args->builder, "FileName");
        tkl_args_put(&io->args->set,
                     (struct tkl_arg){io->name_key, TKL_ARG_TYPE_NAME,
                                      .integer = name_of(io, TKL_ETL_NUMBER(fields, FileKey))});
    }
    uint32_t tid =
        TKL_ETL_HAS(fields, ThreadId) ? (uint32_t)TKL_ETL_NUMBER(fields, ThreadId) : record->tid;
    return (struct tkl_windows_io){record->ts, tid, record->opcode, TKL_ETL_NUMBER(fields, Irp),
                                   tkl_etl_arguments_take(io->args)};
}

// The record is written when the disk has finished.
void tkl_etl_disk_add(struct tkl_etl_io *io, const struct tkl_etl_record *record,
                      const struct tkl_etl_fields *fields)
{
    int64_t ticks = (int64_t)TKL_ETL_NUMBER(fields, HighResResponseTime);
    int64_t dur = tkl_etl_duration(io->counter, TKL_MAX(ticks, 0));
    struct tkl_windows_io operation = operation_of(io, record, fields);
    operation.ts = tkl_sub_clamped(operation.ts, dur);
    tkl_windows_disk(io->kernel, &operation, dur);
}

void tkl_etl_file_add(struct tkl_etl_io *io, const struct tkl_etl_record *record,
                      const struct tkl_etl_fields *fields)
{
    struct tkl_windows_io operation = operation_of(io, record, fields);
    if (record->opcode == OPCODE_OPERATION_END)
        tkl_windows_file_end(io->kernel, &operation);
    else
        tkl_windows_file_begin(io->kernel, &operation);
}
