// The arguments of a track event, named as Perfetto names them: `debug.a.b[0]`.
#pragma once

#include "model/args.h"
#include "readers/perfetto/sequence.h"

// Zeroed, it is ready.
struct tkl_annotations {
    struct tkl_buffer args; // see model/args.h; the caller empties it
    struct tkl_buffer key;
    struct tkl_map key_of; // by the name of an outermost annotation
};

void tkl_annotations_deinit(struct tkl_annotations *annotations);

// Takes a DebugAnnotation.
void tkl_annotations_add(struct tkl_annotations *annotations, struct tkl_sequence *sequence,
                         struct tkl_cursor in);

// Takes a SourceLocation, whose keys start with `prefix`.
void tkl_annotations_add_location(struct tkl_annotations *annotations, struct tkl_builder *builder,
                                  const char *prefix, struct tkl_cursor in);
