// tickline convert
#include <string.h>

#include "cli/report.h"
#include "model/tkl_file.h"

static bool check_output(const char *input, const char *output, struct tkl_error *err)
{
    if (!output)
        return tkl_fail_usage(err, "convert needs -o FILE");
    const char *ending = strrchr(output, '.');
    if (!ending || strcmp(ending, ".tkl") != 0)
        return tkl_fail_usage(err, "\"%s\" must end in .tkl, the format that convert writes",
                              output);
    return !tkl_file_same(input, output) ||
           tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "%s is the input, which is never replaced",
                    output);
}

static int run(const struct tkl_arguments *args)
{
    const char *path = tkl_option(args, "output");
    struct tkl_error err;
    struct tkl_file file;
    if (!check_output(args->operands[0], path, &err) ||
        !tkl_file_create_unpublished(&file, path, tkl_option(args, "force") != NULL, &err))
        return tkl_command_fail(args, &err);
    struct tkl_report report;
    bool ok = tkl_report_open(&report, args, &err) && tkl_trace_save(report.trace, &file, &err) &&
              tkl_file_publish(&file, &err);
    tkl_file_close(&file);
    return tkl_report_close(&report, ok, &err);
}

static const struct tkl_option options[] = {
    {"output", "FILE", "the .tkl to write", 'o'},
    {"force", NULL, "replace it if it exists"},
    {0},
};

const struct tkl_command tkl_convert_command = {
    .name = "convert",
    .operands = "TRACE -o FILE.tkl",
    .purpose = "save any trace as a .tkl, which is small and opens at once",
    .details =
        "Saves a trace as a .tkl, which is small and opens at once at any size. The file\n"
        "appears whole or not at all. Converting a damaged .tkl gives one with a fresh index.\n",
    .examples = "  tickline convert game.utrace -o game.tkl\n"
                "  ssh devkit cat game.utrace | tickline convert - -o game.tkl --force\n",
    .options = {options, tkl_reading_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
