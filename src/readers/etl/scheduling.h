// Hands context switches, wakings and page counts to readers/kernel/windows.h.
#pragma once

#include "readers/etl/focus.h"
#include "readers/etl/layouts.h"
#include "readers/kernel/windows.h"

// Each is false if the record is malformed.
bool tkl_etl_switch_add(struct tkl_windows *kernel, const struct tkl_etl_focus *focus,
                        const struct tkl_etl_record *record);
bool tkl_etl_ready_add(struct tkl_windows *kernel, const struct tkl_etl_record *record);
bool tkl_etl_pages_add(struct tkl_windows *kernel, const struct tkl_etl_record *record,
                       const struct tkl_etl_fields *fields);
