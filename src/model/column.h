// Packs a column of numbers into planes of bytes: the first byte of each, then the second, and no
// more planes than most values need. That is small as it stands, quick to undo with vector
// instructions, and gives zstd runs of like bytes. docs/tkl-format.md has the layout.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/cursor.h"

// A block's contents, with the places where their character changes.
struct tkl_payload {
    struct tkl_buffer bytes;
    size_t cuts[64];
    size_t cut_count;
    TKL_ARRAY(uint64_t) outliers;
};

void tkl_payload_deinit(struct tkl_payload *out);
void tkl_payload_clear(struct tkl_payload *out);
// What follows is compressed apart from what came before, if both are worth it.
void tkl_payload_cut(struct tkl_payload *out);

// Scratch space keeps a payload with its cuts after it, so that saving it later loses nothing.
// Decoders pay no heed to what follows their last field.
void tkl_payload_append_cuts(struct tkl_payload *out);
// False when memory runs out.
bool tkl_payload_restore(struct tkl_payload *out, struct tkl_str with_cuts);

void tkl_column_pack(struct tkl_payload *out, const uint64_t *values, size_t count);

// `spare` has room for `count` values too. Fails the cursor, leaving any values, if malformed.
void tkl_column_unpack(struct tkl_cursor *in, uint64_t *values, uint64_t *spare, size_t count);
void tkl_column_skip(struct tkl_cursor *in, size_t count);
