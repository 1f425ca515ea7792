#include "analysis/why/words.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/why/suspect.h"
#include "base/units.h"
#include "os/demangle.h"

#define MOST_LINKS 16
#define MORE_CALLS 1.5 // times the usual number
#define FEWEST_SAMPLES 2
#define LONGEST_NAME_BYTES 120

// What one thread on a finding's path was doing.
struct link {
    const struct tkl_entry *thread, *activity, *outer, *zone; // the last three may be NULL
};

static const struct tkl_entry *entry_at(const struct tkl_words *words, size_t entry)
{
    return tkl_account_at(words->excess->account, entry);
}

static void put(struct tkl_words *words, const char *text)
{
    tkl_buffer_put_str(words->out, tkl_str_of(text));
}

static void put_name(struct tkl_words *words, int64_t name)
{
    tkl_buffer_put_str(words->out, tkl_name_text(tkl_trace_name(words->trace, name)));
}

static size_t start_of_character(struct tkl_str text, size_t at)
{
    while (at && (text.data[at] & 0xc0) == 0x80)
        at--;
    return at;
}

void tkl_abridge(struct tkl_buffer *out, struct tkl_str text, size_t most_bytes)
{
    if (text.size > most_bytes) {
        size_t half = most_bytes / 2;
        tkl_buffer_put_str(out, (struct tkl_str){text.data, start_of_character(text, half)});
        tkl_buffer_put_str(out, TKL_STR("…"));
        text = tkl_str_skip(text, start_of_character(text, text.size - half));
    }
    tkl_buffer_put_str(out, text);
}

static void put_short_name(struct tkl_words *words, int64_t name)
{
    tkl_abridge(words->out, tkl_name_text(tkl_trace_name(words->trace, name)), LONGEST_NAME_BYTES);
}

static struct tkl_str without_parameters(struct tkl_str function)
{
    size_t end =
        function.size - (tkl_str_ends(function, TKL_STR(") const")) ? strlen(" const") : 0);
    for (int depth = 0; end && (depth || function.data[end - 1] == ')');) {
        end--;
        depth += (function.data[end] == ')') - (function.data[end] == '(');
        if (!depth && end)
            return (struct tkl_str){function.data, end};
    }
    return function;
}

// Some sources leave names mangled. The parameters would take up the line.
static void put_function_name(struct tkl_words *words, int64_t name)
{
    const char *symbol = tkl_trace_name(words->trace, name)->text;
    char *demangled = symbol ? tkl_demangle(symbol) : NULL;
    struct tkl_str text = tkl_str_of(demangled ? demangled : symbol);
    tkl_buffer_put_str(words->out, without_parameters(text));
    free(demangled);
}

void tkl_words_thread(struct tkl_words *words, int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(words->trace, TKL_KIND_THREAD, utid);
    const struct tkl_track *track = tkl_trace_row(words->trace, TKL_KIND_TRACK, words->track_id);
    const struct tkl_process *process =
        thread ? tkl_trace_row(words->trace, TKL_KIND_PROCESS, thread->upid) : NULL;
    if (thread && thread->name)
        put_name(words, thread->name);
    else if (process && process->name && process->pid == thread->tid)
        put_name(words, process->name);
    else if (thread)
        tkl_buffer_printf(words->out, "thread %" PRId64, thread->tid);
    else if (track)
        put_name(words, track->name ? track->name : track->type);
    else
        put(words, "the frame");
}

static void put_holder(struct tkl_words *words, int64_t utid)
{
    tkl_words_thread(words, utid);
    const struct tkl_thread *thread = tkl_trace_row(words->trace, TKL_KIND_THREAD, utid);
    const struct tkl_process *process =
        thread ? tkl_trace_row(words->trace, TKL_KIND_PROCESS, thread->upid) : NULL;
    if (process && process->name && thread->name && process->name != thread->name) {
        put(words, " of ");
        put_name(words, process->name);
    }
}

