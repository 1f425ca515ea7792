#include "readers/ring/dump.h"

#include "readers/ring/ring_reader.h"

struct dumper {
    struct tkl_record_sink *sink;
    struct tkl_process_reader *process;
    struct tkl_file_clock *clock;
    struct tkl_buffer text; // for the next record
    uint64_t epoch_ticks;
    int64_t tid;
};

static void dump_fields(struct dumper *dumper, struct tkl_ring_record record, struct tkl_str text)
{
    struct tkl_record_sink *sink = dumper->sink;
    uint32_t argument = tkl_wire_argument_of(record.word);
    tkl_name_id name = tkl_ring_record_takes_site(record.kind)
                           ? tkl_process_reader_site(dumper->process, argument).plain
                           : 0;
    if (name)
        tkl_dump_text(sink, TKL_STR("site"), tkl_builder_text(dumper->process->builder, name));
    if (text.size)
        tkl_dump_text(sink, TKL_STR("text"), text);
    if (record.kind == TKL_WIRE_UNTOLD) {
        tkl_dump_uint(sink, TKL_STR("zones"), argument);
    } else if (record.kind == TKL_WIRE_READING) {
        tkl_dump_uint(sink, TKL_STR("ticks"), tkl_cursor_u64le(&record.rest));
        tkl_dump_uint(sink, TKL_STR("ns"), tkl_cursor_u64le(&record.rest));
    } else if (record.kind == TKL_WIRE_SPAN) {
        tkl_dump_int(sink, TKL_STR("start_ns"), (int64_t)tkl_cursor_u64le(&record.rest));
        tkl_dump_int(sink, TKL_STR("dur_ns"), (int64_t)tkl_cursor_u64le(&record.rest));
    } else if (record.kind == TKL_WIRE_COUNTER || record.kind == TKL_WIRE_ARG_REAL) {
        tkl_dump_real(sink, TKL_STR("value"), tkl_cursor_f64le(&record.rest));
    } else if (tkl_cursor_left(&record.rest)) {
        tkl_dump_int(sink, TKL_STR("value"), (int64_t)tkl_cursor_u64le(&record.rest));
    }
}

static const char *name_of(unsigned kind)
{
    return kind == TKL_WIRE_READING      ? "reading"
           : kind == TKL_WIRE_UNTOLD     ? "untold"
           : kind == TKL_WIRE_SITE_TEXT  ? "site_text"
           : kind >= TKL_WIRE_KIND_COUNT ? NULL
                                         : tkl_ring_record_name(kind);
}

// False if it is no record that a file holds.
static bool dump_record(struct dumper *dumper, struct tkl_ring_record record)
{
    struct tkl_cursor values = record.rest;
    if (record.kind == TKL_WIRE_TEXT) {
        tkl_buffer_put_str(&dumper->text,
                           tkl_cursor_str(&values, tkl_wire_argument_of(record.word)));
        return tkl_builder_allocated(dumper->process->builder, !dumper->text.failed);
    }
    if (record.kind == TKL_WIRE_EPOCH) {
        dumper->epoch_ticks = record.word << 32;
        return true;
    }
    if (!name_of(record.kind))
        return false;
    struct tkl_record out = tkl_record_named(tkl_str_of(name_of(record.kind)));
    out.offset = tkl_cursor_offset(&values) - (int64_t)sizeof record.word;
    out.size_bytes = (int64_t)(sizeof record.word + tkl_cursor_left(&values));
    // A reading may come between the pieces of a text.
    struct tkl_str text =
        record.kind == TKL_WIRE_READING ? TKL_STR("") : tkl_buffer_str(&dumper->text);
    if (record.kind == TKL_WIRE_READING) {
        tkl_file_clock_enter(dumper->clock, tkl_ring_take_reading(&values));
    } else if (record.kind == TKL_WIRE_THREAD_START) {
        dumper->tid = (int32_t)tkl_cursor_u64le(&values);
    } else {
        uint64_t ticks = dumper->epoch_ticks | (uint32_t)record.word;
        struct tkl_clock_line line = tkl_clock_map_line(&dumper->clock->map, ticks);
        out.ts = tkl_clock_line_time(&line, ticks) * TKL_CLOCK_UNIT_NS;
        out.has_ts = true;
    }
    if (record.kind == TKL_WIRE_ZONE)
        out.scope = record.word >> 32 == TKL_WIRE_END ? TKL_RECORD_LEAVE : TKL_RECORD_ENTER;
    out.size_bytes += (int64_t)text.size;
    out.thread = dumper->tid;
    if (tkl_dump_begin(dumper->sink, &out)) {
        dump_fields(dumper, record, text);
        tkl_dump_end(dumper->sink);
    }
    dumper->text.size -= text.size;
    return true;
}

void tkl_ring_dump(struct tkl_record_sink *sink, struct tkl_process_reader *process,
                   const struct tkl_ring_snapshot *file, struct tkl_file_clock *clock)
{
    struct dumper dumper = {sink, process, clock};
    for (size_t i = 0; i < file->chunks.count && !sink->stopped; i++) {
        struct tkl_cursor words = file->chunks.items[i].words;
        if (file->chunks.items[i].is_first) {
            dumper.text.size = 0;
            dumper.tid = TKL_NONE;
        }
        bool sound = true;
        for (struct tkl_ring_record record; sound && tkl_ring_next_record(&words, &record);)
            sound = dump_record(&dumper, record);
        if (!sound || words.failed)
            tkl_builder_report(process->builder, &tkl_stat_damaged, 1, tkl_cursor_offset(&words),
                               "a record is of no known kind, or runs past its chunk");
    }
    tkl_buffer_deinit(&dumper.text);
}
