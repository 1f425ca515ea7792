// Log messages, as instants on a track beside their thread's.
#include "export/perfetto/annotations.h"
#include "export/perfetto/tables.h"
#include "export/perfetto/tracks.h"

enum {
    EVENT_LOG = 21,
    EVENT_NAME = 23,
    LOG_BODY_IID = 2,
    LOG_PRIORITY = 3,
    INTERNED_BODY = 20,
    PRIORITY_INFO = 4,
};

// Unreal's levels are these too, but for their capitals.
static uint64_t priority_of(struct tkl_str level)
{
    static const char *const levels[] = {[2] = "verbose", "debug", "info",
                                         "warning",       "error", "fatal"};
    for (size_t i = 2; level.size && i < TKL_COUNT_OF(levels); i++)
        if ((level.data[0] | ' ') == levels[i][0] &&
            tkl_str_is(tkl_str_skip(level, 1), levels[i] + 1))
            return i;
    return PRIORITY_INFO;
}

static void put_log(struct tkl_pf_piece *piece, const struct tkl_log *log, struct tkl_str message,
                    uint64_t body_iid)
{
    struct tkl_buffer *out = &piece->out;
    uint64_t thread = tkl_pf_owner(piece->plan, log->utid, TKL_NONE);
    uint64_t uuid = tkl_pf_uuid(TKL_PF_OF_LOG, thread ? log->utid + 1 : 0);
    tkl_pf_add_track(piece, uuid, thread, TKL_STR("Log"), "tickline log");
    uint64_t category = tkl_pf_intern(piece, TKL_PF_INTERNED_CATEGORY, log->category);
    if (thread)
        tkl_pf_define_text(piece, INTERNED_BODY, body_iid, message);

    struct tkl_pf_packet packet = tkl_pf_open_event(piece, TKL_PF_INSTANT, log->ts, uuid);
    struct tkl_str level = tkl_name_text(tkl_trace_name(piece->plan->trace, log->level));
    tkl_pf_name(piece, EVENT_NAME, log->level);
    if (category)
        tkl_pb_uint(out, TKL_PF_EVENT_CATEGORY_IID, category);
    if (thread) {
        size_t start = tkl_pb_open(out, EVENT_LOG);
        tkl_pb_uint(out, LOG_BODY_IID, body_iid);
        tkl_pb_uint(out, LOG_PRIORITY, priority_of(level));
        tkl_pb_close(out, start);
    } else { // Perfetto refuses a log message that has no thread
        tkl_pf_annotate(piece, TKL_STR("message"),
                        &(struct tkl_arg){.type = TKL_ARG_TYPE_TEXT, .text = message});
    }
    tkl_pf_close(piece, packet);
}

void tkl_pf_write_logs(struct tkl_pf_piece *piece, const struct tkl_stream *stream, size_t first,
                       size_t end)
{
    struct tkl_rows *rows = &piece->rows;
    uint64_t count = 0;
    tkl_pf_restart(piece, 0);
    for (size_t index = first; index < end; index++) {
        tkl_rows_load(rows, piece->plan->trace, stream, index);
        for (size_t i = 0; i < rows->count; i++)
            put_log(piece, tkl_rows_at(rows, i), tkl_rows_bytes(rows, i), ++count);
    }
}
