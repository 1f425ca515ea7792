// Every track of zones becomes a thread, since only there do all viewers nest them and draw flows.
#include "export/json.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/flow_scan.h"
#include "analysis/selection.h"
#include "base/decimal.h"
#include "base/map.h"
#include "model/args.h"
#include "model/zone_args.h"
#include "os/escape.h"

#define BLOCKS_AT_ONCE 16

struct ids {
    int64_t pid, tid;
};

struct worker {
    struct tkl_slices slices;
    struct tkl_zone_arg_sets args;
    int64_t cut_count; // of unfinished zones that were given an end
};

struct writer {
    struct tkl_export *export;
    struct tkl_trace *trace;
    struct tkl_buffer out;
    TKL_ARRAY(int64_t) pids;   // by upid + 1
    TKL_ARRAY(struct ids) ids; // by track
    struct tkl_map taken;      // by TKL_NONE and a pid, or by 0 and a tid
    int64_t spare_id;
    const struct tkl_selected_block *batch;
    struct tkl_buffer texts[BLOCKS_AT_ONCE];
    struct worker workers[TKL_MAX_WORKERS];
};

#define PUT(out, literal) tkl_buffer_put_str(out, TKL_STR(literal))

static struct tkl_str text_of(const struct writer *writer, int64_t name)
{
    return tkl_name_text(tkl_trace_name(writer->trace, name));
}

static void begin_event(struct tkl_buffer *out, char phase, struct tkl_str name, struct ids ids,
                        int64_t ts)
{
    PUT(out, ",\n{\"ph\":\"");
    tkl_buffer_put_u8(out, (uint8_t)phase);
    PUT(out, "\",\"name\":");
    tkl_escape_json(out, name);
    PUT(out, ",\"pid\":");
    tkl_decimal_put_int(out, ids.pid);
    PUT(out, ",\"tid\":");
    tkl_decimal_put_int(out, ids.tid);
    PUT(out, ",\"ts\":");
    tkl_decimal_put_fixed(out, ts, 3);
}

static void put_label(struct writer *writer, const char *what, struct ids ids, struct tkl_str name)
{
    if (!name.size)
        return;
    begin_event(&writer->out, 'M', tkl_str_of(what), ids, tkl_trace_bounds(writer->trace).start_ts);
    PUT(&writer->out, ",\"args\":{\"name\":");
    tkl_escape_json(&writer->out, name);
    PUT(&writer->out, "}}");
}

// The system's own id unless it is absent or has been used, as ids are in a long trace.
static int64_t take_id(struct writer *writer, int64_t scope, int64_t wanted)
{
    while (wanted <= 0 || wanted > INT32_MAX || tkl_map_get(&writer->taken, scope, wanted))
        wanted = writer->spare_id--;
    writer->out.failed |= !tkl_map_set(&writer->taken, scope, wanted, 1);
    return wanted;
}

static int64_t pid_of(struct writer *writer, int64_t upid)
{
    const struct tkl_process *process = tkl_trace_row(writer->trace, TKL_KIND_PROCESS, upid);
    int64_t *pid = &writer->pids.items[process ? upid + 1 : 0];
    if (!*pid) {
        *pid = take_id(writer, TKL_NONE, process ? process->pid : TKL_NONE);
        put_label(writer, "process_name", (struct ids){*pid, *pid},
                  text_of(writer, process ? process->name : 0));
    }
    return *pid;
}

static bool assign_ids(struct writer *writer, struct tkl_error *err)
{
    size_t count, process_count;
    const struct tkl_track *tracks = tkl_trace_table(writer->trace, TKL_KIND_TRACK, &count);
    tkl_trace_table(writer->trace, TKL_KIND_PROCESS, &process_count);
    bool ok = (tkl_array_extend(&writer->pids, process_count + 1) &&
               tkl_array_extend(&writer->ids, count)) ||
              tkl_fail_memory(err);
    for (size_t id = 0; ok && id < count; id++) {
        const struct tkl_track *track = &tracks[id];
        const struct tkl_thread *thread =
            tkl_trace_row(writer->trace, TKL_KIND_THREAD, track->utid);
        bool is_own = thread && !tkl_track_place(writer->trace, (int64_t)id);
        struct ids *ids = &writer->ids.items[id];
        if (!track->is_counter && !tkl_trace_stream(writer->trace, TKL_KIND_ZONES, (int64_t)id))
            continue;
        ids->pid = ids->tid = pid_of(writer, tkl_trace_track_process(writer->trace, track));
        if (track->is_counter)
            continue;
        ids->tid = take_id(writer, 0, is_own ? thread->tid : TKL_NONE);
        tkl_name_id name = thread && (is_own || !track->name) ? (tkl_name_id)thread->name : 0;
        put_label(writer, "thread_name", *ids,
                  text_of(writer, name                    ? name
                                  : track->name || is_own ? track->name
                                                          : track->type));
        ok = tkl_export_send_some(writer->export, &writer->out, err);
    }
    return ok;
}

