// The verdict on one frame or zone, with its evidence.
#include "analysis/why/usual.h"
#include "analysis/why/why.h"

#define SAME_LINE_SHARE .9 // a zone that has this much of its parent's excess shares its line
#define NAMES_ON_A_LINE 3

struct writing {
    struct tkl_verdict *verdict;
    struct tkl_excess excess;
    struct tkl_buffer text;
    struct tkl_words words;
    bool failed;
};

static struct tkl_str take_text(struct writing *writing)
{
    struct tkl_str text = {tkl_arena_copy(&writing->verdict->arena, tkl_buffer_str(&writing->text)),
                           writing->text.size};
    writing->failed |= writing->text.failed || !text.data;
    writing->text.size = 0;
    return text;
}

static const struct tkl_entry *entry_at(const struct writing *writing, size_t entry)
{
    return tkl_account_at(writing->excess.account, entry);
}

static void add_cause(struct writing *writing, struct tkl_finding finding)
{
    struct tkl_verdict *verdict = writing->verdict;
    tkl_words_finding(&writing->words, finding);
    tkl_words_figures(&writing->words, finding);
    struct tkl_cause *cause = &verdict->causes[verdict->cause_count++];
    *cause = (struct tkl_cause){finding.ns, tkl_finding_kind(&writing->excess, finding),
                                take_text(writing), verdict->turns.count};
    verdict->rest_ns -= finding.ns;
    for (size_t i = finding.entry; i; i = entry_at(writing, i)->parent) {
        const struct tkl_entry *entry = entry_at(writing, i);
        if (entry->kind != TKL_ENTRY_THREAD ||
            (writing->failed |= !tkl_array_extend(&verdict->turns, verdict->turns.count + 1)))
            continue;
        struct tkl_turn *turns = verdict->turns.items + cause->first_turn;
        memmove(turns + 1, turns, cause->turn_count++ * sizeof *turns);
        turns[0] = (struct tkl_turn){entry->what, entry->ts, entry->dur};
    }
}

// The last of a run of zones, or of functions, that is all one story.
static size_t end_of_line(const struct writing *writing, size_t entry)
{
    enum tkl_entry_kind kind = entry_at(writing, entry)->kind;
    for (size_t next;
         (kind == TKL_ENTRY_ZONE || kind == TKL_ENTRY_FUNCTION) &&
         (next = tkl_excess_main_child(&writing->excess, entry, kind == TKL_ENTRY_FUNCTION,
                                       writing->excess.entries[entry].ns, SAME_LINE_SHARE)) &&
         entry_at(writing, next)->kind == kind;)
        entry = next;
    return entry;
}

static void put_names(struct writing *writing, size_t first, size_t last, unsigned room)
{
    if (last != first && room == 1)
        tkl_buffer_put_str(&writing->text, TKL_STR("…"));
    else if (last != first)
        put_names(writing, first, entry_at(writing, last)->parent, room - 1);
    if (last != first)
        tkl_buffer_put_str(&writing->text, TKL_STR(" > "));
    tkl_words_entry(&writing->words, last);
}

// The next child in order of excess, or 0.
static size_t child_after(const struct writing *writing, size_t parent, size_t previous)
{
    const struct tkl_excess_entry *excess = writing->excess.entries;
    size_t best = 0;
    for (size_t i = entry_at(writing, parent)->first_child; i;
         i = entry_at(writing, i)->next_sibling)
        if ((!previous || excess[i].ns < excess[previous].ns ||
             (excess[i].ns == excess[previous].ns && i < previous)) &&
            (!best || excess[i].ns > excess[best].ns))
            best = i;
    return best;
}

// False if the lines ran out.
static bool add_evidence(struct writing *writing, size_t parent, unsigned depth, int64_t least_ns)
{
    struct tkl_verdict *verdict = writing->verdict;
    for (size_t child = 0; (child = child_after(writing, parent, child)) &&
                           writing->excess.entries[child].ns >= least_ns;) {
        size_t last = end_of_line(writing, child);
        const struct tkl_entry *entry = entry_at(writing, last);
        if (entry->kind == TKL_ENTRY_FUNCTION && entry->samples < 2)
            continue;
        bool has_line = entry->kind != TKL_ENTRY_ACTIVITY || entry->what != TKL_ACTIVITY_UNKNOWN;
        if (has_line && verdict->evidence_count == TKL_MOST_EVIDENCE)
            return false;
        if (has_line) {
            put_names(writing, child, last, NAMES_ON_A_LINE);
            const struct tkl_excess_entry *excess = &writing->excess.entries[last];
            verdict->evidence[verdict->evidence_count++] = (struct tkl_evidence){
                depth,
                take_text(writing),
                entry->total_ns,
                excess->usual_ns,
                entry->kind == TKL_ENTRY_ZONE && entry->calls ? entry->calls : TKL_NONE,
                excess->usual_calls};
        }
        if (!add_evidence(writing, last, depth + has_line, least_ns))
            return false;
    }
    return true;
}

