// The files under a folder.
#pragma once

#include "base/error.h"

typedef bool tkl_file_visitor(void *context, const char *path, const char *name,
                              struct tkl_error *err);

// Visits regular files at any depth, in order of name, until a visit fails. Links to files are
// followed, links to further folders are not, and those that cannot be read are passed over.
bool tkl_folder_walk(const char *path, tkl_file_visitor *visit, void *context,
                     struct tkl_error *err);
