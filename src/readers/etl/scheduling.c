#include "readers/etl/scheduling.h"

enum {
    KERNEL_PRIORITY_LEVELS = 8,
};

bool tkl_etl_switch_add(struct tkl_windows *kernel, const struct tkl_etl_focus *focus,
                        const struct tkl_etl_record *record)
{
    struct tkl_cursor in = tkl_etl_payload(record);
    const uint8_t *bytes = tkl_cursor_bytes(&in, 16);
    if (!bytes)
        return false;
    struct tkl_windows_switch event = {
        record->ts,
        record->cpu,
        .new_tid = (int64_t)tkl_load(bytes, 4),
        .old_tid = (int64_t)tkl_load(bytes + 4, 4),
        .new_priority = (int32_t)tkl_sign_extend(bytes[8], 1),
        .wait_reason = bytes[12],
        .old_state = bytes[14],
    };
    if (tkl_etl_focus_is_narrow(focus)) {
        event.old_tid = tkl_etl_focus_has_tid(focus, event.old_tid) ? event.old_tid : TKL_NONE;
        event.new_tid = tkl_etl_focus_has_tid(focus, event.new_tid) ? event.new_tid : TKL_NONE;
    }
    if (event.old_tid != TKL_NONE || event.new_tid != TKL_NONE)
        tkl_windows_switch(kernel, &event);
    return true;
}

bool tkl_etl_ready_add(struct tkl_windows *kernel, const struct tkl_etl_record *record)
{
    struct tkl_cursor in = tkl_etl_payload(record);
    const uint8_t *bytes = tkl_cursor_bytes(&in, 7);
    if (!bytes)
        return false;
    enum tkl_cpu_context context = tkl_windows_context(bytes[6]);
    // A DPC runs on top of whichever thread it interrupted, which is not to blame.
    int64_t waker = context == TKL_CONTEXT_INTERRUPT ? 0
                    : record->tid == TKL_ETL_NO_ID   ? TKL_NONE
                                                     : record->tid;
    tkl_windows_ready(kernel, record->ts, record->cpu, (int64_t)tkl_load(bytes, 4), waker, context);
    return true;
}

bool tkl_etl_pages_add(struct tkl_windows *kernel, const struct tkl_etl_record *record,
                       const struct tkl_etl_fields *fields)
{
    struct tkl_cursor in = tkl_cursor_of(TKL_ETL_VALUE(fields, PageCounts)->bytes);
    uint64_t levels = TKL_ETL_HAS(fields, PriorityLevels) ? TKL_ETL_NUMBER(fields, PriorityLevels)
                                                          : KERNEL_PRIORITY_LEVELS;
    for (enum tkl_page_list list = 0; list < TKL_PAGE_LIST_COUNT; list++) {
        bool has_levels = list == TKL_PAGES_STANDBY || list == TKL_PAGES_REPURPOSED;
        for (unsigned priority = 0; priority < (has_levels ? levels : 1); priority++) {
            uint64_t count = tkl_cursor_uint(&in, record->pointer_size);
            if (in.failed) // the kernel's own form may end before the pools
                return list > TKL_PAGES_MODIFIED_PAGE_FILE;
            tkl_windows_pages(kernel, record->ts, list, (uint8_t)priority, count);
        }
    }
    return true;
}
