#include "readers/utrace/analyzers/gpu/fences.h"

// By queue, then by falling value with signals first: so each wait follows the signal that frees
// it.
void tkl_utrace_fences_add(struct tkl_sorter *fences, struct tkl_utrace_fence fence)
{
    if (fence.ordinal != TKL_NONE)
        tkl_sorter_add(fences,
                       (struct tkl_sort_key){fence.queue, ~fence.value << 1 | fence.is_wait},
                       (struct tkl_str){(const char *)&fence, sizeof fence}, TKL_STR(""));
}

void tkl_utrace_fences_join(struct tkl_sorter *fences)
{
    struct tkl_utrace_fence fence, signal = {.ordinal = TKL_NONE};
    struct tkl_sort_key key;
    for (struct tkl_str record; tkl_sorter_next(fences, &key, &record);) {
        memcpy(&fence, record.data, sizeof fence);
        if (!fence.is_wait) {
            signal = fence;
        } else if (signal.ordinal != TKL_NONE && signal.queue == fence.queue) {
            struct tkl_flow flow = {fence.ts,       signal.track_id, signal.ordinal,
                                    fence.track_id, fence.ordinal,   (int64_t)signal.value};
            tkl_builder_append(fences->builder, TKL_KIND_FLOW, 0, &flow, TKL_STR(""));
        }
    }
    tkl_sorter_deinit(fences);
}
