// trace.dat and the kernel's binary events, on assembled files.
#include <inttypes.h>

#include "model/args.h"
#include "model/rows.h"
#include "readers/open.h"
#include "readers/support/tracedat_writer.h"
#include "readers/support/utrace_model.h"

#define PAGE_BYTES 256
#define SECOND UINT64_C(1000000000)

// clang-format off
static const struct dat_writer layouts[] = {
    {6, false, NULL, 8, PAGE_BYTES},   {6, true, NULL, 4, PAGE_BYTES},
    {7, false, "none", 4, PAGE_BYTES}, {7, true, "zstd", 8, PAGE_BYTES},
    {7, false, "zlib", 8, PAGE_BYTES},
};
// clang-format on

static void mark(struct dat_writer *dat, unsigned cpu, uint64_t ts, const char *text)
{
    DAT_EVENT(dat, cpu, ts, 7, PRINT, {0}, DAT_TEXT(text));
}

static struct utrace_model load(struct dat_writer *dat)
{
    struct utrace_model model = utrace_model_read(dat_finish(dat), 0);
    tkl_buffer_deinit(&dat->file);
    return model;
}

static void expect(struct utrace_model model, const char *zones, const char *stat, int64_t count)
{
    assert_text(utrace_model_zones(&model), zones);
    assert_int_equal(utrace_model_stat(&model, stat), count);
    assert_int_equal(utrace_model_losses(&model), count);
    utrace_model_deinit(&model);
}

static void expect_zones(struct dat_writer *dat, const char *zones)
{
    expect(load(dat), zones, "", 0);
}

// Each row of `event` as "NAME KEY=VALUE;".
static void expect_events(struct dat_writer *dat, const char *events)
{
    struct utrace_model model = load(dat);
    struct tkl_row_scan scan = {model.trace, TKL_KIND_EVENT, INT64_MIN, INT64_MAX};
    for (const struct tkl_event *event; (event = tkl_row_scan_next(&scan));) {
        tkl_buffer_printf(&model.text, "%s", utrace_model_name(&model, event->name));
        struct tkl_cursor set = tkl_cursor_of(tkl_rows_bytes(&scan.rows, scan.row - 1));
        for (struct tkl_arg arg; tkl_args_next(&set, &arg);) {
            tkl_buffer_printf(&model.text, " %s=", utrace_model_name(&model, arg.key));
            if (arg.type == TKL_ARG_TYPE_TEXT)
                tkl_buffer_put_str(&model.text, arg.text);
            else
                tkl_buffer_printf(&model.text, "%" PRId64, arg.integer);
        }
        tkl_buffer_put_u8(&model.text, ';');
    }
    assert_text(tkl_buffer_str(&model.text), events);
    utrace_model_deinit(&model);
}

TEST(cpus_merge_by_time_in_every_layout)
{
    char wide[160] = "B|7|";
    memset(wide + 4, 'w', 150);
    struct tkl_buffer zones = {0};
    tkl_buffer_printf(&zones, "outer 10+2999999990;.%s 20+10;.late 1000000000+1000000000;%c",
                      wide + 4, 0);
    for (size_t i = 0; i < TKL_COUNT_OF(layouts); i++) {
        struct dat_writer dat = layouts[i];
        mark(&dat, 1, 10, "B|7|outer\n");
        mark(&dat, 0, 20, wide);
        mark(&dat, 3, 30, "E\n");
        mark(&dat, 3, SECOND, "B|7|late");
        mark(&dat, 0, 2 * SECOND, "E");
        mark(&dat, 0, 3 * SECOND, "E");
        expect_zones(&dat, (const char *)zones.data);
    }
    tkl_buffer_deinit(&zones);
}

TEST(discarded_records_are_passed_over)
{
    for (size_t i = 0; i < TKL_COUNT_OF(layouts); i++) {
        struct dat_writer dat = layouts[i];
        struct dat_ring *ring = &dat.rings[0][0];
        mark(&dat, 0, 10, "B|7|a");
        dat_put_head(&dat, ring, 29, 3);
        dat_put(&dat, &ring->records, 8, 4);
        dat_put(&dat, &ring->records, UINT32_MAX, 4);
        ring->ts += 3;
        mark(&dat, 0, 20, "E");
        dat_put_head(&dat, ring, 29, 0);
        dat_put(&dat, &ring->records, UINT32_MAX, 4);
        expect_zones(&dat, "a 10+10;");
    }
}

