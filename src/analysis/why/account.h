// An account of some time: each moment of it goes to one leaf of a tree, by this grammar.
//
//     root     -> thread | hand-over
//     thread   -> activity
//     activity -> zone... -> function...            running, or not known
//               | holder                            runnable
//               | zone... -> (thread | reason)      blocked: whom it waited for, and so on
//
// Equal paths in two accounts are the same thing, which is how a slow frame is set against others.
#pragma once

#include "analysis/scheduling.h"
#include "analysis/why/window.h"

#define TKL_ACTIVITY_UNKNOWN TKL_ACTIVITIES

enum tkl_entry_kind {
    TKL_ENTRY_ROOT,
    TKL_ENTRY_THREAD, // `what` is a utid; threads whose names differ only in digits share an entry
    TKL_ENTRY_ACTIVITY, // a tkl_activity
    TKL_ENTRY_ZONE,     // a name; so do names that differ only in long numbers
    TKL_ENTRY_FUNCTION, // a name
    TKL_ENTRY_HOLDER,   // of the CPU: a utid, TKL_IDLE, or TKL_NONE if it was not recorded
    TKL_ENTRY_REASON,   // a tkl_reason
};

enum tkl_reason {
    TKL_REASON_UNKNOWN,
    TKL_REASON_SLEEP, // no thread woke it: a timer did, or a device
    TKL_REASON_DISK,
    TKL_REASON_GPU,
    TKL_REASON_HANDED_OVER, // the frame's work was done, and it had yet to reach the screen
};

// Entry 0 is the root; as a link, 0 means none. A parent precedes its children.
struct tkl_entry {
    enum tkl_entry_kind kind;
    bool is_wait; // of a zone
    uint64_t key;
    int64_t what;
    size_t parent, first_child, next_sibling;
    int64_t self_ns, total_ns;
    int64_t calls, samples;
    int64_t ts, dur; // of a thread or holder: the longest turn, whose thread `what` is
};

// A zeroed one is empty.
struct tkl_account {
    TKL_ARRAY(struct tkl_entry) entries;
    struct tkl_map child_of, end_of_path;
    bool failed; // memory ran out; from then on every entry is the root
};

void tkl_account_deinit(struct tkl_account *account);

static inline struct tkl_entry *tkl_account_at(const struct tkl_account *account, size_t entry)
{
    return &account->entries.items[entry];
}

// False when memory runs out.
bool tkl_account_init(struct tkl_account *account);

// These make the entry if need be.
size_t tkl_account_child(struct tkl_account *account, size_t parent, enum tkl_entry_kind kind,
                         int64_t what);
size_t tkl_account_turn(struct tkl_account *account, struct tkl_trace *trace, size_t parent,
                        enum tkl_entry_kind kind, int64_t utid, int64_t ts, int64_t end_ts);
size_t tkl_account_zones(struct tkl_account *account, const struct tkl_window *window,
                         size_t parent, uint32_t path);
void tkl_account_sample(struct tkl_account *account, struct tkl_trace *trace, size_t parent,
                        int64_t callsite_id);

// Shares time out among the sampled functions, and works out the totals.
void tkl_account_finish(struct tkl_account *account);

// Another account's child of `parent` that is the same thing as `entry`, or 0.
size_t tkl_account_match(const struct tkl_account *account, size_t parent,
                         const struct tkl_entry *entry);

// Equal for texts that differ only in numbers of so many digits or more.
uint64_t tkl_hash_without_numbers(struct tkl_str text, size_t digits);
// Equal for threads that are the same thing.
uint64_t tkl_thread_key(struct tkl_trace *trace, int64_t utid);
// Equal for names of zones that are the same thing.
uint64_t tkl_zone_key(struct tkl_trace *trace, tkl_name_id name);
