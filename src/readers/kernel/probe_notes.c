#include "readers/kernel/probe_notes.h"

#include "base/scan.h"

// A reader of text may have trimmed the blank before a name that is empty.
static bool take_blank(struct tkl_str *text)
{
    return !text->size || tkl_scan_literal(text, " ");
}

static bool take_number(struct tkl_str *text, int64_t *value)
{
    return take_blank(text) && tkl_scan_int(text, value);
}

static bool parse_span(struct tkl_mark_timeline *timeline, struct tkl_mark *mark,
                       struct tkl_str *track)
{
    int64_t now_ns, start_ns;
    if (!take_number(&mark->text, &now_ns) || !take_number(&mark->text, &start_ns) ||
        !take_number(&mark->text, &mark->dur_ns) || !take_blank(&mark->text) ||
        !tkl_scan_through(&mark->text, TKL_STR(" tickline:name"), track))
        return false;
    mark->value = (uint64_t)tkl_mark_timeline_span_start(timeline, mark->time, now_ns, start_ns);
    return true;
}

bool tkl_probe_notes_add(struct tkl_mark_timeline *timeline, int64_t ts, int64_t utid,
                         struct tkl_str name)
{
    struct tkl_mark mark = {.time = ts, .text = name};
    struct tkl_str track = {0};
    int64_t level;
    if (!tkl_scan_literal(&mark.text, "tickline:") || utid == TKL_NONE)
        return false;
    if (tkl_scan_literal(&mark.text, "frame")) {
        mark.kind = TKL_WIRE_FRAME;
    } else if (tkl_scan_literal(&mark.text, "thread")) {
        mark.kind = TKL_WIRE_THREAD_NAME;
    } else if (tkl_scan_literal(&mark.text, "log")) {
        if (!take_number(&mark.text, &level))
            return false;
        mark.kind = TKL_WIRE_LOG;
        mark.value = (uint64_t)level;
    } else if (tkl_scan_literal(&mark.text, "span") && parse_span(timeline, &mark, &track)) {
        mark.kind = TKL_WIRE_SPAN;
    } else {
        return false;
    }
    if (!take_blank(&mark.text))
        return false;
    if (mark.kind == TKL_WIRE_FRAME || track.size)
        mark.site = mark.name =
            tkl_builder_intern(timeline->builder, track.size ? track : mark.text);
    tkl_mark_timeline_add(timeline, utid, &mark);
    return true;
}
