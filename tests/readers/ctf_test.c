// CTF: samples cut at every byte, and bit fields of every size and place.
#include "base/random.h"
#include "readers/ctf/decoder.h"
#include "readers/open.h"
#include "readers/support/ctf_folder.h"
#include "support/test.h"
#include "support/traces.h"

#define SAMPLE_EVENTS 13

// -1 if the trace is refused.
static int64_t count_events(struct tkl_str metadata, struct tkl_str stream, bool *has_loss)
{
    struct tkl_error err = {0};
    struct tkl_input *input = ctf_folder(metadata, stream);
    struct tkl_trace *trace = tkl_trace_read(input, NULL, &err);
    tkl_input_close(input);
    *has_loss = !trace;
    if (!trace) {
        assert_true(err.message[0] && err.file[0]);
        return -1;
    }
    *has_loss |= tells_of_loss(trace);
    int64_t total = record_count(trace);
    tkl_trace_destroy(trace);
    return total;
}

TEST(a_cut_stream_keeps_its_whole_events_and_tells_of_the_rest)
{
    struct tkl_str stream = ctf_fixture(CTF_STREAM);
    int64_t previous = -1, silent = 0;
    for (size_t size = 1; size <= stream.size; size++) {
        bool has_loss;
        int64_t count =
            count_events(ctf_fixture(CTF_TSDL), (struct tkl_str){stream.data, size}, &has_loss);
        assert_true(count == previous || count == TKL_MAX(previous, 0) + 1);
        previous = count;
        silent += !has_loss;
    }
    assert_int_equal(previous, SAMPLE_EVENTS);
    assert_int_equal(silent, 2); // at the end of each packet
}

TEST(cut_metadata_keeps_its_whole_classes)
{
    for (enum ctf_fixture which = CTF_TSDL; which <= CTF_JSON; which++) {
        struct tkl_str text = ctf_fixture(which);
        size_t previous = 0;
        for (size_t size = 0; size <= text.size; size++) {
            struct tkl_ctf_metadata metadata = {0};
            tkl_ctf_metadata_parse(&metadata, (struct tkl_str){text.data, size});
            assert_in_range(metadata.event_classes.count, previous, previous + 1);
            previous = metadata.event_classes.count;
            tkl_ctf_metadata_deinit(&metadata);
        }
        bool has_loss;
        assert_int_equal(count_events(text, ctf_fixture(CTF_STREAM), &has_loss), SAMPLE_EVENTS);
        assert_false(has_loss);
    }
}

// As the specification defines it, a bit at a time.
static uint64_t read_slowly(const uint8_t *bytes, unsigned at, unsigned bits, bool is_big,
                            bool is_signed)
{
    require(bits > 0);
    uint64_t value = 0;
    for (unsigned i = 0; i < bits; i++, at++) {
        uint64_t bit = bytes[at / 8] >> (is_big ? 7 - at % 8 : at % 8) & 1;
        value |= bit << (is_big ? bits - 1 - i : i);
    }
    return is_signed && value >> (bits - 1) ? value | UINT64_MAX << (bits - 1) : value;
}

static void check_bit_field(const uint8_t *bytes, unsigned bits, bool is_big, bool is_signed,
                            unsigned alignment)
{
    struct tkl_buffer text = {0};
    tkl_buffer_printf(&text,
                      "trace { byte_order = %s; }; event { fields := struct {"
                      "integer { size = %u; align = %u; signed = %d; } x; }; };",
                      is_big ? "be" : "le", bits, alignment, is_signed);
    struct tkl_ctf_metadata metadata = {0};
    tkl_ctf_metadata_parse(&metadata, tkl_buffer_str(&text));
    require(!metadata.fault.kind);
    struct tkl_ctf_layout body = metadata.event_classes.items[0].body;
    struct tkl_ctf_values values = {0};
    uint64_t slots[4];
    for (unsigned at = 0; at <= 8; at++) {
        unsigned start = (at + alignment - 1) / alignment * alignment;
        struct tkl_ctf_decoder in = {bytes, 0, at, start + bits, slots, .values = &values};
        require(tkl_ctf_decode(&in, body) == TKL_CTF_DECODED);
        assert_int_equal(values.items[values.count - 1].bits,
                         read_slowly(bytes, start, bits, is_big, is_signed));
        in.at = at;
        in.end--;
        assert_int_equal(tkl_ctf_decode(&in, body), TKL_CTF_SHORT);
    }
    free(values.items);
    tkl_ctf_metadata_deinit(&metadata);
    tkl_buffer_deinit(&text);
}

TEST(bit_fields_of_every_size_place_and_order)
{
    uint64_t seed = 1, words[4];
    for (unsigned bits = 1; bits <= 64; bits++) {
        for (unsigned form = 0; form < 8; form++) {
            for (size_t i = 0; i < TKL_COUNT_OF(words); i++)
                words[i] = tkl_random(&seed);
            check_bit_field((const uint8_t *)words, bits, form & 1, form & 2, form & 4 ? 8 : 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_stream_keeps_its_whole_events_and_tells_of_the_rest),
        cmocka_unit_test(cut_metadata_keeps_its_whole_classes),
        cmocka_unit_test(bit_fields_of_every_size_place_and_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
