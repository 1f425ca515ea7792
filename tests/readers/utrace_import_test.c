// Unreal traces in the model: CPU scopes, frames and threads.
#include "base/random.h"
#include "model/rows.h"
#include "readers/support/utrace_model.h"
#include "readers/support/utrace_writer.h"
#include "readers/utrace/analyzers/format.h"
#include "readers/utrace/clock.h"

#define GHZ 1000000000

// clang-format off
static const struct utrace_type
    scoped = {30, "Cpu", "S", TKL_UTRACE_NO_SYNC},
    end_thread = {31, "CpuProfiler", "EndThread", TKL_UTRACE_NO_SYNC, {{"Cycle", U64}}},
    metadata_spec = {32, "CpuProfiler", "MetadataSpec", UTRACE_IMPORTANT,
                     {{"Id", U32}, {"Name", ANSI}, {"NameFormat", ANSI}, {"FieldNames", BYTES}}},
    metadata = {33, "CpuProfiler", "Metadata", UTRACE_QUIET,
                {{"Id", U32}, {"SpecId", U32}, {"Metadata", BYTES}}},
    fname = {34, "Strings", "FName", UTRACE_QUIET | TKL_UTRACE_DEFINITION,
             {{"Id", U32, TKL_UTRACE_DEFINITION_ID}, {"DisplayWide", WIDE}, {"DisplayAnsi", ANSI}}},
    load = {35, "Cpu", "Load", UTRACE_QUIET,
            {{"Asset", U32, TKL_UTRACE_REFERENCE, 34}, {"Path", ANSI}, {"Delta", I32}, {"Ids", BYTES}}};
// clang-format on

static void name_timer(struct utrace_writer *w, unsigned id, const char *name)
{
    UTRACE_EVENT(w, 1, &utrace_spec, {id}, {.bytes = tkl_str_of(name)});
    utrace_flush(w, 1);
}

static void start(struct utrace_writer *w, uint64_t frequency)
{
    utrace_start(w, 7, frequency);
    const struct utrace_type *types[] = {&scoped,   &end_thread, &metadata_spec,
                                         &metadata, &fname,      &load};
    for (size_t i = 0; i < TKL_COUNT_OF(types); i++)
        utrace_declare(w, types[i]);
    name_timer(w, 1, "A");
    name_timer(w, 2, "B");
}

// Frees the writer, and the records if there are any.
static struct utrace_model finish(struct utrace_writer *w, struct utrace_records *records)
{
    if (records) {
        utrace_send(w, 2, records);
        tkl_buffer_deinit(&records->bytes);
    }
    utrace_flush_all(w);
    struct utrace_model model = utrace_model_read(tkl_buffer_str(&w->file), 0);
    utrace_writer_deinit(w);
    return model;
}

static void expect(struct utrace_writer *w, struct utrace_records *records, const char *zones,
                   const char *stat, int64_t value)
{
    struct utrace_model model = finish(w, records);
    assert_text(utrace_model_zones(&model), zones);
    assert_int_equal(stat ? utrace_model_stat(&model, stat) : utrace_model_losses(&model), value);
    utrace_model_deinit(&model);
}

TEST(cycles_convert_exactly)
{
    uint64_t seed = 1;
    for (unsigned i = 0; i < 200000; i++) {
        uint64_t frequency = 1 + (tkl_random(&seed) >> (2 + i % 62));
        int64_t cycles = (int64_t)tkl_random(&seed) >> i / 62 % 64;
        struct tkl_utrace_clock clock = tkl_utrace_clock_of(5, frequency);
        require(tkl_utrace_clock_ns(&clock, 5 + (uint64_t)cycles) ==
                tkl_scale(cycles, GHZ, frequency));
    }
    struct utrace_writer w;
    struct utrace_records records = {0};
    start(&w, 24000000);
    utrace_begin(&records, 1, 1);
    utrace_end(&records, 24000003);
    expect(&w, &records, "A 41+1000000084;", NULL, 0);
}

