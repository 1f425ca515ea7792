// The message of a trace_printk, which the kernel stores as a format's address and packed
// arguments.
#pragma once

#include "readers/kernel/event_format.h"

// Valid until the next call, and empty if the format is not known. Widths and flags are ignored.
struct tkl_str tkl_printk_expand(struct tkl_event_formats *formats, uint64_t format_address,
                                 struct tkl_str arguments);
