// The Unreal events that carry modules, context switches and stack samples.
#pragma once

#include "../../tests/readers/support/utrace_writer.h"

// clang-format off
static const struct utrace_type
    module_load = {30, "Diagnostics", "ModuleLoad", UTRACE_IMPORTANT,
                   {{"Base", U64}, {"Size", U32}, {"Name", ANSI}}},
    context_switch = {31, "PlatformEvent", "ContextSwitch", TKL_UTRACE_NO_SYNC,
                      {{"StartTime", U64}, {"EndTime", U64}, {"ThreadId", U32}, {"CoreNumber", U8}}},
    stack_sample = {32, "PlatformEvent", "StackSample", UTRACE_QUIET,
                    {{"Time", U64}, {"ThreadId", U32}, {"Addresses", BYTES | U64}}};
// clang-format on
