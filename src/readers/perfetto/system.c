#include "readers/perfetto/system.h"

#include "model/origin.h"

enum {
    INFO_UTSNAME = 1,
    UTSNAME_RELEASE = 3,
    SERVICE_TRACING_STARTED = 2,
};

// By field number, under the names that Perfetto's own `metadata` has.
static const char *const utsname_keys[] = {
    [1] = "system_name", [2] = "system_version", [3] = "system_release", [4] = "system_machine"};
static const char *const info_keys[] = {
    [2] = "android_build_fingerprint", [4] = "tracing_service_version"};
static const char *const service_keys[] = {
    [1] = "all_data_source_started_ns", [2] = "tracing_started_ns", [5] = "tracing_disabled_ns"};

#define KEY_OF(keys, field) ((field).number < TKL_COUNT_OF(keys) ? (keys)[(field).number] : NULL)

static const struct tkl_stat malformed = {"malformed_messages", TKL_DATA_LOSS,
                                          "messages whose fields do not fit their length"};

void tkl_perfetto_system_init(struct tkl_perfetto_system *system, struct tkl_builder *builder)
{
    *system = (struct tkl_perfetto_system){.builder = builder,
                                           .tracing_started_ts = TKL_NONE,
                                           .trace_clock = TKL_CLOCK_BOOT,
                                           .damage = {builder},
                                           .trees = {builder},
                                           .next_tree_ts = INT64_MIN};
}

void tkl_perfetto_system_deinit(struct tkl_perfetto_system *system)
{
    tkl_clocks_deinit(&system->clocks);
    tkl_map_deinit(&system->clock_units);
    tkl_sorter_deinit(&system->trees);
}

void tkl_perfetto_tell_origin(struct tkl_perfetto_system *system)
{
    static const enum tkl_system_clock clocks[] = {[TKL_CLOCK_REALTIME] = TKL_ON_REALTIME,
                                                   [TKL_CLOCK_MONOTONIC] = TKL_ON_MONOTONIC,
                                                   [TKL_CLOCK_MONOTONIC_RAW] = TKL_ON_MONOTONIC_RAW,
                                                   [TKL_CLOCK_BOOT] = TKL_ON_BOOT};
    // Without snapshots, boot time is only the format's default, and writers use any clock.
    for (size_t id = 0; system->clocks.snapshot_count && id < TKL_COUNT_OF(clocks); id++) {
        if (id == system->trace_clock)
            tkl_origin_set_clock(system->builder, clocks[id]);
        int64_t ts, ns;
        for (size_t i = 0; tkl_clocks_pair(&system->clocks, system->trace_clock, id, i, &ts, &ns);
             i++)
            tkl_origin_add_snapshot(system->builder, clocks[id], ts, ns);
    }
}

void tkl_perfetto_count(struct tkl_perfetto_system *system, const char *name, int64_t count)
{
    if (count)
        tkl_builder_count_records(system->builder, tkl_builder_intern_text(system->builder, name),
                                  count);
}

static void report_malformed(struct tkl_perfetto_system *system, int64_t offset,
                             const char *message_name)
{
    tkl_builder_report(system->builder, &malformed, 1, offset, "this packet's %s is malformed",
                       message_name);
}

void tkl_perfetto_malformed_event(struct tkl_perfetto_system *system, int64_t offset,
                                  const char *message_name, struct tkl_gap gap)
{
    report_malformed(system, offset, message_name);
    tkl_builder_mark_loss(system->builder, &malformed, 1, gap);
}

void tkl_perfetto_malformed(struct tkl_perfetto_system *system, int64_t offset,
                            const char *message_name)
{
    report_malformed(system, offset, message_name);
    tkl_bracket_add(&system->damage, &malformed, 1);
}

static void read_utsname(struct tkl_perfetto_system *system, struct tkl_cursor in)
{
    struct tkl_builder *builder = system->builder;
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        struct tkl_str text = tkl_field_text(&field);
        if (KEY_OF(utsname_keys, field))
            tkl_builder_set_metadata(builder, utsname_keys[field.number], text);
        if (field.number == UTSNAME_RELEASE)
            system->kernel_release = tkl_builder_text(builder, tkl_builder_intern(builder, text));
    }
}

void tkl_perfetto_system_info(struct tkl_perfetto_system *system, struct tkl_cursor in)
{
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == INFO_UTSNAME)
            read_utsname(system, field.bytes);
        else if (KEY_OF(info_keys, field))
            tkl_builder_set_metadata(system->builder, info_keys[field.number],
                                     tkl_field_text(&field));
    }
}

void tkl_perfetto_service_event(struct tkl_perfetto_system *system, const struct tkl_packet *packet)
{
    struct tkl_builder *builder = system->builder;
    int64_t ts = (int64_t)packet->timestamp;
    tkl_clocks_convert(&system->clocks, &system->cache, TKL_CLOCK_BOOT, system->trace_clock, &ts);
    struct tkl_cursor in = tkl_packet_payload(packet);
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (!field.value || !KEY_OF(service_keys, field))
            continue;
        tkl_name_id text = tkl_builder_intern_printf(builder, "%lld", (long long)ts);
        tkl_builder_set_metadata(builder, service_keys[field.number],
                                 tkl_builder_text(builder, text));
        if (field.number == SERVICE_TRACING_STARTED && system->tracing_started_ts == TKL_NONE)
            system->tracing_started_ts = ts;
    }
}
