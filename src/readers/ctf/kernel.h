// Passes the Linux kernel's events, as lttng-modules and perf write them, to kernel/linux.h.
#pragma once

#include "readers/ctf/digest.h"
#include "readers/kernel/linux.h"

void tkl_ctf_kernel_event(struct tkl_linux *kernel, struct tkl_builder *builder,
                          const struct tkl_ctf_batch *batch, const struct tkl_ctf_event *event);
