// Writes events to trace_marker in atrace's dialect: `B|pid|name`, `E|pid` and so on.
#pragma once

#include "probe/backend.h"

const char *tkl_atrace_open_marker(void);
tkl_backend_put_fn tkl_atrace_put_marker;
