// Where the stack samples fell. They are counted by callsite first, so all else costs the same for
// any number of them.
#pragma once

#include "analysis/call_tree.h"
#include "analysis/ranking.h"
#include "base/buffer.h"

// Frames of one name in one module. An address with no symbol is a function of its own.
struct tkl_sampled_function {
    tkl_name_id name;
    int64_t mapping_id; // one of those with its module's name, or TKL_NONE
    int64_t self;       // samples with it innermost
    int64_t total;      // samples with it anywhere, however many times
};

struct tkl_sample_counts {
    struct tkl_trace *trace;
    int64_t with_stack, without_stack;
    size_t callsite_count;
    struct tkl_counted_callsite *callsites;
    TKL_ARRAY(struct tkl_sampled_function) functions;
};

// Call tkl_sample_counts_deinit whatever this returns.
bool tkl_count_samples(struct tkl_sample_counts *counts, struct tkl_trace *trace,
                       const struct tkl_filter *filter, struct tkl_error *err);
void tkl_sample_counts_deinit(struct tkl_sample_counts *counts);

// Fills in and finishes `ranking`, whose ids index `functions`. False when memory runs out.
bool tkl_rank_functions(struct tkl_ranking *ranking, const struct tkl_sample_counts *counts,
                        bool by_total);

// Adds a function's name, for people. Some sources leave names mangled.
void tkl_put_function_name(struct tkl_buffer *out, struct tkl_trace *trace, int64_t name);

// Makes the finished tree, in samples. False when memory runs out.
bool tkl_call_tree_of_samples(struct tkl_call_tree *tree, const struct tkl_sample_counts *counts);
