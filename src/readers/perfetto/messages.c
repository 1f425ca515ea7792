#include "readers/perfetto/messages.h"

#include <stdio.h>

// clang-format off
#define ONE(number, name, type)       {number, #name, TKL_PROTO_##type, false, NULL}
#define MANY(number, name, type)      {number, #name, TKL_PROTO_##type, true, NULL}
#define PART(number, name, message)   {number, #name, TKL_PROTO_MESSAGE, false, message}
#define PARTS(number, name, message)  {number, #name, TKL_PROTO_MESSAGE, true, message}
#define MESSAGE(name, ...) static const struct tkl_proto_field name[] = {__VA_ARGS__, {0}}

// Track events.
MESSAGE(nested_value, ONE(1, nested_type, UINT), MANY(2, dict_keys, TEXT),
    PARTS(3, dict_values, nested_value), PARTS(4, array_values, nested_value),
    ONE(5, int_value, INT), ONE(6, double_value, DOUBLE), ONE(7, bool_value, BOOL),
    ONE(8, string_value, TEXT));
MESSAGE(annotation, ONE(1, name_iid, UINT), ONE(2, bool_value, BOOL), ONE(3, uint_value, UINT),
    ONE(4, int_value, INT), ONE(5, double_value, DOUBLE), ONE(6, string_value, TEXT),
    ONE(7, pointer_value, UINT), PART(8, nested_value, nested_value),
    ONE(9, legacy_json_value, TEXT), ONE(10, name, TEXT), PARTS(11, dict_entries, annotation),
    PARTS(12, array_values, annotation), ONE(17, string_value_iid, UINT));
MESSAGE(source_location, ONE(1, iid, UINT), ONE(2, file_name, TEXT), ONE(3, function_name, TEXT),
    ONE(4, line_number, UINT));
MESSAGE(log_message, ONE(1, source_location_iid, UINT), ONE(2, body_iid, UINT), ONE(3, prio, UINT));
MESSAGE(task_execution, ONE(1, posted_from_iid, UINT));
MESSAGE(legacy_event, ONE(1, name_iid, UINT), ONE(2, phase, INT), ONE(3, duration_us, INT),
    ONE(4, thread_duration_us, INT), ONE(6, unscoped_id, UINT), ONE(7, id_scope, TEXT),
    ONE(8, bind_id, UINT), ONE(10, local_id, UINT), ONE(11, global_id, UINT),
    ONE(12, bind_to_enclosing, BOOL), ONE(13, flow_direction, UINT),
    ONE(14, instant_event_scope, UINT), ONE(18, pid_override, INT), ONE(19, tid_override, INT));
MESSAGE(track_event, ONE(1, timestamp_delta_us, INT), ONE(2, thread_time_delta_us, INT),
    MANY(3, category_iids, UINT), PARTS(4, debug_annotations, annotation),
    PART(5, task_execution, task_execution), PART(6, legacy_event, legacy_event),
    ONE(9, type, UINT), ONE(10, name_iid, UINT), ONE(11, track_uuid, UINT),
    MANY(12, extra_counter_values, INT), ONE(16, timestamp_absolute_us, INT),
    ONE(17, thread_time_absolute_us, INT), PART(21, log_message, log_message),
    MANY(22, categories, TEXT), ONE(23, name, TEXT), ONE(30, counter_value, INT),
    MANY(31, extra_counter_track_uuids, UINT), PART(33, source_location, source_location),
    ONE(34, source_location_iid, UINT), MANY(36, flow_ids_old, UINT),
    MANY(42, terminating_flow_ids_old, UINT), ONE(44, double_counter_value, DOUBLE),
    MANY(45, extra_double_counter_track_uuids, UINT), MANY(46, extra_double_counter_values, DOUBLE),
    MANY(47, flow_ids, FIXED64), MANY(48, terminating_flow_ids, FIXED64));
MESSAGE(process_descriptor, ONE(1, pid, INT), MANY(2, cmdline, TEXT), ONE(6, process_name, TEXT));
MESSAGE(thread_descriptor, ONE(1, pid, INT), ONE(2, tid, INT), ONE(3, legacy_sort_index, INT),
    ONE(5, thread_name, TEXT), ONE(6, reference_timestamp_us, INT),
    ONE(7, reference_thread_time_us, INT));
MESSAGE(counter_descriptor, ONE(1, type, UINT), ONE(3, unit, UINT), ONE(4, unit_multiplier, INT),
    ONE(5, is_incremental, BOOL), ONE(6, unit_name, TEXT));
MESSAGE(track_descriptor, ONE(1, uuid, UINT), ONE(2, name, TEXT),
    PART(3, process, process_descriptor), PART(4, thread, thread_descriptor),
    ONE(5, parent_uuid, UINT), PART(8, counter, counter_descriptor),
    ONE(9, disallow_merging_with_system_tracks, BOOL), ONE(10, static_name, TEXT),
    ONE(11, child_ordering, UINT), ONE(12, sibling_order_rank, INT), ONE(13, atrace_name, TEXT),
    ONE(14, description, TEXT), ONE(15, sibling_merge_behavior, UINT));