TEST(fields_of_every_kind_become_arguments)
{
    for (size_t i = 0; i < TKL_COUNT_OF(layouts); i++) {
        struct dat_writer dat = layouts[i];
        dat.kallsyms = "c0002000 d data\nc0001000 T schedule\t[module]\n";
        dat.printk = "0xc0003000 : \"a \\\"label\\\"\"\n";
        uint64_t rest = 26 + 2 * dat.long_bytes;
        struct dat_value values[] = {{(uint64_t)-2},         {0x00050005},
                                     {4 << 16 | rest},       {3 << 16 | (rest + 4 - 22)},
                                     {4 << 16 | (rest + 7)}, {0xc0001010},
                                     {0xc0003000},           {0, TKL_STR("one\0up\0\1\1\1\1")}};
        dat_event(&dat, 0, 10, 7, DAT_KINDS, values);
        values[2].number = 4 << 16 | 5000; // outside the payload
        values[4].number = 0;
        values[5].number = 0xc0002010;
        values[6].number = 1;
        dat_event(&dat, 0, 20, 7, DAT_KINDS, values);
        expect_events(&dat, "kinds small=-2 pair[0]=5 pair[1]=5 far=one near=up list[0]=16843009 "
                            "site=schedule label=a \"label\";"
                            "kinds small=-2 pair[0]=5 pair[1]=5 near=up site=3221233680 label=1;");
    }
}

TEST(printk_messages_are_formatted)
{
    for (size_t i = 0; i < TKL_COUNT_OF(layouts); i++) {
        struct dat_writer dat = layouts[i];
        dat.kallsyms = "1000 t tick\n";
        dat.printk = "0x3000 : \"%s: %-3d%% %c %llx in %pS.\"\n";
        struct tkl_buffer packed = {0};
        tkl_buffer_put(&packed, "fps\0", 4);
        dat_put(&dat, &packed, (uint64_t)-5, 4);
        tkl_buffer_put(&packed, "x\0\0\0", 4);
        dat_put(&dat, &packed, 0xabcdef0123, 8);
        dat_put(&dat, &packed, 0x1004, dat.long_bytes);
        DAT_EVENT(&dat, 0, 10, 7, BPRINT, {0x1001}, {0x3000}, {0, tkl_buffer_str(&packed)});
        tkl_buffer_deinit(&packed);
        expect_events(&dat, "bprint ip=tick fmt=%s: %-3d%% %c %llx in %pS. "
                            "buf=fps: -5% x abcdef0123 in tick.;");
    }
}

TEST(a_zone_that_spans_a_loss_is_unfinished)
{
    for (size_t i = 0; i < TKL_COUNT_OF(layouts); i++) {
        struct dat_writer dat = layouts[i];
        mark(&dat, 0, 10, "B|7|a");
        dat_lose(&dat, 0, 42);
        mark(&dat, 1, 20, "E"); // inside the gap
        mark(&dat, 0, 30, "B|7|b");
        mark(&dat, 0, 40, "E");
        expect(load(&dat), "a 10-1;b 30+10;", "ftrace_events_lost", 42);
    }
    struct dat_writer dat = layouts[0];
    dat_lose(&dat, 0, -1);
    mark(&dat, 0, 10, "I|7|a");
    expect(load(&dat), "a 10+0;", "ftrace_gaps", 1);
}

TEST(statistics_add_the_losses_that_pages_do_not_tell)
{
    struct dat_writer dat = layouts[0];
    dat_option(&dat, 2, TKL_STR("CPU: 0\noverrun: 50\ncommit overrun: 0\ndropped events: 3\n\0"));
    dat_lose(&dat, 0, 42);
    mark(&dat, 0, 10, "I|7|a");
    expect(load(&dat), "a 10+0;", "ftrace_events_lost", 53);
}

TEST(instances_merge_and_what_both_recorded_counts_once)
{
    for (size_t i = 0; i < TKL_COUNT_OF(layouts); i++) {
        struct dat_writer dat = layouts[i];
        mark(&dat, 0, 10, "B|7|a");
        mark(&dat, 0, 40, "E");
        dat.instance = 1;
        mark(&dat, 0, 11, "B|7|a");
        mark(&dat, 2, 20, "I|7|b");
        mark(&dat, 2, 21, "I|7|b");
        expect_zones(&dat, "a 10+30;.b 20+0;.b 21+0;");
    }
}

