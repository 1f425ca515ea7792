// A copy of a ring file (see probe/wire_file.h), which its program may be writing meanwhile.
#pragma once

#include "base/cursor.h"
#include "probe/wire_file.h"
#include "readers/input.h"
#include "readers/ring/process_reader.h"

struct tkl_ring_chunk {
    uint64_t serial, words_before;
    int64_t taken_ns;
    uint32_t writer, kinds_before;
    uint32_t new_words;      // those after the recap
    bool is_first;           // of its writer's. Only then do the words include the recap
    struct tkl_cursor words; // in the snapshot's memory
    char thread_name[TKL_WIRE_THREAD_NAME_BYTES];
};

struct tkl_ring_snapshot {
    int32_t pid;
    struct tkl_wire_reading first, second;
    struct tkl_region region;
    // By writer, then oldest first. None is missing between two of the same writer.
    TKL_ARRAY(struct tkl_ring_chunk) chunks;
    uint8_t *memory;
};

extern const struct tkl_stat tkl_stat_overwritten;

// Counts in `builder` what was overwritten, cut off or damaged. Deinit it even on failure.
bool tkl_ring_snapshot_init(struct tkl_ring_snapshot *snapshot, struct tkl_input *input,
                            struct tkl_builder *builder, struct tkl_error *err);
void tkl_ring_snapshot_deinit(struct tkl_ring_snapshot *snapshot);

struct tkl_ring_record {
    uint64_t word;
    unsigned kind; // a tkl_wire_kind, or one of a file's own
    struct tkl_cursor rest;
};

// False at the end, or with `words` failed if the record is cut short.
static inline bool tkl_ring_next_record(struct tkl_cursor *words, struct tkl_ring_record *record)
{
    if (!tkl_cursor_left(words))
        return false;
    record->word = tkl_cursor_u64le(words);
    record->kind = tkl_wire_kind_of(record->word);
    record->rest = tkl_cursor_take(words, tkl_wire_words_after(record->word) * sizeof(uint64_t));
    return !words->failed;
}

static inline struct tkl_wire_reading tkl_ring_take_reading(struct tkl_cursor *in)
{
    uint64_t ticks = tkl_cursor_u64le(in);
    return (struct tkl_wire_reading){ticks, tkl_cursor_u64le(in)};
}
