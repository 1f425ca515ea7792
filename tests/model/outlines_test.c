#include "support/test.h"

#include "base/random.h"
#include "model/outlines.h"
#include "model/support/sample.h"
#include "model/tkl_file.h"
#include "model/zones.h"

enum {
    ROWS = 60000,
    GROUP = 1 << TKL_GROUP_SHIFT,
};

struct span {
    int64_t ts, end_ts, lane, name, busy;
};

// A stream as plain arrays. A counter's values are in `busy`.
struct truth {
    enum tkl_kind kind;
    int64_t owner;
    TKL_ARRAY(struct span) spans;
};

// Bursts and lulls of every size.
static int64_t step(uint64_t *seed)
{
    unsigned bits = tkl_random_below(seed, 300) ? 6 : 8 + (unsigned)tkl_random_below(seed, 14);
    return (int64_t)tkl_random_below(seed, UINT64_C(1) << bits);
}

static void now_and_then(struct tkl_builder *builder, uint64_t *seed, bool outlines)
{
    struct tkl_error err;
    if (tkl_random_below(seed, 1000))
        return;
    assert_ok(tkl_builder_checkpoint(builder, &err));
    for (int i = 0; outlines && i < 2; i++)
        tkl_builder_outline(builder);
}

static void add_zones(struct truth *truth, struct tkl_builder *builder, uint64_t *seed,
                      bool outlines)
{
    struct tkl_zone_writer *zones = tkl_builder_zones(builder, truth->owner);
    size_t open[12], depth = 0;
    for (int64_t ts = -5000000; truth->spans.count < ROWS || depth > 2; ts += step(seed)) {
        // The outer zones last for many blocks, and two never end.
        bool ends = depth == 12 || tkl_random_below(seed, depth > 2 ? 2 : 5000) == 0;
        if (depth && (ends || truth->spans.count >= ROWS)) {
            tkl_zones_end(zones, ts);
            truth->spans.items[open[--depth]].end_ts = ts;
        } else {
            tkl_name_id name =
                tkl_builder_intern_printf(builder, "%d", (int)tkl_random_below(seed, 9));
            tkl_zones_begin(zones, ts, name);
            open[depth] = truth->spans.count;
            require(tkl_array_push(&truth->spans,
                                   (struct span){ts, INT64_MAX, (int64_t)depth++, name}));
        }
        now_and_then(builder, seed, outlines);
    }
}

static void add_rows(struct truth *truth, struct tkl_builder *builder, uint64_t *seed)
{
    tkl_name_id states[] = {tkl_builder_intern_text(builder, "Running"),
                            tkl_builder_intern_text(builder, "S")};
    for (int64_t ts = 0, dur; truth->spans.count < ROWS; ts += dur) {
        dur = step(seed);
        int64_t pick = (int64_t)tkl_random_below(seed, 2), value = step(seed) - 20;
        struct span span = {ts, ts + dur, 0, states[pick], pick ? 0 : dur};
        if (truth->kind == TKL_KIND_COUNTER) {
            span = (struct span){ts, ts, .busy = value};
            tkl_builder_counter(builder, truth->owner, ts, (double)value);
        } else {
            struct tkl_thread_state row = {ts, dur, truth->owner, span.name};
            tkl_builder_append(builder, truth->kind, truth->owner, &row, TKL_STR(""));
        }
        require(tkl_array_push(&truth->spans, span));
        now_and_then(builder, seed, false);
    }
}

static void build(struct truth truths[3], struct tkl_builder *builder, uint64_t seed, bool outlines)
{
    truths[0] = (struct truth){TKL_KIND_COUNTER, tkl_builder_add_track(builder, "counter", 0)};
    truths[1] = (struct truth){TKL_KIND_THREAD_STATE, tkl_builder_add_thread(builder, TKL_NONE, 1)};
    truths[2] = (struct truth){TKL_KIND_ZONES, tkl_builder_thread_track(builder, truths[1].owner)};
    add_rows(&truths[0], builder, &seed);
    add_rows(&truths[1], builder, &seed);
    add_zones(&truths[2], builder, &seed, outlines);
}

