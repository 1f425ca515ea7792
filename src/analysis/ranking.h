// The largest few of many things. Equals go by their text and then their id, so every run agrees.
#pragma once

#include "base/str.h"

struct tkl_ranked {
    int64_t measure;
    struct tkl_str text;
    size_t id;
};

// Set `limit` (0 for none), add things, finish, read `items`, and free them.
struct tkl_ranking {
    struct tkl_ranked *items;
    size_t count, capacity;
    size_t limit;
    bool trimmed;
};

// False when memory runs out.
bool tkl_ranking_add(struct tkl_ranking *ranking, int64_t measure, struct tkl_str text, size_t id);
void tkl_ranking_finish(struct tkl_ranking *ranking);
// Empties it, and gives the least measure that was within the limit. So a first round without text
// shows which few things need theirs.
int64_t tkl_ranking_restart(struct tkl_ranking *ranking);
