// Takes other programs' events out of a file, which wpr cannot be told to leave out.
#pragma once

#include "base/error.h"

// Keeps the kernel's records, and the providers' events from this process and its descendants.
// Changes the file in place; a compressed buffer stays as it is.
bool tkl_etl_prune(const char *path, int64_t pid, struct tkl_error *err);