// A sequence's state.
MESSAGE(interned_name, ONE(1, iid, UINT), ONE(2, name, TEXT));
MESSAGE(interned_text, ONE(1, iid, UINT), ONE(2, str, TEXT));
MESSAGE(interned_bytes, ONE(1, iid, UINT), ONE(2, str, BYTES));
MESSAGE(log_body, ONE(1, iid, UINT), ONE(2, body, TEXT));
MESSAGE(frame, ONE(1, iid, UINT), ONE(2, function_name_id, UINT), ONE(3, mapping_id, UINT),
    ONE(4, rel_pc, UINT));
MESSAGE(callstack, ONE(1, iid, UINT), MANY(2, frame_ids, UINT));
MESSAGE(mapping, ONE(1, iid, UINT), ONE(2, build_id, UINT), ONE(3, start_offset, UINT),
    ONE(4, start, UINT), ONE(5, end, UINT), ONE(6, load_bias, UINT), MANY(7, path_string_ids, UINT),
    ONE(8, exact_offset, UINT));
MESSAGE(interned_data, PARTS(1, event_categories, interned_name),
    PARTS(2, event_names, interned_name), PARTS(3, debug_annotation_names, interned_name),
    PARTS(4, source_locations, source_location), PARTS(5, function_names, interned_text),
    PARTS(6, frames, frame), PARTS(7, callstacks, callstack), PARTS(16, build_ids, interned_bytes),
    PARTS(17, mapping_paths, interned_text), PARTS(19, mappings, mapping),
    PARTS(20, log_message_body, log_body), PARTS(26, kernel_symbols, interned_text),
    PARTS(29, debug_annotation_string_values, interned_text));
MESSAGE(event_defaults, ONE(11, track_uuid, UINT), MANY(31, extra_counter_track_uuids, UINT),
    MANY(45, extra_double_counter_track_uuids, UINT));
MESSAGE(defaults, PART(11, track_event_defaults, event_defaults),
    ONE(12, perf_sample_defaults, MESSAGE), ONE(58, timestamp_clock_id, UINT));
MESSAGE(clock_reading, ONE(1, clock_id, UINT), ONE(2, timestamp, UINT),
    ONE(3, is_incremental, BOOL), ONE(4, unit_multiplier_ns, UINT));
MESSAGE(clock_snapshot, PARTS(1, clocks, clock_reading), ONE(2, primary_trace_clock, UINT));

// The system and the service.
MESSAGE(process, ONE(1, pid, INT), ONE(2, ppid, INT), MANY(3, cmdline, TEXT), ONE(5, uid, INT));
MESSAGE(thread, ONE(1, tid, INT), ONE(2, name, TEXT), ONE(3, tgid, INT));
MESSAGE(process_tree, PARTS(1, processes, process), PARTS(2, threads, thread),
    ONE(3, collection_end_timestamp, UINT));
MESSAGE(utsname, ONE(1, sysname, TEXT), ONE(2, version, TEXT), ONE(3, release, TEXT),
    ONE(4, machine, TEXT));
MESSAGE(system_info, PART(1, utsname, utsname), ONE(2, android_build_fingerprint, TEXT),
    ONE(4, tracing_service_version, TEXT), ONE(5, android_sdk_version, UINT),
    ONE(6, page_size, UINT), ONE(8, num_cpus, UINT));
MESSAGE(service_event, ONE(1, all_data_sources_started, BOOL), ONE(2, tracing_started, BOOL),
    ONE(3, all_data_sources_flushed, BOOL), ONE(4, read_tracing_buffers_completed, BOOL),
    ONE(5, tracing_disabled, BOOL));
MESSAGE(buffer_stats, ONE(1, bytes_written, UINT), ONE(2, chunks_written, UINT),
    ONE(3, chunks_overwritten, UINT), ONE(6, patches_failed, UINT), ONE(9, abi_violations, UINT),
    ONE(12, buffer_size, UINT), ONE(13, bytes_overwritten, UINT), ONE(18, chunks_discarded, UINT),
    ONE(19, trace_writer_packet_loss, UINT));
MESSAGE(trace_stats, PARTS(1, buffer_stats, buffer_stats), ONE(8, chunks_discarded, UINT),
    ONE(9, patches_discarded, UINT), ONE(10, invalid_packets, UINT), ONE(14, flushes_failed, UINT));
MESSAGE(cpu_stats, ONE(1, cpu, UINT), ONE(2, entries, UINT), ONE(3, overrun, UINT),
    ONE(4, commit_overrun, UINT), ONE(5, bytes_read, UINT), ONE(6, oldest_event_ts, DOUBLE),
    ONE(7, now_ts, DOUBLE), ONE(8, dropped_events, UINT), ONE(9, read_events, UINT));
