#include "readers/phases.h"

#include "model/args.h"
#include "model/async.h"
#include "model/losses.h"

static const struct tkl_stat unknown_phases = {
    "unknown_phases", TKL_INFO, "events of a phase that the format lacks, kept in `event`"};
static const struct tkl_stat missing_ids = {"events_without_id", TKL_ERROR,
                                            "async and flow events that have no id to match by"};
static const struct tkl_stat bad_counters = {"counter_values_invalid", TKL_ERROR,
                                             "counter values that are missing or not numbers"};
static const struct tkl_stat overflows = {
    "trace_buffer_overflowed", TKL_DATA_LOSS,
    "processes whose buffer filled, so that their events stop early"};

#define MOST_MICROSECONDS 9e15 // so that nanoseconds fit 63 bits

// Steps of async work, objects, samples, memory dumps, clock marks, contexts and linked ids.
static const char plain_phases[] = "TpNODPvVc()=";

void tkl_phases_deinit(struct tkl_phases *phases)
{
    free(phases->threads.items);
    free(phases->sites.items);
    tkl_map_deinit(&phases->counters);
    tkl_map_deinit(&phases->instant_tracks);
}

static void remember(struct tkl_phases *phases, struct tkl_map *tracks, uint64_t a, uint64_t b,
                     int64_t track)
{
    tkl_builder_allocated(phases->builder, tkl_map_set(tracks, a, b, (uint64_t)track + 1));
}

static int64_t process_of(struct tkl_phases *phases, const struct tkl_phase_event *event)
{
    return tkl_builder_thread(phases->builder, event->utid)->upid;
}

// A name seldom changes its category, so its last site spares most events the builder's lock.
static tkl_name_id site_of(struct tkl_phases *phases, tkl_name_id name, tkl_name_id category)
{
    if (!category)
        return name;
    if (TKL_UNLIKELY(name >= phases->sites.count) &&
        !tkl_builder_allocated(phases->builder, tkl_array_extend(&phases->sites, (size_t)name + 1)))
        return 0;
    struct tkl_phase_site *last = &phases->sites.items[name];
    if (TKL_UNLIKELY(last->category != category))
        *last = (struct tkl_phase_site){
            category, tkl_builder_site(phases->builder, (struct tkl_site){name, category})};
    return last->site;
}

// Zones.

// Borrows `mark`.
static TKL_INLINE struct tkl_span span_of(struct tkl_phases *phases,
                                          const struct tkl_phase_event *event,
                                          enum tkl_span_type type, struct tkl_flow_mark *mark)
{
    *mark = (struct tkl_flow_mark){event->bind_id,
                                   (event->flow_in ? TKL_FLOW_ARRIVES : 0) |
                                       (event->flow_out ? TKL_FLOW_LEAVES : 0),
                                   phases->sequence};
    // An end that has no name must not gain one from its category.
    tkl_name_id name =
        type == TKL_SPAN_END && !event->name ? 0 : site_of(phases, event->name, event->category);
    struct tkl_span span = {type, event->ts, event->dur, name, event->args, mark, mark->roles != 0};
    if (event->mark_count) {
        span.marks = event->marks;
        span.mark_count = event->mark_count;
    }
    return span;
}

// clang's -ftime-trace ends with a sum for each kind of zone, each on a made-up thread.
static bool is_clang_total(struct tkl_builder *builder, const struct tkl_span *span)
{
    if (span->ts != 0 || !tkl_str_starts(tkl_builder_text(builder, span->name), TKL_STR("Total ")))
        return false;
    struct tkl_cursor args = tkl_cursor_of(span->args);
    for (struct tkl_arg arg; tkl_args_next(&args, &arg);) {
        if (tkl_str_is(tkl_builder_text(builder, arg.key), "args.avg ms"))
            return true;
    }
    return false;
}

static TKL_COLD struct tkl_span_writer *open_thread(struct tkl_builder *builder, int64_t utid,
                                                    const struct tkl_span *first)
{
    int64_t track = tkl_builder_thread_track(builder, utid);
    if (is_clang_total(builder, first))
        tkl_builder_track(builder, track)->type = tkl_builder_intern_text(builder, "totals");
    return tkl_builder_spans(builder, track);
}

static void add_to_thread(struct tkl_phases *phases, int64_t utid, const struct tkl_span *span)
{
    struct tkl_builder *builder = phases->builder;
    if (TKL_UNLIKELY((size_t)utid >= phases->threads.count) &&
        (utid < 0 ||
         !tkl_builder_allocated(builder, tkl_array_extend(&phases->threads, (size_t)utid + 1))))
        return;
    struct tkl_span_writer **spans = &phases->threads.items[utid];
    if (TKL_UNLIKELY(!*spans))
        *spans = open_thread(builder, utid, span);
    if (*spans)
        tkl_spans_add(*spans, span);
}

