#include "record/flight_saver.h"

#include "base/units.h"
#include "model/excerpt.h"
#include "model/origin.h"
#include "record/numbered_path.h"

static const struct tkl_stat window_cut = {"window_cut_ms", TKL_DATA_LOSS,
                                           "milliseconds at the start that did not fit --memory"};

bool tkl_flight_saver_init(struct tkl_flight_saver *saver, const struct tkl_record_options *options,
                           const char *first_path, struct tkl_error *err)
{
    *saver = (struct tkl_flight_saver){options};
    tkl_buffer_printf(&saver->first_path, "%s%c", first_path, 0);
    return !saver->first_path.failed || tkl_fail_memory(err);
}

void tkl_flight_saver_deinit(struct tkl_flight_saver *saver)
{
    tkl_buffer_deinit(&saver->first_path);
    tkl_buffer_deinit(&saver->path);
}

static bool write_window(const struct tkl_flight_saver *saver, struct tkl_trace *trace,
                         struct tkl_file *file, struct tkl_error *err)
{
    struct tkl_builder_options settings = {.memory_bytes = (size_t)16 << 20, .output = file};
    struct tkl_builder *builder = tkl_builder_create(&settings, err);
    if (!builder)
        return false;
    const struct tkl_flight_window *window = &saver->window;
    struct tkl_filter filter = {window->from_ts, window->to_ts};
    tkl_builder_confine(builder, window->from_ts, window->to_ts);
    tkl_builder_set_metadata(builder, "saved_because", tkl_str_of(window->reason));
    if (saver->cut_ns)
        tkl_builder_count(builder, &window_cut, (saver->cut_ns + 999999) / 1000000);
    bool written = tkl_builder_copy(builder, trace, &filter, err);
    tkl_origin_set_here(builder); // the machine may have slept since the recording started
    written = written && tkl_builder_finish(builder, err);
    tkl_builder_destroy(builder);
    return written;
}

// Takes the first name that is free, and the next if another takes that one while we write.
static bool save(struct tkl_flight_saver *saver, struct tkl_trace *trace, struct tkl_error *err)
{
    for (unsigned number = saver->saved_count + 1;; number++) {
        const char *path =
            tkl_numbered_path(&saver->path, (const char *)saver->first_path.data, number);
        bool replace = number == 1 && saver->options->path && saver->options->replace;
        if (!path)
            return tkl_fail_memory(err);
        if (!replace && tkl_file_exists(path))
            continue;
        struct tkl_file file;
        bool saved = tkl_file_create_unpublished(&file, path, replace, err) &&
                     write_window(saver, trace, &file, err) && tkl_file_publish(&file, err);
        tkl_file_close(&file);
        if (saved || replace || !tkl_file_exists(path))
            return saved;
    }
}

static void run(void *context)
{
    struct tkl_flight_saver *saver = context;
    struct tkl_error *err = &saver->error;
    struct tkl_trace *trace = tkl_builder_into_trace(saver->snapshot, true, err);
    saver->saved = trace && save(saver, trace, err);
    tkl_trace_destroy(trace);
    saver->ended = true;
}

bool tkl_flight_saver_begin(struct tkl_flight_saver *saver, struct tkl_builder *builder,
                            const struct tkl_flight_window *window, int64_t whole_from_ts,
                            struct tkl_error *err)
{
    if (!(saver->snapshot = tkl_builder_fork(builder, err)))
        return false;
    saver->window = *window;
    saver->window.from_ts = TKL_MIN(TKL_MAX(window->from_ts, whole_from_ts), window->to_ts);
    saver->cut_ns = saver->window.from_ts - window->from_ts;
    saver->ended = false;
    saver->has_thread = tkl_os_thread_start(&saver->thread, run, saver);
    if (!saver->has_thread)
        run(saver);
    return true;
}

bool tkl_flight_saver_end(struct tkl_flight_saver *saver, struct tkl_error *err)
{
    if (!saver->snapshot)
        return true;
    if (saver->has_thread)
        tkl_os_thread_join(&saver->thread);
    saver->snapshot = NULL;
    if (!saver->saved) {
        *err = saver->error;
        return false;
    }
    saver->saved_count++;
    saver->options->saved((const char *)saver->path.data);
    return true;
}
