#include "readers/perf/reader.h"

#include "readers/perf/dump.h"
#include "readers/perf/import.h"

// The other byte order is recognized so as to be refused by name.
static bool recognize(struct tkl_str head)
{
    return tkl_str_starts(head, TKL_STR("PERFILE2")) || tkl_str_starts(head, TKL_STR("2ELIFREP"));
}

const struct tkl_reader tkl_perf_reader = {"perf", recognize, tkl_perf_import, tkl_perf_dump};
