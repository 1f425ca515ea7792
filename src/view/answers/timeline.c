// A picture: the sketches of some streams, each on a core. Cells count from the picture's first.
// Runs go in the tail, as seven varints each, of which the first is a signed step from the last.
#include "analysis/scheduling.h"
#include "base/map.h"
#include "view/question.h"

enum {
    MOST_STREAMS = 512,
    MOST_CELLS = 32768,
    MARGIN_CELLS = 8, // a run that reaches further out of the picture is cut there
    LABEL_BYTES = 256,
};

struct worker {
    struct tkl_outline_work work;
    struct tkl_map label_of; // by a run's name
    TKL_ARRAY(int64_t) names;
};

struct picture {
    const struct tkl_question *question;
    unsigned shift;
    int64_t from_ts, last_ts;
    size_t count;
    const struct tkl_stream *streams[MOST_STREAMS];
    struct tkl_lanes lanes[MOST_STREAMS];
    struct tkl_buffer replies[MOST_STREAMS], tails[MOST_STREAMS];
    struct worker workers[TKL_MAX_WORKERS];
};

static int64_t cell_in_picture(const struct tkl_sketch *sketch, int64_t cell)
{
    cell =
        TKL_MAX(sketch->from_cell - MARGIN_CELLS, TKL_MIN(cell, sketch->last_cell + MARGIN_CELLS));
    return cell - sketch->from_cell;
}

static void put_cell(struct tkl_buffer *out, const struct tkl_sketch *sketch, int64_t cell)
{
    tkl_reply_int(out, NULL, cell_in_picture(sketch, cell));
}

static void put_values(struct tkl_buffer *out, const struct tkl_sketch *sketch)
{
    if (sketch->has_earlier)
        tkl_reply_real(out, "earlier", tkl_real_from_bits(sketch->earlier.last));
    tkl_reply_open(out, "values", '[');
    for (size_t i = 0; i < sketch->runs.count; i++) {
        const struct tkl_run *run = &sketch->runs.items[i];
        put_cell(out, sketch, run->cell);
        tkl_reply_real(out, NULL, tkl_real_from_bits(run->least));
        tkl_reply_real(out, NULL, tkl_real_from_bits(run->most));
        tkl_reply_real(out, NULL, tkl_real_from_bits(run->last));
    }
    tkl_reply_close(out, ']');
}

static void put_runs(struct tkl_buffer *tail, struct worker *worker)
{
    const struct tkl_sketch *sketch = &worker->work.sketch;
    int64_t before = 0;
    for (size_t i = 0; i < sketch->runs.count; i++) {
        const struct tkl_run *run = &sketch->runs.items[i];
        size_t label = tkl_map_get(&worker->label_of, (uint64_t)run->name, 0);
        if (!label) {
            label = worker->names.count + 1;
            tail->failed |= !tkl_array_push(&worker->names, run->name) ||
                            !tkl_map_set(&worker->label_of, (uint64_t)run->name, 0, label);
        }
        int64_t first = cell_in_picture(sketch, run->cell);
        int64_t last = cell_in_picture(sketch, tkl_add_clamped(run->cell, run->cells));
        const int64_t numbers[] = {(int64_t)tkl_zigzag(first - before),
                                   last - first,
                                   run->lane,
                                   run->count == 1 && run->unfinished ? 0 : run->count,
                                   (int64_t)label - 1,
                                   run->longest,
                                   run->count > 1 ? run->busy : 0};
        for (size_t k = 0; k < TKL_COUNT_OF(numbers); k++)
            tkl_buffer_put_varint(tail, (uint64_t)numbers[k]);
        before = first;
    }
}

static void put_labels(struct tkl_buffer *out, struct tkl_trace *trace, enum tkl_kind kind,
                       const struct worker *worker)
{
    tkl_reply_open(out, "labels", '[');
    for (size_t i = 0; i < worker->names.count; i++) {
        if (kind == TKL_KIND_SCHED) {
            struct tkl_buffer label = {0};
            tkl_put_thread_label(&label, trace, worker->names.items[i]);
            tkl_reply_take(out, NULL, &label);
        } else {
            struct tkl_str text = tkl_name_text(tkl_trace_name(trace, worker->names.items[i]));
            tkl_reply_text(out, NULL, (struct tkl_str){text.data, TKL_MIN(text.size, LABEL_BYTES)});
        }
    }
    tkl_reply_close(out, ']');
    if (kind != TKL_KIND_THREAD_STATE)
        return;
    bool is_windows = tkl_scheduler_is_windows(trace);
    tkl_reply_open(out, "activities", '[');
    for (size_t i = 0; i < worker->names.count; i++)
        tkl_reply_int(out, NULL,
                      tkl_activity_of(tkl_name_text(tkl_trace_name(trace, worker->names.items[i])),
                                      is_windows));
    tkl_reply_close(out, ']');
}

