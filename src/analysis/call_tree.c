#include "analysis/call_tree.h"

#include "analysis/ranking.h"
#include "analysis/zone_scan.h"
#include "base/huge_pages.h"
#include "os/pool.h"
#include "os/thread.h"

#define WORKER_NODES ((size_t)1 << 15)
#define NODES_AHEAD ((size_t)16)

void tkl_call_tree_deinit(struct tkl_call_tree *tree)
{
    free(tree->nodes.items);
    free(tree->buckets);
    *tree = (struct tkl_call_tree){0};
}

// In a large tree most nodes have one child at most, which should cost no trip to the buckets. In a
// small one that trip is cheaper than guessing which child it is.
static bool links_first_child(size_t parent)
{
    return parent >= WORKER_NODES;
}

static uint32_t *bucket_of(const struct tkl_call_tree *tree, size_t parent, tkl_name_id name)
{
    uint64_t mixed = ((uint64_t)parent << 32 | name) * 0x9e3779b97f4a7c15;
    return &tree->buckets[tkl_mul_high(mixed, tree->bucket_count)];
}

static void hash_node(struct tkl_call_tree *tree, size_t index)
{
    struct tkl_call_node *node = &tree->nodes.items[index];
    uint32_t *bucket = bucket_of(tree, node->parent, node->name);
    node->next_in_bucket = *bucket;
    *bucket = (uint32_t)index;
}

static bool grow_buckets(struct tkl_call_tree *tree)
{
    size_t count = TKL_MAX(2 * tree->bucket_count, 4 * WORKER_NODES);
    uint32_t *buckets = tkl_calloc_large(count, sizeof *buckets);
    if (!buckets)
        return false;
    free(tree->buckets);
    tree->buckets = buckets;
    tree->bucket_count = count;
    const struct tkl_call_node *nodes = tree->nodes.items;
    for (size_t i = 1; i < tree->nodes.count; i++) {
        if (nodes[nodes[i].parent].first_child != i)
            hash_node(tree, i);
    }
    return true;
}

static TKL_NOINLINE size_t add_child(struct tkl_call_tree *tree, size_t parent, tkl_name_id name)
{
    if (!tkl_array_extend(&tree->nodes, 1) || tree->nodes.count > UINT32_MAX ||
        (tree->hashed_count == tree->bucket_count && !grow_buckets(tree)))
        return 0;
    size_t child = tree->nodes.count;
    uint32_t depth = parent ? tree->nodes.items[parent].depth + 1 : 0;
    if (!tkl_array_push(&tree->nodes, (struct tkl_call_node){name, depth, (uint32_t)parent}))
        return 0;
    if (!links_first_child(parent) || tree->nodes.items[parent].first_child) {
        hash_node(tree, child);
        tree->hashed_count++;
    } else {
        tree->nodes.items[parent].first_child = (uint32_t)child;
    }
    return child;
}

static TKL_INLINE size_t find_child(const struct tkl_call_tree *tree, size_t parent,
                                    tkl_name_id name)
{
    const struct tkl_call_node *nodes = tree->nodes.items;
    size_t first = links_first_child(parent) ? nodes[parent].first_child : 0;
    if (links_first_child(parent) && (!first || nodes[first].name == name))
        return first;
    size_t child = tree->buckets ? *bucket_of(tree, parent, name) : 0;
    while (child && (nodes[child].parent != parent || nodes[child].name != name))
        child = nodes[child].next_in_bucket;
    return child;
}

static TKL_INLINE size_t child_of(struct tkl_call_tree *tree, size_t parent, tkl_name_id name)
{
    size_t child = find_child(tree, parent, name);
    return child ? child : add_child(tree, parent, name);
}

size_t tkl_call_tree_child(struct tkl_call_tree *tree, size_t parent, tkl_name_id name)
{
    return child_of(tree, parent, name);
}

