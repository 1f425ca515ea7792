// tickline record
#include <limits.h>

#include "base/buffer.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/live_view.h"
#include "cli/message.h"
#include "cli/record_android.h"
#include "cli/record_etw.h"
#include "cli/record_lttng.h"
#include "cli/record_unreal.h"
#include "os/escape.h"
#include "readers/open.h"
#include "record/android/android.h"
#include "record/background.h"
#include "record/flight.h"
#include "record/record.h"
#include "record/tracer.h"

#define MOST_RATE_HZ 10000

static struct tkl_buffer last_saved; // as a word for the shell

static void notify(const char *message)
{
    tkl_message("tickline: %s", message);
}

static void follow(const char *path)
{
    tkl_live_view_open();
    tkl_live_view_follow(path, true);
}

static void announce(const char *path)
{
    struct tkl_error err;
    struct tkl_trace *trace = tkl_trace_open(path, NULL, &err);
    if (!trace) {
        tkl_message("tickline: saved %s, but: %s", path, err.message);
        return;
    }
    int64_t samples = tkl_trace_row_count(trace, TKL_KIND_SAMPLE);
    tkl_message("tickline: saved %s (zones: %s, frames: %s%s%s)", path,
                tkl_label_count(tkl_trace_row_count(trace, TKL_KIND_ZONES)).text,
                tkl_label_count(tkl_trace_row_count(trace, TKL_KIND_FRAME)).text,
                samples ? ", samples: " : "", samples ? tkl_label_count(samples).text : "");
    tkl_message_losses(trace, path);
    tkl_trace_destroy(trace);
    last_saved.size = 0;
    tkl_escape_path(&last_saved, path);
}

static void say_what_next(const struct tkl_record_options *options,
                          const struct tkl_recording *recording)
{
    if (recording->lacks_probe) {
        tkl_message("tickline: heard from no probe in %s, so there are no zones or frames",
                    options->command ? options->command[0]
                    : options->pid   ? "that process"
                                     : "any running program");
        tkl_message("For those, build it with -DTICKLINE_ENABLE and link libtickline-probe.a.");
        if (options->command)
            tkl_message("If you did, it must inherit TICKLINE_RECORDER and use the ring back end.");
        else
            tkl_message("If you did, it must be your own user's, mark something meanwhile, and not "
                        "be writing to another recorder, back end or TICKLINE_RING.");
        if (options->pid)
            tkl_message("--pid takes the game's own process, not its launcher's.");
    }
    if (last_saved.size)
        tkl_message("Next: tickline summary %.*s", TKL_STR_ARGS(tkl_buffer_str(&last_saved)));
    tkl_buffer_deinit(&last_saved);
}

// "--" is a program to run.
static bool is_given(const struct tkl_arguments *args, const char *name)
{
    return strcmp(name, "--") == 0 ? args->operand_count > 0 : tkl_option(args, name + 2) != NULL;
}

static bool check_combination(const struct tkl_arguments *args, struct tkl_error *err)
{
    // Each option, and those that it does not go with.
    static const char *const conflicts[][9] = {
        {"--start", "--stop", "--"},
        {"--stop", "--", "--pid", "--duration", "--all", "--no-system"},
        {"--pid", "--"},
        {"--last", "--stop", "--unreal"},
        {"--trigger", "--stop", "--unreal"},
        {"--rate", "--stop", "--no-system", "--unreal"},
        {"--all", "--no-system"},
        {"--etw", "--no-system"},
        {"--kernel", "--no-system", "--stop"},
        {"--android", "--pid", "--all", "--no-system", "--rate"},
        {"--cleanup", "--start", "--stop", "--", "--output", "--duration"},
        {"--app", "--config", "--stop", "--cleanup"},
        {"--config", "--stop", "--cleanup"},
        {"--view", "--start", "--stop", "--last", "--trigger", "--lttng", "--etw", "--android"},
        {"--unreal", "--start", "--stop", "--pid", "--all", "--no-system"},
    };
    // Each option, and the one that it needs.
    static const char *const needs[][2] = {
        {"--serial", "--android"},  {"--app", "--android"},     {"--config", "--android"},
        {"--cleanup", "--android"}, {"--listen", "--unreal"},   {"--port", "--unreal"},
        {"--kernel", "--lttng"},    {"--no-browser", "--view"},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(conflicts); i++)
        for (const char *const *other = conflicts[i] + 1; *other; other++)
            if (is_given(args, conflicts[i][0]) && is_given(args, *other))
                return tkl_fail_usage(err, "%s does not go with %s", conflicts[i][0],
                                      (*other)[2] ? *other : "a program to run");
    for (size_t i = 0; i < TKL_COUNT_OF(needs); i++)
        if (is_given(args, needs[i][0]) && !is_given(args, needs[i][1]))
            return tkl_fail_usage(err, "%s goes with %s", needs[i][0], needs[i][1]);
    return true;
}

