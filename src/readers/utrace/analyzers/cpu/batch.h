// Decodes one thread's batches of begins and ends.
#pragma once

#include "base/cursor.h"
#include "readers/utrace/analyzers/cpu/timeline.h"
#include "readers/utrace/analyzers/cpu/timers.h"

enum tkl_utrace_batch_form {
    TKL_UTRACE_BATCH_V1,
    TKL_UTRACE_BATCH_V2, // adds coroutines
    TKL_UTRACE_BATCH_V3, // adds metadata
};

// Keys for the scopes that a resumed coroutine opens, out of the way of any spec's.
#define TKL_UTRACE_COROUTINE_KEY (UINT64_MAX - 1)
#define TKL_UTRACE_COROUTINE_INNER_KEY (UINT64_MAX - 3)

struct tkl_utrace_batch_decoder {
    struct tkl_utrace_timers *timers;
    struct tkl_utrace_timeline timeline;
    uint64_t cycle;               // of the latest record
    TKL_ARRAY(tkl_name_id) sites; // TKL_ZONE_END, then a cache by spec; 0 where there is none
    bool may_reserve;             // true only on the reading thread
};

uint64_t tkl_utrace_batch_first_cycle(enum tkl_utrace_batch_form form, struct tkl_str records);
// 0 if the batch is damaged.
uint64_t tkl_utrace_batch_v1_last_cycle(struct tkl_str records);

// Takes all of `in`, which needs TKL_VARINT_PADDING, and returns true; or stops near a key that has
// no site, and can go on from there once `may_reserve` is set. Damage fails the cursor.
bool tkl_utrace_decode_batch(struct tkl_utrace_batch_decoder *decoder,
                             enum tkl_utrace_batch_form form, struct tkl_cursor *in);
