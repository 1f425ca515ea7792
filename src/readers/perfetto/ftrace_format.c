#include "readers/perfetto/ftrace_format.h"

#include "base/varint.h"
#include "model/schema.h"

enum {
    EVENT_TS = 1,
    EVENT_TID = 2,
    EVENT_FLAGS = 5,
};

#define WAKING " comm pid prio success target_cpu"
#define CLOCK " name state cpu_id"
#define FENCE " context driver seqno timeline"
#define JOB " *entity *fence hw_job_count id job_count name"
#define NEW_JOB " name job_count hw_job_count dev fence_context fence_seqno client_id"

// clang-format off
static const char *const descriptions[] = {
    [3] = "print *ip buf",
    "sched_switch prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio",
    [11] = "cpu_frequency state cpu_id", "cpu_frequency_limits min_freq max_freq cpu_id",
    "cpu_idle state cpu_id", ("clock_enable" CLOCK), ("clock_disable" CLOCK),
    ("clock_set_rate" CLOCK), ("sched_wakeup" WAKING), "sched_blocked_reason pid &caller io_wait",
    "sched_cpu_hotplug affected_cpu error status", ("sched_waking" WAKING), "ipi_entry reason",
    "ipi_exit reason", "ipi_raise target_cpus reason", "softirq_entry vec", "softirq_exit vec",
    "softirq_raise vec",
    [35] = "lowmemory_kill comm pid pagecache_size pagecache_limit free",
    "irq_handler_entry irq name handler", "irq_handler_exit irq ret", "sync_pt timeline value",
    "sync_timeline name value", "sync_wait name status begin",
    [46] = "mm_vmscan_direct_reclaim_begin order may_writepage gfp_flags",
    "mm_vmscan_direct_reclaim_end nr_reclaimed", "mm_vmscan_kswapd_wake nid order zid",
    "mm_vmscan_kswapd_sleep nid",
    "binder_transaction debug_id target_node to_proc to_thread reply code flags",
    "binder_transaction_received debug_id",
    "binder_set_priority proc thread old_prio new_prio desired_prio", "binder_lock tag",
    "binder_locked tag", "binder_unlock tag", "workqueue_activate_work *work &function",
    "workqueue_execute_end *work &function", "workqueue_execute_start *work &function",
    "workqueue_queue_work *work &function . req_cpu cpu workqueue",
    [67] = "cgroup_attach_task dst_root dst_id pid comm cname dst_level dst_path",
    [80] = "tracing_mark_write pid trace_name trace_begin",
    [97] = "mm_filemap_add_to_page_cache pfn i_ino index s_dev *page",
    "mm_filemap_delete_from_page_cache pfn i_ino index s_dev *page",
    [113] = "suspend_resume action val start", ("sched_wakeup_new" WAKING),
    [235] = "task_newtask pid comm clone_flags oom_score_adj",
    "task_rename pid oldcomm newcomm oom_score_adj", "sched_process_exec filename pid old_pid",
    "sched_process_exit comm pid tgid prio",
    "sched_process_fork parent_comm parent_pid child_comm child_pid",
    "sched_process_free comm pid prio", "sched_process_hang comm pid",
    "sched_process_wait comm pid prio",
    [298] = "kfree *call_site *ptr", "kmalloc bytes_alloc bytes_req *call_site gfp_flags *ptr",
    [307] = "mm_page_alloc gfp_flags migratetype order *page pfn",
    [310] = "mm_page_free order *page pfn",
    [313] = "rss_stat member size curr mm_id", "ion_heap_shrink heap_name len total_allocated",
    "ion_heap_grow heap_name len total_allocated", ("fence_init" FENCE), ("fence_destroy" FENCE),
    ("fence_enable_signal" FENCE), ("fence_signaled" FENCE), "clk_enable name", "clk_disable name",
    "clk_set_rate name rate",
    "binder_transaction_alloc_buf data_size debug_id offsets_size extra_buffers_size",
    "signal_deliver code sa_flags sig", "signal_generate code comm group pid result sig",
    "oom_score_adj_update comm oom_score_adj pid",
    [328] = "mm_event_record avg_lat count max_lat type", "sys_enter id +args", "sys_exit id ret",
    "zero flag name pid value", "gpu_frequency gpu_id state",
    "sde_tracing_mark_write pid trace_name trace_type value trace_begin",
    "mark_victim pid", "ion_stat buffer_id len total_allocated",
    [340] = "gpu_mem_total gpu_id pid size", "thermal_temperature id temp temp_prev thermal_zone",
    "cdev_update target type",
    [348] = "dpu_tracing_mark_write pid trace_name trace_begin name type value",
    "g2d_tracing_mark_write pid . . name type value", "mali_tracing_mark_write name pid type value",
    "dma_heap_stat inode len total_allocated",
    [353] = "sched_pi_setprio comm newprio oldprio pid",
    [359] = "rss_stat_throttled curr member mm_id size",
    [404] = "wakeup_source_activate name state", "wakeup_source_deactivate name state",
    [408] = "console msg", "drm_vblank_event crtc high_prec seq time",
    "drm_vblank_event_delivered crtc *file seq", ("drm_sched_job" JOB), ("drm_run_job" JOB),
    "drm_sched_process_job *fence", ("dma_fence_init" FENCE), ("dma_fence_emit" FENCE),
    ("dma_fence_signaled" FENCE), ("dma_fence_wait_start" FENCE), ("dma_fence_wait_end" FENCE),
    [467] = "lwis_tracing_mark_write lwis_name type pid func_name value",
    [481] = "suspend_resume_minimal start",
    [484] = "samsung_tracing_mark_write pid trace_name trace_begin trace_type value",
    "binder_command cmd", "binder_return cmd",
    [488] = "gpu_work_period gpu_id uid start_time_ns end_time_ns total_active_duration_ns",
    [490] = "panel_write_generic pid trace_name trace_begin name type value",
    "sched_migrate_task comm pid prio orig_cpu dest_cpu running load",
    [592] = "drm_sched_job_done fence_context fence_seqno", ("drm_sched_job_queue" NEW_JOB),
    ("drm_sched_job_run" NEW_JOB),
    [601] = "gpu_power_state old_state new_state",
};
// clang-format on

