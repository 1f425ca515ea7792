// One recording by wpr. It has the name of its ticket, and so does the folder in which it works,
// which lies beside the ticket's "path".
#pragma once

#include "record/ticket.h"

// `providers` is as for tkl_wpr_profile_write. On failure nothing is left, and `remedy` says how to
// go on, or is NULL.
bool tkl_wpr_start(struct tkl_ticket *ticket, const char *providers, const char **remedy,
                   struct tkl_error *err);

// Ends it, unless that has been done, and gives the path of its .etl, which lasts until the ticket
// changes. On NULL the ticket has "lost" if there is nothing to try again for.
const char *tkl_wpr_stop(struct tkl_ticket *ticket, struct tkl_error *err);

// Removes the folder, with our own files in it.
void tkl_wpr_clear(const struct tkl_ticket *ticket);