TEST(coroutines_and_the_end_of_a_thread)
{
    struct utrace_writer w;
    struct utrace_records records = {0};
    start(&w, GHZ);
    utrace_end(&records, 5);
    utrace_begin(&records, 10, 1);
    utrace_record(&records, 20, 3);
    tkl_buffer_put_str(&records.bytes, TKL_STR("\x77\1"));
    utrace_record(&records, 30, 2);
    tkl_buffer_put_u8(&records.bytes, 1);
    utrace_begin(&records, 40, 9);
    utrace_send(&w, 2, &records);
    UTRACE_EVENT(&w, 2, &end_thread, {UTRACE_START_CYCLE + 50});
    utrace_begin(&records, 60, 2);
    expect(&w, &records, "A 10+40;.Coroutine 20+10;..<unknown> 20+10;.<unknown 9> 40+10;",
           "unmatched_ends", 1);
}

// Enough batches, of stray ends in the longest encoding, that the reader settles its lanes.
static void send_filler(struct utrace_writer *w)
{
    struct utrace_records records = {0};
    for (unsigned batch = 0; batch < 300; batch++) {
        for (unsigned i = 0; i < 6000; i++)
            tkl_buffer_put(&records.bytes, "\x80\x80\x80\x80\x80\x80\x80\x80\x80", 10);
        utrace_send(w, 4, &records);
        utrace_flush(w, 4);
    }
    tkl_buffer_deinit(&records.bytes);
}

TEST(metadata_and_specs_may_follow_their_scopes)
{
    for (int much_later = 0; much_later < 2; much_later++) {
        struct utrace_writer w;
        struct utrace_records records = {0};
        start(&w, GHZ);
        utrace_record(&records, 10, 1);
        tkl_buffer_put_u8(&records.bytes, 7 << 1 | 1);
        utrace_begin(&records, 20, 4);
        utrace_end(&records, 30);
        utrace_send(&w, 2, &records);
        UTRACE_EVENT(&w, 2, &end_thread, {0});
        utrace_flush(&w, 2);
        if (much_later)
            send_filler(&w);
        name_timer(&w, 4, "Late");
        UTRACE_EVENT(&w, 3, &metadata, {7}, {3}, {.bytes = TKL_STR("\x63map\x38\x63")});
        utrace_flush(&w, 3);
        UTRACE_EVENT(&w, 1, &metadata_spec, {3}, {0}, {.bytes = TKL_STR("Draw %s (%d)")},
                     {.bytes = TKL_STR("\x64What\x61N")});
        expect(&w, &records, "Draw 10+20 What=map N=-100 label=Draw map (-100);.Late 20+10;", NULL,
               0);
    }
}

TEST(a_batch_may_be_for_a_virtual_thread)
{
    const struct utrace_type context = {
        40, "CpuProfiler", "NextBatchContext", TKL_UTRACE_NO_SYNC, {{"ThreadId", U32}}};
    struct utrace_writer w;
    struct utrace_records records = {0};
    start(&w, GHZ);
    utrace_declare(&w, &context);
    UTRACE_EVENT(&w, 2, &context, {2});
    utrace_begin(&records, 20, 1);
    utrace_send(&w, 2, &records);
    utrace_begin(&records, 10, 1);
    expect(&w, &records, "A 20-1;A 10-1;", NULL, 0);
}

