// Events with their fields as the metadata declares them.
#pragma once

#include "readers/ctf/folder.h"
#include "readers/dump.h"

bool tkl_ctf_dump(const struct tkl_ctf_folder *folder, struct tkl_record_sink *sink,
                  struct tkl_error *err);
