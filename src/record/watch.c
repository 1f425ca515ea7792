#include "record/watch.h"

#include <inttypes.h>

#include "base/units.h"
#include "os/clock.h"
#include "os/disk.h"
#include "os/keyboard.h"
#include "os/process.h"
#include "record/ticket.h"

#define LOOK_NS 5000000
#define MOST_RESERVE_BYTES ((int64_t)256 << 20)

bool tkl_watch_check_process(const struct tkl_record_options *options, struct tkl_error *err)
{
    return !options->pid || tkl_process_is_running(options->pid) ||
           tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "there is no process %" PRId64, options->pid);
}

bool tkl_watch_init(struct tkl_watch *watch, const struct tkl_record_options *options,
                    struct tkl_error *err)
{
    *watch = (struct tkl_watch){options};
    return tkl_program_init(&watch->program, err);
}

int tkl_watch_deinit(struct tkl_watch *watch)
{
    tkl_keyboard_release();
    if (watch->program.running) {
        tkl_record_notify(watch->options, "the program runs on, unrecorded");
        tkl_program_wait(&watch->program);
    }
    tkl_program_deinit(&watch->program);
    return watch->program.status;
}

bool tkl_watch_begin(struct tkl_watch *watch, const char *path, struct tkl_error *err)
{
    const struct tkl_record_options *options = watch->options;
    watch->path = path;
    watch->reserve_bytes = TKL_MIN(tkl_disk_free_bytes(path) / 4, MOST_RESERVE_BYTES);
    watch->deadline_ns = options->duration_ns
                             ? tkl_add_clamped(tkl_monotonic_ns(), options->duration_ns)
                             : INT64_MAX;
    if (options->command)
        return tkl_program_start(&watch->program, options->command, err);
    if (options->ticket)
        return tkl_ticket_put(options->ticket, "begun", "", err);
    bool is_terminal = tkl_keyboard_watch();
    // Input that was never there is no reason to stop, when something else will end the recording.
    watch->keyboard = !options->pid || is_terminal || tkl_keyboard_poll() != TKL_KEYBOARD_ENDED;
    if (options->duration_ns)
        tkl_record_notify(options, "recording for %s",
                          tkl_label_duration(options->duration_ns).text);
    else
        tkl_record_notify(options, "recording; %s",
                          is_terminal       ? "press any key to stop"
                          : watch->keyboard ? "a line of input or Ctrl-C stops"
                                            : "Ctrl-C stops");
    return true;
}

static bool is_told_to_stop(struct tkl_watch *watch)
{
    const struct tkl_record_options *options = watch->options;
    if (options->ticket)
        return tkl_ticket_is_asked_to_stop(options->ticket);
    enum tkl_keyboard_news news = watch->keyboard ? tkl_keyboard_poll() : TKL_KEYBOARD_QUIET;
    watch->keyboard &= news == TKL_KEYBOARD_QUIET;
    return news == TKL_KEYBOARD_PRESSED || (news == TKL_KEYBOARD_ENDED && !options->duration_ns);
}

static bool disk_is_full(const struct tkl_watch *watch, struct tkl_error *err)
{
    int64_t free_bytes = tkl_disk_free_bytes(watch->path);
    if (free_bytes < 0 || free_bytes >= watch->reserve_bytes)
        return false;
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                  "the disk is nearly full (%s left), so the recording was stopped",
                  tkl_label_bytes(free_bytes).text);
    tkl_error_name_file(err, watch->path);
    return true;
}

enum tkl_ending tkl_watch_poll(struct tkl_watch *watch, struct tkl_error *err)
{
    const struct tkl_record_options *options = watch->options;
    tkl_program_update(&watch->program);
    int64_t now_ns = tkl_monotonic_ns();
    if (now_ns >= watch->deadline_ns || (!options->command && watch->program.interruptions))
        return TKL_TOLD_TO_STOP;
    if (now_ns >= watch->look_at_ns) {
        watch->look_at_ns = now_ns + LOOK_NS;
        if (disk_is_full(watch, err))
            return TKL_DISK_FULL;
        if (is_told_to_stop(watch))
            return TKL_TOLD_TO_STOP;
        if (options->pid && !tkl_process_is_running(options->pid))
            return TKL_PROGRAM_ENDED;
    }
    return options->command && !watch->program.running ? TKL_PROGRAM_ENDED : TKL_GOES_ON;
}
