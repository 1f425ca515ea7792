// The yardstick: a program's own tracepoints, with the fields of the provider's.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER direct
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng/direct.h"

#if !defined(DIRECT_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define DIRECT_H

#include <lttng/tracepoint.h>

// clang-format off
#define THREAD_FIELDS \
    lttng_ust_field_integer(int32_t, probe_pid, pid) lttng_ust_field_integer(int32_t, probe_tid, tid)

LTTNG_UST_TRACEPOINT_EVENT(direct, zone_begin,
    LTTNG_UST_TP_ARGS(int32_t, pid, int32_t, tid, const char *, name, const char *, category,
                      const char *, file, uint32_t, line),
    LTTNG_UST_TP_FIELDS(THREAD_FIELDS lttng_ust_field_string(name, name)
                        lttng_ust_field_string(category, category)
                        lttng_ust_field_string(file, file)
                        lttng_ust_field_integer(uint32_t, line, line)))
LTTNG_UST_TRACEPOINT_EVENT(direct, zone_end,
    LTTNG_UST_TP_ARGS(int32_t, pid, int32_t, tid), LTTNG_UST_TP_FIELDS(THREAD_FIELDS))
LTTNG_UST_TRACEPOINT_EVENT(direct, counter,
    LTTNG_UST_TP_ARGS(int32_t, pid, int32_t, tid, const char *, name, double, value),
    LTTNG_UST_TP_FIELDS(THREAD_FIELDS lttng_ust_field_string(name, name)
                        lttng_ust_field_float(double, value, value)))
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
