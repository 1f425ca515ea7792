#include "readers/utrace/analyzers/tallies.h"

#include "base/cursor.h"
#include "model/row_writer.h"

static const char *const track_types[] = {
    [TKL_UTRACE_TALLY_COUNTER] = "counter", [TKL_UTRACE_TALLY_STAT] = "stat",
    [TKL_UTRACE_TALLY_CSV] = "csv_stat",    [TKL_UTRACE_TALLY_MEMORY] = "memory",
    [TKL_UTRACE_TALLY_GPU] = "gpu_counter",
};

// A frame begins before the operations of the same time.
enum {
    FRAME,
    OPERATION
};

struct tkl_utrace_tally *tkl_utrace_tally(struct tkl_utrace_tallies *tallies,
                                          enum tkl_utrace_tally_kind kind, uint64_t id,
                                          uint64_t part)
{
    uint64_t key = part << 8 | kind, place = tkl_map_get(&tallies->places, id, key);
    if (place)
        return &tallies->all.items[place - 1];
    bool ok = tkl_array_push(&tallies->all, (struct tkl_utrace_tally){kind, id, part}) &&
              tkl_map_set(&tallies->places, id, key, tallies->all.count);
    tkl_builder_allocated(tallies->import->builder, ok);
    return ok ? &tallies->all.items[tallies->all.count - 1] : NULL;
}

void tkl_utrace_tally_write(struct tkl_utrace_tallies *tallies, struct tkl_utrace_tally *tally,
                            int64_t ts)
{
    if (!tally->rows) {
        tally->track_id = tkl_utrace_add_track(tallies->import, track_types[tally->kind], "");
        tally->rows = tkl_builder_rows(tallies->import->builder, TKL_KIND_COUNTER, tally->track_id);
    }
    struct tkl_counter row = {ts, tally->track_id, tkl_real_bits(tally->value)};
    if (tally->rows)
        tkl_rows_append(tally->rows, &row, TKL_STR(""));
}

void tkl_utrace_tally_schedule(struct tkl_utrace_tallies *tallies,
                               const struct tkl_utrace_tally *tally, int64_t ts,
                               enum tkl_utrace_tally_operation operation, double operand)
{
    uint8_t head[TKL_VARINT_MAX];
    uint8_t *end = tkl_store_varint(head, (uint64_t)(tally - tallies->all.items) << 2 | operation);
    tkl_sorter_add(&tallies->scheduled, (struct tkl_sort_key){ts, OPERATION},
                   (struct tkl_str){(const char *)head, (size_t)(end - head)},
                   (struct tkl_str){(const char *)&operand, sizeof operand});
}

void tkl_utrace_tallies_mark_frame(struct tkl_utrace_tallies *tallies, int64_t ts)
{
    tkl_sorter_add(&tallies->scheduled, (struct tkl_sort_key){ts, FRAME}, TKL_STR(""), TKL_STR(""));
}

static double combine(double value, enum tkl_utrace_tally_operation operation, double operand)
{
    switch (operation) {
    case TKL_UTRACE_TALLY_MIN:
        return TKL_MIN(value, operand);
    case TKL_UTRACE_TALLY_MAX:
        return TKL_MAX(value, operand);
    case TKL_UTRACE_TALLY_ADD:
        return value + operand;
    default:
        return operand;
    }
}

static void apply(struct tkl_utrace_tallies *tallies, int64_t ts, struct tkl_cursor record)
{
    uint64_t head = tkl_cursor_varint(&record);
    double operand = tkl_cursor_f64le(&record);
    struct tkl_utrace_tally *tally = &tallies->all.items[head >> 2];
    bool gathers = tally->period == TKL_UTRACE_TALLY_GATHERED;
    tally->value =
        gathers && !tally->has_changed ? operand : combine(tally->value, head & 3, operand);
    if (gathers && tallies->in_frame)
        tally->has_changed = true;
    else
        tkl_utrace_tally_write(tallies, tally, ts);
    if (tally->period != TKL_UTRACE_TALLY_RUNNING && !tally->is_listed)
        tally->is_listed = tkl_builder_allocated(tallies->import->builder,
                                                 tkl_array_push(&tallies->listed, head >> 2));
}

// A tally stays listed for one frame after its last change, which gives it a row of 0.
static void end_frame(struct tkl_utrace_tallies *tallies)
{
    for (size_t i = 0; tallies->in_frame && i < tallies->listed.count; i++) {
        struct tkl_utrace_tally *tally = &tallies->all.items[tallies->listed.items[i]];
        if (tally->period == TKL_UTRACE_TALLY_GATHERED)
            tkl_utrace_tally_write(tallies, tally, tallies->frame_ts);
    }
}

static void begin_frame(struct tkl_utrace_tallies *tallies, int64_t ts)
{
    end_frame(tallies);
    size_t kept = 0;
    for (size_t i = 0; i < tallies->listed.count; i++) {
        struct tkl_utrace_tally *tally = &tallies->all.items[tallies->listed.items[i]];
        bool was_zero = tally->value == 0;
        tally->value = 0;
        if (tally->period == TKL_UTRACE_TALLY_CLEARED && !was_zero)
            tkl_utrace_tally_write(tallies, tally, ts);
        tally->is_listed = tally->period == TKL_UTRACE_TALLY_GATHERED && !was_zero;
        tally->has_changed = false;
        if (tally->is_listed)
            tallies->listed.items[kept++] = tallies->listed.items[i];
    }
    tallies->listed.count = kept;
    tallies->in_frame = true;
    tallies->frame_ts = ts;
}

static void describe(struct tkl_utrace_import *import, const struct tkl_utrace_tally *tally)
{
    struct tkl_track *track = tkl_builder_track(import->builder, tally->track_id);
    track->is_counter = true;
    track->unit = tally->unit ? tkl_utrace_intern(import, tally->unit) : 0;
    track->name = tally->name ? tally->name
                              : tkl_builder_intern_printf(import->builder, "<unknown %s %llu>",
                                                          track_types[tally->kind],
                                                          (unsigned long long)tally->id);
}

static void on_begin(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct tkl_utrace_tallies *tallies = context;
    tallies->import->tallies = tallies;
    tallies->scheduled.builder = tallies->import->builder;
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct tkl_utrace_tallies *tallies = context;
    struct tkl_sort_key key;
    struct tkl_str record;
    while (tallies->all.count && tkl_sorter_next(&tallies->scheduled, &key, &record)) {
        if (key.order == FRAME)
            begin_frame(tallies, key.key);
        else
            apply(tallies, key.key, tkl_cursor_of(record));
    }
    end_frame(tallies);
    for (size_t i = 0; i < tallies->all.count; i++)
        if (tallies->all.items[i].rows)
            describe(tallies->import, &tallies->all.items[i]);
    tkl_sorter_deinit(&tallies->scheduled);
    tkl_map_deinit(&tallies->places);
    free(tallies->all.items);
    free(tallies->listed.items);
}

// An analyzer needs a route to stay on.
static const struct tkl_utrace_route routes[] = {{"$Trace", "NewTrace"}};

const struct tkl_utrace_importer tkl_utrace_tallies_importer = {
    sizeof(struct tkl_utrace_tallies),
    {TKL_UTRACE_ROUTES(routes), .on_begin = on_begin, .on_end = on_end},
};
