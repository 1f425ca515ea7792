// Chrome's Trace Event format.
#pragma once

#include "export/export.h"

bool tkl_write_json(struct tkl_export *export, struct tkl_error *err);
