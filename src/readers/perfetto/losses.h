// What the tracing service and the kernel say that they lost: TraceStats and FtraceStats. Both
// hold running totals, so only the latest count.
#pragma once

#include "readers/perfetto/system.h"

#define TKL_SERVICE_LOSS_KINDS 9

// Zeroed, it is ready.
struct tkl_perfetto_losses {
    int64_t service[TKL_SERVICE_LOSS_KINDS];
    int64_t kernel_at_start, kernel_at_end;
};

void tkl_read_trace_stats(struct tkl_perfetto_losses *losses, struct tkl_cursor in);
void tkl_read_ftrace_stats(struct tkl_perfetto_losses *losses, struct tkl_builder *builder,
                           struct tkl_cursor in);

void tkl_perfetto_losses_count(const struct tkl_perfetto_losses *losses,
                               struct tkl_builder *builder);