TEST(ue4_has_attached_batches_and_stamps_that_are_steps)
{
    // clang-format off
    const struct utrace_type
        spec = {40, "CpuProfiler", "EventSpec", 0, {{"Id", U32}, {"CharSize", U8}}},
        capture = {41, "CpuProfiler", "EndCapture", TKL_UTRACE_NO_SYNC},
        timing = {42, "$Trace", "ThreadTiming", TKL_UTRACE_NO_SYNC, {{"BaseTimestamp", U64}}};
    // clang-format on
    const struct utrace_type *types[] = {&spec, &capture, &timing, &scoped};
    struct utrace_writer w;
    utrace_start(&w, 4, GHZ);
    for (size_t i = 0; i < TKL_COUNT_OF(types); i++)
        utrace_declare(&w, types[i]);
    UTRACE_EVENT(&w, 2, &spec, {1}, {2}, {.bytes = TKL_STR("W\0\0\0")});
    UTRACE_EVENT(&w, 2, &timing, {100});
    for (unsigned thread = 2; thread <= 3; thread++) { // the second has lost its base
        tkl_buffer_put_uint(&w.threads[thread], 5 << 8 | 2 << 1, 8);
        UTRACE_EVENT(&w, thread, &scoped, {0});
        tkl_buffer_put_uint(&w.threads[thread], 7 << 8 | 4 << 1, 8);
    }
    struct tkl_buffer records = {0};
    const uint64_t numbers[] = {(UTRACE_START_CYCLE + 90) << 1 | 1, 1, 30 << 1 | 1, 1};
    for (size_t i = 0; i < TKL_COUNT_OF(numbers); i++)
        tkl_buffer_put_varint(&records, numbers[i]);
    UTRACE_EVENT(&w, 2, &capture, {.bytes = tkl_buffer_str(&records)});
    tkl_buffer_deinit(&records);
    expect(&w, NULL, "W 90+30;.S 105+7;.W 120+0;S 90+7;", "utrace_scopes_with_estimated_times", 1);
}

TEST(scoped_events_have_their_fields_as_arguments)
{
    struct utrace_writer w;
    struct utrace_records records = {0};
    start(&w, GHZ);
    utrace_scope(&w, 2, true, 10);
    UTRACE_EVENT(&w, 2, &load, {5}, {.bytes = TKL_STR("/a")}, {(uint64_t)-1},
                 {.bytes = TKL_STR("\3\4")});
    utrace_scope(&w, 2, false, 30);
    utrace_end(&records, 20); // of a scope from before the connection
    UTRACE_EVENT(&w, 3, &fname, {5}, {0}, {.bytes = TKL_STR("Tree")});
    expect(&w, &records, "Load 10+20 Asset=Tree Path=/a Delta=-1 Ids[0]=3 Ids[1]=4;",
           "unmatched_ends", 1);
}

TEST(damage_leaves_open_scopes_unfinished_and_later_ones_right)
{
    for (int in_batch = 0; in_batch < 2; in_batch++) {
        struct utrace_writer w;
        struct utrace_records records = {0};
        start(&w, GHZ);
        utrace_begin(&records, 10, 1);
        if (in_batch)
            utrace_record(&records, 15, 1);
        utrace_send(&w, 2, &records);
        if (!in_batch)
            tkl_buffer_put_u8(&w.threads[2], 0);
        utrace_flush(&w, 2);
        utrace_end(&records, 20);
        utrace_begin(&records, 30, 2);
        utrace_end(&records, 35);
        expect(&w, &records, "A 10-1;B 30+5;",
               in_batch ? "utrace_bad_cpu_batches" : "utrace_damaged_thread_bytes", 1);
    }
}

TEST(a_scope_whose_batch_never_came_does_not_take_a_scoped_events_end)
{
    struct utrace_writer w;
    struct utrace_records records = {0};
    start(&w, GHZ);
    utrace_scope(&w, 2, true, 10);
    UTRACE_EVENT(&w, 2, &scoped, {0});
    utrace_begin(&records, 20, 1);
    utrace_send(&w, 2, &records);
    utrace_scope(&w, 2, false, 90);
    expect(&w, &records, "S 10+80;.A 20-1;", NULL, 0);
}

struct truth {
    int64_t ts, dur;
    unsigned timer; // 0 for a scoped event
};

static int compare_truths(const void *a, const void *b)
{
    const struct truth *x = a, *y = b;
    return x->ts != y->ts     ? TKL_ORDER(x->ts, y->ts)
           : x->dur != y->dur ? TKL_ORDER(x->dur, y->dur)
                              : TKL_ORDER(x->timer, y->timer);
}

