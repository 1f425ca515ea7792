// The name of a recording that the user has not named.
#pragma once

struct tkl_dated_name {
    char text[64];
};

// tickline-YYYY-MM-DDTHH-MM-SS in local time, then from 2 on the number, then the ending.
struct tkl_dated_name tkl_dated_name(unsigned number, const char *ending);
// The first such name that nothing in the current folder has.
struct tkl_dated_name tkl_dated_name_unused(const char *ending);
