#include "analysis/why/excess.h"

#define NOTABLE_SHARE 20     // one part in this many, of the whole excess
#define STANDS_OUT_SHARE .25 // of its parent's; with no such child the parent is the finding

size_t tkl_excess_main_child(const struct tkl_excess *excess, size_t entry, bool functions,
                             int64_t ns, double share)
{
    size_t best = 0;
    for (size_t child = tkl_account_at(excess->account, entry)->first_child; child;
         child = tkl_account_at(excess->account, child)->next_sibling)
        if ((tkl_account_at(excess->account, child)->kind == TKL_ENTRY_FUNCTION) == functions &&
            (!best || excess->entries[child].ns >= excess->entries[best].ns))
            best = child;
    return best && (double)excess->entries[best].ns >= share * (double)ns ? best : 0;
}

static void offer(struct tkl_excess *excess, struct tkl_finding finding)
{
    size_t i = excess->finding_count;
    for (; i && finding.ns > excess->findings[i - 1].ns; i--)
        if (i < TKL_MOST_FINDINGS)
            excess->findings[i] = excess->findings[i - 1];
    if (i < TKL_MOST_FINDINGS)
        excess->findings[i] = finding;
    excess->finding_count += excess->finding_count < TKL_MOST_FINDINGS;
}

static bool is_notable(const struct tkl_excess *excess, size_t entry)
{
    // Functions and holders add detail to their parent's finding.
    enum tkl_entry_kind kind = tkl_account_at(excess->account, entry)->kind;
    return excess->entries[entry].ns >= excess->notable_ns && kind != TKL_ENTRY_FUNCTION &&
           kind != TKL_ENTRY_HOLDER;
}

// `reached` has a place for each entry.
static void find(struct tkl_excess *excess, size_t *reached)
{
    const struct tkl_entry *entries = excess->account->entries.items;
    memset(reached, 0, excess->account->entries.count * sizeof *reached);
    for (size_t i = 0; i < excess->account->entries.count; i++) {
        if (i && !reached[i])
            continue;
        int64_t ns = excess->entries[i].ns;
        bool splits = entries[i].kind != TKL_ENTRY_ZONE ||
                      tkl_excess_main_child(excess, i, false, ns, STANDS_OUT_SHARE);
        for (size_t child = entries[i].first_child; splits && child;
             child = entries[child].next_sibling)
            if ((reached[child] = is_notable(excess, child)))
                ns -= excess->entries[child].ns;
        if (i && ns >= excess->notable_ns)
            offer(excess, (struct tkl_finding){i, ns});
    }
}

static void add_activities(struct tkl_excess *excess, const struct tkl_account *account,
                           int64_t divisor)
{
    for (size_t i = 1; i < account->entries.count; i++) {
        const struct tkl_entry *entry = tkl_account_at(account, i);
        if (entry->kind == TKL_ENTRY_ACTIVITY && entry->what < TKL_ACTIVITIES &&
            !tkl_account_at(account, entry->parent)->parent) {
            excess->activity_ns[entry->what] += entry->total_ns / divisor;
            excess->activity_ns[TKL_ACTIVITIES] -= entry->total_ns / divisor;
        }
    }
}

// Where context switches were lost on one side, the same work is under another activity.
static size_t match_of(const struct tkl_account *usual, size_t parent, struct tkl_entry entry)
{
    size_t match = tkl_account_match(usual, parent, &entry);
    if (entry.kind != TKL_ENTRY_ACTIVITY ||
        (entry.what != TKL_RUNNING && entry.what != TKL_ACTIVITY_UNKNOWN))
        return match;
    entry.key = entry.what == TKL_RUNNING ? TKL_ACTIVITY_UNKNOWN : TKL_RUNNING;
    size_t other = tkl_account_match(usual, parent, &entry);
    return !match || (other && tkl_account_at(usual, other)->total_ns >
                                   tkl_account_at(usual, match)->total_ns)
               ? other
               : match;
}

bool tkl_excess_init(struct tkl_excess *excess, const struct tkl_account *account,
                     const struct tkl_usual *usual)
{
    size_t count = account->entries.count, *matches = calloc(count, sizeof *matches);
    *excess = (struct tkl_excess){account, calloc(count, sizeof *excess->entries)};
    if (!matches || !excess->entries) {
        free(matches);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const struct tkl_entry *entry = tkl_account_at(account, i);
        struct tkl_excess_entry *result = &excess->entries[i];
        if (i && usual->count && (!entry->parent || matches[entry->parent]))
            matches[i] = match_of(&usual->account, matches[entry->parent], *entry);
        if (matches[i]) {
            const struct tkl_entry *match = tkl_account_at(&usual->account, matches[i]);
            *result = (struct tkl_excess_entry){0, match->total_ns / usual->count,
                                                match->self_ns / usual->count,
                                                (double)match->calls / (double)usual->count};
        }
        result->usual_ns = i ? result->usual_ns : usual->dur;
        result->ns = entry->total_ns - result->usual_ns;
    }
    int64_t whole_ns = excess->entries[0].ns;
    // A frame that is no slower than usual may still differ from it.
    excess->notable_ns = TKL_MAX(TKL_MAX(whole_ns, usual->dur / 5) / NOTABLE_SHARE, 1);
    excess->activity_ns[TKL_ACTIVITIES] = whole_ns;
    add_activities(excess, account, 1);
    if (usual->count)
        add_activities(excess, &usual->account, -usual->count);
    find(excess, matches);
    free(matches);
    return true;
}