void tkl_words_entry(struct tkl_words *words, size_t index)
{
    static const char *const activities[] = {"running", "ready, with no CPU", "blocked",
                                             "running or blocked"};
    static const char *const reasons[] = {"on something unknown", "asleep", "on the disk",
                                          "on the GPU", "the GPU and the display"};
    const struct tkl_entry *entry = entry_at(words, index);
    switch (entry->kind) {
    case TKL_ENTRY_THREAD:
        put(words, entry->parent ? "waiting for " : "");
        tkl_words_thread(words, entry->what);
        break;
    case TKL_ENTRY_ACTIVITY:
        put(words, activities[entry->what]);
        break;
    case TKL_ENTRY_REASON:
        put(words, reasons[entry->what]);
        break;
    case TKL_ENTRY_HOLDER:
        put(words, entry->what == TKL_NONE   ? "behind something not recorded"
                   : entry->what == TKL_IDLE ? "while its CPU was idle"
                                             : "behind ");
        if (entry->what > TKL_IDLE)
            put_holder(words, entry->what);
        break;
    case TKL_ENTRY_FUNCTION:
        put_function_name(words, entry->what);
        break;
    default:
        put_name(words, entry->what);
    }
}

// From the subject's thread on. Returns how many.
static size_t find_links(const struct tkl_words *words, size_t index, struct link links[MOST_LINKS])
{
    size_t count = 0;
    for (struct link link = {0}; index && count < MOST_LINKS;
         index = entry_at(words, index)->parent) {
        const struct tkl_entry *entry = entry_at(words, index);
        if (entry->kind == TKL_ENTRY_ZONE && !link.outer)
            *(link.zone ? &link.outer : &link.zone) = entry;
        link.activity = entry->kind == TKL_ENTRY_ACTIVITY ? entry : link.activity;
        if (entry->kind != TKL_ENTRY_THREAD)
            continue;
        link.thread = entry;
        memmove(links + 1, links, count++ * sizeof *links);
        links[0] = link;
        link = (struct link){0};
    }
    return count;
}

static void put_zones(struct tkl_words *words, const char *before, const struct link *link,
                      const char *after)
{
    if (!link->zone)
        return;
    put(words, before);
    if (link->outer) {
        put_short_name(words, link->outer->what);
        put(words, " > ");
    }
    put_short_name(words, link->zone->what);
    put(words, after);
}

static bool is_mostly_self(const struct tkl_words *words, struct tkl_finding finding)
{
    return entry_at(words, finding.entry)->self_ns -
               words->excess->entries[finding.entry].usual_self_ns >=
           finding.ns / 2;
}

static bool has_more_calls(const struct tkl_words *words, size_t entry)
{
    double usual = words->excess->entries[entry].usual_calls,
           calls = (double)entry_at(words, entry)->calls;
    return usual >= .5 && calls >= MORE_CALLS * usual && calls >= usual + 2;
}

static void put_function(struct tkl_words *words, struct tkl_finding finding)
{
    size_t function = 0;
    for (size_t next = finding.entry;
         (next = tkl_excess_main_child(words->excess, next, true, finding.ns, .5)) &&
         entry_at(words, next)->samples >= FEWEST_SAMPLES;)
        function = next;
    if (function && is_mostly_self(words, finding)) {
        put(words, ", mostly in ");
        put_function_name(words, entry_at(words, function)->what);
    } else if (entry_at(words, finding.entry)->kind != TKL_ENTRY_ZONE &&
               !entry_at(words, finding.entry)->samples && is_mostly_self(words, finding)) {
        words->lacks |= TKL_LACKS_ZONES;
    }
}

static void put_work(struct tkl_words *words, struct tkl_finding finding, const struct link *link,
                     bool is_first)
{
    bool known = link->activity && link->activity->what == TKL_RUNNING,
         self = is_mostly_self(words, finding);
    if (link->thread->what != TKL_NONE && !tkl_trace_row_count(words->trace, TKL_KIND_THREAD_STATE))
        words->lacks |= TKL_LACKS_SCHEDULING;
    else if (link->thread->what != TKL_NONE && link->activity && !known)
        words->lacks |= TKL_LACKS_STATES;
    if (!is_first) {
        put(words, link->zone && has_more_calls(words, finding.entry) ? ", called more often" : "");
    } else if (!link->zone) {
        put(words, known ? " ran longer" : " took longer");
        put(words, self && link->activity ? " outside any zone" : ", a little in many places");
    } else if (has_more_calls(words, finding.entry)) {
        put_zones(words, " ran ", link, " more often");
    } else if (!words->excess->entries[finding.entry].usual_ns) {
        put_zones(words, known ? " ran " : " was in ", link,
                  words->excess->entries[0].usual_ns ? ", unlike usual" : "");
    } else {
        put(words, known ? " ran longer" : " took longer");
        put_zones(words, self ? " in " : " all through ", link, "");
    }
    if (link->zone || !is_first) // else the function is all that tells one cause from another
        words->detail_at = words->out->size;
    put_function(words, finding);
}

