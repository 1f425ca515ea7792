#include "cli/record_etw.h"

#include <ctype.h>

#include "base/str.h"
#include "record/tracer.h"

const struct tkl_option tkl_etw_option_list[] = {
    {"etw", "[PROVIDERS]", "record an .etl with wpr, adding these names or GUIDs: A,B"},
    {0},
};

static bool is_provider(struct tkl_str text)
{
    for (size_t i = 0; i < text.size; i++)
        if (iscntrl((unsigned char)text.data[i]) || strchr("/\\", text.data[i]))
            return false;
    return text.size && !tkl_str_ends(text, TKL_STR(".exe"));
}

bool tkl_etw_read_options(const struct tkl_arguments *args, struct tkl_record_options *options,
                          struct tkl_error *err)
{
    const char *providers = tkl_option(args, "etw");
    if (!providers)
        return true;
    if (!tkl_tracer_named("etw"))
        return tkl_fail_usage(err, "--etw works only on Windows; on Linux there is --lttng");
    for (struct tkl_str rest = tkl_str_of(providers); rest.size;) {
        struct tkl_str provider = tkl_str_take(&rest, ',');
        if (!is_provider(provider))
            return tkl_fail_usage(err,
                                  "--etw takes providers' names or GUIDs, not \"%.*s\"; "
                                  "a program to run comes after --",
                                  TKL_STR_ARGS(provider));
    }
    options->providers = providers;
    return true;
}
