// A trace of one format inside a file of another. Its bytes are set aside as the outer reader meets
// them, on disk if need be, and go to their own reader afterwards.
#pragma once

#include "model/sorter.h"
#include "readers/reader.h"

// Set `bytes.builder` and leave the rest zero.
struct tkl_embedded {
    struct tkl_sorter bytes;
    bool was_readable;
};

void tkl_embedded_deinit(struct tkl_embedded *embedded);

void tkl_embedded_add(struct tkl_embedded *embedded, struct tkl_str bytes);

// Dumps if there is a sink, else imports. That nothing in it can be read is no failure.
bool tkl_embedded_read(struct tkl_embedded *embedded, const struct tkl_reader *reader,
                       struct tkl_record_sink *sink, struct tkl_error *err);
