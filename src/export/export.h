// Writes a trace in another format. Each has a file or folder here, and a row in export.c.
#pragma once

#include "base/buffer.h"
#include "model/filter.h"
#include "os/file.h"

// One conversion. Set the first group, and leave the rest zero.
struct tkl_export {
    struct tkl_trace *trace;
    struct tkl_filter filter; // selects all, unless the format `takes_filter`
    bool of_samples;          // for a format that holds either zones or samples
    struct tkl_file *file;    // empty; or NULL, for `stream`
    FILE *stream;
    // Hears of what the format cannot hold: "log messages", and how many.
    void (*omitted)(void *context, const char *what, int64_t count);
    void *context;

    int64_t sent_bytes;
};

struct tkl_exporter {
    const char *name;       // for --format
    const char *endings[4]; // the first is the usual one
    bool takes_filter;      // rather than a trace that has been cut already
    bool needs_file;        // it does not write from start to end
    bool (*write)(struct tkl_export *export, struct tkl_error *err);
};

// By its name, or with NULL by the path's ending. Else NULL, and a usage error that lists them.
const struct tkl_exporter *tkl_exporter_find(const char *name, const char *path,
                                             struct tkl_error *err);

// Writes out the buffer and empties it. Fails too if the buffer ran out of memory.
bool tkl_export_send(struct tkl_export *export, struct tkl_buffer *out, struct tkl_error *err);
// The same, but only once there is enough to be worth it.
static inline bool tkl_export_send_some(struct tkl_export *export, struct tkl_buffer *out,
                                        struct tkl_error *err)
{
    return (out->size < ((size_t)256 << 10) && !out->failed) || tkl_export_send(export, out, err);
}

// Says nothing of a count of 0.
void tkl_export_omit(struct tkl_export *export, const char *what, int64_t count);
// All rows of a table that the format has no place for.
void tkl_export_omit_table(struct tkl_export *export, enum tkl_kind kind);
