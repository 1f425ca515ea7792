#include "readers/open.h"
#include "support/test.h"

#define SAMPLE_BYTES 65536
#define FIRST_CHUNK 16384

static char sample[SAMPLE_BYTES];

static void load_sample(void)
{
    FILE *file = fopen(TKL_SOURCE_DIR "/tests/fixtures/ring_file/crash", "rb");
    assert_non_null(file);
    assert_int_equal(fread(sample, 1, sizeof sample, file), sizeof sample);
    fclose(file);
}

static struct tkl_trace *read_sample(size_t size, struct tkl_error *err)
{
    struct tkl_input *input = tkl_input_open_memory((struct tkl_str){sample, size}, 0, err);
    assert_non_null(input);
    struct tkl_trace *trace = tkl_trace_read(input, NULL, err);
    tkl_input_close(input);
    return trace;
}

static void a_cut_file_opens_once_it_has_its_sites(void **state)
{
    (void)state;
    load_sample();
    for (size_t size = 8; size < sizeof sample; size += size < 256 ? 1 : 23) {
        struct tkl_error err;
        struct tkl_trace *trace = read_sample(size, &err);
        assert_int_equal(trace != NULL, size >= FIRST_CHUNK);
        if (!trace) {
            assert_int_equal(err.kind, TKL_ERROR_TRUNCATED);
            continue;
        }
        tkl_trace_destroy(trace);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_cut_file_opens_once_it_has_its_sites)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
