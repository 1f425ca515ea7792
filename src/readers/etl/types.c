#include "readers/etl/types.h"

#include "base/random.h"
#include "readers/etl/tracelogging.h"

static const struct tkl_stat malformed = {"etl_malformed_records", TKL_ERROR,
                                          "records whose payload does not fit their type"};

static const char *const group_names[] = {
    "EventTrace",
    "DiskIo",
    "Memory",
    "Process",
    "FileIo",
    "Thread",
    "TcpIp",
    "Job",
    "UdpIp",
    "Registry",
    [0x0b] = "SystemConfig",
    [0x0f] = "PerfInfo",
    "Heap",
    "Object",
    "Power",
    [0x14] = "Image",
    [0x18] = "StackWalk",
    [0x1a] = "ALPC",
};

static void put_kernel_name(struct tkl_buffer *out, const struct tkl_etl_record *record,
                            const struct tkl_etl_layout *layout)
{
    unsigned group = record->id >> 8;
    if (group < TKL_COUNT_OF(group_names) && group_names[group])
        tkl_buffer_printf(out, "%s.", group_names[group]);
    else
        tkl_buffer_printf(out, "Group%02x.", group);
    if (layout->name)
        tkl_buffer_put_str(out, tkl_str_of(layout->name));
    else
        tkl_buffer_printf(out, "%u", record->opcode);
}

static void name_tracelogging(struct tkl_builder *builder, struct tkl_etl_record_type *type,
                              const struct tkl_etl_record *record,
                              const struct tkl_etl_event *event, struct tkl_buffer *name)
{
    static const struct tkl_etl_guid probe =
        TKL_ETL_GUID(0xcbb48f2b, 0xe334, 0x5bb9, 0x54abda6c72aa3fcd);
    struct tkl_str own = tkl_etl_tracelogging_name(event->metadata);
    if (event->provider_name.size)
        tkl_buffer_put_str(name, event->provider_name);
    else
        tkl_etl_put_guid(name, tkl_etl_provider(record));
    bool is_probe = tkl_etl_guid_equal(tkl_etl_provider(record), probe);
    type->role = is_probe ? TKL_ETL_ROLE_PROBE : TKL_ETL_ROLE_TRACELOGGING;
    type->provider = tkl_builder_intern(builder, tkl_buffer_str(name));
    type->event = tkl_builder_intern(builder, own);
    type->site = tkl_builder_site(builder, (struct tkl_site){type->event, type->provider});
    tkl_buffer_printf(name, ".%.*s", TKL_STR_ARGS(own));
}

static TKL_COLD struct tkl_etl_record_type describe(struct tkl_builder *builder,
                                                    const struct tkl_etl_record *record,
                                                    const struct tkl_etl_event *event)
{
    const struct tkl_etl_layout *layout = tkl_etl_layout_of(record);
    struct tkl_etl_record_type type = {layout->role, .layout = layout};
    struct tkl_buffer name = {0};
    if (event->metadata.size) {
        name_tracelogging(builder, &type, record, event, &name);
    } else if (record->form == TKL_ETL_KERNEL) {
        put_kernel_name(&name, record, layout);
    } else if (record->form == TKL_ETL_MESSAGE) {
        tkl_buffer_put_str(&name, TKL_STR("WPP.Message"));
    } else {
        tkl_etl_put_guid(&name, tkl_etl_provider(record));
        tkl_buffer_printf(&name, ".%u", record->id);
    }
    tkl_builder_allocated(builder, !name.failed);
    type.name = tkl_builder_intern(builder, tkl_buffer_str(&name));
    tkl_buffer_deinit(&name);
    return type;
}

const struct tkl_etl_record_type *tkl_etl_type_count(struct tkl_etl_types *types,
                                                     const struct tkl_etl_record *record,
                                                     const struct tkl_etl_event *event)
{
    struct tkl_etl_guid key = tkl_etl_provider(record);
    if (event->metadata.size) {
        key.low ^= tkl_str_hash(event->metadata);
        key.high ^= tkl_str_hash(event->provider_name);
    } else {
        key.low ^= tkl_random(&(uint64_t){(uint64_t)record->form << 16 | record->id});
    }
    size_t number = tkl_map_get(&types->number_of, key.low, key.high);
    if (!number) {
        number = types->all.count + 1;
        bool ok = tkl_array_push(&types->all, describe(types->builder, record, event)) &&
                  tkl_map_set(&types->number_of, key.low, key.high, number);
        if (!tkl_builder_allocated(types->builder, ok))
            return NULL;
        types->all.items[number - 1].number = number;
        if (record->form == TKL_ETL_KERNEL && record->id < TKL_ETL_KERNEL_HOOKS)
            types->number_of_hook[record->id] = (uint32_t)number;
    }
    types->all.items[number - 1].count++;
    return &types->all.items[number - 1];
}

void tkl_etl_types_finish(struct tkl_etl_types *types)
{
    for (size_t i = 0; i < types->all.count; i++)
        tkl_builder_count_records(types->builder, types->all.items[i].name,
                                  types->all.items[i].count);
    free(types->all.items);
    tkl_map_deinit(&types->number_of);
}

void tkl_etl_report_malformed(struct tkl_builder *builder, const struct tkl_etl_record_type *type,
                              int64_t buffer_offset)
{
    tkl_builder_report(builder, &malformed, 1, buffer_offset, "%.*s, in the buffer here",
                       TKL_STR_ARGS(tkl_builder_text(builder, type->name)));
}
