#include "view/labels.h"

#include <inttypes.h>

#include "base/decimal.h"
#include "base/units.h"
#include "model/filter.h"
#include "view/reply.h"

static const char letters[TKL_KIND_COUNT] = {
    [TKL_KIND_ZONES] = 'z',        [TKL_KIND_COUNTER] = 'n', [TKL_KIND_SCHED] = 'c',
    [TKL_KIND_THREAD_STATE] = 's', [TKL_KIND_SAMPLE] = 'p',  [TKL_KIND_LOG] = 'l',
    [TKL_KIND_EVENT] = 'e',        [TKL_KIND_LOSS] = 'x',    [TKL_KIND_THREAD_SAMPLE] = 'm',
};

void tkl_reply_stream(struct tkl_buffer *out, const char *key, enum tkl_kind kind, int64_t owner)
{
    tkl_reply_open(out, key, '"');
    tkl_buffer_put_u8(out, (uint8_t)letters[kind]);
    tkl_decimal_put_int(out, owner);
    tkl_reply_close(out, '"');
}

bool tkl_parse_number(struct tkl_str text, int64_t *value)
{
    char digits[24] = {0};
    return text.size && text.size < sizeof digits &&
           tkl_parse_integer(memcpy(digits, text.data, text.size), value);
}

bool tkl_parse_stream(struct tkl_str id, enum tkl_kind *kind, int64_t *owner)
{
    const char *letter = id.size && id.data[0] ? memchr(letters, id.data[0], sizeof letters) : NULL;
    if (letter)
        *kind = (enum tkl_kind)(letter - letters);
    return letter && tkl_parse_number(tkl_str_skip(id, 1), owner);
}

static void put_label(struct tkl_buffer *label, struct tkl_trace *trace, int64_t name,
                      const char *what, int64_t number)
{
    struct tkl_str text = tkl_name_text(tkl_trace_name(trace, name));
    tkl_buffer_put_str(label, text.size ? text : tkl_str_of(what));
    if (!text.size && number != TKL_NONE)
        tkl_buffer_printf(label, " %" PRId64, number);
}

void tkl_put_thread_label(struct tkl_buffer *label, struct tkl_trace *trace, int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(trace, TKL_KIND_THREAD, utid);
    put_label(label, trace, thread ? thread->name : 0, "Thread", thread ? thread->tid : TKL_NONE);
}

void tkl_put_process_label(struct tkl_buffer *label, struct tkl_trace *trace, int64_t upid)
{
    const struct tkl_process *process = tkl_trace_row(trace, TKL_KIND_PROCESS, upid);
    put_label(label, trace, process ? process->name : 0, "Process",
              process ? process->pid : TKL_NONE);
}

void tkl_put_track_label(struct tkl_buffer *label, struct tkl_trace *trace, int64_t track_id)
{
    const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, track_id);
    if (!track) {
        put_label(label, trace, 0, "Track", track_id);
        return;
    }
    const struct tkl_track *parent = tkl_trace_row(trace, TKL_KIND_TRACK, track->parent_id);
    int64_t name = track->name || !parent ? track->name : parent->name;
    if (track->utid != TKL_NONE) {
        tkl_put_thread_label(label, trace, track->utid);
        if (!name && !tkl_track_place(trace, track_id))
            return;
        tkl_buffer_put_str(label, TKL_STR(": "));
    } else if (track->cpu != TKL_NONE) {
        tkl_buffer_printf(label, "CPU %" PRId64 ": ", track->cpu);
    }
    put_label(label, trace, name ? name : track->type, "Track", track_id);
}
