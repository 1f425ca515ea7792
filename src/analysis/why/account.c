#include "analysis/why/account.h"

#include "base/scan.h"

#define DIGITS_OF_AN_ID 4 // as in "DrawFrames 191185", and not "Pass 2"
#define DEEPEST_STACK 256

bool tkl_account_init(struct tkl_account *account)
{
    *account = (struct tkl_account){0};
    return tkl_array_extend(&account->entries, 1);
}

void tkl_account_deinit(struct tkl_account *account)
{
    free(account->entries.items);
    tkl_map_deinit(&account->child_of);
    tkl_map_deinit(&account->end_of_path);
    *account = (struct tkl_account){0};
}

uint64_t tkl_hash_without_numbers(struct tkl_str text, size_t digits)
{
    uint64_t hash = UINT32_MAX; // a name that is all digits must not be taken for a utid
    for (size_t start = 0, end = 0; start < text.size; start = end) {
        bool is_number = tkl_is_digit(text.data[start]);
        while (end < text.size && tkl_is_digit(text.data[end]) == is_number)
            end++;
        if (!is_number || end - start < digits)
            hash = hash * 31 + tkl_str_hash((struct tkl_str){text.data + start, end - start});
    }
    return hash;
}

uint64_t tkl_zone_key(struct tkl_trace *trace, tkl_name_id name)
{
    return tkl_hash_without_numbers(tkl_name_text(tkl_trace_name(trace, name)), DIGITS_OF_AN_ID);
}

uint64_t tkl_thread_key(struct tkl_trace *trace, int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(trace, TKL_KIND_THREAD, utid);
    return thread && thread->name && utid != TKL_IDLE
               ? tkl_hash_without_numbers(tkl_name_text(tkl_trace_name(trace, thread->name)), 1)
               : (uint64_t)utid;
}

static uint64_t place_of(size_t parent, enum tkl_entry_kind kind)
{
    return (uint64_t)parent << 3 | kind;
}

size_t tkl_account_match(const struct tkl_account *account, size_t parent,
                         const struct tkl_entry *entry)
{
    return tkl_map_get(&account->child_of, place_of(parent, entry->kind), entry->key);
}

static size_t find_or_add(struct tkl_account *account, struct tkl_entry entry)
{
    size_t found = tkl_account_match(account, entry.parent, &entry);
    if (found || account->failed)
        return found;
    size_t added = account->entries.count;
    entry.next_sibling = tkl_account_at(account, entry.parent)->first_child;
    account->failed =
        !tkl_array_push(&account->entries, entry) ||
        !tkl_map_set(&account->child_of, place_of(entry.parent, entry.kind), entry.key, added);
    return account->failed ? 0 : (tkl_account_at(account, entry.parent)->first_child = added);
}

size_t tkl_account_child(struct tkl_account *account, size_t parent, enum tkl_entry_kind kind,
                         int64_t what)
{
    return find_or_add(account, (struct tkl_entry){kind, false, (uint64_t)what, what, parent});
}

size_t tkl_account_turn(struct tkl_account *account, struct tkl_trace *trace, size_t parent,
                        enum tkl_entry_kind kind, int64_t utid, int64_t ts, int64_t end_ts)
{
    uint64_t key = tkl_thread_key(trace, utid);
    size_t found = find_or_add(account, (struct tkl_entry){kind, false, key, utid, parent});
    struct tkl_entry *entry = tkl_account_at(account, found);
    if (end_ts - ts > entry->dur) {
        entry->what = utid;
        entry->ts = ts;
        entry->dur = end_ts - ts;
    }
    return found;
}

size_t tkl_account_zones(struct tkl_account *account, const struct tkl_window *window,
                         size_t parent, uint32_t path)
{
    size_t entry = path ? tkl_map_get(&account->end_of_path, parent, path) : parent;
    if (TKL_LIKELY(entry || !path))
        return entry;
    TKL_ARRAY(size_t) missing = {0};
    for (size_t at = path; at && !(entry = tkl_map_get(&account->end_of_path, parent, at));
         at = window->paths.items[at].parent)
        account->failed |= !tkl_array_push(&missing, at);
    for (entry = entry ? entry : parent; missing.count && !account->failed;) {
        size_t at = missing.items[--missing.count];
        const struct tkl_zone_path *zone = &window->paths.items[at];
        uint64_t key = tkl_zone_key(window->trace, zone->name);
        entry = find_or_add(
            account, (struct tkl_entry){TKL_ENTRY_ZONE, zone->is_wait, key, zone->name, entry});
        account->failed |= !tkl_map_set(&account->end_of_path, parent, at, entry);
    }
    free(missing.items);
    return entry;
}

void tkl_account_sample(struct tkl_account *account, struct tkl_trace *trace, size_t parent,
                        int64_t callsite_id)
{
    tkl_name_id names[DEEPEST_STACK];
    size_t depth = 0, steps = 0;
    for (const struct tkl_callsite *callsite;
         steps++ < DEEPEST_STACK &&
         (callsite = tkl_trace_row(trace, TKL_KIND_CALLSITE, callsite_id));
         callsite_id = callsite->parent_id) {
        const struct tkl_stack_frame *frame =
            tkl_trace_row(trace, TKL_KIND_STACK_FRAME, callsite->frame_id);
        if (frame && frame->name)
            names[depth++] = tkl_trace_name(trace, frame->name)->plain;
    }
    for (tkl_account_at(account, parent)->samples++; depth;) {
        parent = tkl_account_child(account, parent, TKL_ENTRY_FUNCTION, names[--depth]);
        tkl_account_at(account, parent)->samples++;
    }
}

void tkl_account_finish(struct tkl_account *account)
{
    struct tkl_entry *entries = account->entries.items;
    // A function's time stays in the self time of its zone, whose share of it is in `total_ns`.
    for (size_t i = 1; i < account->entries.count; i++) {
        const struct tkl_entry *parent = &entries[entries[i].parent];
        int64_t shared_ns = parent->kind == TKL_ENTRY_FUNCTION ? parent->total_ns : parent->self_ns;
        if (entries[i].kind == TKL_ENTRY_FUNCTION)
            entries[i].total_ns =
                tkl_scale(shared_ns, entries[i].samples, (uint64_t)parent->samples);
    }
    for (size_t i = account->entries.count; i--;) {
        if (entries[i].kind == TKL_ENTRY_FUNCTION)
            continue;
        entries[i].total_ns += entries[i].self_ns;
        if (i)
            entries[entries[i].parent].total_ns += entries[i].total_ns;
    }
}
