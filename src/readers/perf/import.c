// Records are written one CPU's buffer after another, so all of them are sorted before any is given
// a meaning. By then it is also known which events there are, even in a pipe.
#include "readers/perf/import.h"

#include "model/args.h"
#include "model/row_writer.h"
#include "model/sorter.h"
#include "readers/perf/stream.h"
#include "readers/perf/switches.h"
#include "readers/perf/tracing.h"

#define BRANCH_CALL_STACK (1 << 11) // in `branch_sample_type`

static const struct tkl_stat records_lost = {
    "perf_records_lost", TKL_DATA_LOSS,
    "samples and other records that the kernel dropped, as when perf's buffer was full"};
const struct tkl_stat tkl_stat_perf_throttled = {
    "perf_throttled", TKL_DATA_LOSS,
    "times that the kernel paused sampling for being too frequent"};
static const struct tkl_stat not_unwound = {
    "perf_stacks_not_unwound", TKL_DATA_LOSS,
    "samples without their callers, which --call-graph dwarf and lbr leave to be worked out"};
static const struct tkl_stat other_samples = {
    "perf_samples_of_other_events", TKL_INFO,
    "samples that are in `event`, since `perf_sample` holds those of one event only"};
static const struct tkl_stat tracepoints_unread = {
    "perf_tracepoints_unread", TKL_DATA_LOSS,
    "tracepoints whose fields could not be read, for want of their formats"};

struct import {
    struct tkl_builder *builder;
    struct tkl_perf_stream stream;
    struct tkl_sorter sorter;
    int64_t counts[TKL_PERF_TYPE_COUNT]; // by type; 0 stands for the unknown ones
    const struct tkl_perf_event *sampled;
    TKL_ARRAY(bool) has_samples; // by event
    int64_t lost_in_buffers, lost_in_all, lost_in_hardware;

    struct tkl_tracepoints points;
    struct tkl_event_formats formats;
    struct tkl_perf_tasks tasks;
    struct tkl_perf_switches switches;
    struct tkl_row_writer *samples;
    struct tkl_buffer args;
    tkl_name_id modes[TKL_PERF_MODE_MASK + 1];
    int64_t not_unwound;
};

static void note_sample(struct import *import, const struct tkl_perf_record *sample)
{
    size_t index = (size_t)(sample->event - import->stream.header.events.list.items);
    if (TKL_LIKELY(tkl_array_extend(&import->has_samples, index + 1)))
        import->has_samples.items[index] = true;
    else
        tkl_builder_allocated(import->builder, false);
}

// A record with no time stays behind the one before it.
static void sort_records(struct import *import)
{
    struct tkl_sort_key key = {0};
    for (struct tkl_perf_record record; tkl_perf_stream_next(&import->stream, &record);) {
        import->counts[record.type < TKL_PERF_TYPE_COUNT ? record.type : 0]++;
        if (!record.event)
            continue;
        if (record.type == TKL_PERF_SAMPLE) {
            note_sample(import, &record);
            record.bytes.size -= tkl_cursor_left(&record.body); // such as a copy of the stack
        }
        if (record.ts || record.event->flags & TKL_PERF_HAS_TRAILERS)
            key.key = record.ts;
        tkl_sorter_add(&import->sorter, key, record.bytes, TKL_STR(""));
    }
}

static bool is_clock(const struct tkl_perf_event *event)
{
    return event->type == TKL_PERF_SOFTWARE && event->config <= 1;
}

// Hybrid processors have a hardware event for each kind of core, told by the upper half of
// `config`.
static bool is_same_event(const struct tkl_perf_event *a, const struct tkl_perf_event *b)
{
    return a == b || (b && a->type == TKL_PERF_HARDWARE && b->type == TKL_PERF_HARDWARE &&
                      a->config != b->config && (uint32_t)a->config == (uint32_t)b->config);
}

// How well its samples tell where the time went.
static int merit(const struct tkl_perf_event *event)
{
    if (event->type == TKL_PERF_TRACEPOINT)
        return event->sample_type & TKL_PERF_HAS_CALLCHAIN ? 1 : 0;
    bool is_cycles = event->type == TKL_PERF_HARDWARE && (uint32_t)event->config == 0;
    return is_cycles || is_clock(event) ? 3 : 2;
}

static void choose_sampled_event(struct import *import)
{
    const struct tkl_perf_event *events = import->stream.header.events.list.items, *best = NULL;
    for (size_t i = 0; i < import->has_samples.count; i++) {
        if (import->has_samples.items[i] && merit(&events[i]) > (best ? merit(best) : 0))
            best = &events[i];
    }
    import->sampled = best;
    if (best)
        tkl_builder_set_metadata(import->builder, "sampled_event",
                                 tkl_builder_text(import->builder, best->name));
}