static void put_numbers(struct dat_writer *dat, unsigned option, const char *sizes,
                        const uint64_t *numbers)
{
    struct tkl_buffer bytes = {0};
    for (; *sizes; sizes++)
        dat_put(dat, &bytes, *numbers++, (size_t)(*sizes - '0'));
    dat_option(dat, option, tkl_buffer_str(&bytes));
    tkl_buffer_deinit(&bytes);
}

TEST(clocks_are_scaled_and_offset)
{
    for (size_t i = 0; i < TKL_COUNT_OF(layouts); i++) {
        struct dat_writer dat = layouts[i];
        dat.clock = dat.version == 6 ? "local [x86-tsc]\n" : "x86-tsc";
        struct dat_writer unscaled = dat;
        put_numbers(&dat, 14, "448", (uint64_t[]){3, 1, 0});
        dat_option(&dat, 1, TKL_STR("0x10\0"));
        dat_option(&dat, 7, TKL_STR("-7\0"));
        mark(&dat, 0, 100, "I|7|a");
        expect_zones(&dat, "a 16143+0;");
        mark(&unscaled, 0, 100, "I|7|a");
        expect(load(&unscaled), "a 100+0;", "tracedat_clock_unscaled", 1);
    }
}

TEST(a_guest_is_put_on_its_hosts_clock)
{
    struct dat_writer dat = layouts[3];
    put_numbers(&dat, 12, "8444888888888",
                (uint64_t[]){1, 1, 1, 3, 100, 200, 300, 1000, 1010, 990, 1, 1, 1});
    mark(&dat, 0, 150, "I|7|a");
    mark(&dat, 0, 250, "I|7|b");
    expect_zones(&dat, "a 1155+0;b 1250+0;");
}

TEST(lists_give_names_and_processes)
{
    for (unsigned option = 8; option <= 32; option += 24) {
        struct dat_writer dat = layouts[0];
        dat.comms = "5 game\n7 Render Thread\n9 absent\n";
        dat_option(&dat, option, TKL_STR("7 5\n9 9\n\0"));
        mark(&dat, 0, 10, "hello");
        struct utrace_model model = load(&dat);
        size_t count;
        const struct tkl_thread *threads = tkl_trace_table(model.trace, TKL_KIND_THREAD, &count);
        assert_int_equal(count, 2);
        assert_string_equal(utrace_model_name(&model, threads[1].name), "Render Thread");
        const struct tkl_process *process =
            tkl_trace_row(model.trace, TKL_KIND_PROCESS, threads[1].upid);
        require(process);
        assert_int_equal(process->pid, 5);
        assert_string_equal(utrace_model_name(&model, process->name), "game");
        utrace_model_deinit(&model);
    }
}

// GPU work.