static void put_value(const struct writer *writer, struct tkl_buffer *out, struct tkl_arg arg)
{
    switch (arg.type) {
    case TKL_ARG_TYPE_INT:
        tkl_decimal_put_int(out, arg.integer);
        break;
    case TKL_ARG_TYPE_UINT:
        tkl_decimal_put_uint(out, (uint64_t)arg.integer);
        break;
    case TKL_ARG_TYPE_BOOL:
        tkl_buffer_put_str(out, tkl_str_of(arg.integer ? "true" : "false"));
        break;
    case TKL_ARG_TYPE_POINTER:
        tkl_buffer_printf(out, "\"0x%" PRIx64 "\"", (uint64_t)arg.integer);
        break;
    case TKL_ARG_TYPE_REAL:
        tkl_escape_json_real(out, arg.real, false);
        break;
    case TKL_ARG_TYPE_TEXT:
    case TKL_ARG_TYPE_NAME:
        tkl_escape_json(out,
                        arg.type == TKL_ARG_TYPE_TEXT ? arg.text : text_of(writer, arg.integer));
        break;
    default:
        PUT(out, "null");
    }
}

static void put_args(const struct writer *writer, struct tkl_buffer *out, struct tkl_str set)
{
    struct tkl_cursor in = tkl_cursor_of(set);
    bool any = false;
    for (struct tkl_arg arg; tkl_args_next(&in, &arg); any = true) {
        tkl_buffer_put_str(out, tkl_str_of(any ? "," : ",\"args\":{"));
        struct tkl_str key = text_of(writer, arg.key); // readers put the prefix back
        tkl_escape_json(
            out, tkl_str_skip(key, tkl_str_starts(key, TKL_STR("args.")) ? strlen("args.") : 0));
        PUT(out, ":");
        put_value(writer, out, arg);
    }
    tkl_buffer_put(out, "}", any);
}

static bool format_zones(void *context, unsigned number, size_t index, struct tkl_error *err)
{
    struct writer *writer = context;
    struct worker *worker = &writer->workers[number];
    const struct tkl_slices *slices = &worker->slices;
    const struct tkl_stream *stream = writer->batch[index].stream;
    struct tkl_buffer *out = &writer->texts[index];
    if (!tkl_slices_load(&worker->slices, writer->trace, stream, writer->batch[index].index))
        return tkl_trace_check(writer->trace, err);
    if (!tkl_zone_arg_sets_load(&worker->args, writer->trace, stream->owner, slices->first,
                                slices->count - slices->own))
        return tkl_fail_memory(err);
    int64_t last_ts = tkl_trace_bounds(writer->trace).end_ts;
    for (size_t row = slices->own; row < slices->count; row++) {
        const struct tkl_name *name = tkl_trace_name(writer->trace, slices->name[row]);
        int64_t dur = tkl_slices_dur(slices, row);
        // A begin whose end was lost would take in all that follows it, and viewers drop a
        // negative length. So it ends where it was last known to be open.
        char phase = dur == 0 ? 'i' : dur < 0 && slices->end_ts[row] >= last_ts ? 'B' : 'X';
        begin_event(out, phase, tkl_name_text(name), writer->ids.items[stream->owner],
                    slices->ts[row]);
        if (phase == 'X') {
            PUT(out, ",\"dur\":");
            worker->cut_count += dur < 0;
            tkl_decimal_put_fixed(
                out, dur < 0 ? tkl_sub_clamped(slices->end_ts[row], slices->ts[row]) : dur, 3);
        }
        if (name->category) {
            PUT(out, ",\"cat\":");
            tkl_escape_json(out, text_of(writer, name->category));
        }
        put_args(writer, out, tkl_zone_arg_set(&worker->args, tkl_slices_ordinal(slices, row)));
        PUT(out, "}");
    }
    return true;
}

static bool write_zones(struct writer *writer, struct tkl_error *err)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(writer->trace, TKL_KIND_ZONES, &count);
    struct tkl_selection blocks = {0};
    bool ok = tkl_export_send(writer->export, &writer->out, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = (uint64_t)streams[i].owner >= writer->ids.count ||
             tkl_selection_add(&blocks, writer->trace, &streams[i], &TKL_FILTER_ALL, err);
    for (size_t first = 0; ok && first < blocks.count; first += BLOCKS_AT_ONCE) {
        count = TKL_MIN(blocks.count - first, BLOCKS_AT_ONCE);
        writer->batch = blocks.items + first;
        ok = tkl_parallel_for(count, format_zones, writer, err);
        for (size_t i = 0; ok && i < count; i++)
            ok = tkl_export_send(writer->export, &writer->texts[i], err);
    }
    free(blocks.items);
    int64_t cut_count = 0;
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
        cut_count += writer->workers[i].cut_count;
    tkl_export_omit(writer->export, "marks that a zone's end is unknown", cut_count);
    return ok;
}

