// Follows the critical path: puts each moment of a thread's time in an account, and where the
// thread was waiting, what the one that it waited for was doing.
#pragma once

#include "analysis/why/account.h"

// The times lie within the window. The track is TKL_NONE for the thread's usual one.
void tkl_walk_thread(struct tkl_account *account, struct tkl_window *window, int64_t utid,
                     int64_t track_id, int64_t from_ts, int64_t to_ts);
