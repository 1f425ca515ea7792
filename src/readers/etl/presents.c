#include "readers/etl/presents.h"

#define DXGI_PRESENT_TEST 1 // asks whether the window is visible, and presents nothing

struct tkl_etl_swap_chain {
    int64_t upid;
    int64_t last_ts, frame_count;
    tkl_name_id series;
};

static bool is_test(const struct tkl_etl_record *record, const struct tkl_etl_fields *fields)
{
    bool is_direct3d9 = record->id == 1; // where the same flag means "do not wait"
    return !is_direct3d9 && TKL_ETL_NUMBER(fields, Flags) & DXGI_PRESENT_TEST;
}

// "game.exe:1234", and for that pid's later swap chains "game.exe:1234:2".
static tkl_name_id next_series_name(struct tkl_etl_presents *presents, int64_t upid)
{
    struct tkl_builder *builder = presents->threads->builder;
    const struct tkl_process *process = tkl_builder_process(builder, upid);
    uint64_t pid = (uint64_t)process->pid,
             ordinal = tkl_map_get(&presents->count_by_pid, pid, 0) + 1;
    tkl_builder_allocated(builder, tkl_map_set(&presents->count_by_pid, pid, 0, ordinal));
    struct tkl_str name =
        process->name ? tkl_builder_text(builder, (tkl_name_id)process->name) : TKL_STR("present");
    if (ordinal == 1)
        return tkl_builder_intern_printf(builder, "%.*s:%u", TKL_STR_ARGS(name), (unsigned)pid);
    return tkl_builder_intern_printf(builder, "%.*s:%u:%u", TKL_STR_ARGS(name), (unsigned)pid,
                                     (unsigned)ordinal);
}

void tkl_etl_present_add(struct tkl_etl_presents *presents, const struct tkl_etl_record *record,
                         const struct tkl_etl_fields *fields)
{
    if (is_test(record, fields))
        return;
    struct tkl_builder *builder = presents->threads->builder;
    int64_t utid = tkl_etl_utid(presents->threads, record->pid, record->tid);
    int64_t upid = tkl_identify_process(builder, record->pid);
    uint64_t address = TKL_ETL_NUMBER(fields, SwapChain);
    size_t number = tkl_map_get(&presents->number_of, (uint64_t)upid, address);
    if (!number) {
        struct tkl_site meanwhile = {tkl_builder_intern_text(builder, "present")};
        struct tkl_etl_swap_chain chain = {upid, record->ts, 0,
                                           tkl_builder_reserve_site(builder, meanwhile)};
        tkl_builder_allocated(builder, tkl_array_push(&presents->chains, chain) &&
                                           tkl_map_set(&presents->number_of, (uint64_t)upid,
                                                       address, presents->chains.count));
        return;
    }
    struct tkl_etl_swap_chain *chain = &presents->chains.items[number - 1];
    if (presents->names_at_once && !chain->frame_count)
        chain->series = next_series_name(presents, upid);
    struct tkl_frame frame = {
        chain->last_ts, TKL_MAX(tkl_sub_clamped(record->ts, chain->last_ts), 0),
        chain->series,  chain->frame_count++,
        utid,           upid};
    tkl_builder_append(builder, TKL_KIND_FRAME, 0, &frame, TKL_STR(""));
    chain->last_ts = record->ts;
}

void tkl_etl_presents_finish(struct tkl_etl_presents *presents)
{
    for (size_t i = 0; !presents->names_at_once && i < presents->chains.count; i++) {
        const struct tkl_etl_swap_chain *chain = &presents->chains.items[i];
        if (chain->frame_count)
            tkl_builder_define_site(presents->threads->builder, chain->series,
                                    (struct tkl_site){next_series_name(presents, chain->upid)});
    }
    tkl_map_deinit(&presents->count_by_pid);
    tkl_map_deinit(&presents->number_of);
    free(presents->chains.items);
}
