// `Stats`, whose events carry each thread's operations in batches.
#include "model/losses.h"
#include "readers/utrace/analyzers/steps.h"
#include "readers/utrace/analyzers/tallies.h"
#include "readers/utrace/analyzers/texts.h"

static const struct tkl_stat bad_batches = {"utrace_bad_stat_batches", TKL_DATA_LOSS,
                                            "batches of stat operations that end in nonsense"};

enum operation {
    INCREMENT,
    DECREMENT,
    ADD_INTEGER,
    SET_INTEGER,
    ADD_REAL,
    SET_REAL
};

enum {
    ONLY_STEPS,
    MAY_RESTART // a step as large as the start cycle is a cycle
};

// What is kept of each thread.
enum {
    LATEST_CYCLE,
    IS_ADRIFT,
    PASSED_CYCLE // as its latest batch was sent, and so before any operation of the next
};

struct stats {
    struct tkl_utrace_import *import;
    struct tkl_map cycles; // by thread and one of those
};

static bool on_spec(void *context, const struct tkl_utrace_event *event)
{
    enum {
        ID,
        NAME,
        IS_MEMORY,
        CLEARS
    };
    struct stats *stats = context;
    struct tkl_utrace_tally *tally = tkl_utrace_tally(stats->import->tallies, TKL_UTRACE_TALLY_STAT,
                                                      tkl_utrace_uint_at(event, ID), 0);
    if (!tally)
        return false;
    tally->name = tkl_utrace_intern(stats->import,
                                    tkl_utrace_first_text(event, NAME, TKL_UTRACE_ANSI_STRING));
    tally->unit = tkl_utrace_uint_at(event, IS_MEMORY) ? "bytes" : NULL;
    tally->period =
        tkl_utrace_uint_at(event, CLEARS) ? TKL_UTRACE_TALLY_CLEARED : TKL_UTRACE_TALLY_RUNNING;
    return true;
}

static double read_operand(struct tkl_cursor *in, enum operation operation)
{
    switch (operation) {
    case INCREMENT:
        return 1;
    case DECREMENT:
        return -1;
    case ADD_INTEGER:
    case SET_INTEGER:
        return (double)tkl_unzigzag(tkl_cursor_varint(in));
    case ADD_REAL:
    case SET_REAL:
        return tkl_cursor_f64le(in);
    default:
        tkl_cursor_fail(in);
        return 0;
    }
}

static bool on_batch(void *context, const struct tkl_utrace_event *event)
{
    enum {
        DATA,
        THREAD_ID
    };
    struct stats *stats = context;
    struct tkl_utrace_import *import = stats->import;
    uint32_t thread = tkl_utrace_thread_in(event, event->fields[THREAD_ID]);
    struct tkl_utrace_stepped stepped = {tkl_map_get(&stats->cycles, thread, LATEST_CYCLE),
                                         tkl_map_get(&stats->cycles, thread, IS_ADRIFT)};
    uint64_t passed_cycle = tkl_map_get(&stats->cycles, thread, PASSED_CYCLE);
    uint64_t start_cycle = tkl_utrace_get_info(event->reader).start_cycle;
    struct tkl_cursor in = tkl_cursor_of(tkl_utrace_payload_at(event, DATA));
    bool follows_gap = tkl_utrace_gaps(import, event->thread) > 0;
    while (tkl_cursor_left(&in)) {
        uint64_t head = tkl_cursor_varint(&in);
        uint64_t step = tkl_cursor_varint(&in);
        enum operation operation = head & 7;
        double operand = read_operand(&in, operation);
        if (in.failed)
            break;
        if (event->route == MAY_RESTART && step >= start_cycle)
            stepped = (struct tkl_utrace_stepped){.cycle = step};
        else
            tkl_utrace_step(import, event, &stepped, step);
        tkl_utrace_catch_up(&stepped, passed_cycle);
        struct tkl_utrace_tally *tally =
            tkl_utrace_tally(import->tallies, TKL_UTRACE_TALLY_STAT, head >> 3, 0);
        if (!tally)
            return false;
        bool sets = operation == SET_INTEGER || operation == SET_REAL;
        if ((follows_gap && !sets) || (stepped.is_adrift && event->route == ONLY_STEPS))
            tkl_builder_count(import->builder, &tkl_utrace_stat_adrift, 1);
        tkl_utrace_tally_schedule(import->tallies, tally,
                                  tkl_utrace_time_ns(event->reader, stepped.cycle),
                                  sets ? TKL_UTRACE_TALLY_SET : TKL_UTRACE_TALLY_ADD, operand);
    }
    if (in.failed) {
        tkl_builder_report(import->builder, &bad_batches, 1, event->offset,
                           "an operation of thread %u is cut short or unknown", thread);
        int64_t ts = stepped.cycle ? tkl_utrace_time_ns(event->reader, stepped.cycle) : INT64_MIN;
        tkl_builder_mark_loss(import->builder, &bad_batches, 1, tkl_gap_at(ts));
    }
    return tkl_builder_allocated(
        import->builder, tkl_map_set(&stats->cycles, thread, LATEST_CYCLE, stepped.cycle) &&
                             tkl_map_set(&stats->cycles, thread, IS_ADRIFT, stepped.is_adrift) &&
                             tkl_map_set(&stats->cycles, thread, PASSED_CYCLE,
                                         tkl_utrace_passed_cycle(import, event->thread)));
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct stats *stats = context;
    tkl_map_deinit(&stats->cycles);
}

static const struct tkl_utrace_route routes[] = {
    {"Stats", "Spec", on_spec, {"Id", "Name", "IsMemory", "ShouldClearEveryFrame"}},
    {"Stats", "EventBatch", on_batch, {"Data", "ThreadId"}, ONLY_STEPS},
    {"Stats", "EventBatch2", on_batch, {"Data", "ThreadId"}, MAY_RESTART},
};

const struct tkl_utrace_importer tkl_utrace_stats_importer = {
    sizeof(struct stats),
    {TKL_UTRACE_ROUTES(routes), .on_end = on_end},
};