// One that has a name is of more use than a larger share that was not recorded. Or 0.
static size_t main_holder(const struct tkl_words *words, struct tkl_finding finding)
{
    const struct tkl_excess_entry *excess = words->excess->entries;
    size_t most = tkl_excess_main_child(words->excess, finding.entry, false, finding.ns, 0),
           named = 0;
    for (size_t i = entry_at(words, finding.entry)->first_child; i;
         i = entry_at(words, i)->next_sibling)
        if (entry_at(words, i)->what > TKL_IDLE &&
            excess[i].ns >= (named ? excess[named].ns : finding.ns / 4))
            named = i;
    return named && entry_at(words, most)->what == TKL_NONE ? named : most;
}

static void put_unrecorded(struct tkl_words *words, const struct tkl_entry *thread)
{
    put(words, " was preempted by something that was not recorded");
    const struct tkl_process *suspect =
        tkl_busiest_neighbour(words->trace, thread->ts, thread->ts + thread->dur);
    if (suspect && suspect->name) {
        put(words, ", perhaps ");
        put_name(words, suspect->name);
        put(words, ", the busiest other program");
    } else {
        words->lacks |= TKL_LACKS_OTHER_PROGRAMS;
    }
}

static void put_queueing(struct tkl_words *words, struct tkl_finding finding,
                         const struct link *link)
{
    size_t holder = main_holder(words, finding);
    int64_t utid = entry_at(words, holder)->what;
    if (!holder || utid == TKL_NONE) {
        put_unrecorded(words, link->thread);
    } else if (utid == TKL_IDLE) {
        put(words, " was ready, but slow to be given an idle CPU");
    } else {
        put(words, " was preempted by ");
        put_holder(words, utid);
        words->detail_at = words->out->size;
        put(words, words->excess->entries[holder].ns < finding.ns / 5 * 4 ? " and others" : "");
    }
}

static void put_blocking(struct tkl_words *words, const struct tkl_entry *entry,
                         const struct link *link, bool is_first)
{
    static const char *const verbs[][2] = {{" slept or was blocked", ""},
                                           {" slept", ""},
                                           {" waited", " for the disk"},
                                           {" waited", " for the GPU"}};
    bool has_reason = entry->kind == TKL_ENTRY_REASON;
    put(words, has_reason ? verbs[entry->what][0] : " waited");
    if (is_first)
        put_zones(words, " in ", link, "");
    put(words, has_reason ? verbs[entry->what][1] : " for several things");
    words->lacks |= has_reason && entry->what == TKL_REASON_UNKNOWN ? TKL_LACKS_WAKERS : 0;
}

// Whether the trace has no zone, state or sample of it.
static bool is_blank(const struct tkl_words *words, const struct tkl_entry *thread)
{
    const struct tkl_entry *activity = entry_at(words, thread->first_child);
    return activity->what == TKL_ACTIVITY_UNKNOWN && !activity->next_sibling &&
           !activity->first_child;
}

