// Every Unreal trace of the corpus gives its expected values, whole and a byte at a time.
#include <inttypes.h>
#include <stdio.h>

#include <tickline/utrace.h>

#include "base/text.h"
#include "model/rows.h"
#include "readers/support/utrace_model.h"

#define MAX_THREADS 64

static const char *const files[] = {
    "assembled-p0-packet",
    "assembled-p0-raw",
    "assembled-p1-wrap",
    "assembled-p2",
    "assembled-p3",
    "assembled-p7-stamps",
    "real-ue58-editor-game",
    "ue427-game",
    "ue427-late",
    "ue427-wire",
    "ue427-wrap",
    "ue50-game",
    "ue50-late-midarray",
    "ue50-late",
    "ue50-wire",
    "ue51-game",
    "ue51-wire",
    "ue56-game",
    "ue56-late-midarray",
    "ue56-late",
    "ue56-platform",
    "ue56-race",
    "ue56-snapshot",
    "ue56-verification",
    "ue56-wire",
    "ue56-wrap",
};

// The other keys are for other analyzers.
static const char *const keys[] = {
    "protocol", "transport", "start_cycle", "cycle_frequency", "event",   "thread.", "cpu.",
    "scoped.",  "order.",    "blob.",       "frames.",         "packets", "serial.",
};

struct survey {
    struct tkl_buffer lines; // each is "\nKEY\tVALUE"
    uint64_t digest;
    uint64_t orders, first, last, inversions;
    uint64_t values, values_sum, ansi_bytes, wide_units;
    char thread_names[MAX_THREADS][80];
    struct tkl_utrace_info info;
};

static void put(struct survey *survey, const char *key, uint64_t value)
{
    tkl_buffer_printf(&survey->lines, "\n%s\t%" PRIu64, key, value);
}

static uint64_t number(const struct tkl_utrace_event *event, const char *name)
{
    return tkl_utrace_uint(tkl_utrace_get(event, name));
}

static const char *text(const struct tkl_utrace_event *event, const char *name)
{
    return tkl_utrace_text(event, tkl_utrace_get(event, name));
}

static bool on_order(void *context, const struct tkl_utrace_event *event)
{
    struct survey *survey = context;
    uint64_t index = number(event, "Index");
    if (!survey->orders++)
        survey->first = index;
    survey->inversions += index < survey->last;
    survey->last = index;
    return true;
}

static bool on_blob(void *context, const struct tkl_utrace_event *event)
{
    struct survey *survey = context;
    struct tkl_utrace_value values = tkl_utrace_get(event, "Values");
    struct tkl_utrace_value floats = tkl_utrace_get(event, "Floats");
    survey->values += tkl_utrace_count(values);
    for (size_t i = 0; i < tkl_utrace_count(values); i++)
        survey->values_sum += tkl_utrace_uint(tkl_utrace_element(values, i));
    survey->ansi_bytes += tkl_utrace_count(tkl_utrace_get(event, "Ansi"));
    survey->wide_units += tkl_utrace_count(tkl_utrace_get(event, "Wide"));
    if (!floats.data)
        return true;

    uint64_t n = number(event, "Id");
    const char *ansi = text(event, "Ansi");
    struct tkl_str wide = tkl_str_of(text(event, "Wide"));
    for (size_t i = 0; ansi[i]; i++)
        require(ansi[i] == (char)('a' + (i + n) % 26));
    for (size_t i = 0; wide.size; i++)
        require(tkl_text_take(&wide) == (int32_t)(0x3b1 + (i + n) % 17));
    for (size_t i = 0; i < tkl_utrace_count(values); i++)
        require(tkl_utrace_uint(tkl_utrace_element(values, i)) == 1000 * n + 7 * i);
    const double expected[] = {1.5, -0.25, (double)n};
    assert_int_equal(tkl_utrace_count(floats), n % 4);
    for (size_t i = 0; i < n % 4; i++)
        require(tkl_utrace_real(tkl_utrace_element(floats, i)) == expected[i]);
    return true;
}