// The rules of sketch.h, applied to one lane row by row. Returns the row after the run.
static size_t naive_run(const struct truth *truth, size_t row, unsigned shift, int64_t end_ts,
                        struct tkl_run *run)
{
    bool is_counter = truth->kind == TKL_KIND_COUNTER;
    int64_t lane = truth->spans.items[row].lane;
    *run = (struct tkl_run){truth->spans.items[row].ts >> shift, .lane = lane, .longest = -1};
    for (; row < truth->spans.count; row++) {
        struct span span = truth->spans.items[row];
        if (span.lane != lane)
            continue;
        int64_t end = span.end_ts == INT64_MAX ? end_ts : span.end_ts, dur = end - span.ts;
        int64_t first = span.ts >> shift, last = end >> shift;
        bool wide = last - first >= TKL_WIDE_CELLS;
        if (run->count && (is_counter ? first != run->cell
                                      : wide || first - run->cell - run->cells > TKL_GAP_CELLS ||
                                            (first & -GROUP) != (run->cell & -GROUP)))
            return row;
        run->cells = last - run->cell;
        run->least = run->count ? TKL_MIN(run->least, span.busy) : span.busy;
        run->most = run->count ? TKL_MAX(run->most, span.busy) : span.busy;
        run->last = span.busy;
        run->busy += truth->kind == TKL_KIND_ZONES ? dur : span.busy;
        run->name = dur > run->longest ? span.name : run->name;
        run->longest = TKL_MAX(run->longest, dur);
        run->count++;
        if (wide)
            return row + 1;
    }
    return row;
}

static void check_run(const struct tkl_run *run, const struct tkl_run *expected, bool is_counter)
{
    require(run->lane == expected->lane && run->cell == expected->cell);
    require(run->cells == expected->cells && run->count == expected->count);
    if (is_counter)
        require(tkl_real_from_bits(run->least) == (double)expected->least &&
                tkl_real_from_bits(run->most) == (double)expected->most &&
                tkl_real_from_bits(run->last) == (double)expected->last);
    else
        require(run->busy == expected->busy && run->longest == expected->longest &&
                run->name == expected->name);
}

// A run that the edge of the picture cuts may lack the rows outside it.
static bool is_whole(const struct tkl_sketch *sketch, const struct tkl_run *run)
{
    return run->cell + run->cells >= sketch->from_cell + 2 * GROUP &&
           run->cell <= sketch->last_cell - 2 * GROUP;
}

static void check_picture(const struct tkl_sketch *sketch, const struct truth *truth,
                          int64_t end_ts)
{
    const struct tkl_run *run = sketch->runs.items, *end = run + sketch->runs.count;
    bool is_counter = truth->kind == TKL_KIND_COUNTER, has_earlier = false;
    int64_t earlier = 0;
    for (int64_t lane = 0; lane < (truth->kind == TKL_KIND_ZONES ? 12 : 1); lane++) {
        for (size_t row = 0; row < truth->spans.count;) {
            if (truth->spans.items[row].lane != lane) {
                row++;
                continue;
            }
            struct tkl_run expected;
            row = naive_run(truth, row, sketch->shift, end_ts, &expected);
            if (is_counter && expected.cell < sketch->from_cell)
                has_earlier = true, earlier = expected.last;
            if (!is_whole(sketch, &expected))
                continue;
            while (run < end && !is_whole(sketch, run))
                run++;
            require(run < end);
            check_run(run++, &expected, is_counter);
        }
    }
    while (run < end)
        require(!is_whole(sketch, run++));
    require(sketch->has_earlier == has_earlier);
    require(!has_earlier || tkl_real_from_bits(sketch->earlier.last) == (double)earlier);
}

// Returns how many of the pictures had to wait for outlines.
static size_t check_pictures(struct tkl_outlines *outlines, struct tkl_trace *trace,
                             const struct truth *truth, uint64_t seed)
{
    const struct tkl_stream *stream = tkl_trace_stream(trace, truth->kind, truth->owner);
    require(stream && stream->block_count > 40);
    struct tkl_bounds bounds = tkl_trace_bounds(trace);
    struct tkl_outline_work work = {0};
    size_t waited = 0;
    for (unsigned shift = 0; shift < 26; shift++) {
        int64_t middle = truth->spans.items[tkl_random_below(&seed, ROWS)].ts;
        tkl_outlines_draw(outlines, &work, trace, stream, shift, middle - (INT64_C(500) << shift),
                          middle + (INT64_C(500) << shift), TKL_ALL_LANES);
        if (work.pending.count)
            waited++;
        else
            check_picture(&work.sketch, truth, bounds.end_ts);
    }
    tkl_outline_work_deinit(&work);
    return waited;
}

