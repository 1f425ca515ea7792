// Finds the traces that a folder holds or a list names, one at a time.
#pragma once

#include "os/file.h"

typedef bool tkl_path_visitor(void *context, const char *path, struct tkl_error *err);

// Visits every file at any depth, in order of name, until a visit fails. A CTF trace or an LTTng
// session is visited once, as a folder; that may be `folder` itself. Names that start with a dot
// are passed over.
bool tkl_paths_in_folder(const char *folder, tkl_path_visitor *visit, void *context,
                         struct tkl_error *err);

// Visits each line that is not empty, until a visit fails.
bool tkl_paths_in_list(struct tkl_file *list, tkl_path_visitor *visit, void *context,
                       struct tkl_error *err);
