#include "record/linux/tracefs/events.h"

const struct tkl_tracefs_event tkl_tracefs_events[] = {
    {"sched/sched_switch", TKL_ROLE_SWITCH},
    {"sched/sched_waking", TKL_ROLE_WAKING},
    {"task/task_newtask", TKL_ROLE_BIRTH},
    {"sched/sched_process_free", TKL_ROLE_DEATH},
    {"task/task_rename", TKL_ROLE_RENAME},
    {"sched/sched_stat_iowait", TKL_ROLE_WAIT},    // silent unless kernel.sched_schedstats is 1
    {"sched/sched_blocked_reason", TKL_ROLE_WAIT}, // Android's kernels
    {"ftrace/print", TKL_ROLE_WRITER},             // markers, which have no switch

    {"amdgpu/amdgpu_cs_ioctl", TKL_ROLE_WRITER},
    {"amdgpu/amdgpu_sched_run_job", TKL_ROLE_DEVICE},
    {"dma_fence/dma_fence_signaled", TKL_ROLE_DEVICE},
    {"gpu_scheduler/drm_sched_job", TKL_ROLE_WRITER},
    {"gpu_scheduler/drm_run_job", TKL_ROLE_DEVICE},
    {"gpu_scheduler/drm_sched_process_job", TKL_ROLE_DEVICE},
    {"gpu_scheduler/drm_sched_job_queue", TKL_ROLE_WRITER},
    {"gpu_scheduler/drm_sched_job_run", TKL_ROLE_DEVICE},
    {"gpu_scheduler/drm_sched_job_done", TKL_ROLE_DEVICE},
    {"drm/drm_vblank_event", TKL_ROLE_DEVICE},
    {NULL},
};