bool tkl_call_tree_finish(struct tkl_call_tree *tree)
{
    free(tree->buckets);
    *tree = (struct tkl_call_tree){.nodes = tree->nodes};
    if (!tkl_array_extend(&tree->nodes, 1))
        return false;
    struct tkl_call_node *nodes = tree->nodes.items;
    for (size_t i = tree->nodes.count; --i;) {
        nodes[i].total += nodes[i].self;
        nodes[nodes[i].parent].total += nodes[i].total;
    }
    return true;
}

// False when memory runs out.
static bool order_children(struct tkl_call_node *nodes, size_t parent, struct tkl_trace *trace,
                           struct tkl_ranking *ranking)
{
    ranking->count = 0;
    for (size_t i = nodes[parent].first_child; i; i = nodes[i].next_sibling) {
        if (!tkl_ranking_add(ranking, nodes[i].total,
                             tkl_name_text(tkl_trace_name(trace, nodes[i].name)), i))
            return false;
    }
    tkl_ranking_finish(ranking);
    uint32_t *link = &nodes[parent].first_child;
    for (size_t rank = 0; rank < ranking->count; rank++) {
        *link = (uint32_t)ranking->items[rank].id;
        link = &nodes[*link].next_sibling;
    }
    *link = 0;
    return true;
}

bool tkl_call_tree_order(struct tkl_call_tree *tree, struct tkl_trace *trace, int64_t least_total)
{
    struct tkl_call_node *nodes = tree->nodes.items;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        nodes[i].first_child = nodes[i].next_sibling = 0;
        if (i && nodes[i].total >= least_total) {
            nodes[i].next_sibling = nodes[nodes[i].parent].first_child;
            nodes[nodes[i].parent].first_child = (uint32_t)i;
        }
    }
    struct tkl_ranking ranking = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < tree->nodes.count; i++) {
        if (nodes[nodes[i].first_child].next_sibling)
            ok = order_children(nodes, i, trace, &ranking);
    }
    free(ranking.items);
    return ok;
}

size_t tkl_call_tree_next(const struct tkl_call_tree *tree, size_t node, bool skip_children)
{
    const struct tkl_call_node *nodes = tree->nodes.items;
    if (!skip_children && nodes[node].first_child)
        return nodes[node].first_child;
    while (node && !nodes[node].next_sibling)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}

// A worker's own tree is kept small, by merging it into the job's.
struct worker {
    struct tkl_call_tree tree;
    unsigned doublings;        // of how small
    TKL_ARRAY(size_t) node_of; // by row of a block, or by node when merging
    struct site {
        tkl_name_id id, plain;
    } sites[1024]; // those last met
};

struct job {
    const struct tkl_filter *filter;
    struct tkl_trace *trace;
    struct tkl_call_tree *tree;
    size_t most_nodes;
    struct tkl_mutex mutex; // for the tree
    struct worker workers[TKL_MAX_WORKERS];
};

// The bucket of a worker's node that is yet to be merged, if its parent is among the `done`.
static const uint32_t *bucket_ahead(const struct tkl_call_tree *tree, const struct worker *worker,
                                    size_t done, size_t node)
{
    static const uint32_t none;
    const struct tkl_call_node *nodes = worker->tree.nodes.items;
    return node < worker->tree.nodes.count && nodes[node].parent < done && tree->buckets
               ? bucket_of(tree, worker->node_of.items[nodes[node].parent], nodes[node].name)
               : &none;
}

static bool merge(struct tkl_call_tree *tree, struct worker *worker)
{
    if (!tkl_array_extend(&worker->node_of, worker->tree.nodes.count + 1))
        return false;
    size_t *node_of = worker->node_of.items;
    node_of[0] = 0;
    for (size_t i = 1; i < worker->tree.nodes.count; i++) {
        const struct tkl_call_node *from = &worker->tree.nodes.items[i];
        if (tree->hashed_count > 4 * WORKER_NODES) {
            TKL_PREFETCH(bucket_ahead(tree, worker, i, i + 2 * NODES_AHEAD));
            TKL_PREFETCH(&tree->nodes.items[*bucket_ahead(tree, worker, i, i + NODES_AHEAD)]);
        }
        node_of[i] = tkl_call_tree_child(tree, node_of[from->parent], from->name);
        if (!node_of[i])
            return false;
        tree->nodes.items[node_of[i]].count += from->count;
        tree->nodes.items[node_of[i]].self += from->self;
    }
    return true;
}

