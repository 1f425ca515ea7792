// The files under a folder.
#pragma once

#include "base/error.h"

typedef bool tkl_file_visitor(void *context, const char *path, const char *name,
                              struct tkl_error *err);

// Visits regular files at any depth, in order of name, until a visit fails. Links to files are
// followed, and links to further folders are not. A folder within that cannot be read is visited
// like a file, so that opening it tells why.
bool tkl_folder_walk(const char *path, tkl_file_visitor *visit, void *context,
                     struct tkl_error *err);
