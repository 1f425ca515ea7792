// Imports a file: passes each record, in order of time, to the part that knows its type.
#include "readers/etl/reader.h"

#include "readers/etl/batches.h"
#include "readers/etl/dump.h"
#include "readers/etl/events.h"
#include "readers/etl/focus.h"
#include "readers/etl/io.h"
#include "readers/etl/presents.h"
#include "readers/etl/probe.h"
#include "readers/etl/samples.h"
#include "readers/etl/scheduling.h"

#define COMPACT_SWITCHES_ENABLED 0x100 // in the second group mask
#define PROGRESS_BYTES (4 << 20)

struct import {
    struct tkl_windows *kernel;
    struct tkl_etl_streams streams;
    struct tkl_etl_batches batches;
    struct tkl_etl_threads threads;
    struct tkl_etl_focus focus;
    struct tkl_etl_images images;
    struct tkl_etl_samples samples;
    struct tkl_etl_io io;
    struct tkl_etl_events events;
    struct tkl_etl_presents presents;
    struct tkl_etl_probe probe;
    struct tkl_etl_arguments args;
    struct tkl_etl_types types;
};

// These functions are false if the record is malformed.

static bool add_by_layout(struct import *import, const struct tkl_etl_record_type *type,
                          const struct tkl_etl_record *record)
{
    struct tkl_etl_event event;
    tkl_etl_event_read(&event, record);
    if (!type->layout->members) {
        tkl_etl_event_add(&import->events, type, record, &event, NULL);
        return !event.payload.failed;
    }
    struct tkl_etl_fields fields;
    if (!tkl_etl_fields_read(&fields, type->layout, record, event.payload))
        return false;
    switch (type->role) {
    case TKL_ETL_ROLE_ENABLED_GROUPS:
        import->streams.has_switch_batch |=
            (TKL_ETL_NUMBER(&fields, GroupMask2) & COMPACT_SWITCHES_ENABLED) != 0;
        break;
    case TKL_ETL_ROLE_PROCESS:
        tkl_etl_focus_process(&import->focus, record, &fields);
        break;
    case TKL_ETL_ROLE_THREAD:
        tkl_etl_focus_thread(&import->focus, record, &fields);
        break;
    case TKL_ETL_ROLE_IMAGE:
        tkl_etl_image_add(&import->images, record, &fields);
        break;
    case TKL_ETL_ROLE_IMAGE_ID:
        tkl_etl_image_identify(&import->images, record, &fields);
        break;
    case TKL_ETL_ROLE_PAGES:
        return tkl_etl_pages_add(import->kernel, record, &fields);
    case TKL_ETL_ROLE_DISK:
        tkl_etl_disk_add(&import->io, record, &fields);
        break;
    case TKL_ETL_ROLE_FILE:
        tkl_etl_file_add(&import->io, record, &fields);
        break;
    case TKL_ETL_ROLE_FILE_NAME:
        tkl_etl_file_name(&import->io, record, &fields);
        break;
    case TKL_ETL_ROLE_PRESENT:
        tkl_etl_present_add(&import->presents, record, &fields);
        tkl_etl_event_add(&import->events, type, record, &event, &fields);
        break;
    default:
        tkl_etl_event_add(&import->events, type, record, &event, &fields);
    }
    return true;
}

static bool add_by_role(struct import *import, const struct tkl_etl_record_type *type,
                        const struct tkl_etl_record *record, const struct tkl_etl_event *event)
{
    switch (type->role) {
    case TKL_ETL_ROLE_NONE:
        return true;
    case TKL_ETL_ROLE_SWITCH:
        return tkl_etl_switch_add(import->kernel, &import->focus, record);
    case TKL_ETL_ROLE_READY:
        return tkl_etl_ready_add(import->kernel, record);
    case TKL_ETL_ROLE_SAMPLE:
        return tkl_etl_sample_add(&import->samples, record);
    case TKL_ETL_ROLE_STACK:
        return tkl_etl_stack_add(&import->samples, record);
    case TKL_ETL_ROLE_TRACELOGGING:
        return tkl_etl_tracelogging_add(&import->events, type, record, event);
    case TKL_ETL_ROLE_PROBE:
        return tkl_etl_probe_add(&import->probe, type, record, event);
    default:
        return add_by_layout(import, type, record);
    }
}

// Whether it is the detail of a process that is out of focus.
static bool is_left_out(const struct import *import, const struct tkl_etl_record_type *type,
                        const struct tkl_etl_record *record)
{
    struct tkl_cursor in = tkl_etl_payload(record);
    switch (type->role) {
    case TKL_ETL_ROLE_ENABLED_GROUPS:
    case TKL_ETL_ROLE_PROCESS:
    case TKL_ETL_ROLE_THREAD:
    case TKL_ETL_ROLE_IMAGE:
    case TKL_ETL_ROLE_IMAGE_ID:
    case TKL_ETL_ROLE_PAGES:
    case TKL_ETL_ROLE_SWITCH:
    case TKL_ETL_ROLE_STACK: // which is kept only if its sample was
        return false;
    case TKL_ETL_ROLE_SAMPLE:
        tkl_cursor_bytes(&in, record->pointer_size);
        return !tkl_etl_focus_has_tid(&import->focus, tkl_cursor_u32le(&in));
    case TKL_ETL_ROLE_READY:
        return !tkl_etl_focus_has_tid(&import->focus, tkl_cursor_u32le(&in));
    default:
        return !tkl_etl_focus_has_pid(&import->focus, record->pid);
    }
}