#define AMD(dat, ts, STEP, job) \
    DAT_EVENT(dat, 0, ts, 7, AMD_##STEP, {job}, DAT_TEXT("gfx"), {9}, {job})
#define OLD(dat, ts, STEP, job, fence) \
    DAT_EVENT(dat, 0, ts, 7, OLD_##STEP, {job}, DAT_TEXT("gfx"), {fence})
#define NEW(dat, ts, STEP, device, job) \
    DAT_EVENT(dat, 0, ts, 7, NEW_##STEP, DAT_TEXT(device), DAT_TEXT("gfx"), {9}, {job})

// Each zone as "TRACK TS+DUR;".
static void expect_jobs(struct dat_writer *dat, const char *jobs, int64_t flows)
{
    struct utrace_model model = load(dat);
    for (size_t i = 0; i < model.zones.count; i++) {
        const struct utrace_zone *zone = &model.zones.items[i];
        const struct tkl_track *track = tkl_trace_row(model.trace, TKL_KIND_TRACK, zone->track_id);
        assert_int_equal(zone->depth, 0);
        tkl_buffer_printf(&model.text, "%s %" PRId64 "%+" PRId64 ";",
                          utrace_model_name(&model, track->name ? track->name : zone->name),
                          zone->ts, zone->dur);
    }
    assert_text(tkl_buffer_str(&model.text), jobs);
    assert_int_equal(tkl_trace_row_count(model.trace, TKL_KIND_FLOW), flows);
    utrace_model_deinit(&model);
}

enum family {
    AMDGPU = 1,
    OLD_DRM = 2,
    NEW_DRM = 4,
};

static void add_step(struct dat_writer *dat, unsigned families, uint64_t ts, int step, uint64_t job)
{
    if (step == 2 && families & AMDGPU)
        DAT_EVENT(dat, 0, ts, 0, SIGNALED, {9}, {job});
    if (step == 2 && families & OLD_DRM)
        DAT_EVENT(dat, 0, ts, 0, OLD_DONE, {0xf000 + job});
    if (step == 2 && families & NEW_DRM)
        DAT_EVENT(dat, 0, ts, 0, NEW_DONE, {9}, {job});
    if (step < 2 && families & AMDGPU)
        step ? AMD(dat, ts, RUN, job) : AMD(dat, ts, SUBMIT, job);
    if (step < 2 && families & OLD_DRM)
        step ? OLD(dat, ts, RUN, job, 0xf000 + job) : OLD(dat, ts, SUBMIT, job, 0xf000 + job);
    if (step < 2 && families & NEW_DRM)
        step ? NEW(dat, ts, RUN, "card0", job) : NEW(dat, ts, SUBMIT, "card0", job);
}

TEST(a_job_starts_when_the_one_before_ends_whoever_tells_of_it)
{
    static const unsigned mixes[] = {AMDGPU, OLD_DRM, NEW_DRM, AMDGPU | OLD_DRM, AMDGPU | NEW_DRM};
    for (size_t i = 0; i < TKL_COUNT_OF(mixes); i++) {
        struct dat_writer dat = layouts[i];
        add_step(&dat, mixes[i], 10, 0, 1);
        add_step(&dat, mixes[i], 12, 0, 2);
        add_step(&dat, mixes[i], 20, 1, 1);
        add_step(&dat, mixes[i], 25, 1, 2);
        add_step(&dat, mixes[i], 50, 2, 1);
        add_step(&dat, mixes[i], 55, 2, 99);
        add_step(&dat, mixes[i], 70, 2, 2);
        expect_jobs(&dat,
                    "gpu submit 10+0;gpu submit 12+0;gfx 20+30;gfx 50+20;"
                    "gfx queue 10+10;gfx queue 12+38;",
                    4);
    }
}

TEST(jobs_whose_ends_are_missing_stay_unfinished_and_in_place)
{
    struct dat_writer dat = layouts[0];
    OLD(&dat, 10, RUN, 1, 0xf0);
    OLD(&dat, 20, RUN, 2, 0xf0); // the same fence again
    DAT_EVENT(&dat, 0, 30, 0, OLD_DONE, {0xf0});
    add_step(&dat, AMDGPU, 40, 1, 3); // overtaken
    add_step(&dat, AMDGPU, 50, 1, 4);
    add_step(&dat, AMDGPU, 60, 2, 4);
    add_step(&dat, AMDGPU, 70, 1, 5);
    dat_lose(&dat, 0, 5);
    add_step(&dat, AMDGPU, 900, 2, 5);
    add_step(&dat, AMDGPU, 910, 0, 6);
    expect_jobs(&dat,
                "gfx 10-1;gfx 20+10;gfx 40-1;gfx 50+10;gfx 70-1;gpu submit 910+0;gfx queue 910-1;",
                1);
}

TEST(each_device_has_its_own_rings)
{
    struct dat_writer dat = layouts[0];
    NEW(&dat, 10, RUN, "card0", 1);
    NEW(&dat, 15, RUN, "card1", 2);
    add_step(&dat, NEW_DRM, 30, 2, 1);
    add_step(&dat, NEW_DRM, 40, 2, 2);
    DAT_EVENT(&dat, 0, 50, 0, VBLANK, {1}, {600});
    expect_jobs(&dat, "gfx 10+20;gfx (card1) 15+25;vblank-1 50+0;", 0);
}

TEST(more_open_jobs_than_are_remembered_are_all_kept)
{
    struct dat_writer dat = layouts[0];
    for (uint64_t job = 0; job < 70000; job++)
        add_step(&dat, AMDGPU, 10 * job, 1, job);
    add_step(&dat, AMDGPU, 700000, 2, 0); // has been given up
    struct utrace_model model = load(&dat);
    require(model.zones.count == 70000);
    for (size_t i = 0; i < model.zones.count; i++)
        require(model.zones.items[i].ts == 10 * (int64_t)i && model.zones.items[i].dur == -1);
    utrace_model_deinit(&model);
}

// Damage.

#define INSTANTS 30

static struct tkl_str sample(struct dat_writer *dat)
{
    for (unsigned i = 0; i < INSTANTS; i++)
        mark(dat, i % 2, 100 + i, "I|7|a");
    return dat_finish(dat);
}

static struct tkl_trace *try_read(struct tkl_str bytes, struct tkl_error *err)
{
    struct tkl_input *input = tkl_input_open_memory(bytes, 0, err);
    struct tkl_trace *trace = input ? tkl_trace_read(input, NULL, err) : NULL;
    tkl_input_close(input);
    return trace;
}

TEST(a_file_cut_at_any_byte_gives_what_precedes_the_cut)
{
    for (size_t i = 0; i < TKL_COUNT_OF(layouts); i++) {
        struct dat_writer dat = layouts[i];
        struct tkl_str whole = sample(&dat);
        int64_t most = 0;
        for (size_t size = 10; size < whole.size; size++) {
            struct tkl_error err;
            struct utrace_model model = {try_read((struct tkl_str){whole.data, size}, &err)};
            if (!model.trace) {
                assert_int_equal(most, 0);
                assert_int_equal(err.kind, TKL_ERROR_TRUNCATED);
                continue;
            }
            int64_t count = tkl_trace_row_count(model.trace, TKL_KIND_ZONES);
            require(count >= most && count > 0 && utrace_model_losses(&model) > 0);
            most = count;
            utrace_model_deinit(&model);
        }
        assert_int_equal(most, INSTANTS);
        tkl_buffer_deinit(&dat.file);
    }
}

TEST(a_damaged_page_loses_only_itself)
{
    struct dat_writer dat = layouts[0];
    mark(&dat, 0, 10, "B|7|a");
    dat_lose(&dat, 0, 0);
    mark(&dat, 0, 20, "E");
    dat_lose(&dat, 0, 0);
    mark(&dat, 0, 30, "I|7|b");
    mark(&dat, 0, 40, "E");
    dat.rings[0][0].pages.data[PAGE_BYTES + 9] = 0x7f;
    expect(load(&dat), "a 10-1;b 30+0;", "tracedat_damaged", 1);
}

TEST(what_cannot_be_read_is_named)
{
    static const struct {
        size_t at;
        char byte;
        const char *message;
    } faults[] = {
        {10, '8', "is a trace.dat of version 8; tickline reads 6 and 7"},
        {15, 0, "page size is 0, not between 64 and 16777216"},
        {18, 'x', "is compressed with 'xlib'; tickline reads zstd and zlib"},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(faults); i++) {
        struct dat_writer dat = layouts[4];
        struct tkl_str bytes = sample(&dat);
        dat.file.data[faults[i].at] = (uint8_t)faults[i].byte;
        struct tkl_error err;
        assert_null(try_read(bytes, &err));
        assert_string_equal(err.message, faults[i].message);
        tkl_buffer_deinit(&dat.file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_merge_by_time_in_every_layout),
        cmocka_unit_test(discarded_records_are_passed_over),
        cmocka_unit_test(fields_of_every_kind_become_arguments),
        cmocka_unit_test(printk_messages_are_formatted),
        cmocka_unit_test(a_zone_that_spans_a_loss_is_unfinished),
        cmocka_unit_test(statistics_add_the_losses_that_pages_do_not_tell),
        cmocka_unit_test(instances_merge_and_what_both_recorded_counts_once),
        cmocka_unit_test(clocks_are_scaled_and_offset),
        cmocka_unit_test(a_guest_is_put_on_its_hosts_clock),
        cmocka_unit_test(lists_give_names_and_processes),
        cmocka_unit_test(a_job_starts_when_the_one_before_ends_whoever_tells_of_it),
        cmocka_unit_test(jobs_whose_ends_are_missing_stay_unfinished_and_in_place),
        cmocka_unit_test(each_device_has_its_own_rings),
        cmocka_unit_test(more_open_jobs_than_are_remembered_are_all_kept),
        cmocka_unit_test(a_file_cut_at_any_byte_gives_what_precedes_the_cut),
        cmocka_unit_test(a_damaged_page_loses_only_itself),
        cmocka_unit_test(what_cannot_be_read_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
