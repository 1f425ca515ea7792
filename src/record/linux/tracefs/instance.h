// What a recording holds in tracefs: an instance that is named after its ticket, and perhaps the
// top level. The ticket is written before each change and removed after the last is undone.
#pragma once

#include "record/ticket.h"

#define TKL_TRACEFS_KIND "tracefs"

struct tkl_instance {
    int root, folder; // open folders; `root` is the caller's
    struct tkl_ticket ticket;
    bool has_markers;
    bool has_top_level; // cleared when someone else takes it
};

// The folder of tracefs, in which this user may make instances; else -1, and what would allow it.
int tkl_instance_root(const char **remedy);

// It is recording when this returns. Zones are those of markers and of GPU jobs.
bool tkl_instance_create(struct tkl_instance *instance, int root, bool wants_zones,
                         struct tkl_error *err);

// Takes over a ticket that nobody holds. False if there is nothing to do now: its recorder is
// alive, a live one has the top level that it borrowed, or its instance has gone, in which case the
// ticket is removed.
bool tkl_instance_adopt(struct tkl_instance *instance, int root, struct tkl_ticket *ticket);

void tkl_instance_stop(const struct tkl_instance *instance);
// Whether the top level is still ours to read.
bool tkl_instance_keeps_top_level(struct tkl_instance *instance);

// Undoes everything. If the kernel refuses, the ticket stays for the next recording.
bool tkl_instance_remove(struct tkl_instance *instance, struct tkl_error *err);
// Leaves everything for the next recording.
void tkl_instance_close(struct tkl_instance *instance);
