#include "readers/ring/process_reader.h"

#include "base/cursor.h"
#include "model/identity.h"
#include "model/zones.h"
#include "os/path.h"
#include "readers/ring/clock_map.h"

#define MOST_DROPPED (UINT64_C(1) << 48)

const struct tkl_stat tkl_stat_dropped = {
    "probe_events_dropped", TKL_DATA_LOSS,
    "zones and other events that the probe could not hand to the recorder"};
const struct tkl_stat tkl_stat_damaged = {
    "probe_records_damaged", TKL_DATA_LOSS,
    "places where the program wrote over the probe's memory, and events were skipped"};

static void name_process(struct tkl_process_reader *process, const struct tkl_wire_process *shared)
{
    char command[sizeof shared->command + 1] = {0};
    size_t size = *(const volatile uint32_t *)&shared->command_size;
    size = TKL_MIN(size, sizeof shared->command);
    memcpy(command, shared->command, size);
    if (!command[0])
        return;
    tkl_name_id name = tkl_builder_intern_text(process->builder, tkl_path_name(command));
    for (size_t i = 0; i + 1 < size; i++)
        command[i] = command[i] ? command[i] : ' ';
    tkl_name_id line = tkl_builder_intern_text(process->builder, command);
    struct tkl_process *row = tkl_builder_process(process->builder, process->upid);
    row->name = name;
    row->cmdline = line;
}

bool tkl_process_reader_init(struct tkl_process_reader *process, struct tkl_builder *builder,
                             struct tkl_region region, int64_t pid)
{
    const struct tkl_wire_process *shared = region.memory;
    if (region.size_bytes < sizeof *shared)
        return false;
    *process = (struct tkl_process_reader){builder, region, tkl_claim_process(builder, pid),
                                           shared->parent_pid, shared->system_clock};
    process->marks = tkl_marked_process_create(builder, process->upid, TKL_CLOCK_UNIT_NS);
    if (!process->marks)
        return false;
    name_process(process, shared);
    if (tkl_builder_allocated(builder, tkl_array_extend(&process->sites, TKL_WIRE_FIRST_SITE)))
        process->sites.items[TKL_WIRE_END].site = TKL_ZONE_END;
    return true;
}

void tkl_process_reader_deinit(struct tkl_process_reader *process)
{
    free(process->sites.items);
    tkl_marked_process_destroy(process->marks);
}

static struct tkl_site_names read_site(struct tkl_process_reader *process, uint32_t id)
{
    struct tkl_cursor in = tkl_cursor_over(process->region.memory, process->region.size_bytes, 0);
    tkl_cursor_bytes(&in, id * sizeof(uint64_t));
    uint32_t line = tkl_cursor_u32le(&in);
    size_t name_size = tkl_cursor_u16le(&in);
    size_t file_size = tkl_cursor_u16le(&in);
    struct tkl_str text = tkl_cursor_str(&in, name_size + file_size);
    char copy[UINT16_MAX];
    if (in.failed || file_size == 0 || text.size > sizeof copy)
        return (struct tkl_site_names){0};
    memcpy(copy, text.data, text.size);
    struct tkl_site site = {.line = line};
    site.name = tkl_builder_intern(process->builder, (struct tkl_str){copy, name_size});
    struct tkl_str place = {copy + name_size, file_size}, file = tkl_str_until(place, '\0');
    site.file = tkl_builder_intern(process->builder, file);
    if (file.size < place.size)
        site.category = tkl_builder_intern(process->builder, tkl_str_skip(place, file.size + 1));
    return (struct tkl_site_names){tkl_builder_site(process->builder, site), site.name};
}

struct tkl_site_names tkl_process_reader_site(struct tkl_process_reader *process, uint32_t id)
{
    if (id < TKL_WIRE_FIRST_SITE)
        return (struct tkl_site_names){0};
    if (id < process->sites.count && process->sites.items[id].site)
        return process->sites.items[id];
    struct tkl_site_names names = read_site(process, id);
    if (names.site &&
        tkl_builder_allocated(process->builder, tkl_array_extend(&process->sites, (size_t)id + 1)))
        process->sites.items[id] = names;
    return names;
}

void tkl_process_reader_settle(struct tkl_process_reader *process, int64_t ts)
{
    struct tkl_wire_process *shared = process->region.memory;
    uint64_t dropped = atomic_load_explicit(&shared->dropped, memory_order_relaxed);
    if (dropped > process->dropped && dropped < MOST_DROPPED) {
        tkl_builder_count(process->builder, &tkl_stat_dropped,
                          (int64_t)(dropped - process->dropped));
        process->dropped = dropped;
    }
    tkl_marked_process_settle(process->marks, ts);
}
