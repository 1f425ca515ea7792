// Chrome's JSON trace format, as a row of the reader table.
#pragma once

#include "readers/reader.h"

extern const struct tkl_reader tkl_json_reader;