static void add_zone(struct tkl_phases *phases, const struct tkl_phase_event *event,
                     enum tkl_span_type type)
{
    struct tkl_flow_mark mark;
    struct tkl_span span = span_of(phases, event, type, &mark);
    add_to_thread(phases, event->utid, &span);
}

static void add_wide_instant(struct tkl_phases *phases, const struct tkl_phase_event *event)
{
    struct tkl_builder *builder = phases->builder;
    int64_t upid = event->instant_scope == TKL_PHASE_PROCESS ? process_of(phases, event) : TKL_NONE;
    int64_t track = (int64_t)tkl_map_get(&phases->instant_tracks, (uint64_t)upid, 0) - 1;
    if (track == TKL_NONE) {
        track = tkl_builder_add_track(builder, "instants",
                                      tkl_builder_intern_text(builder, "Instants"));
        tkl_builder_track(builder, track)->upid = upid;
        remember(phases, &phases->instant_tracks, (uint64_t)upid, 0, track);
    }
    struct tkl_flow_mark mark;
    struct tkl_span span = span_of(phases, event, TKL_SPAN_INSTANT, &mark);
    tkl_builder_span(builder, track, &span);
}

// Async zones and flows.

static bool has_id(struct tkl_phases *phases, const struct tkl_phase_event *event)
{
    if (!event->id_scope)
        tkl_builder_count(phases->builder, &missing_ids, 1);
    return event->id_scope;
}

// A digest of all that must be equal for two events to match.
static uint64_t match_key(struct tkl_phases *phases, const struct tkl_phase_event *event,
                          tkl_name_id name)
{
    const uint64_t parts[] = {
        event->id, name, event->category, event->id_space,
        (uint64_t)(event->id_scope == TKL_PHASE_PROCESS ? process_of(phases, event) : TKL_NONE)};
    return tkl_checksum(parts, sizeof parts);
}

static void add_async(struct tkl_phases *phases, const struct tkl_phase_event *event,
                      enum tkl_span_type type)
{
    if (!has_id(phases, event))
        return;
    bool by_name = event->phase == 'S' || event->phase == 'F';
    struct tkl_async_key key = {event->id, match_key(phases, event, by_name ? event->name : 0),
                                process_of(phases, event)};
    struct tkl_flow_mark mark;
    struct tkl_span span = span_of(phases, event, type, &mark);
    tkl_builder_async(phases->builder, &key, &span);
}

static void add_flow(struct tkl_phases *phases, const struct tkl_phase_event *event, uint64_t roles)
{
    if (!has_id(phases, event))
        return;
    struct tkl_flow_mark mark = {match_key(phases, event, event->name), roles, phases->sequence};
    bool to_next = event->phase == 'f' && !event->binds_to_enclosing;
    struct tkl_span span = {to_next ? TKL_SPAN_MARK_NEXT : TKL_SPAN_MARK, event->ts, .marks = &mark,
                            .mark_count = 1};
    add_to_thread(phases, event->utid, &span);
}

// Counters and metadata, which are told by their arguments.

static struct tkl_str bare_key(struct tkl_builder *builder, const struct tkl_arg *arg)
{
    struct tkl_str key = tkl_builder_text(builder, arg->key);
    size_t prefix = tkl_str_until(key, '.').size;
    return prefix < key.size ? tkl_str_skip(key, prefix + 1) : key;
}

// Empty unless the argument is text.
static struct tkl_str text_of(struct tkl_builder *builder, const struct tkl_arg *arg)
{
    if (arg->type == TKL_ARG_TYPE_NAME)
        return tkl_builder_text(builder, (tkl_name_id)arg->integer);
    return arg->type == TKL_ARG_TYPE_TEXT ? arg->text : TKL_STR("");
}

// Bazel writes its numbers as text.
static bool number_of(struct tkl_builder *builder, const struct tkl_arg *arg, double *value)
{
    switch (arg->type) {
    case TKL_ARG_TYPE_REAL:
        *value = arg->real;
        return true;
    case TKL_ARG_TYPE_INT:
    case TKL_ARG_TYPE_BOOL:
        *value = (double)arg->integer;
        return true;
    case TKL_ARG_TYPE_UINT:
    case TKL_ARG_TYPE_POINTER:
        *value = (double)(uint64_t)arg->integer;
        return true;
    default:
        break;
    }
    struct tkl_str text = text_of(builder, arg);
    char digits[64] = "", *end;
    if (!text.size || text.size >= sizeof digits)
        return false;
    memcpy(digits, text.data, text.size);
    *value = strtod(digits, &end);
    return end == digits + text.size;
}