static bool hand_over(struct job *job, struct worker *worker, struct tkl_error *err)
{
    tkl_mutex_lock(&job->mutex);
    size_t before = job->tree->nodes.count;
    bool ok = merge(job->tree, worker);
    size_t after = job->tree->nodes.count;
    tkl_mutex_unlock(&job->mutex);
    // Paths that recur are better summed without the lock.
    worker->doublings += after - before < worker->tree.nodes.count / 4;
    tkl_call_tree_deinit(&worker->tree);
    if (ok && after > job->most_nodes)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                        "these zones nest in too many different ways; select fewer");
    return ok || tkl_fail_memory(err);
}

static tkl_name_id plain_name(const struct job *job, struct worker *worker, tkl_name_id id)
{
    struct site *site = &worker->sites[id % TKL_COUNT_OF(worker->sites)];
    if (site->id != id)
        *site = (struct site){id, tkl_trace_plain_name(job->trace, id)};
    return site->plain;
}

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    struct job *job = context;
    struct worker *worker = &job->workers[visit->worker];
    const struct tkl_slices *slices = visit->slices;
    if (worker->tree.nodes.count > WORKER_NODES << worker->doublings &&
        !hand_over(job, worker, err))
        return false;
    if (!tkl_array_extend(&worker->node_of, slices->count))
        return tkl_fail_memory(err);
    size_t *node_of = worker->node_of.items;
    tkl_name_id place = tkl_track_place(job->trace, visit->stream->owner);
    node_of[0] = place ? tkl_call_tree_child(&worker->tree, 0, place) : 0;
    if (place && !node_of[0])
        return tkl_fail_memory(err);
    for (size_t row = 1; row < slices->count; row++) {
        // Even a zone that only touches the filter's start may hold an instant that is selected.
        if (visit->cut && (slices->end_ts[row] < visit->filter->from_ts ||
                           slices->ts[row] >= visit->filter->to_ts))
            continue;
        node_of[row] = child_of(&worker->tree, node_of[slices->parent[row]],
                                plain_name(job, worker, slices->name[row]));
        if (!node_of[row])
            return tkl_fail_memory(err);
        struct tkl_call_node *node = &worker->tree.nodes.items[node_of[row]];
        node->self += TKL_MAX(slices->self_dur[row], 0);
        node->count += row >= visit->first_new && slices->self_dur[row] >= 0 &&
                       (!visit->cut ||
                        tkl_filter_has_time(visit->filter, slices->ts[row], slices->end_ts[row]));
    }
    return true;
}

bool tkl_call_tree_of_zones_within(struct tkl_call_tree *tree, struct tkl_trace *trace,
                                   const struct tkl_filter *filter, size_t most_nodes,
                                   struct tkl_error *err)
{
    *tree = (struct tkl_call_tree){0};
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return tkl_fail_memory(err);
    job->filter = filter;
    job->trace = trace;
    job->tree = tree;
    job->most_nodes = most_nodes;
    bool ok = tkl_scan_zones(trace, filter, visit_block, job, err);
    for (struct worker *worker = job->workers; worker < job->workers + TKL_MAX_WORKERS; worker++) {
        ok = ok && (!worker->tree.nodes.count || hand_over(job, worker, err));
        tkl_call_tree_deinit(&worker->tree);
        free(worker->node_of.items);
    }
    free(job);
    return ok && (tkl_call_tree_finish(tree) || tkl_fail_memory(err));
}

bool tkl_call_tree_of_zones(struct tkl_call_tree *tree, struct tkl_trace *trace,
                            const struct tkl_filter *filter, struct tkl_error *err)
{
    return tkl_call_tree_of_zones_within(tree, trace, filter, SIZE_MAX, err);
}
