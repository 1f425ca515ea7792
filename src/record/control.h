// The recorder's end of the control page (see probe/wire.h), by which running programs find it.
#pragma once

#include "base/error.h"
#include "probe/wire.h"

// A zeroed one is closed.
struct tkl_control {
    struct tkl_wire_control *page;
    struct tkl_wire_offer *offer; // ours
    int descriptor;
    void *places[TKL_WIRE_OFFERS]; // on Windows, the handles of those that we hold
};

// Invites one process, or with 0 all of this user's.
bool tkl_control_offer(struct tkl_control *control, const char *recorder, const char *clock,
                       int64_t pid, struct tkl_error *err);
void tkl_control_withdraw(struct tkl_control *control);

// What each system provides. `group` may be NULL.
bool tkl_control_map(struct tkl_control *control, const char *group, struct tkl_error *err);
void tkl_control_unmap(struct tkl_control *control);
// A place is held until it is released or the process ends, so an offer in one that can be claimed
// is a dead recorder's.
bool tkl_control_claim(struct tkl_control *control, size_t place);
void tkl_control_release(struct tkl_control *control, size_t place);
