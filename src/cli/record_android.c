#include "cli/record_android.h"

#include <stdlib.h>

#include "record/android/config.h"

const struct tkl_option tkl_android_option_list[] = {
    {"android", NULL, "instead, record an Android device with its Perfetto, through adb"},
    {"serial", "SERIAL", "with --android: which device"},
    {"app", "PACKAGES", "with --android: whose markers, with commas between (default: all)"},
    {"config", "FILE", "with --android: a Perfetto config, as text, in place of the default"},
    {"cleanup", NULL, "with --android: restart the device's tracing daemons (needs adb root)"},
    {0},
};

bool tkl_android_read_options(const struct tkl_arguments *args, struct tkl_record_options *options,
                              struct tkl_error *err)
{
    if (!tkl_option(args, "android"))
        return true;
    const char *serial = tkl_option(args, "serial"), *usual = getenv("ANDROID_SERIAL");
    options->device = serial ? serial : usual && *usual ? usual : NULL;
    options->apps = tkl_option(args, "app");
    options->config = tkl_option(args, "config");
    if (serial && !*serial)
        return tkl_fail_usage(err, "--serial is empty; `adb devices` lists the serial numbers");
    return !options->apps || tkl_android_apps_are_valid(options->apps) ||
           tkl_fail_usage(err, "--app takes package names, such as com.example.game, not \"%s\"",
                          options->apps);
}