static bool lacks_callers(const struct tkl_perf_event *event)
{
    return event->flags & TKL_PERF_NO_USER_CHAINS &&
           (event->sample_type & TKL_PERF_HAS_STACK_USER ||
            event->branch_sample_type & BRANCH_CALL_STACK);
}

static void put_number(struct import *import, const char *key, enum tkl_arg_type type,
                       uint64_t value)
{
    tkl_args_put(&import->args, (struct tkl_arg){tkl_builder_intern_text(import->builder, key),
                                                 type, .integer = (int64_t)value});
}

static void add_as_event(struct import *import, int64_t utid, const struct tkl_perf_record *sample)
{
    struct tkl_builder *builder = import->builder;
    const struct tkl_perf_event *event = sample->event;
    import->args.size = 0;
    if (event->sample_type & TKL_PERF_HAS_PERIOD || !(event->flags & TKL_PERF_BY_FREQUENCY))
        put_number(import, "period", TKL_ARG_TYPE_UINT, sample->period);
    if (event->sample_type & TKL_PERF_HAS_ADDR)
        put_number(import, "address", TKL_ARG_TYPE_POINTER, sample->address);
    int64_t callsite = tkl_perf_callsite(&import->tasks, utid, sample);
    if (callsite != TKL_NONE)
        put_number(import, "callsite_id", TKL_ARG_TYPE_INT, (uint64_t)callsite);
    struct tkl_event row = {sample->ts, event->name, sample->cpu, utid};
    if (tkl_builder_allocated(builder, !import->args.failed))
        tkl_builder_append(builder, TKL_KIND_EVENT, 0, &row, tkl_buffer_str(&import->args));
    tkl_builder_report(builder,
                       event->type == TKL_PERF_TRACEPOINT ? &tracepoints_unread : &other_samples, 1,
                       TKL_NO_OFFSET, "%s", tkl_builder_text(builder, event->name).data);
}

static void add_tracepoint(struct import *import, struct tkl_event_format *format,
                           const struct tkl_perf_record *sample)
{
    import->counts[TKL_PERF_SAMPLE]--;
    format->count++;
    // A FORK record has started a new task already. And -F and -c apply to tracepoints too, whose
    // pairs of events then no longer match.
    if (tkl_str_is(format->name, "task_newtask") || sample->event->period > 1)
        format->point = NULL;
    struct tkl_linux_origin origin = tkl_perf_origin(sample);
    origin.context = tkl_event_context(sample->raw);
    if (!tkl_perf_absorb_switch(&import->switches, &import->formats, format, sample))
        tkl_event_import(&import->formats, format, sample->raw, &import->points, &origin);
}

static void add_sample(struct import *import, const struct tkl_perf_record *sample)
{
    int64_t utid = tkl_perf_thread(&import->tasks, sample->pid, sample->tid);
    bool is_sampled = is_same_event(sample->event, import->sampled);
    if (is_sampled) {
        struct tkl_sample row = {sample->ts, utid, sample->cpu,
                                 import->modes[sample->misc & TKL_PERF_MODE_MASK],
                                 tkl_perf_callsite(&import->tasks, utid, sample)};
        tkl_rows_append(import->samples, &row, TKL_STR(""));
        import->not_unwound += lacks_callers(sample->event);
    }
    struct tkl_event_format *format =
        tkl_perf_format_of(&import->formats, &import->stream.header, sample);
    if (format)
        add_tracepoint(import, format, sample);
    else if (!is_sampled || sample->event->type == TKL_PERF_TRACEPOINT)
        add_as_event(import, utid, sample);
}

// LOST comes once a buffer has room again, which may be never. So perf ends with each event's
// total, as a LOST_SAMPLES with no time; the kernel's own are about the hardware.
static bool add_loss(struct import *import, const struct tkl_perf_record *record)
{
    struct tkl_cursor in = record->body;
    bool is_gap = record->type == TKL_PERF_LOST;
    tkl_perf_read_numbers(&in, is_gap); // an id
    uint64_t stated = tkl_cursor_u64le(&in);
    int64_t count =
        record->misc & TKL_PERF_LOST_TO_FILTER ? 0 : (int64_t)TKL_MIN(stated, INT64_MAX);
    int64_t *sum = is_gap       ? &import->lost_in_buffers
                   : record->ts ? &import->lost_in_hardware
                                : &import->lost_in_all;
    *sum = tkl_add_clamped(*sum, count);
    if (count)
        tkl_builder_mark_loss(import->builder, &records_lost, count, tkl_perf_gap(record));
    struct tkl_linux_origin origin = tkl_perf_origin(record);
    if (is_gap)
        tkl_tracepoints_lost(&import->points, &origin);
    return !in.failed;
}

