#include "support/test.h"

#include "model/builder_state.h"
#include "model/slices.h"
#include "model/support/sample.h"
#include "model/tkl_file.h"
#include "model/trace_state.h"
#include "model/zones.h"

static struct tkl_buffer contents_of(struct tkl_file *file)
{
    struct tkl_error err;
    struct tkl_buffer bytes = {0};
    for (size_t got = 1; got; bytes.size += got)
        assert_ok(tkl_file_read_at(file, (int64_t)bytes.size, tkl_buffer_reserve(&bytes, 1 << 16),
                                   1 << 16, &got, &err));
    tkl_file_close(file);
    return bytes;
}

static struct tkl_buffer save(struct tkl_trace *trace)
{
    struct tkl_error err;
    struct tkl_file file;
    assert_ok(tkl_file_create_scratch(&file, &err) && tkl_trace_save(trace, &file, &err));
    tkl_trace_destroy(trace);
    return contents_of(&file);
}

static struct tkl_trace *load(const struct tkl_buffer *bytes, size_t size, struct tkl_error *error)
{
    struct tkl_error err;
    struct tkl_file file;
    assert_ok(tkl_file_create_scratch(&file, &err) &&
              tkl_file_write_at(&file, 0, bytes->data, size, &err));
    file.size_bytes = (int64_t)size;
    return tkl_trace_load(&file, 0, error);
}

static void check_file(const struct sample *sample, struct tkl_buffer *bytes, size_t size, bool cut)
{
    struct tkl_error err;
    struct tkl_trace *trace = load(bytes, size, &err);
    assert_ok(trace);
    sample_check(sample, trace);
    tkl_trace_verify(trace);
    assert_int_equal(stat_value(trace, "unfinished_file"), cut);
    assert_int_equal(stat_value(trace, "damaged_blocks"), 0);
    tkl_trace_destroy(trace);
}

TEST(a_saved_trace_reads_the_same_with_its_index_without_it_and_saved_again)
{
    struct sample sample;
    struct tkl_buffer bytes = save(sample_trace(&sample, 1, 100000, 200 << 10));
    check_file(&sample, &bytes, bytes.size, false);
    check_file(&sample, &bytes, bytes.size - 1, true);
    struct tkl_error err;
    struct tkl_buffer again = save(load(&bytes, bytes.size, &err));
    check_file(&sample, &again, again.size, false);
    tkl_buffer_deinit(&bytes);
    tkl_buffer_deinit(&again);
    sample_deinit(&sample);
}

TEST(a_recording_is_whole_at_its_last_checkpoint_and_when_finished)
{
    for (int finished = 0; finished < 2; finished++) {
        struct tkl_error err;
        struct tkl_file file;
        assert_ok(tkl_file_create_scratch(&file, &err));
        struct tkl_builder *builder =
            tkl_builder_create(&(struct tkl_builder_options){.output = &file}, &err);
        struct sample sample;
        sample_build(&sample, builder, 2, 50000);
        assert_ok((finished ? tkl_builder_finish : tkl_builder_checkpoint)(builder, &err));
        tkl_builder_destroy(builder);
        struct tkl_buffer bytes = contents_of(&file);
        check_file(&sample, &bytes, bytes.size, !finished);
        tkl_buffer_deinit(&bytes);
        sample_deinit(&sample);
    }
}

// Every zone that survives is right, or is marked as unfinished. Returns how many there are.
static size_t check_survivors(const struct sample *sample, struct tkl_trace *trace)
{
    size_t count, survivors = 0;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    struct tkl_slices slices = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t block = 0; block < streams[i].block_count; block++) {
            tkl_slices_load(&slices, trace, &streams[i], block);
            for (size_t row = slices.own; row < slices.count; row++, survivors++) {
                const struct sample_zone *zone =
                    &sample->zones[streams[i].owner].items[tkl_slices_ordinal(&slices, row)];
                require(slices.ts[row] == zone->ts && slices.depth[row] == zone->depth);
                require(
                    slices.self_dur[row] == TKL_UNFINISHED ||
                    (slices.end_ts[row] == zone->end_ts && slices.self_dur[row] == zone->self_dur));
            }
        }
    }
    tkl_slices_deinit(&slices);
    return survivors;
}