static void check_scalars(const struct tkl_utrace_event *event)
{
    require(number(event, "Bool") == 1 && number(event, "Ptr") == 0x7fff12345678);
    require(tkl_utrace_int(tkl_utrace_get(event, "I8")) == INT8_MIN);
    require(tkl_utrace_int(tkl_utrace_get(event, "I16")) == INT16_MIN);
    require(tkl_utrace_int(tkl_utrace_get(event, "I32")) == INT32_MIN);
    require(tkl_utrace_int(tkl_utrace_get(event, "I64")) == INT64_MIN);
    require(number(event, "U8") == UINT8_MAX && number(event, "U16") == UINT16_MAX);
    require(number(event, "U32") == UINT32_MAX && number(event, "U64") == UINT64_MAX);
    require(tkl_utrace_real(tkl_utrace_get(event, "F32")) == -1.5);
    require(tkl_utrace_real(tkl_utrace_get(event, "F64")) == 1e100);
}

static bool on_test(void *context, const struct tkl_utrace_event *event)
{
    (void)context;
    char expected[32];
    struct tkl_str name = tkl_str_of(event->type->name);
    if (tkl_str_is(name, "Scalars")) {
        check_scalars(event);
    } else if (tkl_str_is(name, "Outer")) {
        assert_string_equal(text(event, "First"), "first");
        assert_string_equal(text(event, "Second"), "outer");
    } else if (tkl_str_is(name, "Inner")) {
        assert_string_equal(text(event, "Text"), number(event, "Depth") ? "outer" : "innermost");
    } else if (tkl_str_is(name, "Setting")) {
        snprintf(expected, sizeof expected, "key%" PRIu64, number(event, "Id"));
        assert_string_equal(text(event, "Key"), expected);
        assert_string_equal(text(event, "Value"), "größe");
    } else if (tkl_str_is(name, "Uses")) {
        uint64_t n = number(event, "Index");
        snprintf(expected, sizeof expected, "Name%" PRIu64, n);
        assert_string_equal(text(event, "Name"), expected);
        assert_string_equal(text(event, "Text"), "static text");
        assert_string_equal(text(event, "Tag"), "tag");
        require(number(event, "Name") == n + 1 && number(event, "Tag") == 1 + n % 250);
        require(number(event, "Text") == (UINT64_C(1) << 32) + n);
    }
    return true;
}

static bool on_any(void *context, const struct tkl_utrace_event *event)
{
    struct survey *survey = context;
    struct tkl_utrace_value cbor = tkl_utrace_cbor(event);
    uint64_t facts[] = {survey->digest,          event->type->uid,
                        event->thread,           event->cycle,
                        (uint64_t)event->offset, tkl_checksum(cbor.data, cbor.size_bytes)};
    survey->digest = tkl_checksum(facts, sizeof facts);
    return true;
}

static void on_thread(void *context, const struct tkl_utrace_thread *thread)
{
    struct survey *survey = context;
    require(thread->id < MAX_THREADS);
    snprintf(survey->thread_names[thread->id], sizeof *survey->thread_names, "%s", thread->name);
}

static void survey_events(struct survey *survey, struct tkl_str bytes, size_t piece_bytes)
{
    static const struct tkl_utrace_route routes[] = {
        {"Test", "Order", on_order},
        {"Test", "Blob", on_blob},
        {"Test", NULL, on_test},
        {NULL, NULL, on_any},
        {NULL, NULL, on_any, .flags = TKL_UTRACE_SCOPED},
    };
    const struct tkl_utrace_analyzer analyzer = {routes, TKL_COUNT_OF(routes),
                                                 .on_thread = on_thread};
    struct tkl_error err;
    struct tkl_utrace *reader = tkl_utrace_create(NULL, &err);
    assert_ok(reader && tkl_utrace_add(reader, &analyzer, survey, &err));
    for (size_t at = 0; at < bytes.size; at += piece_bytes)
        assert_ok(tkl_utrace_feed(reader, bytes.data + at, piece_bytes, &err));
    assert_ok(tkl_utrace_finish(reader, &err));
    struct tkl_utrace_info info = survey->info = tkl_utrace_get_info(reader);
    tkl_utrace_destroy(reader);

    put(survey, "protocol", info.protocol);
    put(survey, "transport", info.transport);
    put(survey, "start_cycle", info.start_cycle);
    put(survey, "cycle_frequency", info.cycle_frequency);
    put(survey, "events.total", info.events);
    put(survey, "packets", info.packets);
    put(survey, "packets.sync", info.sync_packets);
    put(survey, "serial.first", info.first_serial);
    put(survey, "serial.last", info.last_serial);
    put(survey, "serial.missing", info.missing_serials);
    put(survey, "order.first", survey->first);
    put(survey, "order.last", survey->last);
    put(survey, "order.inversions", survey->inversions);
    put(survey, "blob.values.count", survey->values);
    put(survey, "blob.values.sum", survey->values_sum);
    put(survey, "blob.ansi.bytes", survey->ansi_bytes);
    put(survey, "blob.wide.units", survey->wide_units);
}