static bool choose_tracer(const struct tkl_arguments *args, struct tkl_record_options *options,
                          struct tkl_error *err)
{
    for (size_t i = 0; i < args->option_count; i++) {
        const struct tkl_tracer *tracer = tkl_tracer_named(args->options[i]->name);
        if (!tracer || !args->values[i])
            continue;
        if (options->tracer || tkl_option(args, "unreal"))
            return tkl_fail_usage(err, "--%s does not go with --%s", tracer->name,
                                  options->tracer ? options->tracer->name : "unreal");
        options->tracer = tracer;
    }
    return true;
}

static bool read_flight_options(const struct tkl_arguments *args,
                                struct tkl_record_options *options, struct tkl_error *err)
{
    if (!tkl_option(args, "last") && !tkl_option(args, "trigger"))
        return !tkl_option(args, "memory") ||
               tkl_fail_usage(err, "--memory goes with --last or --trigger");
    if (options->tracer)
        return tkl_fail_usage(err, "--last and --trigger do not go with --%s",
                              options->tracer->name);
    options->last_ns = TKL_FLIGHT_DEFAULT_LAST_NS;
    options->memory_bytes = TKL_FLIGHT_DEFAULT_BYTES;
    if (!tkl_option_duration(args, "last", &options->last_ns, err) ||
        !tkl_option_duration(args, "trigger", &options->trigger_ns, err) ||
        !tkl_option_size(args, "memory", &options->memory_bytes, err))
        return false;
    if (!options->last_ns || (tkl_option(args, "trigger") && !options->trigger_ns))
        return tkl_fail_usage(err, "--%s must be more than 0",
                              options->last_ns ? "trigger" : "last");
    options->last_ns = TKL_MIN(options->last_ns, INT64_MAX / 4); // leaves room for sums of times
    return options->memory_bytes >= TKL_FLIGHT_LEAST_BYTES ||
           tkl_fail_usage(err, "--memory must be at least 4M");
}

static bool read_options(const struct tkl_arguments *args, struct tkl_record_options *options,
                         struct tkl_error *err)
{
    *options = (struct tkl_record_options){
        .command = args->operand_count ? args->operands : NULL,
        .path = tkl_option(args, "output"),
        .replace = tkl_option(args, "force"),
        .no_system = tkl_option(args, "no-system"),
        .all = tkl_option(args, "all"),
        .notify = notify,
        .began = tkl_option(args, "view") ? follow : NULL,
        .saved = announce,
    };
    if (!check_combination(args, err) || !choose_tracer(args, options, err) ||
        !tkl_lttng_read_options(args, options, err) || !tkl_etw_read_options(args, options, err) ||
        !tkl_android_read_options(args, options, err) || !read_flight_options(args, options, err) ||
        !tkl_option_count(args, "pid", &options->pid, err) ||
        !tkl_option_duration(args, "duration", &options->duration_ns, err))
        return false;
    if (!tkl_option_count(args, "rate", &options->rate_hz, err))
        return false;
    if (tkl_option(args, "rate") && options->tracer)
        return tkl_fail_usage(err, "--rate does not go with --%s", options->tracer->name);
    if (tkl_option(args, "rate") && (!options->rate_hz || options->rate_hz > MOST_RATE_HZ))
        return tkl_fail_usage(err, "--rate must be from 1 to %d", MOST_RATE_HZ);
    if (tkl_option(args, "pid") && !options->pid)
        return tkl_fail_usage(err, "--pid must be more than 0");
    return !tkl_option(args, "duration") || options->duration_ns ||
           tkl_fail_usage(err, "--duration must be more than 0");
}

