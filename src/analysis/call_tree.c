#include "analysis/call_tree.h"

#include "analysis/ranking.h"
#include "analysis/zone_scan.h"
#include "os/pool.h"

void tkl_call_tree_deinit(struct tkl_call_tree *tree)
{
    free(tree->nodes.items);
    tkl_map_deinit(&tree->child_of);
    *tree = (struct tkl_call_tree){0};
}

static TKL_COLD size_t add_child(struct tkl_call_tree *tree, size_t parent, tkl_name_id name)
{
    if (!tkl_array_extend(&tree->nodes, 1))
        return 0;
    struct tkl_call_node node = {name, parent ? tree->nodes.items[parent].depth + 1 : 0, parent};
    size_t child = tree->nodes.count;
    return tkl_array_push(&tree->nodes, node) && tkl_map_set(&tree->child_of, parent, name, child)
               ? child
               : 0;
}

size_t tkl_call_tree_child(struct tkl_call_tree *tree, size_t parent, tkl_name_id name)
{
    size_t child = tkl_map_get(&tree->child_of, parent, name);
    return child ? child : add_child(tree, parent, name);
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
    size_t *link = &nodes[parent].first_child;
    for (size_t rank = 0; rank < ranking->count; rank++) {
        *link = ranking->items[rank].id;
        link = &nodes[*link].next_sibling;
    }
    *link = 0;
    return true;
}

bool tkl_call_tree_finish(struct tkl_call_tree *tree, struct tkl_trace *trace)
{
    if (!tkl_array_extend(&tree->nodes, 1))
        return false;
    struct tkl_call_node *nodes = tree->nodes.items;
    for (size_t i = tree->nodes.count; --i;) {
        struct tkl_call_node *parent = &nodes[nodes[i].parent];
        nodes[i].total += nodes[i].self;
        parent->total += nodes[i].total;
        nodes[i].next_sibling = parent->first_child;
        parent->first_child = i;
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

struct worker {
    struct tkl_call_tree tree;
    TKL_ARRAY(size_t) node_of; // by row of a block, or by node when merging
};

struct job {
    const struct tkl_filter *filter;
    struct tkl_trace *trace;
    size_t most_nodes; // for each worker
    struct worker workers[TKL_MAX_WORKERS];
};

// A site is entered in the map beside its plain name, so that it is looked up in the trace once.
static size_t child_for_site(const struct job *job, struct tkl_call_tree *tree, size_t parent,
                             tkl_name_id site)
{
    size_t child = tkl_map_get(&tree->child_of, parent, site);
    if (TKL_LIKELY(child))
        return child;
    tkl_name_id plain = tkl_trace_name(job->trace, site)->plain;
    if (plain == site)
        return add_child(tree, parent, site);
    child = tkl_call_tree_child(tree, parent, plain);
    return tkl_map_set(&tree->child_of, parent, site, child) ? child : 0;
}

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    struct job *job = context;
    struct worker *worker = &job->workers[visit->worker];
    const struct tkl_slices *slices = visit->slices;
    if (worker->tree.nodes.count > job->most_nodes)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                        "these zones nest in too many different ways; select fewer");
    if (!tkl_array_extend(&worker->node_of, slices->count))
        return tkl_fail_memory(err);
    size_t *node_of = worker->node_of.items;
    tkl_name_id place = tkl_track_place(job->trace, visit->stream->owner);
    node_of[0] = place ? tkl_call_tree_child(&worker->tree, 0, place) : 0;
    if (place && !node_of[0])
        return tkl_fail_memory(err);
    for (size_t row = 1; row < slices->count; row++) {
        // Even a zone that only touches the filter's start may hold an instant that is selected.
        if (visit->cut &&
            (slices->end_ts[row] < job->filter->from_ts || slices->ts[row] >= job->filter->to_ts))
            continue;
        node_of[row] =
            child_for_site(job, &worker->tree, node_of[slices->parent[row]], slices->name[row]);
        if (!node_of[row])
            return tkl_fail_memory(err);
        struct tkl_call_node *node = &worker->tree.nodes.items[node_of[row]];
        node->self += TKL_MAX(slices->self_dur[row], 0);
        node->count +=
            row >= visit->first_new && slices->self_dur[row] >= 0 &&
            (!visit->cut || tkl_filter_has_time(job->filter, slices->ts[row], slices->end_ts[row]));
    }
    return true;
}

static bool merge(struct tkl_call_tree *tree, struct worker *worker)
{
    if (!tree->nodes.count) {
        *tree = worker->tree;
        worker->tree = (struct tkl_call_tree){0};
        return true;
    }
    if (!tkl_array_extend(&worker->node_of, worker->tree.nodes.count + 1))
        return false;
    size_t *node_of = worker->node_of.items;
    node_of[0] = 0;
    for (size_t i = 1; i < worker->tree.nodes.count; i++) {
        const struct tkl_call_node *from = &worker->tree.nodes.items[i];
        node_of[i] = tkl_call_tree_child(tree, node_of[from->parent], from->name);
        if (!node_of[i])
            return false;
        tree->nodes.items[node_of[i]].count += from->count;
        tree->nodes.items[node_of[i]].self += from->self;
    }
    return true;
}

bool tkl_call_tree_of_zones_within(struct tkl_call_tree *tree, struct tkl_trace *trace,
                                   const struct tkl_filter *filter, size_t most_nodes,
                                   struct tkl_error *err)
{
    *tree = (struct tkl_call_tree){0};
    struct job job = {filter, trace, most_nodes / tkl_worker_count()};
    bool ok = tkl_scan_zones(trace, filter, visit_block, &job, err);
    for (struct worker *worker = job.workers; worker < job.workers + TKL_MAX_WORKERS; worker++) {
        ok = ok && (merge(tree, worker) || tkl_fail_memory(err));
        tkl_call_tree_deinit(&worker->tree);
        free(worker->node_of.items);
    }
    return ok && (tkl_call_tree_finish(tree, trace) || tkl_fail_memory(err));
}

bool tkl_call_tree_of_zones(struct tkl_call_tree *tree, struct tkl_trace *trace,
                            const struct tkl_filter *filter, struct tkl_error *err)
{
    return tkl_call_tree_of_zones_within(tree, trace, filter, SIZE_MAX, err);
}
