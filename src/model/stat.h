// Whatever a source lost, or a reader could not use, is counted in a row of `stats`. The module
// that counts a thing declares it:
//
//     static const struct tkl_stat stray_ends = {"unmatched_ends", TKL_INFO, "Ends of zones ..."};
#pragma once

enum tkl_severity {
    TKL_INFO,
    TKL_ERROR,     // the input breaks its format's rules; commands warn of it
    TKL_DATA_LOSS, // something is missing; commands warn of it
};

struct tkl_stat {
    const char *name;
    enum tkl_severity severity;
    const char *description; // a noun phrase that says what is counted
};
