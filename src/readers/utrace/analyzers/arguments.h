// An event's fields, as a set of arguments (see model/args.h).
#pragma once

#include "readers/utrace/analyzers/import.h"

// Of a longer array only these are kept, as `NAME[i]`, and its length as `NAME.count`.
#define TKL_UTRACE_MAX_ARGUMENT_ELEMENTS 64

// Appends every field, under its own name. A reference becomes the text of its definition.
void tkl_utrace_put_fields(struct tkl_utrace_import *import, const struct tkl_utrace_event *event,
                           struct tkl_buffer *set);

void tkl_utrace_put_int(struct tkl_utrace_import *import, struct tkl_buffer *set, const char *key,
                        int64_t value);

// At the end: gives their text to references that came before their definitions.
void tkl_utrace_resolve_references(struct tkl_utrace_import *import);
void tkl_utrace_arguments_deinit(struct tkl_utrace_import *import);
