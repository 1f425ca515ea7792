#include "export/flame.h"

#include "analysis/samples.h"

static bool tree_of_samples(struct tkl_export *export, struct tkl_call_tree *tree,
                            struct tkl_error *err)
{
    struct tkl_sample_counts counts;
    bool ok = tkl_count_samples(&counts, export->trace, &export->filter, err) &&
              (tkl_call_tree_of_samples(tree, &counts) || tkl_fail_memory(err));
    tkl_export_omit(export, "samples that have no stack", ok ? counts.without_stack : 0);
    tkl_sample_counts_deinit(&counts);
    return ok;
}

bool tkl_flame_tree(struct tkl_export *export, struct tkl_call_tree *tree, struct tkl_error *err)
{
    *tree = (struct tkl_call_tree){0};
    bool has_samples = tkl_trace_row_count(export->trace, TKL_KIND_SAMPLE) > 0;
    if (!export->of_samples && !tkl_call_tree_of_zones(tree, export->trace, &export->filter, err))
        return false;
    export->of_samples |= has_samples && !(tree->nodes.count && tree->nodes.items[0].total);
    if (export->of_samples) {
        tkl_call_tree_deinit(tree);
        if (!tree_of_samples(export, tree, err))
            return false;
    }
    if (!tree->nodes.count || !tree->nodes.items[0].total)
        return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, "has no %s to make stacks of",
                        export->of_samples ? "samples" : "finished zones or samples");
    tkl_export_omit_table(export, export->of_samples ? TKL_KIND_ZONES : TKL_KIND_SAMPLE);
    for (enum tkl_kind kind = TKL_KIND_ZONES + 1; kind < TKL_KIND_COUNT; kind++)
        if (kind != TKL_KIND_SAMPLE && tkl_schema_of(kind)->shape >= TKL_SHAPE_MOMENTS)
            tkl_export_omit_table(export, kind);
    return true;
}
