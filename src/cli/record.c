// tickline record
#include <limits.h>

#include "base/buffer.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/escape.h"
#include "cli/message.h"
#include "cli/record_unreal.h"
#include "record/record.h"

static void notify(const char *message)
{
    tkl_message("tickline: %s", message);
}

static void sum_up(const struct tkl_recording *recording, const char *program)
{
    struct tkl_trace *trace = recording->trace;
    const char *path = recording->file.path;
    tkl_message("tickline: saved %s (zones: %s, frames: %s)", path,
                tkl_label_count(tkl_trace_row_count(trace, TKL_KIND_ZONES)).text,
                tkl_label_count(tkl_trace_row_count(trace, TKL_KIND_FRAME)).text);
    tkl_message_losses(trace, path);
    if (!recording->found_probe) {
        tkl_message("tickline: warning: found no probe in %s, so the recording is empty", program);
        tkl_message("Build it with -DTICKLINE_ENABLE and link libtickline-probe.a.");
    }
    struct tkl_buffer word = {0};
    tkl_escape_path(&word, path);
    tkl_message("Next: tickline summary %.*s", TKL_STR_ARGS(tkl_buffer_str(&word)));
    tkl_buffer_deinit(&word);
}

static int run(const struct tkl_arguments *args)
{
    if (tkl_unreal_chosen(args))
        return tkl_unreal_run(args);
    struct tkl_record_options options = {args->operands, tkl_option(args, "output"),
                                         tkl_option(args, "force") != NULL, notify};
    struct tkl_recording recording;
    struct tkl_error err;
    if (!args->operand_count) {
        tkl_error_set(&err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "record needs %s, or --unreal",
                      args->command->operands);
        return tkl_command_fail(args, &err);
    }
    bool done = tkl_record(&options, &recording, &err);
    if (done)
        sum_up(&recording, args->operands[0]);
    tkl_recording_deinit(&recording);
    return done ? recording.status : tkl_command_fail(args, &err);
}

static const struct tkl_option options[] = {
    {"output", "FILE", "where to save (default: tickline-DATE-AND-TIME.tkl)", 'o'},
    {"force", NULL, "replace it if it exists"},
    {0},
};

const struct tkl_command tkl_record_command = {
    .name = "record",
    .operands = "-- PROGRAM [ARGUMENTS...]",
    .purpose = "run a program and record what its probe marks",
    .details = "Runs a program built with <tickline/probe.h> and records it, with its children.\n"
               "The file can be opened at any moment, and keeps everything up to a crash. Exits\n"
               "with the program's status, or 128 plus the signal that killed it.\n",
    .examples = "  tickline record -- ./game --level docks\n"
                "  tickline record -o docks.tkl --force -- ./launch.sh\n"
                "  tickline record --unreal -o captures/\n",
    .options = {options, tkl_unreal_option_list},
    .max_operands = INT_MAX,
    .runs_program = true,
    .run = run,
};
