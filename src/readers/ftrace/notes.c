#include "readers/ftrace/notes.h"

#include <inttypes.h>

#include "base/scan.h"
#include "model/identity.h"

const struct tkl_stat tkl_ftrace_stat_unreadable = {"ftrace_unreadable_lines", TKL_DATA_LOSS,
                                                    "lines that are neither events nor headers"};
static const struct tkl_stat absent = {"ftrace_events_absent", TKL_INFO,
                                       "events that the header counts and the text does not hold"};
static const struct tkl_stat stack_lines = {"ftrace_stack_lines", TKL_INFO,
                                            "lines of stack traces, which are not read"};

// Events are not applied until all are read, so this only counts.
static void count_loss(struct tkl_ftrace_notes *notes, int64_t count)
{
    tkl_linux_count_loss(notes->points->builder, count, TKL_UNTIMED_GAP);
}

static void mark_gap(struct tkl_ftrace_notes *notes, int64_t cpu, int64_t count)
{
    struct tkl_ftrace_gap gap = {(uint32_t)cpu, count};
    tkl_builder_allocated(notes->points->builder, tkl_array_push(&notes->gaps, gap));
}

// `CPU:1 [LOST 5 EVENTS]` or `CPU:1 [5 EVENTS DROPPED]`, perhaps with no number.
static bool take_loss(struct tkl_ftrace_notes *notes, struct tkl_str line)
{
    struct tkl_str buffer_name;
    int64_t cpu, count = TKL_NONE;
    if (!tkl_scan_through(&line, TKL_STR("CPU:"), &buffer_name) || !tkl_scan_int(&line, &cpu) ||
        !tkl_scan_literal(&line, " ["))
        return false;
    tkl_scan_literal(&line, "LOST ");
    tkl_scan_int(&line, &count);
    tkl_scan_blanks(&line);
    if (!tkl_scan_literal(&line, "EVENTS"))
        return false;
    count_loss(notes, count);
    mark_gap(notes, cpu, count);
    return true;
}

// What came before the first header is a banner, such as adb's or a shell's.
static void start_events(struct tkl_ftrace_notes *notes)
{
    if (notes->section == TKL_FTRACE_IN_BANNER)
        notes->unreadable = 0;
    notes->section = TKL_FTRACE_IN_EVENTS;
}

static void take_comment(struct tkl_ftrace_notes *notes, struct tkl_str line)
{
    int64_t kept, written, cpu;
    if (tkl_scan_literal(&line, "# tracer:")) {
        start_events(notes);
        notes->is_function_graph |= tkl_str_is(line, " function_graph");
    } else if (tkl_scan_literal(&line, "# entries-in-buffer/entries-written: ") &&
               tkl_scan_int(&line, &kept) && kept >= 0 && tkl_scan_literal(&line, "/") &&
               tkl_scan_int(&line, &written)) {
        notes->promised = tkl_add_clamped(notes->promised, kept);
        notes->has_overrun = written > kept;
        if (notes->has_overrun)
            count_loss(notes, written - kept);
    } else if (tkl_scan_literal(&line, "##### CPU ") && tkl_scan_int(&line, &cpu) &&
               tkl_scan_literal(&line, " buffer started")) {
        if (!notes->has_overrun)
            count_loss(notes, TKL_NONE);
        mark_gap(notes, cpu, notes->has_overrun ? 0 : TKL_NONE);
    }
}

static bool is_header(struct tkl_str line)
{
    int64_t number;
    if (tkl_scan_literal(&line, "cpus=") || tkl_scan_literal(&line, "version = "))
        return tkl_scan_int(&line, &number) && !line.size;
    if (tkl_scan_literal(&line, "CPU "))
        return tkl_scan_int(&line, &number) && tkl_str_is(line, " is empty");
    return tkl_str_ends(line, TKL_STR("TRACE:"));
}

static struct tkl_str take_word(struct tkl_str *line)
{
    struct tkl_str word = tkl_scan_bytes(line, tkl_str_until(*line, ' ').size);
    tkl_scan_blanks(line);
    return word;
}

// The heading of `ps`: `USER PID PPID ... NAME ...` for processes, `USER PID TID CMD` for threads.
static void take_heading(struct tkl_ftrace_notes *notes, struct tkl_str third, struct tkl_str rest)
{
    notes->section = tkl_str_is(third, "TID") ? TKL_FTRACE_IN_THREADS : TKL_FTRACE_IN_PROCESSES;
    notes->name_column = 0;
    while (rest.size && !tkl_str_is(take_word(&rest), "NAME"))
        notes->name_column++;
}

static bool take_listing(struct tkl_ftrace_notes *notes, struct tkl_str line)
{
    struct tkl_builder *builder = notes->points->builder;
    take_word(&line);
    struct tkl_str second = take_word(&line), third = take_word(&line);
    if (tkl_str_is(second, "PID")) {
        take_heading(notes, third, line);
        return true;
    }
    int64_t pid, other;
    if (!tkl_scan_int(&second, &pid) || !tkl_scan_int(&third, &other) || pid <= 0 || other < 0)
        return false;
    if (notes->section == TKL_FTRACE_IN_THREADS) {
        int64_t utid = tkl_identify_thread(builder, pid, other);
        tkl_builder_thread(builder, utid)->name = tkl_builder_intern(builder, line);
        return true;
    }
    for (size_t i = 0; i < notes->name_column && line.size; i++)
        take_word(&line);
    int64_t parent = other ? tkl_identify_process(builder, other) : TKL_NONE;
    struct tkl_process *process = tkl_builder_process(builder, tkl_identify_process(builder, pid));
    process->parent_upid = parent;
    process->name = line.size ? tkl_builder_intern(builder, take_word(&line)) : 0;
    return true;
}

bool tkl_ftrace_notes_take(struct tkl_ftrace_notes *notes, struct tkl_str line)
{
    line = tkl_str_trim(line);
    if (!line.size || take_loss(notes, line))
        return true;
    if (line.data[0] == '#')
        take_comment(notes, line);
    else if (is_header(line))
        start_events(notes);
    else if (tkl_str_starts(line, TKL_STR("=>")))
        tkl_builder_count(notes->points->builder, &stack_lines, 1);
    else if (tkl_str_is(line, "PROCESS DUMP"))
        notes->section = TKL_FTRACE_IN_PROCESSES;
    else if (tkl_str_is(line, "CGROUP DUMP"))
        notes->section = TKL_FTRACE_IN_CGROUPS;
    else if (notes->section == TKL_FTRACE_IN_PROCESSES || notes->section == TKL_FTRACE_IN_THREADS)
        return take_listing(notes, line);
    else
        return notes->section == TKL_FTRACE_IN_CGROUPS;
    return true;
}

void tkl_ftrace_notes_reject(struct tkl_ftrace_notes *notes, struct tkl_ftrace_place place)
{
    if (!notes->unreadable++)
        notes->first_unreadable = place;
}

void tkl_ftrace_notes_finish(struct tkl_ftrace_notes *notes, int64_t event_count)
{
    struct tkl_builder *builder = notes->points->builder;
    if (notes->unreadable)
        tkl_builder_report(builder, &tkl_ftrace_stat_unreadable, notes->unreadable,
                           notes->first_unreadable.offset, "line %" PRId64 ": " TKL_FTRACE_EXPECTED,
                           notes->first_unreadable.line);
    if (notes->promised > event_count)
        tkl_builder_count(builder, &absent, notes->promised - event_count);
    free(notes->gaps.items);
}