static bool start(const struct tkl_arguments *args, const struct tkl_record_options *options,
                  struct tkl_error *err)
{
    struct tkl_buffer text = {0};
    const char *words[TKL_MAX_OPTIONS + 4] = {"tickline", "record"};
    size_t count = 2;
    for (size_t i = 0; i < args->option_count; i++)
        if (args->values[i])
            tkl_buffer_printf(&text, "--%s%s%s%c", args->options[i]->name,
                              args->options[i]->value ? "=" : "", args->values[i], 0);
    for (size_t at = 0; !text.failed && at < text.size; at += strlen(words[count++]) + 1)
        words[count] = (const char *)text.data + at;
    words[count] = "--ticket";
    bool started =
        (!text.failed || tkl_fail_memory(err)) && tkl_background_start(options, words, err);
    if (started) {
        tkl_message("tickline: recording");
        tkl_message("Next: tickline record --stop");
    }
    tkl_buffer_deinit(&text);
    return started;
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_record_options options;
    struct tkl_recording recording = {0};
    struct tkl_error err;
    if (!read_options(args, &options, &err))
        return tkl_command_fail(args, &err);
    tkl_live_view_prepare(args);
    if (tkl_option(args, "unreal"))
        return tkl_unreal_run(args);
    const char *ticket = tkl_option(args, "ticket");
    bool done = ticket                        ? tkl_background_serve(&options, ticket, &err)
                : tkl_option(args, "start")   ? start(args, &options, &err)
                : tkl_option(args, "stop")    ? tkl_background_stop(&options, &recording, &err)
                : tkl_option(args, "cleanup") ? tkl_android_cleanup(&options, &err)
                : options.tracer              ? tkl_tracer_record(&options, &recording, &err)
                                              : tkl_record(&options, &recording, &err);
    int status = done ? recording.status : tkl_command_fail(args, &err);
    say_what_next(&options, &recording);
    if (!recording.was_interrupted)
        tkl_live_view_linger();
    return status;
}

static const struct tkl_option options[] = {
    {"output", "FILE", "where to save (default: tickline-DATE-AND-TIME.tkl)", 'o'},
    {"force", NULL, "replace it if it exists"},
    {"duration", "TIME", "stop after this long"},
    {"pid", "PID", "attach to a process that is running"},
    {"start", NULL, "begin recording, and return"},
    {"stop", NULL, "end that recording, and save it"},
    {"last", "TIME", "keep only this much of the past, and save it on SIGUSR1 or at the end"},
    {"trigger", "TIME", "also save it for a frame longer than this (default --last: 10s)"},
    {"memory", "SIZE", "for what --last keeps (default: 256M)"},
    {"no-system", NULL, "record the probe alone"},
    {"all", NULL, "record the threads of other programs too"},
    {"rate", "HZ", "stack samples a second, on Linux (default: 251)"},
    {"view", NULL, "follow it on the timeline, in a browser"},
    {"no-browser", NULL, "with --view: only print the address"},
    {"ticket", "NAME"}, // how --start runs the recorder
    {0},
};

const struct tkl_command tkl_record_command = {
    .name = "record",
    .operands = "[-- PROGRAM [ARGUMENTS...]]",
    .purpose = "record a program, or whatever is running",
    .details = "Runs a program and records it, with its children: what <tickline/probe.h> marks,\n"
               "and what the system allows of context switches and stack samples. Exits with the\n"
               "program's status, or 128 plus the signal that killed it. With no program, records\n"
               "all of your instrumented ones until a key is pressed. The file can be opened at\n"
               "any moment, and keeps everything up to a crash.\n",
    .examples = "  tickline record -- ./game --level docks\n"
                "  tickline record --view -- ./game\n"
                "  tickline record --pid 4242 --duration 10s -o docks.tkl\n"
                "  tickline record --trigger 33ms -o hitch.tkl -- ./game\n"
                "  tickline record --start\n"
                "  tickline record --stop -o benchmark.tkl\n"
                "  tickline record --lttng 'ez_*:*' -- ./game\n"
                "  tickline record --android --app com.example.game\n"
                "  tickline record --unreal -o captures/\n",
    .options = {options, tkl_lttng_option_list, tkl_etw_option_list, tkl_android_option_list,
                tkl_unreal_option_list},
    .max_operands = INT_MAX,
    .runs_program = true,
    .run = run,
};
