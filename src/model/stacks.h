// Call stacks, for every format: the rows of stack_profile_mapping, _frame and _callsite, and the
// samples that point at them. Equal rows share an id. For the thread that drives the builder.
//
// A source that describes its frames, as Perfetto does, builds a callsite frame by frame. One that
// gives bare addresses goes through address_space.h.
#pragma once

#include "model/builder.h"

// `name` is the module's path and `build_id` is lower-case hex. A frame's `rel_pc` counts from the
// module's first byte in memory or, if there is a `load_bias`, is the address that the linker gave.
// If the mapping `is_segment`, it shows its file from `exact_offset` on, and `rel_pc` is an offset
// in that file.
int64_t tkl_builder_mapping(struct tkl_builder *builder, const struct tkl_mapping *mapping);

// A mapping's `build_id`, from its bytes. 0 if they are all zero, which stands for no id.
tkl_name_id tkl_builder_build_id(struct tkl_builder *builder, struct tkl_str bytes);

// `name` is the function's plain name, or 0 if that is not known: the frame is then called
// "module+0xOFFSET" until symbols are found. With no mapping (TKL_NONE), `rel_pc` is the address.
int64_t tkl_builder_stack_frame(struct tkl_builder *builder, int64_t mapping_id, uint64_t rel_pc,
                                tkl_name_id name);

// The stack `parent_id` with one more frame inside it. An outermost frame's parent is TKL_NONE.
int64_t tkl_builder_callsite(struct tkl_builder *builder, int64_t parent_id, int64_t frame_id);

// A row of perf_sample. Samples may come in any order.
static inline void tkl_builder_sample(struct tkl_builder *builder, const struct tkl_sample *sample)
{
    tkl_builder_append(builder, TKL_KIND_SAMPLE, 0, sample, TKL_STR(""));
}

// The last part of a mapping's path, with either kind of slash. Its `data` is NULL if there is
// none.
struct tkl_str tkl_trace_module_name(struct tkl_trace *trace, int64_t mapping_id);

// A new track for a thread's samples, drawn as nested zones. Their lengths are estimates, so
// reports on zones leave such tracks out.
int64_t tkl_builder_add_samples_track(struct tkl_builder *builder, int64_t utid);
bool tkl_trace_is_samples_track(struct tkl_trace *trace, int64_t track_id);
