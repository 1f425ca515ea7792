// tickline record --lttng
#pragma once

#include "cli/command.h"
#include "record/options.h"

extern const struct tkl_option tkl_lttng_option_list[];

bool tkl_lttng_read_options(const struct tkl_arguments *args, struct tkl_record_options *options,
                            struct tkl_error *err);