void tkl_words_finding(struct tkl_words *words, struct tkl_finding finding)
{
    words->detail_at = 0;
    struct link links[MOST_LINKS];
    size_t count = find_links(words, finding.entry, links);
    if (!count) {
        put(words, "the frame was done, and waited for the GPU or the display");
        words->lacks |= TKL_LACKS_GPU;
        return;
    }
    tkl_words_thread(words, links[0].thread->what);
    if (is_blank(words, links[0].thread)) {
        put(words, " did what the trace does not show");
        words->lacks |= TKL_LACKS_THREAD;
        return;
    }
    for (size_t i = 1; i < count; i++) {
        put(words, i > 1 ? ", which waited" : " waited");
        if (i == 1)
            put_zones(words, " in ", &links[0], "");
        put(words, " for ");
        tkl_words_thread(words, links[i].thread->what);
        put_zones(words, " (", &links[i], ")");
    }
    const struct link *last = &links[count - 1];
    int64_t activity = last->activity ? last->activity->what : TKL_ACTIVITY_UNKNOWN;
    if (activity != TKL_RUNNABLE && activity != TKL_BLOCKED) {
        put_work(words, finding, last, count == 1);
        return;
    }
    put(words, count > 1 ? ", which" : "");
    if (activity == TKL_RUNNABLE)
        put_queueing(words, finding, last);
    else
        put_blocking(words, entry_at(words, finding.entry), last, count == 1);
}

void tkl_words_figures(struct tkl_words *words, struct tkl_finding finding)
{
    const struct tkl_entry *entry = entry_at(words, finding.entry);
    const struct tkl_excess_entry *excess = &words->excess->entries[finding.entry];
    if (entry->kind == TKL_ENTRY_ZONE && has_more_calls(words, finding.entry))
        tkl_buffer_printf(words->out, ": %s calls, usually %s", tkl_label_count(entry->calls).text,
                          tkl_label_count(llround(excess->usual_calls)).text);
}

const char *tkl_finding_kind(const struct tkl_excess *excess, struct tkl_finding finding)
{
    static const char *const activities[] = {"running", "preempted", "blocked", "zone"};
    static const char *const reasons[] = {"blocked", "sleep", "disk", "gpu", "gpu"};
    const struct tkl_entry *entry = tkl_account_at(excess->account, finding.entry);
    while (entry->kind == TKL_ENTRY_ZONE)
        entry = tkl_account_at(excess->account, entry->parent);
    return entry->kind == TKL_ENTRY_REASON     ? reasons[entry->what]
           : entry->kind == TKL_ENTRY_ACTIVITY ? activities[entry->what]
                                               : "zone";
}

const char *tkl_advice_for(struct tkl_trace *trace, enum tkl_lack lack)
{
    struct tkl_str format = tkl_str_of(tkl_trace_metadata(trace, "format"));
    bool is_ours = tkl_str_is(format, "tickline"), is_unreal = tkl_str_is(format, "utrace");
    switch (lack) {
    case TKL_LACKS_SCHEDULING:
        return is_ours ? "The trace cannot tell running from waiting. Record context switches too: "
                         "`tickline doctor` says how."
               : is_unreal ? "The trace cannot tell running from waiting. Add ContextSwitch and "
                             "Task to -trace=."
                           : "The trace cannot tell running from waiting. Record context switches "
                             "and wakings too.";
    case TKL_LACKS_STATES:
        return "The trace cannot tell running from waiting there: that thread's context switches "
               "were lost, or not recorded at the time.";
    case TKL_LACKS_WAKERS:
        return is_ours
                   ? "The trace does not say what ended that wait. Mark it with TKL_WAIT_BEGIN and "
                     "TKL_SIGNAL, or record the kernel's wakers: `tickline doctor` says how."
                   : "The trace does not say what ended that wait. Record the kernel's wakings too "
                     "(sched_waking, ReadyThread).";
    case TKL_LACKS_OTHER_PROGRAMS:
        return is_ours ? "The trace does not say who had the CPU. Record other programs too, with "
                         "`record --all`."
                       : "The trace does not say who had the CPU. Record the whole machine's "
                         "context switches.";
    case TKL_LACKS_THREAD:
        return "The trace has nothing of that thread in this frame. Record it too, or pick another "
               "of the series that `tickline frames` lists.";
    case TKL_LACKS_WHAT_WAS_CUT:
        return "The trace is a piece that holds only part of this. The rest shows as the time of "
               "the zones around it; ask the whole trace.";
    case TKL_LACKS_WHAT_WAS_LOST:
        return "Data was lost at this time, so the cause may not be in the trace. The table `loss` "
               "says where.";
    case TKL_LACKS_ZONES:
        return "The trace does not say what ran there. Add zones, or record stack samples.";
    default:
        return "The trace does not say what the GPU was doing. Record its render stages too.";
    }
}
