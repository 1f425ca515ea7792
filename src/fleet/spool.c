#include "fleet/spool.h"

#include <stdlib.h>

#include "base/cursor.h"

#define PIECE_BYTES ((size_t)128 << 10)

void tkl_spool_deinit(struct tkl_spool *spool)
{
    tkl_buffer_deinit(&spool->latest);
    tkl_file_close(&spool->file);
    *spool = (struct tkl_spool){0};
}

static void put_value(struct tkl_buffer *out, struct tkl_sql_value value)
{
    tkl_buffer_put_u8(out, (uint8_t)value.type);
    if (value.type == TKL_SQL_TEXT || value.type == TKL_SQL_BLOB) {
        tkl_buffer_put_varint(out, value.bytes.size);
        tkl_buffer_put_str(out, value.bytes);
    } else if (value.type != TKL_SQL_NULL) {
        tkl_buffer_put_varint(out, (uint64_t)value.integer); // or the bits of a real
    }
}

static struct tkl_sql_value take_value(struct tkl_cursor *in)
{
    struct tkl_sql_value value = {tkl_cursor_u8(in)};
    if (value.type == TKL_SQL_TEXT || value.type == TKL_SQL_BLOB)
        value.bytes = tkl_cursor_str(in, tkl_cursor_varint(in));
    else if (value.type != TKL_SQL_NULL)
        value.integer = (int64_t)tkl_cursor_varint(in);
    return value;
}

static bool append(struct tkl_spool *spool, const void *data, size_t size, struct tkl_error *err)
{
    int64_t offset = spool->file_bytes;
    spool->file_bytes += (int64_t)size;
    return tkl_file_write_at(&spool->file, offset, data, size, err);
}

bool tkl_spool_add(struct tkl_spool *spool, const struct tkl_statement *statement,
                   struct tkl_error *err)
{
    for (size_t i = 0, count = tkl_statement_column_count(statement); i < count; i++)
        put_value(&spool->latest, tkl_statement_value(statement, i));
    if (spool->latest.failed)
        return tkl_fail_memory(err);
    size_t size = spool->latest.size;
    if (size < PIECE_BYTES)
        return true;
    bool ok = (spool->file_bytes || tkl_file_create_scratch(&spool->file, err)) &&
              append(spool, &size, sizeof size, err) &&
              append(spool, spool->latest.data, size, err);
    tkl_buffer_deinit(&spool->latest); // which one huge row may have stretched
    spool->latest = (struct tkl_buffer){0};
    return ok;
}

static bool take(const struct tkl_spool *spool, int64_t *offset, void *data, size_t size,
                 struct tkl_error *err)
{
    size_t got;
    if (!tkl_file_read_at(&spool->file, *offset, data, size, &got, err))
        return false;
    *offset += (int64_t)got;
    return got == size || tkl_fail(err, TKL_ERROR_IO, *offset, "the scratch file has shrunk");
}

struct replay {
    struct tkl_sql_value *values;
    size_t column_count;
    tkl_row_visitor *visit;
    void *context;
};

static bool replay_piece(const struct replay *replay, const struct tkl_buffer *piece,
                         struct tkl_error *err)
{
    for (struct tkl_cursor in = tkl_cursor_of(tkl_buffer_str(piece)); tkl_cursor_left(&in);) {
        for (size_t i = 0; i < replay->column_count; i++)
            replay->values[i] = take_value(&in);
        if (!tkl_cursor_check(&in, "a waiting row", err) ||
            !replay->visit(replay->context, replay->values, err))
            return false;
    }
    return true;
}

bool tkl_spool_replay(const struct tkl_spool *spool, size_t column_count, tkl_row_visitor *visit,
                      void *context, struct tkl_error *err)
{
    struct replay replay = {calloc(column_count, sizeof *replay.values), column_count, visit,
                            context};
    struct tkl_buffer piece = {0};
    bool ok = replay.values || tkl_fail_memory(err);
    for (int64_t offset = 0; ok && offset < spool->file_bytes; piece.size = 0) {
        size_t size = 0;
        ok = take(spool, &offset, &size, sizeof size, err) &&
             (tkl_buffer_reserve(&piece, size) || tkl_fail_memory(err)) &&
             take(spool, &offset, piece.data, size, err);
        piece.size = size;
        ok = ok && replay_piece(&replay, &piece, err);
    }
    ok = ok && replay_piece(&replay, &spool->latest, err);
    tkl_buffer_deinit(&piece);
    free(replay.values);
    return ok;
}
