// `Counters`, whose events carry absolute values.
#include "readers/utrace/analyzers/tallies.h"
#include "readers/utrace/analyzers/texts.h"

#define MEMORY_HINT 1

enum {
    INTEGER,
    REAL
};

struct counters {
    struct tkl_utrace_import *import;
};

static struct tkl_utrace_tally *tally_of(struct counters *counters,
                                         const struct tkl_utrace_event *event)
{
    return tkl_utrace_tally(counters->import->tallies, TKL_UTRACE_TALLY_COUNTER,
                            tkl_utrace_uint_at(event, 0), 0);
}

static bool on_spec(void *context, const struct tkl_utrace_event *event)
{
    enum {
        NAME = 1,
        DISPLAY_HINT
    };
    struct counters *counters = context;
    struct tkl_utrace_tally *tally = tally_of(counters, event);
    if (!tally)
        return false;
    tally->name = tkl_utrace_intern(counters->import,
                                    tkl_utrace_first_text(event, NAME, TKL_UTRACE_WIDE_STRING));
    tally->unit = tkl_utrace_uint_at(event, DISPLAY_HINT) == MEMORY_HINT ? "bytes" : NULL;
    return true;
}

static bool on_value(void *context, const struct tkl_utrace_event *event)
{
    enum {
        CYCLE = 1,
        VALUE
    };
    struct counters *counters = context;
    struct tkl_utrace_tally *tally = tally_of(counters, event);
    if (!tally)
        return false;
    struct tkl_utrace_value value = tkl_utrace_value_at(event, VALUE);
    tally->value = event->route == REAL ? tkl_utrace_real(value) : (double)tkl_utrace_int(value);
    tkl_utrace_tally_write(counters->import->tallies, tally, tkl_utrace_ts_at(event, CYCLE));
    return true;
}

static const struct tkl_utrace_route routes[] = {
    {"Counters", "Spec", on_spec, {"Id", "Name", "DisplayHint"}},
    {"Counters", "SetValueInt", on_value, {"CounterId", "Cycle", "Value"}, INTEGER},
    {"Counters", "SetValueFloat", on_value, {"CounterId", "Cycle", "Value"}, REAL},
};

const struct tkl_utrace_importer tkl_utrace_counters_importer = {
    sizeof(struct counters),
    {TKL_UTRACE_ROUTES(routes)},
};
