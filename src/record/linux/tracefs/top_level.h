// Programs write their markers to the top level of tracefs, which is everybody's. Where the kernel
// cannot copy them to an instance, that buffer is borrowed for as long as nobody else wants it.
// `root` is the open folder of tracefs, and a lock on it keeps our own recorders apart.
#pragma once

#include "record/ticket.h"

// Notes the settings in the ticket, and then changes them. False if it is in any use.
bool tkl_top_level_borrow(int root, struct tkl_ticket *ticket);
bool tkl_top_level_was_borrowed(const struct tkl_ticket *ticket);
// To carry on from a recorder that was killed. False if a live one has it.
bool tkl_top_level_lock(int root);

// False once someone else has begun to trace there.
bool tkl_top_level_is_ours(int root);

// Only while it is ours, since setting the clock empties the buffer.
void tkl_top_level_restore(int root, const struct tkl_ticket *ticket);
// So that nobody restores it later.
void tkl_top_level_forget(struct tkl_ticket *ticket);
void tkl_top_level_unlock(int root);