static void write_verdict(struct writing *writing)
{
    struct tkl_verdict *verdict = writing->verdict;
    const struct tkl_excess *excess = &writing->excess;
    tkl_words_thread(&writing->words, verdict->subject.utid);
    verdict->thread = take_text(writing);
    verdict->rest_ns = verdict->excess_ns = excess->entries[0].ns;
    memcpy(verdict->activity_ns, excess->activity_ns, sizeof verdict->activity_ns);
    for (size_t i = 0; i < excess->finding_count; i++)
        add_cause(writing, excess->findings[i]);
    verdict->lacks = writing->words.lacks;
    // Less and less detail until it fits, or only the leading cause's would be left.
    int64_t most_ns = excess->finding_count ? excess->findings[0].ns : 0;
    for (int64_t least_ns = excess->notable_ns;
         !add_evidence(writing, 0, 0, least_ns) && least_ns <= most_ns / 2; least_ns *= 2)
        verdict->evidence_count = 0;
}

static bool is_cut(const struct tkl_subject *subject, struct tkl_window *window)
{
    int64_t end_ts = tkl_add_clamped(subject->ts, subject->dur);
    tkl_window_move(window, subject->ts, end_ts);
    struct tkl_filter range = tkl_filter_of_trace(window->trace);
    tkl_filter_narrow_to_track(&range, window->trace,
                               subject->track_id == TKL_NONE
                                   ? tkl_window_track(window, subject->utid)
                                   : subject->track_id);
    return subject->ts < range.from_ts || end_ts > range.to_ts;
}

static bool speaks_of(const struct tkl_verdict *verdict, int64_t utid)
{
    for (size_t i = 0; i < verdict->turns.count; i++)
        if (verdict->turns.items[i].utid == utid)
            return true;
    return utid == verdict->subject.utid;
}

// A CPU's losses show as states that are not known, which have advice of their own.
static bool meets_a_loss(const struct tkl_verdict *verdict, struct tkl_trace *trace)
{
    int64_t ts = verdict->subject.ts, end_ts = tkl_add_clamped(ts, verdict->subject.dur);
    struct tkl_row_scan scan = {trace, TKL_KIND_LOSS, ts, end_ts};
    bool meets = false;
    for (const struct tkl_loss *loss; !meets && (loss = tkl_row_scan_next(&scan));)
        meets = loss->cpu == TKL_NONE && loss->ts < end_ts &&
                tkl_add_clamped(loss->ts, loss->dur) > ts &&
                (loss->utid == TKL_NONE || speaks_of(verdict, loss->utid));
    tkl_rows_deinit(&scan.rows);
    return meets;
}

static bool judge(struct tkl_verdict *verdict, struct tkl_window *window,
                  const struct tkl_usual *usual)
{
    verdict->usual_ns = usual->dur;
    verdict->compared_with = usual->count;
    struct tkl_account account;
    struct writing writing = {verdict};
    writing.words = (struct tkl_words){&writing.text, window->trace, &writing.excess,
                                       verdict->subject.track_id};
    bool ok = tkl_account_of(&account, &verdict->subject, window) &&
              tkl_excess_init(&writing.excess, &account, usual);
    if (ok) {
        write_verdict(&writing);
        verdict->lacks |= is_cut(&verdict->subject, window) ? TKL_LACKS_WHAT_WAS_CUT : 0;
        verdict->lacks |= meets_a_loss(verdict, window->trace) ? TKL_LACKS_WHAT_WAS_LOST : 0;
    }
    free(writing.excess.entries);
    tkl_buffer_deinit(&writing.text);
    tkl_account_deinit(&account);
    return ok && !writing.failed;
}

bool tkl_why_frame(struct tkl_verdict *verdict, struct tkl_trace *trace,
                   const struct tkl_frame_times *times, const struct tkl_frame *frame,
                   struct tkl_error *err)
{
    *verdict = (struct tkl_verdict){tkl_subject_of_frame(trace, frame)};
    verdict->subject.is_unfinished = frame == &times->unfinished;
    struct tkl_window window = {trace};
    struct tkl_usual usual;
    bool ok =
        (tkl_usual_of_frames(&usual, &window, times, frame) && judge(verdict, &window, &usual)) ||
        tkl_fail_memory(err);
    tkl_account_deinit(&usual.account);
    tkl_window_deinit(&window);
    return ok && tkl_trace_check(trace, err);
}

bool tkl_why_zone(struct tkl_verdict *verdict, struct tkl_trace *trace,
                  const struct tkl_filter *filter, int64_t slice_id, struct tkl_error *err)
{
    *verdict = (struct tkl_verdict){0};
    struct tkl_window window = {trace};
    struct tkl_usual usual = {0};
    tkl_subjects peers = {0};
    bool ok = tkl_subject_of_zone(&verdict->subject, &window, slice_id, err) &&
              tkl_subject_find_peers(&verdict->subject, trace, filter, &peers, err) &&
              ((tkl_usual_of_peers(&usual, &window, &peers) && judge(verdict, &window, &usual)) ||
               tkl_fail_memory(err));
    free(peers.items);
    tkl_account_deinit(&usual.account);
    tkl_window_deinit(&window);
    return ok && tkl_trace_check(trace, err);
}

void tkl_verdict_deinit(struct tkl_verdict *verdict)
{
    free(verdict->turns.items);
    tkl_arena_deinit(&verdict->arena);
}
