// Where the time went, by the path of names that led to it.
#pragma once

#include "base/array.h"
#include "model/filter.h"

// Node 0 is the root, which has no name; as a link, 0 means none. A parent precedes its children.
struct tkl_call_node {
    tkl_name_id name;
    uint32_t depth; // 0 for a child of the root
    uint32_t parent, first_child;
    union {
        uint32_t next_in_bucket; // while the tree grows
        uint32_t next_sibling;   // once it is in order
    };
    int64_t count; // finished zones
    int64_t self;
    int64_t total; // its own self and that of all below it
};

// A zeroed one is empty.
struct tkl_call_tree {
    TKL_ARRAY(struct tkl_call_node) nodes;
    uint32_t *buckets; // while it grows: nodes by parent and name
    size_t bucket_count, hashed_count;
};

void tkl_call_tree_deinit(struct tkl_call_tree *tree);

// The child with that plain name, made if need be; 0 when memory runs out.
size_t tkl_call_tree_child(struct tkl_call_tree *tree, size_t parent, tkl_name_id name);
// Works out the totals, once `count` and `self` are in. False when memory runs out.
bool tkl_call_tree_finish(struct tkl_call_tree *tree);
// Links a finished tree's children from the largest total down, and leaves out those below
// `least_total`, whose names are then never read. False when memory runs out.
bool tkl_call_tree_order(struct tkl_call_tree *tree, struct tkl_trace *trace, int64_t least_total);

// In an ordered tree: the next node depth first, or 0. With `skip_children`, the next that is not
// below this one.
size_t tkl_call_tree_next(const struct tkl_call_tree *tree, size_t node, bool skip_children);

// Makes the finished tree of the selected zones, in nanoseconds. Zones that are not a thread's own
// go under a node named after their place.
bool tkl_call_tree_of_zones(struct tkl_call_tree *tree, struct tkl_trace *trace,
                            const struct tkl_filter *filter, struct tkl_error *err);
// The same, but it fails once the tree has about that many nodes.
bool tkl_call_tree_of_zones_within(struct tkl_call_tree *tree, struct tkl_trace *trace,
                                   const struct tkl_filter *filter, size_t most_nodes,
                                   struct tkl_error *err);