TEST(a_file_cut_at_any_byte_gives_what_came_before_and_says_so)
{
    struct sample sample;
    struct tkl_buffer bytes = save(sample_trace(&sample, 3, 100, 0));
    size_t before = 0;
    for (size_t size = 0; size < bytes.size; size++) {
        struct tkl_error err;
        struct tkl_trace *trace = load(&bytes, size, &err);
        require(trace || (err.kind == TKL_ERROR_TRUNCATED && !before));
        if (!trace)
            continue;
        size_t survivors = check_survivors(&sample, trace);
        require(survivors >= before && stat_value(trace, "unfinished_file") == 1);
        before = survivors;
        tkl_trace_destroy(trace);
    }
    assert_int_equal(before, sample.zones[0].count + sample.zones[1].count + sample.zones[2].count);
    tkl_buffer_deinit(&bytes);
    sample_deinit(&sample);
}

TEST(any_damaged_byte_costs_one_block_at_most_and_never_silently)
{
    struct sample sample;
    struct tkl_buffer bytes = save(sample_trace(&sample, 4, 100, 0));
    size_t all = sample.zones[0].count + sample.zones[1].count + sample.zones[2].count;
    for (size_t at = TKL_FILE_HEADER_BYTES; at < bytes.size; at++) {
        bytes.data[at] ^= 0x40;
        struct tkl_error err;
        struct tkl_trace *trace = load(&bytes, bytes.size - at % 2, &err); // odd ones need a scan
        assert_ok(trace);
        size_t survivors = check_survivors(&sample, trace);
        require(survivors + 100 >= all);
        require(survivors == all || stat_value(trace, "damaged_blocks") == 1);
        tkl_trace_destroy(trace);
        bytes.data[at] ^= 0x40;
    }
    tkl_buffer_deinit(&bytes);
    sample_deinit(&sample);
}

TEST(a_large_index_and_many_names_are_read_in_pages)
{
    struct tkl_builder *builder = new_builder();
    struct tkl_zone_writer *zones = tkl_builder_zones(builder, 0);
    for (int i = 0; i < 20000; i++) {
        tkl_zones_instant(zones, 10 * i, tkl_builder_intern_printf(builder, "%d", i), TKL_STR(""));
        tkl_zones_flush(zones);
    }
    struct tkl_buffer bytes = save(finish_builder(builder));
    struct tkl_error err;
    struct tkl_trace *trace = load(&bytes, bytes.size, &err);
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, 0);
    struct tkl_slices slices = {0};
    require(
        tkl_slices_load(&slices, trace, stream, tkl_stream_seek(trace, stream, 0, 175005, 175010)));
    assert_string_equal(tkl_trace_name(trace, slices.name[1])->text, "17501");
    tkl_slices_deinit(&slices);
    tkl_trace_destroy(trace);
    tkl_buffer_deinit(&bytes);
}

