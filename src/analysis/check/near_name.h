// The name that was probably meant.
#pragma once

#include "base/str.h"

// Set `wanted`, offer the names there are, and read `best`, which stays empty if none is near.
struct tkl_near_name {
    struct tkl_str wanted, best;
    size_t distance;
};

void tkl_near_name_offer(struct tkl_near_name *search, struct tkl_str name);
