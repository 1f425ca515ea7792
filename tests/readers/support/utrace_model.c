#include "readers/support/utrace_model.h"

#include <inttypes.h>

#include "model/args.h"
#include "model/rows.h"
#include "model/slices.h"
#include "model/stacks.h"
#include "readers/open.h"

struct utrace_model utrace_model_read(struct tkl_str bytes, size_t piece_bytes)
{
    struct tkl_error err;
    struct tkl_input *input;
    struct utrace_model model = {0};
    assert_ok(input = tkl_input_open_memory(bytes, piece_bytes, &err));
    assert_ok(model.trace = tkl_trace_read(input, NULL, &err));
    tkl_input_close(input);

    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(model.trace, TKL_KIND_ZONES, &count);
    struct tkl_slices slices = {0};
    for (size_t i = 0; i < count; i++) {
        if (tkl_trace_is_samples_track(model.trace, streams[i].owner))
            continue;
        for (size_t block = 0; block < streams[i].block_count; block++) {
            require(tkl_slices_load(&slices, model.trace, &streams[i], block));
            for (size_t row = slices.own; row < slices.count; row++) {
                struct utrace_zone zone = {streams[i].owner,  tkl_slices_ordinal(&slices, row),
                                           slices.ts[row],    tkl_slices_dur(&slices, row),
                                           slices.depth[row], slices.name[row]};
                require(tkl_array_push(&model.zones, zone));
            }
        }
    }
    tkl_slices_deinit(&slices);
    return model;
}

void utrace_model_deinit(struct utrace_model *model)
{
    tkl_trace_destroy(model->trace);
    free(model->zones.items);
    tkl_buffer_deinit(&model->text);
}

const char *utrace_model_name(const struct utrace_model *model, int64_t id)
{
    return id ? tkl_trace_name(model->trace, id)->text : "";
}

// With no name, those that are not for information.
static int64_t sum_stats(const struct utrace_model *model, const char *name)
{
    size_t count;
    const struct tkl_stats *stats = tkl_trace_table(model->trace, TKL_KIND_STATS, &count);
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        if (name ? strcmp(utrace_model_name(model, stats[i].name), name) == 0
                 : strcmp(utrace_model_name(model, stats[i].severity), "info") != 0)
            sum += stats[i].value;
    return sum;
}

int64_t utrace_model_stat(const struct utrace_model *model, const char *name)
{
    return sum_stats(model, name);
}

int64_t utrace_model_losses(const struct utrace_model *model)
{
    return sum_stats(model, NULL);
}

static void put_set(struct utrace_model *model, struct tkl_str bytes)
{
    struct tkl_cursor set = tkl_cursor_of(bytes);
    for (struct tkl_arg arg = {0}; tkl_args_next(&set, &arg);) {
        tkl_buffer_printf(&model->text, " %s=", utrace_model_name(model, arg.key));
        if (arg.type == TKL_ARG_TYPE_TEXT)
            tkl_buffer_put_str(&model->text, arg.text);
        else if (arg.type == TKL_ARG_TYPE_NAME)
            tkl_buffer_printf(&model->text, "%s", utrace_model_name(model, arg.integer));
        else if (arg.type == TKL_ARG_TYPE_REAL)
            tkl_buffer_printf(&model->text, "%g", arg.real);
        else
            tkl_buffer_printf(&model->text, "%" PRId64, arg.integer);
    }
}

static void put_args(struct utrace_model *model, const struct utrace_zone *zone)
{
    const struct tkl_stream *stream =
        tkl_trace_stream(model->trace, TKL_KIND_ZONE_ARGS, zone->track_id);
    struct tkl_rows rows = {0};
    for (size_t block = 0; stream && block < stream->block_count; block++) {
        require(tkl_rows_load(&rows, model->trace, stream, block));
        for (size_t i = 0; i < rows.count; i++)
            if (((const struct tkl_zone_args *)tkl_rows_at(&rows, i))->ordinal == zone->ordinal)
                put_set(model, tkl_rows_bytes(&rows, i));
    }
    tkl_rows_deinit(&rows);
}

struct tkl_str utrace_model_zones(struct utrace_model *model)
{
    model->text.size = 0;
    for (size_t i = 0; i < model->zones.count; i++) {
        const struct utrace_zone *zone = &model->zones.items[i];
        tkl_buffer_printf(&model->text, "%.*s%s %" PRId64 "%+" PRId64, (int)zone->depth, "........",
                          utrace_model_name(model, zone->name), zone->ts, zone->dur);
        put_args(model, zone);
        tkl_buffer_put_u8(&model->text, ';');
    }
    return tkl_buffer_str(&model->text);
}
