// A trace with everything awkward in it: equal times, long and unfinished zones, late arguments,
// rows out of order, NULLs, and names that spell numbers or differ only in case.
#include "queries.h"

#include "base/random.h"
#include "model/args.h"
#include "model/zones.h"

#define THREADS 4
#define START_TS (-20000)
#define SPAN_NS 100000

struct maker {
    struct tkl_builder *builder;
    uint64_t seed;
    struct tkl_buffer args;
};

static int64_t pick(struct maker *maker, int64_t limit)
{
    return (int64_t)tkl_random_below(&maker->seed, limit);
}

static tkl_name_id pick_name(struct maker *maker)
{
    static const char *const texts[] = {"draw", "Draw", "draw ",  "5", "5.0",
                                        "",     "é",    "a[0].b", "z"};
    int64_t choice = pick(maker, TKL_COUNT_OF(texts) + 1);
    return choice ? tkl_builder_intern_text(maker->builder, texts[choice - 1]) : 0;
}

static struct tkl_str pick_args(struct maker *maker)
{
    maker->args.size = 0;
    for (int64_t left = 1 + pick(maker, 3); left > 0; left--) {
        struct tkl_arg arg = {pick_name(maker)};
        arg.type = (enum tkl_arg_type)pick(maker, TKL_ARG_TYPE_NAME + 1);
        if (arg.type == TKL_ARG_TYPE_REAL)
            arg.real = (double)pick(maker, 20) / 2;
        else if (arg.type == TKL_ARG_TYPE_TEXT)
            arg.text = tkl_builder_text(maker->builder, pick_name(maker));
        else
            arg.integer = arg.type == TKL_ARG_TYPE_NAME ? pick_name(maker) : pick(maker, 2000) - 2;
        tkl_args_put(&maker->args, arg);
    }
    return tkl_buffer_str(&maker->args);
}

static void add_zones(struct maker *maker, int64_t track, int64_t events)
{
    struct tkl_zone_writer *zones = tkl_builder_zones(maker->builder, track);
    int64_t ts = START_TS;
    for (int64_t i = 0; i < events; i++) {
        ts += pick(maker, 2 * SPAN_NS / events + 1);
        size_t depth = tkl_zones_depth(zones);
        if (pick(maker, 8) + 2 > (int64_t)depth) {
            struct tkl_site site = {pick_name(maker)};
            site.category = pick_name(maker);
            site.line = (uint32_t)pick(maker, 3);
            tkl_zones_begin(zones, ts, tkl_builder_site(maker->builder, site));
        } else if (pick(maker, 100) == 0) {
            tkl_zones_abandon(zones, ts);
        } else {
            tkl_zones_end(zones, ts);
        }
        if (depth > 1 && pick(maker, 6) == 0)
            tkl_zones_add_args(zones, pick_args(maker));
        if (pick(maker, 400) == 0)
            tkl_zones_flush(zones);
    }
}

static void add_row(struct maker *maker, enum tkl_kind kind, int64_t ts)
{
    const struct tkl_schema *schema = tkl_schema_of(kind);
    int64_t cells[TKL_MAX_COLUMNS] = {ts};
    for (size_t i = 1; i < schema->column_count; i++) {
        enum tkl_column_type type = schema->columns[i].type;
        cells[i] = type == TKL_COLUMN_NAME   ? pick_name(maker)
                   : type == TKL_COLUMN_REAL ? tkl_real_bits((double)(pick(maker, 20) - 5) / 2)
                                             : pick(maker, THREADS) - (type == TKL_COLUMN_OPTIONAL);
    }
    if (schema->shape == TKL_SHAPE_SPANS)
        cells[1] = pick(maker, pick(maker, 500) ? 30 : SPAN_NS) - (pick(maker, 50) == 0);
    int64_t owner = kind == TKL_KIND_COUNTER                                  ? cells[1]
                    : kind == TKL_KIND_SCHED || kind == TKL_KIND_THREAD_STATE ? cells[2]
                                                                              : 0;
    struct tkl_str bytes = TKL_STR("");
    if (schema->bytes == TKL_BYTES_TEXT)
        bytes = tkl_builder_text(maker->builder, pick_name(maker));
    else if (schema->bytes == TKL_BYTES_ARGS && pick(maker, 3) == 0)
        bytes = pick_args(maker);
    tkl_builder_append(maker->builder, kind, owner, cells, bytes);
}

struct tkl_trace *random_trace(uint64_t seed, size_t memory_bytes)
{
    struct maker maker = {start_trace(memory_bytes), seed};
    for (int64_t i = 0; i < THREADS; i++) {
        int64_t upid = tkl_builder_add_process(maker.builder, 10 + i);
        int64_t utid = tkl_builder_add_thread(maker.builder, upid, 10 + 2 * i);
        tkl_builder_thread(maker.builder, utid)->name = pick_name(&maker);
        add_zones(&maker, tkl_builder_thread_track(maker.builder, utid), 10000 >> 2 * i);
    }
    for (enum tkl_kind kind = TKL_KIND_COUNTER; kind <= TKL_KIND_FLOW; kind++) {
        for (int64_t ts = START_TS; ts < START_TS + SPAN_NS; ts += pick(&maker, 100)) {
            add_row(&maker, kind, pick(&maker, 300) ? ts : ts - pick(&maker, SPAN_NS / 4));
            struct tkl_error err;
            if (pick(&maker, 300) == 0)
                assert_ok(tkl_builder_checkpoint(maker.builder, &err));
        }
    }
    tkl_buffer_deinit(&maker.args);
    return finish_builder(maker.builder);
}