// Most events share their cycle with others. Timer 3 is never named, which parks the workers.
TEST(both_sources_keep_their_durations_through_ties)
{
    enum {
        COUNT = 200000,
        MAX_DEPTH = 12
    };
    struct utrace_writer w;
    struct utrace_records records = {0};
    struct truth *truths = calloc((size_t)2 * COUNT, sizeof *truths);
    require(truths);
    struct truth *open[MAX_DEPTH], *found = truths + COUNT;
    uint64_t seed = 1, time = 1;
    start(&w, GHZ);
    for (size_t depth = 0, count = 0; count < COUNT || depth;) {
        time += tkl_random_below(&seed, 3) == 0;
        bool begins = count < COUNT && (!depth || (depth < MAX_DEPTH && (tkl_random(&seed) & 1)));
        struct truth *truth = begins ? open[depth++] = &truths[count++] : open[--depth];
        if (begins)
            *truth = (struct truth){(int64_t)time, 0, (unsigned)tkl_random_below(&seed, 4)};
        truth->dur = (int64_t)time - truth->ts;
        if (!truth->timer)
            utrace_scope(&w, 2, begins, time);
        if (!truth->timer && begins)
            UTRACE_EVENT(&w, 2, &scoped, {0});
        else if (truth->timer && begins)
            utrace_begin(&records, time, truth->timer);
        else if (truth->timer)
            utrace_end(&records, time);
        if (records.bytes.size > 240 || !depth)
            utrace_send(&w, 2, &records);
        if (w.threads[2].size > 3000)
            utrace_flush(&w, 2);
    }
    struct utrace_model model = finish(&w, &records);
    assert_int_equal(model.zones.count, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        const struct utrace_zone *zone = &model.zones.items[i];
        const char *timers = "SAB<",
                   *timer = strchr(timers, *utrace_model_name(&model, zone->name));
        found[i] = (struct truth){zone->ts, zone->dur, (unsigned)(timer - timers)};
    }
    qsort(truths, COUNT, sizeof *truths, compare_truths);
    qsort(found, COUNT, sizeof *found, compare_truths);
    for (size_t i = 0; i < COUNT; i++)
        require(compare_truths(&truths[i], &found[i]) == 0);
    assert_int_equal(utrace_model_losses(&model), 0);
    utrace_model_deinit(&model);
    free(truths);
}

TEST(frames_are_numbered_within_their_series)
{
    struct utrace_writer w;
    start(&w, GHZ);
    UTRACE_EVENT(&w, 2, &utrace_end_frame, {UTRACE_START_CYCLE + 5}, {0});
    UTRACE_EVENT(&w, 2, &utrace_begin_frame, {UTRACE_START_CYCLE + 10}, {0});
    UTRACE_EVENT(&w, 3, &utrace_begin_frame, {UTRACE_START_CYCLE + 15}, {1});
    UTRACE_EVENT(&w, 2, &utrace_end_frame, {UTRACE_START_CYCLE + 20}, {0});
    UTRACE_EVENT(&w, 2, &utrace_begin_frame, {UTRACE_START_CYCLE + 21}, {0});
    UTRACE_EVENT(&w, 3, &utrace_end_frame, {UTRACE_START_CYCLE + 22}, {1});
    struct utrace_model model = finish(&w, NULL);
    struct tkl_row_scan scan = {model.trace, TKL_KIND_FRAME, INT64_MIN, INT64_MAX};
    for (const struct tkl_frame *frame; (frame = tkl_row_scan_next(&scan));)
        tkl_buffer_printf(&model.text, "%s %d %d%+d;", utrace_model_name(&model, frame->series),
                          (int)frame->number, (int)frame->ts, (int)frame->dur);
    assert_text(tkl_buffer_str(&model.text), "game 0 10+10;render 0 15+7;game 1 21-1;");
    utrace_model_deinit(&model);
}

