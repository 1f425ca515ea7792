// Writes Perfetto's protobuf: see docs/formats/perfetto-output.md.
#pragma once

#include "export/export.h"

bool tkl_write_perfetto(struct tkl_export *export, struct tkl_error *err);
