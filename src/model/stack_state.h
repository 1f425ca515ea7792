// Frames whose function is not known, for the files of this module that fill them in later. Each
// has a site of its own as its name, so zones that use that name are renamed along with it.
#pragma once

#include "base/buffer.h"
#include "model/builder.h"

// A new frame, shared with no other.
int64_t tkl_builder_add_unnamed_frame(struct tkl_builder *builder, int64_t mapping_id,
                                      uint64_t rel_pc);
// Moves such a frame into the module that turned out to hold it.
void tkl_builder_place_frame(struct tkl_builder *builder, int64_t frame_id, int64_t mapping_id,
                             uint64_t rel_pc);

// Appends what such a frame is called.
void tkl_put_address_label(struct tkl_buffer *out, struct tkl_trace *trace, int64_t mapping_id,
                           uint64_t rel_pc);