// False if it is malformed.
static bool add_record(struct import *import, const struct tkl_perf_record *record)
{
    switch (record->type) {
    case TKL_PERF_SAMPLE:
        add_sample(import, record);
        return true;
    case TKL_PERF_MMAP:
    case TKL_PERF_MMAP2:
        return tkl_perf_mmap(&import->tasks, record);
    case TKL_PERF_COMM:
        return tkl_perf_comm(&import->tasks, record);
    case TKL_PERF_FORK:
        return tkl_perf_fork(&import->tasks, record);
    case TKL_PERF_EXIT:
        return tkl_perf_exit(&import->tasks, record) && tkl_perf_switch(&import->switches, record);
    case TKL_PERF_SWITCH:
    case TKL_PERF_SWITCH_CPU_WIDE:
        return tkl_perf_switch(&import->switches, record);
    case TKL_PERF_LOST:
    case TKL_PERF_LOST_SAMPLES:
        return add_loss(import, record);
    case TKL_PERF_THROTTLE:
        tkl_builder_lose(import->builder, &tkl_stat_perf_throttled, 1, tkl_perf_gap(record));
        return true;
    default:
        return true;
    }
}

static void add_records(struct import *import)
{
    static const char *const modes[] = {"unknown",    "kernel",       "user",
                                        "hypervisor", "guest_kernel", "guest_user"};
    for (size_t i = 0; i < TKL_COUNT_OF(import->modes); i++)
        import->modes[i] =
            tkl_builder_intern_text(import->builder, modes[i < TKL_COUNT_OF(modes) ? i : 0]);
    struct tkl_sort_key key;
    struct tkl_perf_record record;
    for (struct tkl_str bytes; tkl_sorter_next(&import->sorter, &key, &bytes);) {
        if (!tkl_perf_decode(&import->stream.header.events, bytes, &record) ||
            !add_record(import, &record)) {
            tkl_builder_report(import->builder, &tkl_stat_perf_malformed, 1, TKL_NO_OFFSET, "%s",
                               tkl_perf_type_name(record.type));
            tkl_builder_mark_loss(import->builder, &tkl_stat_perf_malformed, 1,
                                  tkl_perf_gap(&record));
        }
    }
}

static void add_counts(struct import *import)
{
    struct tkl_builder *builder = import->builder;
    for (uint32_t type = 0; type < TKL_PERF_TYPE_COUNT; type++) {
        if (import->counts[type] > 0)
            tkl_builder_count_records(builder,
                                      tkl_builder_intern_text(builder, tkl_perf_type_name(type)),
                                      import->counts[type]);
    }
    tkl_builder_count(builder, &records_lost,
                      tkl_add_clamped(TKL_MAX(import->lost_in_buffers, import->lost_in_all),
                                      import->lost_in_hardware));
    tkl_builder_count(builder, &tkl_stat_perf_throttled, 0); // for its row, even if there were none
    tkl_builder_count(builder, &not_unwound, import->not_unwound);
}

static bool interpret(struct import *import, const char *path, struct tkl_error *err)
{
    struct tkl_builder *builder = import->builder;
    const struct tkl_perf_header *header = &import->stream.header;
    choose_sampled_event(import);
    import->samples = tkl_builder_rows(builder, TKL_KIND_SAMPLE, 0);
    bool ok =
        tkl_tracepoints_init(&import->points, builder, tkl_builder_text(builder, header->release));
    tkl_perf_tasks_init(&import->tasks, header, import->points.kernel, import->sorter.count);
    import->switches =
        (struct tkl_perf_switches){&import->tasks, import->counts[TKL_PERF_SWITCH] > 0,
                                   import->counts[TKL_PERF_SWITCH_CPU_WIDE] > 0};
    if (ok && import->samples)
        add_records(import);
    tkl_sorter_deinit(&import->sorter);
    tkl_perf_switches_deinit(&import->switches);
    tkl_tracepoints_finish(&import->points);
    add_counts(import);
    ok = tkl_builder_check(builder, err) &&
         tkl_perf_modules_symbolize(&import->tasks.modules, path, err);
    tkl_perf_tasks_deinit(&import->tasks);
    return ok;
}

bool tkl_perf_import(struct tkl_input *input, const struct tkl_read_options *options,
                     struct tkl_builder *builder, struct tkl_error *err)
{
    struct import import = {builder, .sorter = {builder}, .formats = {builder}};
    bool ok = tkl_perf_stream_open(&import.stream, input, options, builder, err);
    if (ok)
        sort_records(&import);
    ok = ok && tkl_perf_stream_check(&import.stream, err) &&
         interpret(&import, tkl_input_name(input), err);
    tkl_sorter_deinit(&import.sorter);
    tkl_event_formats_finish(&import.formats);
    tkl_perf_stream_close(&import.stream);
    tkl_buffer_deinit(&import.args);
    free(import.has_samples.items);
    return ok;
}
