// Windows' .etl files. docs/etl.md says what each record becomes.
#pragma once

#include "readers/reader.h"

extern const struct tkl_reader tkl_etl_reader;