static bool write_counters(struct writer *writer, struct tkl_error *err)
{
    struct tkl_row_scan scan = {writer->trace, TKL_KIND_COUNTER, INT64_MIN, INT64_MAX};
    struct tkl_buffer *out = &writer->out;
    int64_t unwritable = 0;
    bool ok = true;
    for (const struct tkl_counter *row; ok && (row = tkl_row_scan_next(&scan));) {
        const struct tkl_track *track = tkl_trace_row(writer->trace, TKL_KIND_TRACK, row->track_id);
        double value = tkl_real_from_bits((uint64_t)row->value);
        unwritable += !track || !isfinite(value);
        if (!track || !isfinite(value))
            continue;
        begin_event(out, 'C', text_of(writer, track->name), writer->ids.items[row->track_id],
                    row->ts);
        if (track->utid != TKL_NONE || track->cpu != TKL_NONE) // or they would all be one counter
            tkl_buffer_printf(out, ",\"id\":\"%s %" PRId64 "\"",
                              track->cpu == TKL_NONE ? "thread" : "cpu",
                              track->cpu == TKL_NONE ? track->utid : track->cpu);
        PUT(out, ",\"args\":{\"value\":");
        tkl_decimal_put_real(out, value, false);
        PUT(out, "}}");
        ok = tkl_export_send_some(writer->export, out, err);
    }
    tkl_rows_deinit(&scan.rows);
    tkl_export_omit(writer->export, "values of counters that are not finite", unwritable);
    return ok;
}

// Each end is bound to the innermost zone around its time, and the first may not be the later.
// False if it runs backwards.
static bool put_flow(struct writer *writer, int64_t id, struct tkl_flow_ends ends)
{
    int64_t in_ts = TKL_MAX(ends.to.ts, ends.from.ts);
    if (in_ts > ends.to.end_ts)
        return false;
    struct tkl_buffer *out = &writer->out;
    begin_event(out, 's', TKL_STR("flow"), writer->ids.items[ends.from.track_id], ends.from.ts);
    PUT(out, ",\"cat\":\"flow\",\"id\":");
    tkl_decimal_put_int(out, id);
    PUT(out, "}");
    begin_event(out, 'f', TKL_STR("flow"), writer->ids.items[ends.to.track_id], in_ts);
    PUT(out, ",\"cat\":\"flow\",\"id\":");
    tkl_decimal_put_int(out, id);
    PUT(out, ",\"bp\":\"e\"}");
    return true;
}

static bool write_flows(struct writer *writer, struct tkl_error *err)
{
    struct tkl_flow_scan scan = tkl_flow_scan_of(writer->trace);
    int64_t written = 0, backwards = 0;
    bool ok = true;
    for (struct tkl_flow_ends ends; ok && tkl_flow_scan_next(&scan, &ends);) {
        if ((uint64_t)ends.from.track_id >= writer->ids.count ||
            (uint64_t)ends.to.track_id >= writer->ids.count)
            continue;
        if (put_flow(writer, written + 1, ends))
            written++;
        else
            backwards++;
        ok = tkl_export_send_some(writer->export, &writer->out, err);
    }
    tkl_export_omit(writer->export, "flows that run backwards in time", backwards);
    ok = ok && (!scan.failed || tkl_fail_memory(err));
    tkl_flow_scan_deinit(&scan);
    return ok;
}

bool tkl_write_json(struct tkl_export *export, struct tkl_error *err)
{
    struct writer writer = {export, export->trace, .spare_id = INT32_MAX};
    // An event that says nothing, so that each of the others can start with a comma.
    PUT(&writer.out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                     "{\"ph\":\"M\",\"name\":\"producer\",\"args\":{\"name\":\"tickline\"}}");
    bool ok = assign_ids(&writer, err) && write_zones(&writer, err) &&
              write_counters(&writer, err) && write_flows(&writer, err);
    PUT(&writer.out, "\n]}\n");
    ok = ok && tkl_export_send(export, &writer.out, err);
    for (enum tkl_kind kind = TKL_KIND_ZONES + 1; kind < TKL_KIND_COUNT; kind++)
        if (kind != TKL_KIND_COUNTER && kind != TKL_KIND_FLOW &&
            tkl_schema_of(kind)->shape >= TKL_SHAPE_MOMENTS)
            tkl_export_omit_table(export, kind);
    for (size_t i = 0; i < BLOCKS_AT_ONCE; i++)
        tkl_buffer_deinit(&writer.texts[i]);
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++) {
        tkl_slices_deinit(&writer.workers[i].slices);
        tkl_zone_arg_sets_deinit(&writer.workers[i].args);
    }
    free(writer.pids.items);
    free(writer.ids.items);
    tkl_map_deinit(&writer.taken);
    tkl_buffer_deinit(&writer.out);
    return ok;
}
