// ezEngine's conventions, which are the same whichever tracer carries its events.
#pragma once

#include <stddef.h>

#include "base/compiler.h"

// The name of a LogMessage's `Type`, which is an ezLogMsgType; or NULL.
static inline const char *tkl_ez_log_level(int64_t type)
{
    static const char *const levels[] = {"Error", "SeriousWarning", "Warning", "Success", "Info",
                                         "Dev",   "Debug"};
    return (uint64_t)type - 1 < TKL_COUNT_OF(levels) ? levels[type - 1] : NULL;
}