static int64_t counter_track(struct tkl_phases *phases, const struct tkl_phase_event *event,
                             const struct tkl_arg *arg)
{
    struct tkl_builder *builder = phases->builder;
    int64_t upid = process_of(phases, event);
    uint64_t owner = (uint64_t)upid << 32 | event->id_text;
    uint64_t series = (uint64_t)event->name << 32 | arg->key;
    int64_t track = (int64_t)tkl_map_get(&phases->counters, owner, series) - 1;
    if (track != TKL_NONE)
        return track;
    struct tkl_str name = tkl_builder_text(builder, event->name);
    struct tkl_str id = tkl_builder_text(builder, event->id_text), key = bare_key(builder, arg);
    track = tkl_builder_counter_track(
        builder, upid,
        tkl_builder_intern_printf(builder, "%.*s%s%.*s %.*s", TKL_STR_ARGS(name),
                                  id.size ? " id: " : "", TKL_STR_ARGS(id), TKL_STR_ARGS(key)));
    remember(phases, &phases->counters, owner, series, track);
    return track;
}

static void add_counters(struct tkl_phases *phases, const struct tkl_phase_event *event)
{
    struct tkl_builder *builder = phases->builder;
    int64_t invalid = !event->args.size;
    struct tkl_cursor args = tkl_cursor_of(event->args);
    for (struct tkl_arg arg = {0}; tkl_args_next(&args, &arg);) {
        double value;
        if (number_of(builder, &arg, &value))
            tkl_builder_counter(builder, counter_track(phases, event, &arg), event->ts, value);
        else
            invalid++;
    }
    if (invalid)
        tkl_builder_count(builder, &bad_counters, invalid);
}

static void add_metadata(struct tkl_phases *phases, const struct tkl_phase_event *event)
{
    struct tkl_builder *builder = phases->builder;
    struct tkl_str what = tkl_builder_text(builder, event->name);
    struct tkl_thread *thread = tkl_builder_thread(builder, event->utid);
    struct tkl_cursor args = tkl_cursor_of(event->args);
    for (struct tkl_arg arg = {0}; tkl_args_next(&args, &arg);) {
        struct tkl_str key = bare_key(builder, &arg), text = text_of(builder, &arg);
        bool is_name = tkl_str_is(key, "name") && text.size;
        double number;
        if (is_name && tkl_str_is(what, "thread_name"))
            thread->name = tkl_builder_intern(builder, text);
        else if (is_name && tkl_str_is(what, "process_name"))
            tkl_builder_process(builder, thread->upid)->name = tkl_builder_intern(builder, text);
        else if (tkl_str_is(what, "thread_sort_index") && tkl_str_is(key, "sort_index") &&
                 number_of(builder, &arg, &number) && number >= INT32_MIN && number <= INT32_MAX)
            thread->sort_hint = (int64_t)number;
        else if (tkl_str_is(what, "trace_buffer_overflowed") && tkl_str_is(key, "overflowed_at_ts"))
            tkl_builder_lose(builder, &overflows, 1,
                             number_of(builder, &arg, &number) && number >= 0 &&
                                     number < MOST_MICROSECONDS
                                 ? tkl_gap_at((int64_t)number * 1000)
                                 : TKL_UNTIMED_GAP);
    }
}

static void add_plain_event(struct tkl_phases *phases, const struct tkl_phase_event *event)
{
    if (!memchr(plain_phases, event->phase, sizeof plain_phases - 1))
        tkl_builder_count(phases->builder, &unknown_phases, 1);
    struct tkl_event row = {event->ts, event->name, TKL_NONE, event->utid};
    tkl_builder_append(phases->builder, TKL_KIND_EVENT, 0, &row, event->args);
}

void tkl_phases_add(struct tkl_phases *phases, const struct tkl_phase_event *event)
{
    phases->sequence++;
    switch (event->phase) {
    case 'B':
        add_zone(phases, event, TKL_SPAN_BEGIN);
        break;
    case 'E':
        add_zone(phases, event, TKL_SPAN_END);
        break;
    case 'X':
        add_zone(phases, event, TKL_SPAN_WHOLE);
        break;
    case 'i':
    case 'I':
    case 'R':
        if (event->instant_scope)
            add_wide_instant(phases, event);
        else
            add_zone(phases, event, TKL_SPAN_INSTANT);
        break;
    case 'b':
    case 'S':
        add_async(phases, event, TKL_SPAN_BEGIN);
        break;
    case 'e':
    case 'F':
        add_async(phases, event, TKL_SPAN_END);
        break;
    case 'n':
        add_async(phases, event, TKL_SPAN_INSTANT);
        break;
    case 's':
        add_flow(phases, event, TKL_FLOW_LEAVES);
        break;
    case 't':
        add_flow(phases, event, TKL_FLOW_ARRIVES | TKL_FLOW_LEAVES);
        break;
    case 'f':
        add_flow(phases, event, TKL_FLOW_ARRIVES | TKL_FLOW_ENDS);
        break;
    case 'C':
        add_counters(phases, event);
        break;
    case 'M':
        add_metadata(phases, event);
        break;
    default:
        add_plain_event(phases, event);
    }
}
