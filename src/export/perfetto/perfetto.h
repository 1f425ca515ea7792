// Writes Perfetto's protobuf: see docs/convert-perfetto.md.
#pragma once

#include "export/export.h"

bool tkl_write_perfetto(struct tkl_export *export, struct tkl_error *err);
