// A nested report for programs: one JSON object, or for tsv and csv a row for each value with its
// path as the key, as in `frames.worst.0.dur_ns`.
#pragma once

#include "cli/table.h"

#define TKL_DOCUMENT_DEPTH 8

struct tkl_document {
    enum tkl_format format;
    struct tkl_table table;
    struct tkl_buffer out; // the JSON so far, or the current path
    size_t depth;
    struct tkl_document_level {
        size_t path_size, count;
        bool is_list;
    } levels[TKL_DOCUMENT_DEPTH];
};

void tkl_document_begin(struct tkl_document *document, enum tkl_format format);
void tkl_document_end(struct tkl_document *document);

// Inside a list, `key` is NULL.
void tkl_document_put(struct tkl_document *document, const char *key, struct tkl_value value);
void tkl_document_open(struct tkl_document *document, const char *key);
void tkl_document_open_list(struct tkl_document *document, const char *key);
void tkl_document_close(struct tkl_document *document);

// An item of a list, made of these keys and values.
void tkl_document_put_item(struct tkl_document *document, const char *const *keys,
                           const struct tkl_value *values, size_t count);
