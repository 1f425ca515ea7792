// The part of importing that needs no order, and so is done on the workers: turning each event's
// values into its operands and its set of arguments.
#pragma once

#include "readers/ctf/meaning.h"
#include "readers/ctf/stream.h"

// Fills the batch from the stream. Failures go to the builder.
void tkl_ctf_digest(struct tkl_builder *builder, struct tkl_ctf_stream *stream,
                    struct tkl_ctf_batch *batch);

// An event's operands take the place of its values. The thread's name comes before the first.
static inline int64_t tkl_ctf_operand(const struct tkl_ctf_batch *batch,
                                      const struct tkl_ctf_event *event, size_t index)
{
    return (int64_t)batch->values.items[event->first_value + 1 + index].bits;
}

static inline tkl_name_id tkl_ctf_name(const struct tkl_ctf_batch *batch,
                                       const struct tkl_ctf_event *event, size_t index)
{
    return (tkl_name_id)tkl_ctf_operand(batch, event, index);
}

static inline tkl_name_id tkl_ctf_thread_name(const struct tkl_ctf_batch *batch,
                                              const struct tkl_ctf_event *event)
{
    return (tkl_name_id)batch->values.items[event->first_value].bits;
}

static inline struct tkl_str tkl_ctf_args(const struct tkl_ctf_batch *batch,
                                          const struct tkl_ctf_event *event)
{
    return (struct tkl_str){tkl_buffer_str(&batch->args).data + event->args_start,
                            event->args_size};
}
