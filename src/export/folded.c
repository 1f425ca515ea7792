#include <inttypes.h>

#include "export/flame.h"
#include "os/escape.h"

// The format has no way to quote a semicolon, so it becomes a colon.
static void put_name(struct tkl_buffer *out, struct tkl_str name)
{
    size_t start = out->size;
    tkl_escape_terminal(out, name.size ? name : TKL_STR("[unnamed]"), SIZE_MAX);
    for (size_t i = start; i < out->size; i++)
        out->data[i] = out->data[i] == ';' ? ':' : out->data[i];
}

bool tkl_write_folded(struct tkl_export *export, struct tkl_error *err)
{
    struct tkl_call_tree tree;
    struct tkl_buffer path = {0}, out = {0};
    TKL_ARRAY(size_t) path_sizes = {0}; // by depth
    bool ok = tkl_flame_tree(export, &tree, err) &&
              (tkl_call_tree_order(&tree, export->trace, 0) || tkl_fail_memory(err));
    for (size_t i = 0; ok && (i = tkl_call_tree_next(&tree, i, false));) {
        const struct tkl_call_node *node = &tree.nodes.items[i];
        path_sizes.count = TKL_MIN(node->depth, path_sizes.count);
        path.size = path_sizes.count ? path_sizes.items[path_sizes.count - 1] : 0;
        tkl_buffer_put(&path, ";", node->depth > 0);
        put_name(&path, tkl_name_text(tkl_trace_name(export->trace, node->name)));
        if (node->self) {
            tkl_buffer_put_str(&out, tkl_buffer_str(&path));
            tkl_buffer_printf(&out, " %" PRId64 "\n", node->self);
        }
        ok = ((tkl_array_push(&path_sizes, path.size) && !path.failed) || tkl_fail_memory(err)) &&
             tkl_export_send_some(export, &out, err);
    }
    ok = ok && tkl_export_send(export, &out, err);
    free(path_sizes.items);
    tkl_buffer_deinit(&path);
    tkl_buffer_deinit(&out);
    tkl_call_tree_deinit(&tree);
    return ok;
}
