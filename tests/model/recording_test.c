// A .tkl while it is recorded.
#include "support/test.h"

#include "base/random.h"
#include "model/follower.h"
#include "model/support/sample.h"
#include "model/tkl_file.h"
#include "model/zones.h"

static struct tkl_builder *start_recording(struct tkl_file *file, size_t memory_bytes)
{
    struct tkl_error err;
    assert_ok(tkl_file_create_scratch(file, &err));
    return tkl_builder_create(&(struct tkl_builder_options){memory_bytes, file}, &err);
}

static struct tkl_buffer finish_recording(struct tkl_builder *builder, struct tkl_file *file)
{
    struct tkl_error err;
    struct tkl_buffer bytes = {0};
    assert_ok(tkl_builder_finish(builder, &err));
    tkl_builder_destroy(builder);
    for (size_t got = 1; got; bytes.size += got)
        assert_ok(tkl_file_read_at(file, (int64_t)bytes.size, tkl_buffer_reserve(&bytes, 1 << 16),
                                   1 << 16, &got, &err));
    file->size_bytes = (int64_t)bytes.size;
    return bytes;
}

TEST(thousands_of_threads_that_run_in_turn_have_long_blocks)
{
    enum {
        THREADS = 1000,
        TURNS = 2,
        ZONES_A_TURN = 2000
    };
    struct tkl_error err;
    struct tkl_file file;
    struct tkl_builder *builder = start_recording(&file, (size_t)4 << 20);
    tkl_name_id name = tkl_builder_intern_text(builder, "Job");
    for (int64_t turn = 0, ts = 0; turn < THREADS * TURNS; turn++) {
        int64_t utid = turn < THREADS ? tkl_builder_add_thread(builder, TKL_NONE, turn + 1)
                                      : turn % THREADS + 1;
        struct tkl_zone_writer *zones =
            tkl_builder_zones(builder, tkl_builder_thread_track(builder, utid));
        for (int i = 0; i < ZONES_A_TURN; i++) {
            tkl_zones_begin(zones, ++ts, name);
            tkl_zones_end(zones, ++ts);
        }
    }
    struct tkl_buffer bytes = finish_recording(builder, &file);
    struct tkl_trace *trace = tkl_trace_load(&file, 0, &err);
    assert_ok(trace);
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    assert_int_equal(count, THREADS);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(streams[i].row_count, TURNS * ZONES_A_TURN);
        assert_in_range(streams[i].block_count, 1, TURNS);
    }
    tkl_trace_destroy(trace);
    tkl_buffer_deinit(&bytes);
}

// Each piece is seen with a hole in it first, as when the writer is part-way through.
TEST(a_follower_waits_for_what_is_half_written_and_ends_with_it_all)
{
    static const char path[] = "followed.tkl";
    struct tkl_error err;
    struct tkl_file file;
    struct sample sample;
    struct tkl_builder *builder = start_recording(&file, 100 << 10);
    sample_build(&sample, builder, 3, 50000);
    struct tkl_buffer bytes = finish_recording(builder, &file);
    tkl_file_close(&file);

    assert_ok(tkl_file_create(&file, path, true, &err));
    struct tkl_follower *follower = tkl_follower_create(path, &err);
    assert_ok(follower);
    struct tkl_trace *latest = NULL, *trace;
    uint64_t seed = 1;
    size_t looks = 0;
    for (size_t at = 0, size; at < bytes.size; at += size) {
        size = 1 + tkl_random_below(&seed, bytes.size / 20);
        size = TKL_MIN(size, bytes.size - at);
        for (size_t from = at + size / 2, pass = 0; pass < 2; pass++, from = at) {
            assert_ok(tkl_file_write_at(&file, (int64_t)from, bytes.data + from, at + size - from,
                                        &err) &&
                      tkl_follower_look(follower, &trace, &err));
            if (!trace)
                continue;
            require(!latest || tkl_trace_row_count(trace, TKL_KIND_ZONES) >=
                                   tkl_trace_row_count(latest, TKL_KIND_ZONES));
            tkl_trace_destroy(latest);
            latest = trace;
            looks++;
        }
    }
    require(looks > 10);
    assert_ok(tkl_follower_look(follower, &trace, &err));
    assert_null(trace);
    tkl_follower_destroy(follower);
    sample_check(&sample, latest);
    tkl_trace_destroy(latest);
    tkl_file_close(&file);
    tkl_file_remove(path);
    tkl_buffer_deinit(&bytes);
    sample_deinit(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_threads_that_run_in_turn_have_long_blocks),
        cmocka_unit_test(a_follower_waits_for_what_is_half_written_and_ends_with_it_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
