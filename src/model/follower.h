// Follows a .tkl while it is recorded. Each block is scanned once, however often one looks.
#pragma once

#include "model/trace.h"

struct tkl_follower;

struct tkl_follower *tkl_follower_create(const char *path, struct tkl_error *err);
void tkl_follower_destroy(struct tkl_follower *follower);

// Sets `*trace` to all that the file holds by now, or to NULL if it has no new block. The trace is
// the caller's, and each of its streams begins with the blocks that it had in the one before.
bool tkl_follower_look(struct tkl_follower *follower, struct tkl_trace **trace,
                       struct tkl_error *err);