// Returns how many outlines had to be made.
static size_t check_trace(struct tkl_trace *trace, struct truth truths[3], uint64_t seed)
{
    struct tkl_store store = {.memory_left = 1 << 20};
    struct tkl_outlines *outlines = tkl_outlines_create(&store);
    struct tkl_outline_work work = {0};
    size_t all_made = 0;
    for (struct truth *truth = truths; truth < truths + 3; truth++) {
        size_t waited = check_pictures(outlines, trace, truth, seed), made = 0;
        while (tkl_outlines_advance(outlines, &work, trace,
                                    tkl_trace_stream(trace, truth->kind, truth->owner)))
            made++;
        require(!waited || made);
        require(!check_pictures(outlines, trace, truth, seed + 1));
        all_made += made;
    }
    tkl_outline_work_deinit(&work);
    tkl_outlines_destroy(outlines);
    tkl_store_deinit(&store);
    return all_made;
}

static struct tkl_trace *reopen(struct tkl_file *file)
{
    struct tkl_error err;
    uint8_t byte;
    size_t got = 1;
    for (int64_t bit = 1 << 30; bit; bit /= 2) { // its size was noted when it was empty
        assert_ok(tkl_file_read_at(file, file->size_bytes + bit - 1, &byte, 1, &got, &err));
        file->size_bytes += got ? bit : 0;
    }
    struct tkl_trace *trace = tkl_trace_load(file, 0, &err);
    assert_ok(trace);
    return trace;
}

static void release(struct tkl_trace *trace, struct truth truths[3])
{
    tkl_trace_destroy(trace);
    for (size_t i = 0; i < 3; i++)
        free(truths[i].spans.items);
}

TEST(pictures_from_outlines_equal_those_from_the_rows)
{
    for (uint64_t seed = 0; seed < 3; seed++) {
        struct truth truths[3];
        struct tkl_builder *builder = new_builder();
        build(truths, builder, seed, false);
        struct tkl_trace *trace = finish_builder(builder);
        require(check_trace(trace, truths, seed) > 30);
        release(trace, truths);
    }
}

TEST(a_saved_trace_has_all_its_outlines_and_so_has_a_copy)
{
    struct truth truths[3];
    struct tkl_builder *builder = new_builder();
    build(truths, builder, 7, false);
    struct tkl_trace *trace = finish_builder(builder);
    for (uint64_t copy = 0; copy < 2; copy++) {
        struct tkl_error err;
        struct tkl_file file;
        assert_ok(tkl_file_create_scratch(&file, &err) && tkl_trace_save(trace, &file, &err));
        tkl_trace_destroy(trace);
        trace = reopen(&file);
        assert_int_equal(check_trace(trace, truths, copy), 0);
    }
    release(trace, truths);
}

TEST(a_recording_has_those_that_there_was_time_for)
{
    size_t left[2];
    for (size_t outlines = 0; outlines < 2; outlines++) {
        struct tkl_error err;
        struct tkl_file file;
        assert_ok(tkl_file_create_scratch(&file, &err));
        struct tkl_builder *builder =
            tkl_builder_create(&(struct tkl_builder_options){.output = &file}, &err);
        assert_ok(builder);
        struct truth truths[3];
        build(truths, builder, 9, outlines);
        for (int64_t i = 0; i < 40000; i++) // too late for any
            tkl_builder_counter(builder, truths[0].owner, INT64_C(1) << 40, 0);
        tkl_trace_destroy(finish_builder(builder));
        struct tkl_trace *trace = reopen(&file);
        left[outlines] = check_trace(trace, truths, 3);
        release(trace, truths);
    }
    require(left[1] > 0 && left[1] < left[0] / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_from_outlines_equal_those_from_the_rows),
        cmocka_unit_test(a_saved_trace_has_all_its_outlines_and_so_has_a_copy),
        cmocka_unit_test(a_recording_has_those_that_there_was_time_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
