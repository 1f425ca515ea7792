// Builds the model from a folder's events.
#pragma once

#include "readers/ctf/folder.h"

bool tkl_ctf_import(struct tkl_ctf_folder *folder, struct tkl_error *err);
