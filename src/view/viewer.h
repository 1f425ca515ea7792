// Answers the page's questions about the trace that it is shown. It knows nothing of HTTP. Any
// thread.
#pragma once

#include "view/scene.h"

struct tkl_viewer;

// It lasts until the process ends.
struct tkl_viewer *tkl_viewer_create(struct tkl_error *err);

// Until there is a scene: a few words on what is going on, and how far that is.
void tkl_viewer_tell(struct tkl_viewer *viewer, const char *news, bool is_failure);
void tkl_viewer_progress(void *viewer, int64_t done_bytes, int64_t total_bytes);

// Whether a page has asked anything.
bool tkl_viewer_is_watched(struct tkl_viewer *viewer);

// Takes over the caller's hold. Scenes of one title are one recording, as it grows.
void tkl_viewer_show(struct tkl_viewer *viewer, const char *title, struct tkl_scene *scene);

// Writes a JSON object, and perhaps its tail, to `out`, which must be empty. See question.h.
bool tkl_viewer_answer(struct tkl_viewer *viewer, struct tkl_str name, struct tkl_str query,
                       const char *text, struct tkl_buffer *out, struct tkl_error *err);
