// Frames, as slices on tracks that are named for their series.
#include "export/perfetto/annotations.h"
#include "export/perfetto/tables.h"
#include "export/perfetto/tracks.h"

#define LANES 16 // a frame that finds them all busy starts a new track as the last

// Frames may overlap, which slices of one track may not. Perfetto shows a series' lanes as one.
struct lane {
    uint64_t uuid;
    int64_t end_ts;
};

struct lanes {
    struct tkl_map first_of; // index + 1, by owner and series
    TKL_ARRAY(struct lane) all;
    int64_t track_count;
};

static uint64_t choose_track(struct tkl_pf_piece *piece, struct lanes *lanes,
                             const struct tkl_frame *frame, int64_t end_ts)
{
    uint64_t owner = tkl_pf_owner(piece->plan, frame->utid, frame->upid);
    size_t number = tkl_map_get(&lanes->first_of, owner, (uint64_t)frame->series);
    if (!number) {
        number = lanes->all.count + 1;
        if (!tkl_pf_allocated(
                piece, tkl_array_extend(&lanes->all, number - 1 + LANES) &&
                           tkl_map_set(&lanes->first_of, owner, (uint64_t)frame->series, number)))
            return 0;
    }
    struct lane *lane = &lanes->all.items[number - 1], *last = lane + LANES - 1;
    while (lane < last && lane->uuid && lane->end_ts > frame->ts)
        lane++;
    if (!lane->uuid || lane->end_ts > frame->ts) {
        lane->uuid = tkl_pf_uuid(TKL_PF_OF_FRAMES, lanes->track_count++);
        tkl_pf_add_track(piece, lane->uuid, owner,
                         tkl_name_text(tkl_trace_name(piece->plan->trace, frame->series)),
                         "tickline frames");
    }
    lane->end_ts = end_ts;
    return lane->uuid;
}

static void annotate(struct tkl_pf_piece *piece, const char *key, enum tkl_arg_type type,
                     int64_t value)
{
    tkl_pf_annotate(piece, tkl_str_of(key), &(struct tkl_arg){.type = type, .integer = value});
}

static void put_frame(struct tkl_pf_piece *piece, struct lanes *lanes,
                      const struct tkl_frame *frame)
{
    int64_t end_ts = frame->dur < 0 ? INT64_MAX : tkl_add_clamped(frame->ts, frame->dur);
    uint64_t uuid = choose_track(piece, lanes, frame, end_ts);
    uint64_t name = tkl_pf_intern(piece, TKL_PF_INTERNED_NAME, frame->series);
    struct tkl_pf_packet packet = tkl_pf_open_event(piece, TKL_PF_BEGIN, frame->ts, uuid);
    if (name)
        tkl_pb_uint(&piece->out, TKL_PF_EVENT_NAME_IID, name);
    annotate(piece, "number", TKL_ARG_TYPE_INT, frame->number);
    if (frame->jank_type)
        annotate(piece, "jank_type", TKL_ARG_TYPE_NAME, frame->jank_type);
    tkl_pf_close(piece, packet);
    if (frame->dur >= 0)
        tkl_pf_close(piece, tkl_pf_open_event(piece, TKL_PF_END, end_ts, uuid));
}

bool tkl_pf_write_frames(struct tkl_pf_piece *piece, struct tkl_export *export,
                         struct tkl_error *err)
{
    struct lanes lanes = {0};
    struct tkl_row_scan scan = {piece->plan->trace, TKL_KIND_FRAME, INT64_MIN, INT64_MAX};
    tkl_pf_restart(piece, 0);
    bool ok = true;
    for (const struct tkl_frame *frame; ok && (frame = tkl_row_scan_next(&scan));) {
        put_frame(piece, &lanes, frame);
        ok = tkl_export_send_some(export, &piece->out, err);
    }
    if (!ok)
        tkl_rows_deinit(&scan.rows);
    tkl_map_deinit(&lanes.first_of);
    free(lanes.all.items);
    return ok;
}
