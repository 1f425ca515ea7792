// The text of one marker. It is made without printf, which a signal handler may not call and which
// follows the program's locale.
#pragma once

#include <tickline/probe.h>

#include "probe/event.h"

#define TKL_LINE_NAME_BYTES 768

// Linux 6.1 and Android cut a marker at 1024 bytes. A name leaves room for all that surrounds it.
struct tkl_line {
    size_t size;
    char text[1008];
};

static TKL_PROBE_INLINE void tkl_line_put(struct tkl_line *line, const char *text, size_t size)
{
    memcpy(line->text + line->size, text, size);
    line->size += size;
}

#define TKL_LINE_PUT(line, literal) tkl_line_put(line, literal, sizeof(literal) - 1)

void tkl_line_put_int(struct tkl_line *line, int64_t value);
// Reads back as the same double, where a long double is wider than that.
void tkl_line_put_real(struct tkl_line *line, double value);

// The event's text, or else the site's name, with a look-alike for each byte that would mean
// something to a reader of markers.
void tkl_line_put_name(struct tkl_line *line, const struct tkl_probe_site *site,
                       const struct tkl_probe_event *event);

// Frames, logs, spans and thread names, which neither dialect has, go as instants whose names
// readers/kernel/probe_notes.c knows. Puts that name, or is false for any other kind.
bool tkl_line_put_note(struct tkl_line *line, const struct tkl_probe_site *site,
                       const struct tkl_probe_event *event);
