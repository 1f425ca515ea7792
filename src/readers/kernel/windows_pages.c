// The sizes of Windows' page lists, as counters.
#include "readers/kernel/windows_state.h"

static int64_t add_page_track(struct tkl_builder *builder, enum tkl_page_list list,
                              unsigned priority)
{
    static const char *const names[TKL_PAGE_LIST_COUNT] = {
        "Zero",      "Free",         "Modified",   "ModifiedNoWrite",
        "Bad",       "Standby",      "Repurposed", "ModifiedPageFile",
        "PagedPool", "NonPagedPool", "Mdl",        "Commit"};
    tkl_name_id name =
        list == TKL_PAGES_STANDBY || list == TKL_PAGES_REPURPOSED
            ? tkl_builder_intern_printf(builder, "%s Pri-%u Page Count", names[list], priority)
            : tkl_builder_intern_printf(builder, "%s Page Count", names[list]);
    int64_t id = tkl_builder_add_track(builder, "etw_meminfo", name);
    tkl_builder_track(builder, id)->is_counter = true;
    tkl_builder_track(builder, id)->unit = tkl_builder_intern_text(builder, "pages");
    return id;
}

void tkl_windows_pages(struct tkl_windows *kernel, int64_t ts, enum tkl_page_list list,
                       uint8_t priority, uint64_t count)
{
    int64_t track = (int64_t)tkl_map_get(&kernel->page_tracks, list, priority) - 1;
    if (track == TKL_NONE) {
        track = add_page_track(kernel->builder, list, priority);
        tkl_builder_allocated(kernel->builder, tkl_map_set(&kernel->page_tracks, list, priority,
                                                           (uint64_t)track + 1));
    }
    tkl_builder_counter(kernel->builder, track, ts, (double)count);
}
