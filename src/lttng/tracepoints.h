// The events of the provider `tickline`, which docs/probe/lttng.md describes. Each stands alone,
// naming its thread and its site in full, so that a session may start late, overwrite itself or
// have no contexts. LTTng includes this file many times, with other meanings for its macros.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER tickline
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng/tracepoints.h"

#if !defined(TKL_LTTNG_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TKL_LTTNG_TRACEPOINTS_H

#include <lttng/tracepoint.h>

#include "lttng/fields.h"

// clang-format off
#define TKL_TRACEPOINT(event, arguments, fields) \
    LTTNG_UST_TRACEPOINT_EVENT(tickline, event, LTTNG_UST_TP_ARGS arguments, \
        LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int32_t, probe_pid, thread->pid) \
                            lttng_ust_field_integer(int32_t, probe_tid, thread->tid) fields))

#define THREAD const struct tkl_lttng_thread *, thread
#define SITE const struct tkl_probe_site *, site
#define TEXT const struct tkl_lttng_text *, text
#define VALUE uint64_t, value

#define NAME_FIELD(field) lttng_ust_field_string(field, site->name ? site->name : "")
#define SITE_FIELDS \
    NAME_FIELD(name) \
    lttng_ust_field_string(category, site->category) \
    lttng_ust_field_string(file, site->file) \
    lttng_ust_field_integer(uint32_t, line, site->line)
#define TEXT_FIELDS \
    lttng_ust_field_sequence_text(char, text, text->data, uint16_t, text->head_size) \
    lttng_ust_field_integer(uint32_t, rest_size, text->rest_size)
#define ID_FIELD lttng_ust_field_integer(uint64_t, id, value)
#define OBJECT_FIELD lttng_ust_field_integer_hex(uint64_t, object, value)

TKL_TRACEPOINT(zone_begin, (THREAD, SITE), SITE_FIELDS)
TKL_TRACEPOINT(zone_begin_text, (THREAD, TEXT), TEXT_FIELDS)
TKL_TRACEPOINT(zone_end, (THREAD), )
TKL_TRACEPOINT(instant, (THREAD, SITE), SITE_FIELDS)
TKL_TRACEPOINT(span, (THREAD, SITE, TEXT, int64_t, start_ns, int64_t, dur_ns),
               NAME_FIELD(track) TEXT_FIELDS
               lttng_ust_field_integer(int64_t, start_ns, start_ns)
               lttng_ust_field_integer(int64_t, dur_ns, dur_ns))
TKL_TRACEPOINT(arg_int, (THREAD, SITE, int64_t, value),
               NAME_FIELD(key) lttng_ust_field_integer(int64_t, value, value))
TKL_TRACEPOINT(arg_real, (THREAD, SITE, double, value),
               NAME_FIELD(key) lttng_ust_field_float(double, value, value))
TKL_TRACEPOINT(arg_text, (THREAD, SITE, TEXT), NAME_FIELD(key) TEXT_FIELDS)
TKL_TRACEPOINT(frame, (THREAD, SITE), NAME_FIELD(series))
TKL_TRACEPOINT(counter, (THREAD, SITE, double, value),
               NAME_FIELD(name) lttng_ust_field_float(double, value, value))
TKL_TRACEPOINT(log, (THREAD, int32_t, level, TEXT),
               lttng_ust_field_integer(int32_t, level, level) TEXT_FIELDS)
TKL_TRACEPOINT(thread_name, (THREAD, TEXT), TEXT_FIELDS)
TKL_TRACEPOINT(async_begin, (THREAD, SITE, VALUE), SITE_FIELDS ID_FIELD)
TKL_TRACEPOINT(async_end, (THREAD, SITE, VALUE), SITE_FIELDS ID_FIELD)
TKL_TRACEPOINT(flow_out, (THREAD, VALUE), ID_FIELD)
TKL_TRACEPOINT(flow_in, (THREAD, VALUE), ID_FIELD)
TKL_TRACEPOINT(wait_begin, (THREAD, SITE, VALUE), SITE_FIELDS OBJECT_FIELD)
TKL_TRACEPOINT(wait_end, (THREAD), )
TKL_TRACEPOINT(signal, (THREAD, VALUE), OBJECT_FIELD)
TKL_TRACEPOINT(fiber_enter, (THREAD, VALUE), ID_FIELD)
TKL_TRACEPOINT(fiber_leave, (THREAD), )

TKL_TRACEPOINT(text_rest, (THREAD, uint32_t, offset, const uint8_t *, bytes, uint16_t, size),
               lttng_ust_field_integer(uint32_t, offset, offset)
               lttng_ust_field_sequence_hex(uint8_t, bytes, bytes, uint16_t, size))
TKL_TRACEPOINT(process_start, (THREAD, const char *, name), lttng_ust_field_string(name, name))
TKL_TRACEPOINT(thread_start, (THREAD, const char *, name), lttng_ust_field_string(name, name))
TKL_TRACEPOINT(thread_exit, (THREAD, const char *, name), lttng_ust_field_string(name, name))
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
