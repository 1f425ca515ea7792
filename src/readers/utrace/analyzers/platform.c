// What the operating system saw: context switches, and stack samples with their modules.
#include <inttypes.h>

#include "base/cursor.h"
#include "model/address_space.h"

#include "model/sorter.h"
#include "readers/utrace/analyzers/platform/sample_zones.h"
#include "readers/utrace/analyzers/platform/system_threads.h"

enum {
    DEFAULT_INTERVAL_US = 1000,
    DEFAULT_BASE_SHIFT = 16,
};

static const struct tkl_stat backward_switches = {
    "utrace_backward_switches", TKL_ERROR,
    "context switches left out for ending before they start"};

// Switches and samples wait, on disk if need be, until it is known whose they are.
struct held {
    int64_t ts;
    uint32_t tid;
    uint32_t detail; // the core; or the sampling interval, 0 if none has been given yet
    int64_t value;   // the duration; or the callsite
};

struct queue {
    struct tkl_sorter records; // all with one key, so they keep their order
    int64_t ts;                // of the last to go in
};

struct platform {
    struct tkl_utrace_import *import;
    struct tkl_system_threads threads;
    struct tkl_address_space space;
    struct queue switches, samples;
    uint32_t first_interval_us, interval_us;
    unsigned base_shift;
};

static void hold(struct queue *queue, struct held held)
{
    uint8_t bytes[4 * TKL_VARINT_MAX];
    uint8_t *end = tkl_store_varint(bytes, tkl_zigzag((int64_t)((uint64_t)held.ts - queue->ts)));
    end = tkl_store_varint(end, held.tid);
    end = tkl_store_varint(end, held.detail);
    end = tkl_store_varint(end, (uint64_t)held.value);
    tkl_sorter_add(&queue->records, (struct tkl_sort_key){0},
                   (struct tkl_str){(const char *)bytes, (size_t)(end - bytes)}, TKL_STR(""));
    queue->ts = held.ts;
}

// Start with a zeroed `held`.
static bool release(struct queue *queue, struct held *held)
{
    struct tkl_sort_key key;
    struct tkl_str record;
    if (!tkl_sorter_next(&queue->records, &key, &record))
        return false;
    struct tkl_cursor in = tkl_cursor_of(record);
    held->ts = (int64_t)((uint64_t)held->ts + tkl_unzigzag(tkl_cursor_varint(&in)));
    held->tid = (uint32_t)tkl_cursor_varint(&in);
    held->detail = (uint32_t)tkl_cursor_varint(&in);
    held->value = (int64_t)tkl_cursor_varint(&in);
    return true;
}

static void on_begin(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct platform *platform = context;
    struct tkl_builder *builder = platform->import->builder;
    platform->threads.import = platform->import;
    platform->space.builder = builder;
    platform->switches.records.builder = builder;
    platform->samples.records.builder = builder;
}

static void on_thread(void *context, const struct tkl_utrace_thread *thread)
{
    struct platform *platform = context;
    if (thread->has_system_id)
        tkl_system_threads_tie(&platform->threads, thread->system_id,
                               tkl_utrace_utid(platform->import, thread->id));
}

static bool on_thread_timing(void *context, const struct tkl_utrace_event *event)
{
    struct platform *platform = context;
    uint64_t cycle = tkl_utrace_get_info(event->reader).start_cycle + tkl_utrace_uint_at(event, 0);
    int64_t utid = tkl_utrace_utid(platform->import, event->thread);
    if (utid != TKL_NONE)
        tkl_system_threads_start(&platform->threads, utid,
                                 tkl_utrace_time_ns(event->reader, cycle));
    return true;
}

static bool on_thread_name(void *context, const struct tkl_utrace_event *event)
{
    struct platform *platform = context;
    tkl_system_threads_name(&platform->threads, (uint32_t)tkl_utrace_uint_at(event, 0),
                            (uint32_t)tkl_utrace_uint_at(event, 1),
                            tkl_utrace_intern(platform->import, tkl_utrace_text_at(event, 2)));
    return true;
}

static bool on_settings(void *context, const struct tkl_utrace_event *event)
{
    struct platform *platform = context;
    uint32_t interval_us = (uint32_t)tkl_utrace_uint_at(event, 0);
    if (interval_us)
        platform->interval_us = interval_us;
    if (!platform->first_interval_us)
        platform->first_interval_us = interval_us;
    return true;
}

static bool on_switch(void *context, const struct tkl_utrace_event *event)
{
    struct platform *platform = context;
    int64_t ts = tkl_utrace_ts_at(event, 0), end_ts = tkl_utrace_ts_at(event, 1);
    struct held run = {ts, (uint32_t)tkl_utrace_uint_at(event, 2),
                       (uint16_t)tkl_utrace_uint_at(event, 3), tkl_sub_clamped(end_ts, ts)};
    if (end_ts < ts) {
        tkl_builder_report(platform->import->builder, &backward_switches, 1, event->offset,
                           "thread %" PRIu32 " on core %" PRIu32, run.tid, run.detail);
        return true;
    }
    tkl_system_threads_see(&platform->threads, run.tid, end_ts);
    hold(&platform->switches, run);
    return true;
}