static int64_t cycles(const struct survey *survey, int64_t ns)
{
    return tkl_scale(ns, survey->info.cycle_frequency, 1000000000);
}

struct total {
    tkl_name_id name;
    int64_t count, ns, max_ns;
};

static void add(struct total *total, int64_t name, int64_t dur)
{
    *total = (struct total){(tkl_name_id)name, total->count + 1, total->ns + dur,
                            TKL_MAX(total->max_ns, dur)};
}

static void put_total(struct survey *survey, const char *prefix, const char *name,
                      struct total total)
{
    tkl_buffer_printf(&survey->lines,
                      "\n%s%s.count\t%" PRId64 "\n%s%s.total_cycles\t%" PRId64
                      "\n%s%s.max_cycles\t%" PRId64,
                      prefix, name, total.count, prefix, name, cycles(survey, total.ns), prefix,
                      name, cycles(survey, total.max_ns));
}

static int longest_first(const void *a, const void *b)
{
    const struct total *x = a, *y = b;
    return x->ns != y->ns ? TKL_ORDER(y->ns, x->ns) : TKL_ORDER(y->count, x->count);
}

static void survey_timers(struct survey *survey, const struct utrace_model *model)
{
    size_t count = tkl_trace_name_count(model->trace), used = 0;
    struct total *batched = calloc(2 * count, sizeof *batched);
    require(batched);
    struct total *scoped = batched + count;
    uint64_t begun = 0, closed = 0, max_depth = 0, depths[256] = {0}; // of batch scopes alone
    for (size_t i = 0; i < model->zones.count; i++) {
        const struct utrace_zone *zone = &model->zones.items[i];
        const struct tkl_name *name = tkl_trace_name(model->trace, zone->name);
        require(zone->depth + 1 < TKL_COUNT_OF(depths));
        depths[zone->depth + 1] = depths[zone->depth] + !name->category;
        max_depth = TKL_MAX(max_depth, depths[zone->depth + 1]);
        begun += !name->category;
        closed += !name->category && zone->dur >= 0;
        if (zone->dur >= 0)
            add(&(name->category ? scoped : batched)[name->plain], name->plain, zone->dur);
    }
    qsort(batched, count, sizeof *batched, longest_first);
    for (size_t i = 0; i < count; i++) {
        char rank[32];
        snprintf(rank, sizeof rank, "cpu.top%zu", i + 1);
        if (scoped[i].count)
            put_total(survey, "scoped.Cpu.", utrace_model_name(model, scoped[i].name), scoped[i]);
        if (batched[i].count && used++ < 5) {
            put_total(survey, rank, "", batched[i]);
            tkl_buffer_printf(&survey->lines, "\n%s.name\t%s", rank,
                              utrace_model_name(model, batched[i].name));
        }
    }
    free(batched);
    put(survey, "cpu.timers.used", used);
    put(survey, "cpu.scopes.begun", begun);
    put(survey, "cpu.scopes.closed", closed);
    put(survey, "cpu.scopes.open_at_end", begun - closed);
    put(survey, "cpu.max_depth", max_depth);
    put(survey, "cpu.unmatched_ends", utrace_model_stat(model, "unmatched_ends"));
}

static void survey_thread(struct survey *survey, const struct utrace_model *model, unsigned id,
                          int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(model->trace, TKL_KIND_THREAD, utid);
    size_t track_count, closed = 0;
    const struct tkl_track *tracks = tkl_trace_table(model->trace, TKL_KIND_TRACK, &track_count);
    for (size_t i = 0; i < model->zones.count; i++) {
        const struct utrace_zone *zone = &model->zones.items[i];
        closed += tracks[zone->track_id].utid == utid && zone->dur >= 0 &&
                  !tkl_trace_name(model->trace, zone->name)->category;
    }
    tkl_buffer_printf(&survey->lines,
                      "\nthread.%u.name\t%s\nthread.%u.group\t%s\nthread.%u.system_id\t%" PRId64
                      "\nthread.%u.cpu_scopes\t%zu",
                      id, utrace_model_name(model, thread->name), id,
                      utrace_model_name(model, thread->group_name), id, thread->tid, id, closed);
}