MESSAGE(ftrace_stats, ONE(1, phase, UINT), PARTS(2, cpu_stats, cpu_stats),
    ONE(5, atrace_errors, TEXT), MANY(6, unknown_ftrace_events, TEXT),
    MANY(7, failed_ftrace_events, TEXT));
MESSAGE(perf_sample, ONE(1, cpu, UINT), ONE(2, pid, UINT), ONE(3, tid, UINT),
    ONE(4, callstack_iid, UINT), ONE(5, cpu_mode, UINT), ONE(6, timebase_count, UINT),
    ONE(16, unwind_error, UINT), ONE(17, kernel_records_lost, UINT),
    ONE(18, sample_skipped_reason, UINT), ONE(19, producer_event, MESSAGE));
MESSAGE(display_frame, ONE(1, cookie, INT), ONE(2, token, INT), ONE(3, pid, INT),
    ONE(4, present_type, UINT), ONE(5, on_time_finish, BOOL), ONE(6, gpu_composition, BOOL),
    ONE(7, jank_type, INT), ONE(8, prediction_type, UINT));
MESSAGE(surface_frame, ONE(1, cookie, INT), ONE(2, token, INT), ONE(3, display_frame_token, INT),
    ONE(4, pid, INT), ONE(5, layer_name, TEXT), ONE(6, present_type, UINT),
    ONE(7, on_time_finish, BOOL), ONE(8, gpu_composition, BOOL), ONE(9, jank_type, INT),
    ONE(10, prediction_type, UINT));
MESSAGE(frame_timeline, PART(1, expected_display_frame_start, display_frame),
    PART(2, actual_display_frame_start, display_frame),
    PART(3, expected_surface_frame_start, surface_frame),
    PART(4, actual_surface_frame_start, surface_frame), PART(5, frame_end, display_frame));

const struct tkl_proto_field tkl_proto_trace_packet[] = {
    ONE(1, ftrace_events, MESSAGE), PART(2, process_tree, process_tree),
    ONE(3, trusted_uid, INT), ONE(5, chrome_events, MESSAGE),
    PART(6, clock_snapshot, clock_snapshot), ONE(7, sys_stats, MESSAGE), ONE(8, timestamp, UINT),
    ONE(9, process_stats, MESSAGE), ONE(10, trusted_packet_sequence_id, UINT),
    PART(11, track_event, track_event), PART(12, interned_data, interned_data),
    ONE(13, sequence_flags, UINT), ONE(33, trace_config, MESSAGE),
    PART(34, ftrace_stats, ftrace_stats), PART(35, trace_stats, trace_stats),
    ONE(36, synchronization_marker, BYTES), ONE(37, profile_packet, MESSAGE),
    ONE(38, battery, MESSAGE), ONE(39, android_log, MESSAGE), ONE(40, power_rails, MESSAGE),
    ONE(41, incremental_state_cleared, BOOL), ONE(42, previous_packet_dropped, UINT),
    PART(43, process_descriptor, process_descriptor),
    PART(44, thread_descriptor, thread_descriptor), PART(45, system_info, system_info),
    ONE(46, trigger, MESSAGE), ONE(47, packages_list, MESSAGE), ONE(51, chrome_metadata, MESSAGE),
    ONE(52, gpu_counter_event, MESSAGE), ONE(53, gpu_render_stage_event, MESSAGE),
    ONE(54, streaming_profile_packet, MESSAGE), ONE(57, graphics_frame_event, MESSAGE),
    ONE(58, timestamp_clock_id, UINT), PART(59, trace_packet_defaults, defaults),
    PART(60, track_descriptor, track_descriptor), PART(66, perf_sample, perf_sample),
    ONE(67, cpu_info, MESSAGE), PART(69, service_event, service_event),
    ONE(70, initial_display_state, MESSAGE), ONE(71, gpu_mem_total_event, MESSAGE),
    ONE(72, extension_descriptor, MESSAGE), PART(76, frame_timeline_event, frame_timeline),
    ONE(79, trusted_pid, INT), ONE(87, first_packet_on_sequence, BOOL),
    ONE(89, trace_uuid, MESSAGE), ONE(95, etw_events, MESSAGE), ONE(98, machine_id, UINT), {0}};
// clang-format on

const struct tkl_proto_field *tkl_proto_find(const struct tkl_proto_field *message, uint32_t number)
{
    while (message && message->number && message->number != number)
        message++;
    return message && message->number ? message : NULL;
}

const char *tkl_payload_name(uint32_t number, char spare[static 24])
{
    const struct tkl_proto_field *field = tkl_proto_find(tkl_proto_trace_packet, number);
    if (field || !number)
        return field ? field->name : "packet";
    snprintf(spare, 24, "packet_%u", number);
    return spare;
}