TEST(the_oldest_traces_name_threads_by_system_id)
{
    // clang-format off
    const struct utrace_type
        game = {30, "Misc", "RegisterGameThread", 0, {{"ThreadId", U32}}},
        create = {31, "Misc", "CreateThread", 0, {{"CurrentThreadId", U32}, {"CreatedThreadId", U32}}},
        begin = {32, "Misc", "BeginThreadGroupScope", 0, {{"CurrentThreadId", U32}}},
        end = {33, "Misc", "EndThreadGroupScope", 0, {{"CurrentThreadId", U32}}},
        set = {34, "Misc", "SetThreadGroup", 0, {{"ThreadId", U32}}};
    // clang-format on
    const struct utrace_type *types[] = {&game, &create, &begin, &end, &set};
    struct utrace_writer w;
    utrace_start(&w, 3, GHZ);
    for (size_t i = 0; i < TKL_COUNT_OF(types); i++)
        utrace_declare(&w, types[i]);
    UTRACE_EVENT(&w, 1, &game, {70});
    UTRACE_EVENT(&w, 1, &begin, {70}, {.bytes = TKL_STR("Pool")});
    UTRACE_EVENT(&w, 1, &create, {70}, {71}, {.bytes = TKL_STR("a\0\0\0")});
    UTRACE_EVENT(&w, 1, &end, {70});
    UTRACE_EVENT(&w, 1, &create, {70}, {72}, {.bytes = TKL_STR("b\0\0\0")});
    UTRACE_EVENT(&w, 1, &set, {70}, {.bytes = TKL_STR("Main")});
    UTRACE_EVENT(&w, 1, &utrace_thread_info, {4}, {73}, {(uint64_t)-9}, {.bytes = TKL_STR("c\0")});
    struct utrace_model model = finish(&w, NULL);
    size_t count;
    const struct tkl_thread *threads = tkl_trace_table(model.trace, TKL_KIND_THREAD, &count);
    for (size_t i = TKL_IDLE + 1; i < count; i++)
        tkl_buffer_printf(&model.text, "%d %s/%s %d;", (int)threads[i].tid,
                          utrace_model_name(&model, threads[i].group_name),
                          utrace_model_name(&model, threads[i].name), (int)threads[i].sort_hint);
    assert_text(tkl_buffer_str(&model.text), "70 Main/GameThread 0;71 Pool/a 0;72 /b 0;73 /c -9;");
    utrace_model_deinit(&model);
}

TEST(formats_trust_the_values_over_the_conversions)
{
    const struct tkl_utrace_format_value values[] = {
        {TKL_UTRACE_FORMAT_INTEGER, 4, .integer = 0xfffffffb},
        {TKL_UTRACE_FORMAT_REAL, .real = 13.456},
        {TKL_UTRACE_FORMAT_TEXT, .text = TKL_STR("größe")},
    };
    const char *const cases[][2] = {
        {"%d %.2f %s 100%%", "-5 13.46 größe 100%"},
        {"%llu|%+08.1f|%-6.3s|", "4294967291|+00013.5|grö   |"},
        {"%#X %.1e %7ls", "0XFFFFFFFB 1.3e+01   größe"},
        {"%05I64d %d %f %d", "-0005 13.456 größe %d"},
        {"%*g|%n %", "13.456|%n %"},
        {"%s %s", "-5 13.456"},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(cases); i++) {
        struct tkl_buffer out = {0};
        tkl_utrace_format(&out, tkl_str_of(cases[i][0]), values, TKL_COUNT_OF(values));
        assert_text(tkl_buffer_str(&out), cases[i][1]);
        tkl_buffer_deinit(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycles_convert_exactly),
        cmocka_unit_test(coroutines_and_the_end_of_a_thread),
        cmocka_unit_test(metadata_and_specs_may_follow_their_scopes),
        cmocka_unit_test(a_batch_may_be_for_a_virtual_thread),
        cmocka_unit_test(ue4_has_attached_batches_and_stamps_that_are_steps),
        cmocka_unit_test(scoped_events_have_their_fields_as_arguments),
        cmocka_unit_test(damage_leaves_open_scopes_unfinished_and_later_ones_right),
        cmocka_unit_test(a_scope_whose_batch_never_came_does_not_take_a_scoped_events_end),
        cmocka_unit_test(both_sources_keep_their_durations_through_ties),
        cmocka_unit_test(frames_are_numbered_within_their_series),
        cmocka_unit_test(the_oldest_traces_name_threads_by_system_id),
        cmocka_unit_test(formats_trust_the_values_over_the_conversions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
