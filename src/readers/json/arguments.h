// Flattens a JSON value into arguments with keys such as `args.a.b[0]`.
#pragma once

#include "readers/json_scanner.h"
#include "readers/local_names.h"

// Each key repeats its whole path, so without a limit their size could be quadratic in the input's.
#define TKL_JSON_MAX_KEY_BYTES 1024
#define TKL_JSON_MAX_ARGUMENTS 1000000 // in one value
extern const struct tkl_stat tkl_json_stat_dropped_arguments;

// A zeroed one is empty.
struct tkl_json_arguments {
    struct tkl_buffer packed; // as in model/args.h, but each key is a tkl_local_name
    int64_t dropped;          // values past the limits
    size_t count;             // in the latest value
    struct tkl_buffer path;
};

void tkl_json_arguments_deinit(struct tkl_json_arguments *arguments);

// Takes a value and appends all that it holds. Keys start with `root`.
void tkl_json_arguments_add(struct tkl_json_arguments *arguments, struct tkl_local_names *names,
                            struct tkl_str root, struct tkl_json_scanner *in);