static void add_record(struct import *import, const struct tkl_etl_record *record)
{
    struct tkl_etl_event event; // which no kernel record needs
    const struct tkl_etl_record_type *type = tkl_etl_type_count_known(&import->types, record);
    if (!type) {
        tkl_etl_event_read(&event, record);
        type = tkl_etl_type_count(&import->types, record, &event);
    }
    if (type && !(tkl_etl_focus_is_narrow(&import->focus) && is_left_out(import, type, record)) &&
        !add_by_role(import, type, record, &event))
        tkl_etl_report_malformed(import->types.builder, type, import->streams.latest->offset);
}

static void add_records(struct import *import, const struct tkl_read_options *options)
{
    struct tkl_etl_streams *streams = &import->streams;
    int64_t first_ts = INT64_MAX, last_ts = INT64_MIN, shown_bytes = 0;
    tkl_etl_streams_start(streams);
    for (const struct tkl_etl_record *record; (record = tkl_etl_streams_next(streams));) {
        if (streams->has_switch_batch) {
            tkl_etl_batches_start(&import->batches, streams, import->kernel);
            tkl_etl_batches_play(&import->batches, record->ts);
        }
        if (record->form != TKL_ETL_GAP)
            add_record(import, record);
        else if (!streams->has_switch_batch) // batches know where their own gaps fall
            tkl_windows_lost(import->kernel, record->cpu);
        if (record->ts != INT64_MIN) {
            first_ts = TKL_MIN(first_ts, record->ts);
            last_ts = TKL_MAX(last_ts, record->ts);
        }
        if (streams->done_bytes > shown_bytes + PROGRESS_BYTES && options->progress) {
            shown_bytes = streams->done_bytes;
            options->progress(options->progress_context, shown_bytes,
                              streams->file->file.size_bytes);
        }
    }
    tkl_etl_batches_play(&import->batches, INT64_MAX);
    if (first_ts <= last_ts && !import->focus.recording) // wpr takes seconds to start and stop
        tkl_builder_cover(streams->builder, first_ts, last_ts);
}

static void import_file(const struct tkl_etl_file *file, const struct tkl_read_options *options,
                        const struct tkl_etl_recording *recording, struct tkl_builder *builder)
{
    struct tkl_windows *kernel = tkl_windows_create(builder);
    if (!kernel)
        return;
    struct import import = {
        kernel,
        .streams = {file, builder},
        .threads = {builder, tkl_builder_tid_cache(builder)},
        .focus = {recording, &import.threads},
        .images = {builder},
        .samples = {builder, &import.threads, &file->clock, {builder}},
        .io = {kernel, &import.args, &file->counter},
        .events = {&import.threads, &import.args},
        .presents = {&import.threads, .names_at_once = recording},
        .probe = {&import.threads, file->is_on_counter, {builder}},
        .types = {builder},
    };
    tkl_etl_arguments_init(&import.args, builder);
    if (recording)
        tkl_etl_focus_start(&import.focus, file);
    add_records(&import, options);

    tkl_etl_streams_deinit(&import.streams);
    tkl_etl_batches_deinit(&import.batches);
    tkl_windows_finish(kernel);
    tkl_etl_samples_finish(&import.samples, &import.images);
    tkl_etl_presents_finish(&import.presents);
    tkl_etl_probe_finish(&import.probe);
    tkl_etl_types_finish(&import.types);
    tkl_etl_images_deinit(&import.images);
    tkl_etl_io_deinit(&import.io);
    tkl_etl_events_deinit(&import.events);
    tkl_etl_arguments_deinit(&import.args);
    tkl_etl_focus_deinit(&import.focus);
    tkl_etl_threads_deinit(&import.threads);
}

static bool import(struct tkl_input *input, const struct tkl_read_options *options,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_etl_file file;
    bool ok = tkl_etl_file_open(&file, input, builder, err);
    if (ok)
        import_file(&file, options, NULL, builder);
    tkl_etl_file_close(&file);
    return ok;
}

bool tkl_etl_join(const char *path, const struct tkl_etl_recording *recording,
                  struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_etl_file file;
    bool ok = tkl_etl_file_open_path(&file, path, builder, err) &&
              (file.is_on_counter || tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                                              "its clock is not the performance counter"));
    if (ok)
        import_file(&file, &(struct tkl_read_options){0}, recording, builder);
    else
        tkl_error_name_file(err, path);
    tkl_etl_file_close(&file);
    return ok;
}

const struct tkl_reader tkl_etl_reader = {"etl", tkl_etl_recognize, import, tkl_etl_dump};
