// The values of counters.
#include "export/perfetto/tables.h"

enum {
    EVENT_REAL_VALUE = 44
};

void tkl_pf_write_counters(struct tkl_pf_piece *piece, const struct tkl_stream *stream,
                           size_t first, size_t end)
{
    const struct tkl_pf_plan *plan = piece->plan;
    if ((uint64_t)stream->owner >= plan->uuids.count)
        return;
    tkl_pf_restart(piece, plan->uuids.items[stream->owner]);
    for (size_t index = first; index < end; index++) {
        tkl_rows_load(&piece->rows, plan->trace, stream, index);
        for (size_t i = 0; i < piece->rows.count; i++) {
            const struct tkl_counter *row = tkl_rows_at(&piece->rows, i);
            struct tkl_pf_packet packet = tkl_pf_open_event(piece, TKL_PF_COUNTER, row->ts, 0);
            tkl_pb_fixed64(&piece->out, EVENT_REAL_VALUE, row->value);
            tkl_pf_close(piece, packet);
        }
    }
}
