// The rows of the timeline, in groups, with those first that a game's developer looks at first.
#pragma once

#include "view/scene.h"

// Writes `groups`. False when memory runs out.
bool tkl_reply_layout(struct tkl_buffer *out, const struct tkl_scene *scene);
