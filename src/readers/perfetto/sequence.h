// The state that a writer's packets build up for its later ones: interned values, defaults, private
// clocks and the bases of deltas.
#pragma once

#include "readers/perfetto/system.h"

#define TKL_MAX_EXTRA_COUNTERS 8

// The fields of InternedData, each with ids of its own.
enum tkl_interned {
    TKL_INTERNED_CATEGORY = 1,
    TKL_INTERNED_EVENT_NAME = 2,
    TKL_INTERNED_ANNOTATION_NAME = 3,
    TKL_INTERNED_SOURCE_LOCATION = 4,
    TKL_INTERNED_FUNCTION_NAME = 5,
    TKL_INTERNED_FRAME = 6,
    TKL_INTERNED_CALLSTACK = 7,
    TKL_INTERNED_BUILD_ID = 16,
    TKL_INTERNED_MAPPING_PATH = 17,
    TKL_INTERNED_MAPPING = 19,
    TKL_INTERNED_LOG_BODY = 20,
    TKL_INTERNED_KERNEL_SYMBOL = 26,
    TKL_INTERNED_STRING_VALUE = 29,
};

struct tkl_counter_list {
    uint64_t items[TKL_MAX_EXTRA_COUNTERS];
    size_t count;
};

// Adds the values of a repeated field, as far as there is room.
void tkl_counter_list_add(struct tkl_counter_list *list, struct tkl_field *field,
                          enum tkl_wire_type type);

struct tkl_sequence_defaults {
    uint32_t clock_id;
    uint64_t track_uuid;
    struct tkl_counter_list counters, real_counters;
};

struct tkl_private_clock {
    uint32_t id;
    bool incremental;
    int64_t unit_ns, last_ns;
};

struct tkl_sequence {
    struct tkl_perfetto_system *system;
    uint32_t id;
    bool started, valid;
    bool held;      // its packets wait for the end of the input, for want of a clock snapshot
    int64_t offset; // of the packet being read

    struct tkl_sequence_defaults defaults;
    struct tkl_map interned;            // by field and id: a name, or 1 + a place in `messages`
    TKL_ARRAY(tkl_name_id) event_names; // the same by id, as far as ids are dense
    struct tkl_buffer messages;         // each after its size
    struct tkl_map derived; // by id and field: rows made from these; by uuid: counters' totals

    TKL_ARRAY(struct tkl_private_clock) clocks;
    struct tkl_clock_cache cache;

    // The thread that it last described, and the bases of that thread's legacy deltas.
    int64_t utid;
    bool has_bases;
    int64_t base_us, thread_base_us;

    TKL_ARRAY(struct tkl_perfetto_track *) tracks; // that it has written since its last loss
    struct tkl_perfetto_track *recent_track;       // the last that it named by uuid
    int64_t latest_ts;
    struct tkl_bracket losses;
};

// Set `system` and leave the rest zero.
struct tkl_sequences {
    struct tkl_perfetto_system *system;
    TKL_ARRAY(struct tkl_sequence *) all;
    struct tkl_map number_of;         // index + 1, by id
    struct tkl_sequence *recent[256]; // by the id's low bits
};

void tkl_sequences_deinit(struct tkl_sequences *sequences);

struct tkl_sequence *tkl_sequences_find(struct tkl_sequences *sequences, uint32_t id);

// Made on first use. NULL when memory runs out.
static inline struct tkl_sequence *tkl_sequences_get(struct tkl_sequences *sequences, uint32_t id)
{
    struct tkl_sequence **recent = &sequences->recent[id % TKL_COUNT_OF(sequences->recent)];
    if (TKL_UNLIKELY(!*recent || (*recent)->id != id))
        *recent = tkl_sequences_find(sequences, id);
    return *recent;
}

// The clock of a packet's timestamp, or 0 for the trace's own.
static inline uint32_t tkl_sequence_clock(const struct tkl_sequence *sequence,
                                          const struct tkl_packet *packet)
{
    return packet->clock_id ? packet->clock_id : sequence->defaults.clock_id;
}

// Applies a packet's flags, defaults and interned data.
void tkl_sequence_update(struct tkl_sequence *sequence, const struct tkl_packet *packet);

TKL_COLD void tkl_sequence_lacks(const struct tkl_sequence *sequence, enum tkl_interned field,
                                 uint64_t iid);

// Interned text. An id other than 0 that was never defined is counted in `stats`, and gives 0.
static inline tkl_name_id tkl_sequence_name(const struct tkl_sequence *sequence,
                                            enum tkl_interned field, uint64_t iid)
{
    if (field == TKL_INTERNED_EVENT_NAME && iid < sequence->event_names.count &&
        sequence->event_names.items[iid])
        return sequence->event_names.items[iid];
    tkl_name_id name = (tkl_name_id)tkl_map_get(&sequence->interned, iid, field);
    if (TKL_UNLIKELY(!name && iid))
        tkl_sequence_lacks(sequence, field, iid);
    return name;
}

// The same for what is kept whole: source locations, frames, callstacks, mappings, build ids and
// the bodies of log messages. The bytes last until the next packet.
bool tkl_sequence_message(const struct tkl_sequence *sequence, enum tkl_interned field,
                          uint64_t iid, struct tkl_cursor *message);

// A ClockSnapshot. One that is read `ahead` of the packets before it leaves their deltas alone.
void tkl_sequence_snapshot(struct tkl_sequence *sequence, struct tkl_cursor in, bool ahead);

// A packet's timestamp on the trace's clock. False if the snapshots so far do not tell.
bool tkl_sequence_convert(struct tkl_sequence *sequence, uint32_t clock_id, uint64_t timestamp,
                          int64_t *ts);
// Counts a packet's timestamp in the base of the next, if its clock is incremental.
void tkl_sequence_advance(struct tkl_sequence *sequence, uint32_t clock_id, uint64_t timestamp);
