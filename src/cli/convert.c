// tickline convert
#include "export/convert.h"

#include <limits.h>

#include "base/units.h"
#include "cli/merge.h"
#include "cli/message.h"
#include "os/path.h"

static bool lies_in(const char *folder, const char *path)
{
    struct tkl_buffer parent = {0};
    bool found = false;
    for (size_t end = 0; !found && path[end]; end++) {
        if (end && !tkl_path_is_separator(path[end - 1]))
            continue;
        parent.size = 0;
        tkl_buffer_printf(&parent, "%.*s.%c", (int)end, path, 0);
        found = !parent.failed && tkl_file_same(folder, tkl_buffer_str(&parent).data) &&
                (end || !tkl_path_is_separator(path[0]));
    }
    tkl_buffer_deinit(&parent);
    return found;
}

// A folder's own files have none of the endings that we write.
static bool is_input(const char *input, const char *path)
{
    return tkl_file_same(input, path) ||
           (tkl_file_is_folder(input) && tkl_file_exists(path) &&
            !tkl_exporter_find(NULL, path, &(struct tkl_error){0}) && lies_in(input, path));
}

static bool check_output(const struct tkl_arguments *args, const struct tkl_exporter *exporter,
                         const char *path, struct tkl_error *err)
{
    if (tkl_option(args, "samples") && !exporter->takes_filter)
        return tkl_fail_usage(err, "--samples goes with folded stacks and flame graphs");
    if (strcmp(path, "-") == 0)
        return !exporter->needs_file ||
               tkl_fail_usage(err, "%s cannot be written to standard output; name a file",
                              exporter->name);
    for (int i = 0; i < args->operand_count; i++)
        if (is_input(args->operands[i], path))
            return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                            "%s is the input, which is never replaced", path);
    return true;
}

static int run(const struct tkl_arguments *args)
{
    const char *path = tkl_option(args, "output");
    struct tkl_error err;
    const struct tkl_exporter *exporter =
        path ? tkl_exporter_find(tkl_option(args, "format"), path, &err) : NULL;
    if (!path)
        tkl_error_set(&err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "convert needs -o FILE");
    struct tkl_file file = {0};
    if (!exporter || !check_output(args, exporter, path, &err) ||
        (strcmp(path, "-") != 0 &&
         !tkl_file_create_unpublished(&file, path, tkl_option(args, "force") != NULL, &err)))
        return tkl_command_fail(args, &err);

    struct tkl_report report;
    struct tkl_buffer omissions = {0};
    bool ok = tkl_report_open_merged(&report, args, &err) &&
              tkl_convert(exporter,
                          (struct tkl_export){
                              report.trace, report.filter, tkl_option(args, "samples") != NULL,
                              file.path ? &file : NULL, stdout, tkl_hold_omission, &omissions},
                          &err) &&
              (!file.path || tkl_file_publish(&file, &err));
    if (ok)
        tkl_message_omissions(&omissions, exporter->name);
    tkl_buffer_deinit(&omissions);
    tkl_file_close(&file);
    return tkl_report_close(&report, ok, &err);
}

static const struct tkl_option options[] = {
    {"output", "FILE", "what to write; its ending picks the format. - is standard output", 'o'},
    {"format", "FORMAT", "tkl, perfetto, json, folded, svg or sqlite, whatever the ending",
     .choices = "tkl perfetto json folded svg sqlite"},
    {"samples", NULL, "for folded and svg: stack samples, instead of zones"},
    {"force", NULL, "replace it if it exists"},
    {0},
};

const struct tkl_command tkl_convert_command = {
    .name = "convert",
    .operands = "TRACE... -o FILE",
    .purpose = "save a trace, or a piece of it, in another format, or merge several",
    .details =
        "Writes any trace as a .tkl, which is small and opens at once at any size, or as\n"
        ".pftrace (Perfetto), .json (Chrome), .folded (stacks), .svg (a flame graph) or\n"
        ".sqlite. The file appears whole or not at all, and what it cannot hold is listed.\n"
        "\nSeveral traces become one timeline, on the first one's clock. One that shares no clock\n"
        "with the others needs an --offset.\n",
    .examples =
        "  tickline convert game.utrace -o game.pftrace\n"
        "  tickline convert run.tkl --from 12s --to 13s --thread Main -o hitch.tkl\n"
        "  tickline convert run.tkl --samples -o flames.svg\n"
        "  tickline convert zones.tkl perf.data -o both.tkl\n"
        "  tickline convert client.utrace server.tkl --offset server.tkl=-1.5s -o match.tkl\n"
        "  ssh devkit cat game.utrace | tickline convert - -o game.tkl --force\n",
    .options = {options, tkl_merge_option_list, tkl_filter_options, tkl_reading_options},
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run,
};
