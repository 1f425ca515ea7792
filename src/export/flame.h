// The call tree of zones or of samples, for flame graphs.
#pragma once

#include "analysis/call_tree.h"
#include "export/export.h"

// Of samples if they were asked for or there are no zones, which `of_samples` then says. Reports
// the rest of the trace as left out. Release the tree whatever this returns.
bool tkl_flame_tree(struct tkl_export *export, struct tkl_call_tree *tree, struct tkl_error *err);

// A line for each stack: its names with semicolons between, then its self time or samples.
bool tkl_write_folded(struct tkl_export *export, struct tkl_error *err);
bool tkl_write_flame_graph(struct tkl_export *export, struct tkl_error *err);
