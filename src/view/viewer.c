#include "view/viewer.h"

#include "sql/sql.h"
#include "view/question.h"

struct tkl_viewer {
    struct tkl_outliner outliner;
    _Atomic int64_t done_bytes, total_bytes;
    atomic_bool is_watched;

    struct tkl_mutex mutex; // for the rest
    char title[256], news[512];
    bool has_failed;
    struct tkl_scene *scene;
    int64_t generation;
    struct tkl_question *running;
};

struct tkl_viewer *tkl_viewer_create(struct tkl_error *err)
{
    struct tkl_viewer *viewer = calloc(1, sizeof *viewer);
    if (!viewer)
        tkl_fail_memory(err);
    return viewer;
}

void tkl_viewer_tell(struct tkl_viewer *viewer, const char *news, bool is_failure)
{
    tkl_mutex_lock(&viewer->mutex);
    snprintf(viewer->news, sizeof viewer->news, "%s", news);
    viewer->has_failed = is_failure;
    tkl_mutex_unlock(&viewer->mutex);
}

void tkl_viewer_progress(void *viewer, int64_t done_bytes, int64_t total_bytes)
{
    ((struct tkl_viewer *)viewer)->done_bytes = done_bytes;
    ((struct tkl_viewer *)viewer)->total_bytes = total_bytes;
}

bool tkl_viewer_is_watched(struct tkl_viewer *viewer)
{
    return viewer->is_watched;
}

void tkl_viewer_show(struct tkl_viewer *viewer, const char *title, struct tkl_scene *scene)
{
    tkl_mutex_lock(&viewer->mutex);
    struct tkl_scene *before = viewer->scene;
    scene->generation = ++viewer->generation;
    viewer->scene = scene;
    snprintf(viewer->title, sizeof viewer->title, "%s", title);
    tkl_outliner_take(&viewer->outliner, scene);
    tkl_mutex_unlock(&viewer->mutex);
    tkl_scene_release(before);
}

static void put_status(struct tkl_viewer *viewer, struct tkl_buffer *out)
{
    tkl_mutex_lock(&viewer->mutex);
    tkl_reply_int(out, "generation", viewer->generation);
    tkl_reply_text(out, "title", tkl_str_of(viewer->title));
    tkl_reply_text(out, "news", tkl_str_of(viewer->news));
    tkl_reply_bool(out, "failed", viewer->has_failed);
    tkl_reply_int(out, "done", viewer->done_bytes);
    tkl_reply_int(out, "total", viewer->total_bytes);
    tkl_mutex_unlock(&viewer->mutex);
}

static void abandon(struct tkl_question *question)
{
    tkl_mutex_lock(&question->mutex);
    question->abandoned = true;
    if (question->sql)
        tkl_sql_interrupt(question->sql);
    tkl_mutex_unlock(&question->mutex);
}

// Questions travel on several connections, so the later of two may have come first.
static void enter(struct tkl_viewer *viewer, struct tkl_question *question)
{
    tkl_mutex_lock(&viewer->mutex);
    for (struct tkl_question *other = viewer->running; other; other = other->next)
        if (question->job && other->job == question->job)
            abandon(other->serial < question->serial ? other : question);
    question->next = viewer->running;
    viewer->running = question;
    question->scene = tkl_scene_hold(viewer->scene);
    tkl_mutex_unlock(&viewer->mutex);
}

static void leave(struct tkl_viewer *viewer, struct tkl_question *question)
{
    tkl_mutex_lock(&viewer->mutex);
    struct tkl_question **link = &viewer->running;
    while (*link != question)
        link = &(*link)->next;
    *link = question->next;
    tkl_mutex_unlock(&viewer->mutex);
    tkl_scene_release(question->scene);
}

static bool choose_frames(struct tkl_question *question)
{
    int64_t series = TKL_NONE;
    tkl_parse_number(tkl_parameter(question->query, "series"), &series);
    const struct tkl_frame_times *frames = tkl_scene_series(question->scene, series, question->err);
    if (!frames)
        return false;
    question->frames = *frames;
    if (tkl_question_has(question, "budget"))
        tkl_frame_times_set_budget(&question->frames,
                                   tkl_question_int(question, "budget", 1, INT64_MAX));
    return !question->failed;
}

static bool answer(struct tkl_viewer *viewer, struct tkl_str name, struct tkl_question *question)
{
#define ROW(name) {#name, tkl_answer_##name},
    static const struct {
        const char *name;
        bool (*answer)(struct tkl_question *question);
    } answers[] = {TKL_ANSWERS(ROW)};

    // To cancel a job is to ask nothing more of it.
    if (tkl_str_is(name, "status") || tkl_str_is(name, "cancel")) {
        put_status(viewer, question->out);
        return true;
    }
    if (!question->scene)
        return tkl_fail(question->err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "no trace is open yet");
    question->trace = question->scene->trace;
    question->filter = question->scene->filter;
    question->filter.abandoned = &question->abandoned;
    if (!choose_frames(question))
        return false;
    for (size_t i = 0; i < TKL_COUNT_OF(answers); i++)
        if (tkl_str_is(name, answers[i].name))
            return answers[i].answer(question) && tkl_trace_check(question->trace, question->err);
    return tkl_fail(question->err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "no such question");
}

bool tkl_viewer_answer(struct tkl_viewer *viewer, struct tkl_str name, struct tkl_str query,
                       const char *text, struct tkl_buffer *out, struct tkl_error *err)
{
    struct tkl_question question = {query, text, .outliner = &viewer->outliner, .out = out,
                                    .err = err};
    if (tkl_question_has(&question, "job")) {
        question.job = tkl_question_int(&question, "job", 1, INT64_MAX);
        question.serial = tkl_question_int(&question, "serial", 0, INT64_MAX);
    }
    if (question.failed)
        return false;
    viewer->is_watched = true;
    enter(viewer, &question);
    tkl_reply_open(out, NULL, '{');
    bool ok = answer(viewer, name, &question);
    tkl_reply_close(out, '}');
    leave(viewer, &question);
    if (question.tail.size) {
        tkl_buffer_put_u8(out, 0);
        tkl_buffer_put_str(out, tkl_buffer_str(&question.tail));
    }
    out->failed |= question.tail.failed;
    tkl_buffer_deinit(&question.tail);
    return ok && (!out->failed || tkl_fail_memory(err));
}
