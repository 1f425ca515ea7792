// A Perfetto trace cut at every byte.
#include "model/trace.h"
#include "readers/open.h"
#include "readers/perfetto/packets.h"
#include "support/test.h"

static const char *const samples[] = {"tracks", "clocks", "legacy", "frames", "samples"};

static int64_t packet_count(struct tkl_trace *trace)
{
    int64_t total = 0;
    size_t count;
    const struct tkl_event_type *types = tkl_trace_table(trace, TKL_KIND_EVENT_TYPE, &count);
    for (size_t i = 0; i < count; i++)
        total += types[i].count;
    return total;
}

static void check_cut(struct tkl_str bytes, int64_t whole_packets)
{
    struct tkl_error err;
    struct tkl_input *input = tkl_input_open_memory(bytes, 7, &err);
    require(input);
    struct tkl_trace *trace = tkl_trace_read(input, NULL, &err);
    if (!trace && whole_packets)
        fail_msg("cut at %zu: %s", bytes.size, err.message);
    assert_true(whole_packets || !trace);
    if (trace)
        assert_int_equal(packet_count(trace), whole_packets);
    tkl_trace_destroy(trace);
    tkl_input_close(input);
}

TEST(a_cut_at_any_byte_keeps_every_whole_packet)
{
    for (size_t i = 0; i < TKL_COUNT_OF(samples); i++) {
        struct tkl_buffer path = {0}, sample = {0};
        tkl_buffer_printf(&path, "tests/fixtures/perfetto/%s.pftrace", samples[i]);
        require(test_read_file((const char *)path.data, &sample));
        struct tkl_cursor in = tkl_cursor_of(tkl_buffer_str(&sample));
        size_t size = 0;
        int64_t whole_packets = 0;
        for (struct tkl_field packet; tkl_field_next(&in, &packet); whole_packets++) {
            for (; size < (size_t)tkl_cursor_offset(&in); size++)
                check_cut((struct tkl_str){(const char *)sample.data, size}, whole_packets);
        }
        assert_int_equal(size, sample.size);
        tkl_buffer_deinit(&path);
        tkl_buffer_deinit(&sample);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_packet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