static void put_pending(struct tkl_buffer *out, const struct tkl_outline_work *work)
{
    tkl_reply_open(out, "pending", '[');
    for (size_t i = 0; i < work->pending.count; i++) {
        put_cell(out, &work->sketch, work->pending.items[i].start_ts >> work->sketch.shift);
        put_cell(out, &work->sketch, work->pending.items[i].end_ts >> work->sketch.shift);
    }
    tkl_reply_close(out, ']');
}

static bool draw(void *context, unsigned worker_index, size_t index, struct tkl_error *err)
{
    struct picture *picture = context;
    const struct tkl_question *question = picture->question;
    const struct tkl_stream *stream = picture->streams[index];
    struct worker *worker = &picture->workers[worker_index];
    struct tkl_buffer *out = &picture->replies[index];
    tkl_outlines_draw(question->scene->outlines, &worker->work, question->trace, stream,
                      picture->shift, picture->from_ts, picture->last_ts, picture->lanes[index]);
    tkl_reply_open(out, NULL, '{');
    tkl_reply_stream(out, "stream", stream->kind, stream->owner);
    if (stream->kind == TKL_KIND_COUNTER) {
        put_values(out, &worker->work.sketch);
    } else {
        tkl_reply_int(out, "count", (int64_t)worker->work.sketch.runs.count);
        tkl_reply_int(out, "depth", worker->work.sketch.depth);
        put_runs(&picture->tails[index], worker);
        put_labels(out, question->trace, stream->kind, worker);
        for (; worker->names.count; worker->names.count--)
            tkl_map_set(&worker->label_of, (uint64_t)worker->names.items[worker->names.count - 1],
                        0, 0);
    }
    if (worker->work.pending.count) {
        put_pending(out, &worker->work);
        tkl_outliner_want(question->outliner, question->scene, stream);
    }
    tkl_reply_close(out, '}');
    return (!out->failed && !picture->tails[index].failed && !worker->work.sketch.failed) ||
           tkl_fail_memory(err);
}

// Of a track that is taller than the screen, the page asks for the lanes from some top down.
static struct tkl_lanes take_lanes(struct tkl_str *tops, int64_t count)
{
    int64_t top;
    if (!tkl_parse_number(tkl_str_take(tops, ','), &top) || top < 0)
        top = 0;
    top = TKL_MIN(top, TKL_SKETCH_LANES);
    return (struct tkl_lanes){top, TKL_MIN(count, TKL_SKETCH_LANES - top)};
}

bool tkl_answer_timeline(struct tkl_question *question)
{
    struct picture picture = {question,
                              (unsigned)tkl_question_int(question, "shift", 0, TKL_MOST_SHIFT),
                              tkl_question_ts(question, "from"), tkl_question_ts(question, "to")};
    struct tkl_str list = tkl_parameter(question->query, "streams");
    struct tkl_str tops = tkl_parameter(question->query, "tops");
    int64_t lane_count = tkl_question_has(question, "lanes")
                             ? tkl_question_int(question, "lanes", 1, INT64_MAX)
                             : TKL_SKETCH_LANES;
    while (list.size && picture.count < MOST_STREAMS) {
        picture.lanes[picture.count] = take_lanes(&tops, lane_count);
        if ((picture.streams[picture.count] = tkl_take_stream(&list, question->trace)))
            picture.count++;
    }
    if (question->failed)
        return false;
    if (list.size || (uint64_t)(picture.last_ts - picture.from_ts) >> picture.shift > MOST_CELLS)
        return tkl_fail(question->err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                        "a picture has at most %d streams and %d cells", MOST_STREAMS, MOST_CELLS);
    bool ok = tkl_parallel_for(picture.count, draw, &picture, question->err);
    tkl_reply_open(question->out, "sketches", '[');
    for (size_t i = 0; i < picture.count; i++) {
        tkl_reply_json(question->out, NULL, tkl_buffer_str(&picture.replies[i]));
        tkl_buffer_put_str(&question->tail, tkl_buffer_str(&picture.tails[i]));
        tkl_buffer_deinit(&picture.replies[i]);
        tkl_buffer_deinit(&picture.tails[i]);
    }
    tkl_reply_close(question->out, ']');
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++) {
        tkl_outline_work_deinit(&picture.workers[i].work);
        tkl_map_deinit(&picture.workers[i].label_of);
        free(picture.workers[i].names.items);
    }
    // In the same reply, so that frames and zones move as one.
    return ok && (!tkl_question_has(question, "columns") || tkl_answer_frames(question));
}
