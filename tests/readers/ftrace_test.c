#include "support/test.h"

#include "base/random.h"
#include "base/units.h"
#include "readers/ftrace/fields.h"
#include "readers/ftrace/line.h"
#include "readers/ftrace/reader.h"
#include "readers/support/digest.h"

static const char *const samples[] = {
    "tests/fixtures/ftrace/kernel.txt", "tests/fixtures/ftrace/report.txt",
    "tests/fixtures/ftrace/gpuvis.txt", "tests/fixtures/ftrace/page.html",
    "tests/fixtures/ftrace/compressed.atrace"};

static bool parse(struct tkl_buffer *text, struct tkl_ftrace_line *line)
{
    require(tkl_ftrace_pad(text));
    return tkl_ftrace_line_parse(tkl_buffer_str(text), line);
}

TEST(each_layout_of_a_line_gives_its_origin)
{
    static const struct {
        const char *text;
        int64_t tgid, ts;
    } cases[] = {
        {"             a b-12      [003] d..2.     1.500000: e: x", TKL_NONE, 1500000000},
        {"a b-12 (  7) [003] ...1 1.5: e: x", 7, 1500000000},
        {"a b-12 (-----) [003] 9223372036.000000001: e: x", TKL_NONE, 9223372036000000001},
        {"   a b-12    [003]1500: e:     x", TKL_NONE, 1500},
        {"     a b-12      3dNh2.   15us+: e: x", TKL_NONE, 15000},
        {"     a b-12      3d..2  1.5: e: x", TKL_NONE, 1500000000},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(cases); i++) {
        struct tkl_buffer text = {0};
        struct tkl_ftrace_line line;
        tkl_buffer_put_str(&text, tkl_str_of(cases[i].text));
        require(parse(&text, &line));
        assert_text(line.comm, "a b");
        assert_int_equal(line.tid, 12);
        assert_int_equal(line.cpu, 3);
        assert_int_equal(line.tgid, cases[i].tgid);
        assert_int_equal(line.ts, cases[i].ts);
        assert_text(line.name, "e");
        assert_text(line.body, "x");
        tkl_buffer_deinit(&text);
    }
}

TEST(a_line_out_of_shape_or_range_is_no_event)
{
    static const char *const cases[] = {
        "task-12 [003] 9223372037.0: e: x", "task-12345678901 [003] 1.5: e: x",
        "task-12 [003 d..2 1.5: e: x",      "task-12 [003] d..2 1.5 e: x",
        "task-12 [003] d..2 1.5: half",     "# task-12 [003] 1.5: e: x"};
    for (size_t i = 0; i < TKL_COUNT_OF(cases); i++) {
        struct tkl_buffer text = {0};
        struct tkl_ftrace_line line;
        tkl_buffer_put_str(&text, tkl_str_of(cases[i]));
        assert_false(parse(&text, &line));
        tkl_buffer_deinit(&text);
    }
}

// Up to 15 bytes of what the syntax around a name is made of.
static struct tkl_label awkward_name(uint64_t *seed)
{
    static const char *const parts[] = {"-1",      " [0]",       " 1: ", "e: ",   " pid=1",
                                        " prio=2", ":3",         " ",    " ==> ", " (4) ",
                                        "#",       " prev_pid=", " R",   "="};
    struct tkl_label name = {"x"};
    for (uint64_t left = tkl_random_below(seed, 6), size = 1; left; left--) {
        struct tkl_str part = tkl_str_of(parts[tkl_random_below(seed, TKL_COUNT_OF(parts))]);
        memcpy(name.text + size, part.data, part.size);
        size = TKL_MIN(size + part.size, 15);
    }
    name.text[15] = 0;
    return name;
}

static void assert_field(const struct tkl_ftrace_fields *fields, size_t index, const char *text)
{
    require(index < fields->count);
    assert_text(fields->items[index].text, text);
}

TEST(a_task_may_have_any_name)
{
    for (uint64_t round = 0, seed = 1; round < 30000; round++) {
        struct tkl_label one = awkward_name(&seed), other = awkward_name(&seed);
        struct tkl_buffer text = {0};
        tkl_buffer_printf(&text, "%16s-77      [001] d..2. 5.000001: ", one.text);
        bool is_waking = round % 3 == 0;
        if (is_waking)
            tkl_buffer_printf(&text, "sched_waking: comm=%s pid=77 prio=9 target_cpu=0", one.text);
        else
            tkl_buffer_printf(&text,
                              round % 3 == 1
                                  ? "sched_switch: %s:77 [9] S ==> %s:88 [-1]"
                                  : "sched_switch: prev_comm=%s prev_pid=77 prev_prio=9 "
                                    "prev_state=S ==> next_comm=%s next_pid=88 next_prio=-1",
                              one.text, other.text);
        struct tkl_ftrace_line line;
        require(parse(&text, &line));
        assert_text(line.comm, one.text);
        assert_int_equal(line.tid, 77);
        struct tkl_ftrace_fields fields;
        tkl_ftrace_fields(tkl_ftrace_layouts(line.name), line.body, &fields);
        assert_field(&fields, 0, one.text);
        assert_field(&fields, 1, "77");
        if (!is_waking) {
            assert_field(&fields, 4, other.text);
            assert_field(&fields, 5, "88");
        }
        tkl_buffer_deinit(&text);
    }
}

TEST(where_the_pieces_end_changes_nothing)
{
    for (size_t i = 0; i < TKL_COUNT_OF(samples); i++) {
        struct tkl_buffer file = {0};
        require(test_read_file(samples[i], &file));
        struct tkl_str text = tkl_buffer_str(&file);
        uint64_t whole = digest_of(tkl_ftrace_import, text, 1 << 16);
        for (size_t piece_bytes = 1; piece_bytes < 400; piece_bytes += 1 + piece_bytes / 3)
            assert_int_equal(digest_of(tkl_ftrace_import, text, piece_bytes), whole);
        tkl_buffer_deinit(&file);
    }
}

// -1 if the text is refused.
static int64_t count_events(struct tkl_str text)
{
    struct tkl_error err;
    struct tkl_trace *trace = import_in_pieces(tkl_ftrace_import, text, 1 << 12, &err);
    if (!trace)
        return -1;
    size_t count;
    const struct tkl_event_type *types = tkl_trace_table(trace, TKL_KIND_EVENT_TYPE, &count);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += types[i].count;
    tkl_trace_destroy(trace);
    return total;
}

TEST(a_cut_at_any_byte_keeps_the_lines_before_it)
{
    static const int64_t totals[] = {14, 14, 10, 4, 14};
    for (size_t i = 0; i < TKL_COUNT_OF(samples); i++) {
        struct tkl_buffer file = {0};
        require(test_read_file(samples[i], &file));
        int64_t whole_lines = -1;
        for (size_t size = 1; size <= file.size; size++) {
            int64_t count = count_events((struct tkl_str){(const char *)file.data, size});
            assert_true(count >= whole_lines);
            if (file.data[size - 1] == '\n')
                whole_lines = count;
        }
        assert_int_equal(count_events(tkl_buffer_str(&file)), totals[i]);
        tkl_buffer_deinit(&file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layout_of_a_line_gives_its_origin),
        cmocka_unit_test(a_line_out_of_shape_or_range_is_no_event),
        cmocka_unit_test(a_task_may_have_any_name),
        cmocka_unit_test(where_the_pieces_end_changes_nothing),
        cmocka_unit_test(a_cut_at_any_byte_keeps_the_lines_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
