// The side of `convert` that takes several traces: its options, and opening them as one.
#pragma once

#include "cli/report.h"

extern const struct tkl_option tkl_merge_option_list[]; // --offset, --machine, --same-machine

// As tkl_report_open, but of all the operands, merged. Says how each was aligned.
bool tkl_report_open_merged(struct tkl_report *report, const struct tkl_arguments *args,
                            struct tkl_error *err);