TEST(names_fetched_alone_are_those_of_their_pages_and_load_none)
{
    struct tkl_builder *builder = new_builder();
    tkl_name_id ids[100] = {0, UINT32_MAX};
    for (unsigned i = 0; i < 50000; i++) {
        struct tkl_site site = {tkl_builder_intern_printf(builder, "%u", i), .line = i % 3};
        if (i % 511 == 0)
            ids[99 - i / 511] = tkl_builder_site(builder, site);
    }
    struct tkl_buffer bytes = save(finish_builder(builder));
    struct tkl_error err;
    struct tkl_trace *paged = load(&bytes, bytes.size, &err),
                     *trace = load(&bytes, bytes.size, &err);
    require(tkl_trace_are_few_names(trace, TKL_COUNT_OF(ids)));
    require(!tkl_trace_are_few_names(trace, 20000));
    tkl_trace_fetch_names(trace, ids, TKL_COUNT_OF(ids));
    for (size_t i = 0; i < TKL_COUNT_OF(ids); i++) {
        const struct tkl_name *name = tkl_trace_name(trace, ids[i]);
        const struct tkl_name *expected = tkl_trace_name(paged, ids[i]);
        require(tkl_str_equal(tkl_name_text(name), tkl_name_text(expected)));
        require(name->plain == expected->plain && name->line == expected->line);
        require(tkl_trace_name(trace, name->plain)->size == name->size);
    }
    require(trace->names.loaded_pages == 0 && paged->names.loaded_pages > 10);
    require(!tkl_trace_are_few_names(paged, 1));
    tkl_trace_destroy(paged);
    tkl_trace_destroy(trace);
    tkl_buffer_deinit(&bytes);
}

// So many would take 8 GiB, so the count starts near the limit.
TEST(the_last_name_is_given_and_the_next_is_refused)
{
    struct tkl_builder *builder = new_builder();
    struct tkl_site site = {tkl_builder_intern_text(builder, "a"), .line = 1};
    builder->trace->names.count = TKL_MAX_NAMES - 1;
    assert_int_equal(tkl_builder_site(builder, site), TKL_MAX_NAMES - 1);
    struct tkl_error err;
    assert_ok(tkl_builder_check(builder, &err));
    site.line++;
    require(!tkl_builder_site(builder, site) && !tkl_builder_check(builder, &err));
    assert_string_equal(err.message, "has more distinct names than the limit of 268 million");
    tkl_builder_destroy(builder);
}

static void compare_name(void *paged, tkl_name_id id, const struct tkl_name *name)
{
    const struct tkl_name *expected = tkl_trace_name(paged, id);
    require(tkl_str_equal(tkl_name_text(name), tkl_name_text(expected)));
    require(name->plain == expected->plain && name->line == expected->line);
}

TEST(many_names_are_visited_and_made_plain_without_being_kept)
{
    struct tkl_builder *builder = new_builder();
    for (unsigned i = 0; i < 70000; i++)
        tkl_builder_site(builder, (struct tkl_site){tkl_builder_intern_printf(builder, "%u", i),
                                                    .line = i % 10000 == 0});
    struct tkl_buffer bytes = save(finish_builder(builder));
    struct tkl_error err;
    struct tkl_trace *paged = load(&bytes, bytes.size, &err),
                     *trace = load(&bytes, bytes.size, &err);
    size_t count = tkl_trace_name_count(trace);
    tkl_trace_visit_names(trace, compare_name, paged);
    require(paged->names.loaded_pages == (count + TKL_NAME_PAGE - 1) / TKL_NAME_PAGE);
    for (int64_t id = -1; id <= (int64_t)count; id++)
        require(tkl_trace_plain_name(trace, id) == tkl_trace_name(paged, id)->plain);
    require(trace->names.loaded_pages == 0);
    tkl_trace_destroy(paged);
    tkl_trace_destroy(trace);
    tkl_buffer_deinit(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saved_trace_reads_the_same_with_its_index_without_it_and_saved_again),
        cmocka_unit_test(a_recording_is_whole_at_its_last_checkpoint_and_when_finished),
        cmocka_unit_test(a_file_cut_at_any_byte_gives_what_came_before_and_says_so),
        cmocka_unit_test(any_damaged_byte_costs_one_block_at_most_and_never_silently),
        cmocka_unit_test(a_large_index_and_many_names_are_read_in_pages),
        cmocka_unit_test(names_fetched_alone_are_those_of_their_pages_and_load_none),
        cmocka_unit_test(the_last_name_is_given_and_the_next_is_refused),
        cmocka_unit_test(many_names_are_visited_and_made_plain_without_being_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
