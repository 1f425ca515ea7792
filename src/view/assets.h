// The files of web/, built into the program.
#pragma once

#include "base/str.h"

struct tkl_asset {
    const char *path; // NULL ends the table
    struct tkl_str bytes;
};

extern const struct tkl_asset tkl_assets[];