static bool on_sample(void *context, const struct tkl_utrace_event *event)
{
    struct platform *platform = context;
    struct tkl_utrace_value addresses = tkl_utrace_value_at(event, 2);
    int64_t callsite_id =
        tkl_address_space_callsite(&platform->space, tkl_utrace_bytes(addresses),
                                   (size_t)1 << (addresses.format & TKL_UTRACE_WIDTH));
    struct held sample = {tkl_utrace_ts_at(event, 0), (uint32_t)tkl_utrace_uint_at(event, 1),
                          platform->interval_us, callsite_id};
    tkl_system_threads_see(&platform->threads, sample.tid, sample.ts);
    hold(&platform->samples, sample);
    return true;
}

static bool on_module_init(void *context, const struct tkl_utrace_event *event)
{
    struct platform *platform = context;
    platform->base_shift =
        event->fields[0] ? tkl_utrace_uint_at(event, 0) % 64 : DEFAULT_BASE_SHIFT;
    return true;
}

static uint64_t module_base(const struct platform *platform, const struct tkl_utrace_event *event)
{
    return tkl_utrace_uint_at(event, 0) << platform->base_shift;
}

static bool on_module_load(void *context, const struct tkl_utrace_event *event)
{
    struct platform *platform = context;
    uint64_t base = module_base(platform, event);
    struct tkl_mapping module = {.start = (int64_t)base,
                                 .end = (int64_t)(base + tkl_utrace_uint_at(event, 1))};
    module.name = tkl_utrace_intern(platform->import, tkl_utrace_text_at(event, 2));
    module.build_id = tkl_builder_build_id(platform->import->builder,
                                           tkl_utrace_bytes(tkl_utrace_value_at(event, 3)));
    tkl_address_space_load(&platform->space, &module);
    return true;
}

static bool on_module_unload(void *context, const struct tkl_utrace_event *event)
{
    struct platform *platform = context;
    tkl_address_space_unload(&platform->space, module_base(platform, event));
    return true;
}

// The events say when a thread ran, but neither why it stopped nor what it did in between.
static void write_switches(struct platform *platform)
{
    struct tkl_builder *builder = platform->import->builder;
    tkl_name_id running = tkl_builder_intern_text(builder, "Running");
    for (struct held run = {0}; release(&platform->switches, &run);) {
        int64_t utid = tkl_system_threads_utid(&platform->threads, run.tid, run.ts + run.value);
        struct tkl_sched sched = {.ts = run.ts, .dur = run.value, .cpu = run.detail, .utid = utid};
        struct tkl_thread_state state = {.ts = run.ts,
                                         .dur = run.value,
                                         .utid = utid,
                                         .state = running,
                                         .cpu = sched.cpu,
                                         .waker_utid = TKL_NONE,
                                         .io_wait = TKL_NONE};
        tkl_builder_append(builder, TKL_KIND_SCHED, sched.cpu, &sched, TKL_STR(""));
        if (utid != TKL_IDLE)
            tkl_builder_append(builder, TKL_KIND_THREAD_STATE, utid, &state, TKL_STR(""));
    }
}

static void write_samples(struct platform *platform)
{
    struct tkl_builder *builder = platform->import->builder;
    uint32_t first_us = platform->interval_us ? platform->first_interval_us : DEFAULT_INTERVAL_US;
    if (platform->interval_us || platform->samples.records.count) {
        tkl_name_id text = tkl_builder_intern_printf(
            builder, "%" PRIu32, platform->interval_us ? platform->interval_us : first_us);
        tkl_builder_set_metadata(builder, "sampling_interval_us", tkl_builder_text(builder, text));
    }
    struct tkl_sample_zones zones = {builder};
    for (struct held held = {0}; release(&platform->samples, &held);) {
        struct tkl_sample sample = {
            .ts = held.ts,
            .utid = tkl_system_threads_utid(&platform->threads, held.tid, held.ts),
            .cpu = TKL_NONE,
            .callsite_id = held.value};
        tkl_builder_sample(builder, &sample);
        tkl_sample_zones_add(&zones, &sample,
                             INT64_C(1000) * (held.detail ? held.detail : first_us));
    }
    tkl_sample_zones_finish(&zones);
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct platform *platform = context;
    tkl_address_space_deinit(&platform->space);
    tkl_system_threads_finish(&platform->threads);
    struct tkl_error err;
    if (tkl_builder_check(platform->import->builder, &err)) { // else a callsite may lack its frame
        write_switches(platform);
        write_samples(platform);
    }
    tkl_sorter_deinit(&platform->switches.records);
    tkl_sorter_deinit(&platform->samples.records);
    tkl_system_threads_deinit(&platform->threads);
}

static const struct tkl_utrace_route routes[] = {
    {"$Trace", "ThreadTiming", on_thread_timing, {"BaseTimestamp"}},
    {"PlatformEvent", "ThreadName", on_thread_name, {"ThreadId", "ProcessId", "Name"}},
    {"PlatformEvent", "Settings", on_settings, {"SamplingInterval"}},
    {"PlatformEvent",
     "ContextSwitch",
     on_switch,
     {"StartTime", "EndTime", "ThreadId", "CoreNumber"}},
    {"PlatformEvent", "StackSample", on_sample, {"Time", "ThreadId", "Addresses"}},
    {"Diagnostics", "ModuleInit", on_module_init, {"ModuleBaseShift"}},
    {"Diagnostics", "ModuleLoad", on_module_load, {"Base", "Size", "Name", "ImageId"}},
    {"Diagnostics", "ModuleUnload", on_module_unload, {"Base"}},
};

const struct tkl_utrace_importer tkl_utrace_platform_importer = {
    sizeof(struct platform),
    {TKL_UTRACE_ROUTES(routes), .on_begin = on_begin, .on_thread = on_thread, .on_end = on_end},
};
