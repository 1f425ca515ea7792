// tickline record --android
#pragma once

#include "cli/command.h"
#include "record/options.h"

extern const struct tkl_option tkl_android_option_list[];

bool tkl_android_read_options(const struct tkl_arguments *args, struct tkl_record_options *options,
                              struct tkl_error *err);