static void survey_model(struct survey *survey, const struct utrace_model *model)
{
    size_t count;
    const struct tkl_event_type *types = tkl_trace_table(model->trace, TKL_KIND_EVENT_TYPE, &count);
    for (size_t i = 0; i < count; i++)
        tkl_buffer_printf(&survey->lines, "\nevent.%s\t%" PRId64,
                          utrace_model_name(model, types[i].name), types[i].count);

    const struct tkl_thread *threads = tkl_trace_table(model->trace, TKL_KIND_THREAD, &count);
    for (unsigned id = 0; id < MAX_THREADS; id++) {
        char *name = survey->thread_names[id];
        if (!*name)
            snprintf(name, sizeof *survey->thread_names, "Thread %u", id);
        for (size_t utid = 0; utid < count; utid++)
            if (strcmp(utrace_model_name(model, threads[utid].name), name) == 0)
                survey_thread(survey, model, id, (int64_t)utid);
    }

    struct total series[2] = {0};
    struct tkl_row_scan scan = {model->trace, TKL_KIND_FRAME, INT64_MIN, INT64_MAX};
    for (const struct tkl_frame *frame; (frame = tkl_row_scan_next(&scan));)
        if (frame->dur >= 0)
            add(&series[strcmp(utrace_model_name(model, frame->series), "game") != 0], 0,
                frame->dur);
    put_total(survey, "frames.", "game", series[0]);
    put_total(survey, "frames.", "render", series[1]);
    survey_timers(survey, model);
    assert_int_equal(utrace_model_stat(model, "utrace_missing_serials"),
                     survey->info.missing_serials);
    int64_t adrift = utrace_model_stat(model, "utrace_values_adrift");
    assert_int_equal(utrace_model_losses(model) - adrift, survey->info.missing_serials);
    assert_true(tkl_trace_bounds(model->trace).start_ts >= 0);
}

static void compare(const struct survey *survey, struct tkl_str expected)
{
    size_t wrong = 0;
    while (expected.size) {
        struct tkl_str line = tkl_str_until(expected, '\n');
        expected = tkl_str_skip(expected, line.size + 1);
        char wanted[256];
        snprintf(wanted, sizeof wanted, "\n%.*s\n", TKL_STR_ARGS(line));
        for (size_t i = 0; i < TKL_COUNT_OF(keys); i++) {
            if (tkl_str_starts(line, tkl_str_of(keys[i])) &&
                !strstr((const char *)survey->lines.data, wanted)) {
                print_error("missing: %s", wanted + 1);
                wrong++;
            }
        }
    }
    assert_int_equal(wrong, 0);
}

static void gives_expected_values(void **state)
{
    char path[128];
    struct tkl_buffer trace = {0}, expected = {0};
    snprintf(path, sizeof path, "utrace/%s.utrace", (const char *)*state);
    test_read_corpus(path, &trace);
    snprintf(path, sizeof path, "utrace/%s.expected.tsv", (const char *)*state);
    test_read_corpus(path, &expected);

    struct survey surveys[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        size_t piece_bytes = i ? 1 : trace.size;
        survey_events(&surveys[i], tkl_buffer_str(&trace), piece_bytes);
        struct utrace_model model = utrace_model_read(tkl_buffer_str(&trace), piece_bytes);
        survey_model(&surveys[i], &model);
        utrace_model_deinit(&model);
        tkl_buffer_put(&surveys[i].lines, "\n", 2);
        compare(&surveys[i], tkl_buffer_str(&expected));
        tkl_buffer_deinit(&surveys[i].lines);
    }
    assert_int_equal(surveys[0].digest, surveys[1].digest);
    tkl_buffer_deinit(&trace);
    tkl_buffer_deinit(&expected);
}

int main(void)
{
    struct CMUnitTest tests[TKL_COUNT_OF(files)];
    for (size_t i = 0; i < TKL_COUNT_OF(files); i++)
        tests[i] =
            (struct CMUnitTest){files[i], gives_expected_values, .initial_state = (void *)files[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