bool tkl_ftrace_event_decode(struct tkl_cursor message, struct tkl_ftrace_event *event)
{
    *event = (struct tkl_ftrace_event){TKL_NONE, TKL_NONE, .fields = tkl_cursor_of(TKL_STR(""))};
    for (struct tkl_field field; tkl_field_next(&message, &field);) {
        if (field.number == EVENT_TS) {
            event->ts = (int64_t)field.value;
        } else if (field.number == EVENT_TID) {
            event->tid = (uint32_t)field.value;
        } else if (field.number == EVENT_FLAGS) {
            event->context = tkl_linux_context(field.value);
        } else if (field.type == TKL_WIRE_BYTES) {
            event->type = field.number;
            event->fields = field.bytes;
        }
    }
    return !message.failed && event->ts >= 0;
}

const char *tkl_ftrace_description(uint32_t type)
{
    return type < TKL_COUNT_OF(descriptions) && descriptions[type] ? descriptions[type] : "";
}

void tkl_compact_deinit(struct tkl_compact *compact)
{
    for (size_t i = 0; i < TKL_COMPACT_FIELDS; i++)
        tkl_buffer_deinit(&compact->arrays[i]);
    free(compact->names.items);
}

bool tkl_compact_load(struct tkl_compact *compact, struct tkl_cursor *message)
{
    for (size_t i = 0; i < TKL_COMPACT_FIELDS; i++)
        compact->arrays[i].size = 0;
    compact->names.count = 0;
    bool ok = true;
    for (struct tkl_field field; ok && tkl_field_next(message, &field);) {
        if (field.number == TKL_COMPACT_NAMES)
            ok = tkl_array_push(&compact->names, tkl_field_text(&field));
        else if (field.number < TKL_COMPACT_FIELDS && field.type == TKL_WIRE_BYTES)
            tkl_buffer_put_str(&compact->arrays[field.number], tkl_field_text(&field));
        else if (field.number < TKL_COMPACT_FIELDS)
            tkl_buffer_put_varint(&compact->arrays[field.number], field.value);
    }
    for (size_t i = 0; ok && i < TKL_COMPACT_FIELDS; i++) {
        uint8_t *padding = tkl_buffer_reserve(&compact->arrays[i], TKL_VARINT_PADDING);
        ok = padding && !compact->arrays[i].failed;
        if (ok)
            memset(padding, 0, TKL_VARINT_PADDING);
    }
    return ok;
}
