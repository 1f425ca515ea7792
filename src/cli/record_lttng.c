#include "cli/record_lttng.h"

#include "base/str.h"
#include "record/tracer.h"

const struct tkl_option tkl_lttng_option_list[] = {
    {"lttng", "[PATTERNS]", "record with LTTng: all events, or the probe's and 'a:*,b:*'"},
    {"kernel", NULL, "with --lttng, the kernel's scheduling too"},
    {0},
};

bool tkl_lttng_read_options(const struct tkl_arguments *args, struct tkl_record_options *options,
                            struct tkl_error *err)
{
    const char *patterns = tkl_option(args, "lttng");
    if (!patterns)
        return true;
    if (!tkl_tracer_named("lttng"))
        return tkl_fail_usage(err, "--lttng works only on Linux; on Windows there is --etw");
    for (struct tkl_str rest = tkl_str_of(patterns); rest.size;) {
        struct tkl_str pattern = tkl_str_take(&rest, ',');
        if (!memchr(pattern.data, ':', pattern.size) && !memchr(pattern.data, '*', pattern.size))
            return tkl_fail_usage(err,
                                  "--lttng takes patterns such as 'game:*', not \"%.*s\"; "
                                  "a program to run comes after --",
                                  TKL_STR_ARGS(pattern));
    }
    options->providers = patterns;
    options->kernel = tkl_option(args, "kernel");
    return true;
}
