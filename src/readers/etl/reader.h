// Windows' .etl files. docs/formats/etl.md says what each record becomes.
#pragma once

#include "base/array.h"
#include "readers/reader.h"

extern const struct tkl_reader tkl_etl_reader;

struct tkl_etl_followed {
    int64_t upid;
    int64_t met_ts; // a time at which it had its pid
};

// A recording of our own, which Windows has recorded at the same time.
struct tkl_etl_recording {
    TKL_ARRAY(struct tkl_etl_followed) followed; // in detail, with what they start
    bool all;                                    // and so is every other process
};

// Adds the file to that recording's builder, once the probe has nothing more to add.
bool tkl_etl_join(const char *path, const struct tkl_etl_recording *recording,
                  struct tkl_builder *builder, struct tkl_error *err);
