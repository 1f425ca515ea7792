#include "record/doctor.h"

#include <stdio.h>
#include <stdlib.h>

#include "os/environment.h"
#include "os/tool.h"
#include "record/control.h"
#include "record/system.h"

#define ANSWER_NS INT64_C(10000000000)

bool tkl_doctor_has_tool(const char *program, const char *argument)
{
    struct tkl_tool tool = {(const char *[]){program, argument, NULL}, .limit_ns = ANSWER_NS};
    struct tkl_tool_result result;
    bool answers = tkl_tool_run(&tool, &result, &(struct tkl_error){0});
    tkl_tool_result_deinit(&result);
    return answers;
}

static void examine_probes(tkl_ability_fn *report, void *context)
{
    struct tkl_error err;
    struct tkl_listener listener;
    bool listens = tkl_listener_open(&listener, &err);
    if (listens)
        tkl_listener_close(&listener);
    report(context,
           (struct tkl_ability){
               "probe", "zones of a program that it starts", "record -- PROGRAM",
               listens ? NULL : "let the container or security policy permit local sockets"});

    char *group = tkl_environment_get(TKL_WIRE_GROUP_VARIABLE), remedy[sizeof err.file + 80];
    struct tkl_control control;
    bool attaches = tkl_control_map(&control, group, &err);
    free(group);
    if (attaches)
        tkl_control_unmap(&control);
    else
        snprintf(remedy, sizeof remedy,
                 "remove %s, or set TICKLINE_GROUP for the programs and tickline", err.file);
    report(context, (struct tkl_ability){"attach", "zones of programs that are running", "record",
                                         attaches ? NULL : remedy});
}

void tkl_doctor_examine(tkl_ability_fn *report, void *context)
{
    examine_probes(report, context);
    tkl_doctor_examine_system(report, context);
    // Any other command would start adb's server.
    report(context, (struct tkl_ability){"android", "an Android device", "record --android",
                                         tkl_doctor_has_tool("adb", "version")
                                             ? NULL
                                             : "install Android's platform tools (adb on Debian)"});
}
