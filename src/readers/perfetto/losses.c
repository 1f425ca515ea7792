#include "readers/perfetto/losses.h"

enum {
    STATS_BUFFER = 1,
    FTRACE_PHASE = 1,
    FTRACE_CPU = 2,
    FTRACE_ATRACE_ERRORS = 5,
    FTRACE_UNKNOWN_EVENT = 6,
    FTRACE_FAILED_EVENT = 7,
    PHASE_START = 1,
    CPU_OVERRUN = 3,
    CPU_COMMIT_OVERRUN = 4,
    CPU_DROPPED = 8,
};

static const struct {
    bool per_buffer;
    uint32_t field;
    struct tkl_stat stat;
} service_losses[TKL_SERVICE_LOSS_KINDS] = {
    {true,
     3,
     {"traced_buf_chunks_overwritten", TKL_DATA_LOSS,
      "chunks of early packets that a full ring buffer wrote over"}},
    {true,
     18,
     {"traced_buf_chunks_discarded", TKL_DATA_LOSS,
      "chunks of late packets that a full buffer had no room for"}},
    {true,
     6,
     {"traced_buf_patches_failed", TKL_DATA_LOSS,
      "packets whose start had left the buffer before their end came"}},
    {true,
     9,
     {"traced_buf_abi_violations", TKL_DATA_LOSS,
      "chunks that the tracing service found to be malformed"}},
    {true,
     19,
     {"traced_buf_trace_writer_packet_loss", TKL_DATA_LOSS,
      "times that a writer dropped packets, its shared memory being full"}},
    {false,
     8,
     {"traced_chunks_discarded", TKL_INFO,
      "chunks that the service had no buffer for, in any session since it started"}},
    {false,
     9,
     {"traced_patches_discarded", TKL_INFO,
      "patches that the service had no buffer for, in any session since it started"}},
    {false,
     10,
     {"traced_invalid_packets", TKL_DATA_LOSS, "packets that the tracing service refused"}},
    {false,
     14,
     {"traced_flushes_failed", TKL_DATA_LOSS,
      "times that a writer did not hand over its last packets when asked"}},
};

static const struct tkl_stat kernel_overruns = {
    "ftrace_cpu_overrun_delta", TKL_DATA_LOSS,
    "kernel events lost because ftrace's buffers were full"};
static const struct tkl_stat setup_errors = {
    "ftrace_setup_errors", TKL_INFO,
    "kernel events or atrace categories that could not be enabled"};

static void add_totals(struct tkl_perfetto_losses *losses, struct tkl_cursor in, bool per_buffer)
{
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (!per_buffer && field.number == STATS_BUFFER)
            add_totals(losses, field.bytes, true);
        for (size_t i = 0; i < TKL_SERVICE_LOSS_KINDS; i++) {
            if (service_losses[i].per_buffer == per_buffer &&
                service_losses[i].field == field.number)
                losses->service[i] += (int64_t)field.value;
        }
    }
}

void tkl_read_trace_stats(struct tkl_perfetto_losses *losses, struct tkl_cursor in)
{
    memset(losses->service, 0, sizeof losses->service);
    add_totals(losses, in, false);
}

void tkl_read_ftrace_stats(struct tkl_perfetto_losses *losses, struct tkl_builder *builder,
                           struct tkl_cursor in)
{
    bool at_start = tkl_message_number(in, FTRACE_PHASE) == PHASE_START;
    uint64_t total = 0;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        struct tkl_str text = tkl_field_text(&field);
        if (field.number == FTRACE_CPU)
            total += tkl_message_number(field.bytes, CPU_OVERRUN) +
                     tkl_message_number(field.bytes, CPU_COMMIT_OVERRUN) +
                     tkl_message_number(field.bytes, CPU_DROPPED);
        else if (at_start && text.size && field.number >= FTRACE_ATRACE_ERRORS &&
                 field.number <= FTRACE_FAILED_EVENT)
            tkl_builder_report(builder, &setup_errors, 1, TKL_NO_OFFSET, "%.*s",
                               TKL_STR_ARGS(text));
    }
    *(at_start ? &losses->kernel_at_start : &losses->kernel_at_end) = (int64_t)total;
}

void tkl_perfetto_losses_count(const struct tkl_perfetto_losses *losses,
                               struct tkl_builder *builder)
{
    for (size_t i = 0; i < TKL_SERVICE_LOSS_KINDS; i++) {
        if (losses->service[i] > 0)
            tkl_builder_count(builder, &service_losses[i].stat, losses->service[i]);
    }
    int64_t overruns = losses->kernel_at_end - losses->kernel_at_start;
    if (overruns > 0)
        tkl_builder_count(builder, &kernel_overruns, overruns);
}
