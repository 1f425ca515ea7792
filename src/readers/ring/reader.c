// Plays each writer's chunks into a ring, for the reader that the recorder uses.
#include "readers/ring/reader.h"

#include "model/losses.h"
#include "model/zones.h"
#include "readers/ring/dump.h"
#include "readers/ring/file_clock.h"
#include "readers/ring/ring_reader.h"

#define RING_WORDS 2048

union ring_memory {
    struct tkl_wire_ring ring;
    uint8_t bytes[sizeof(struct tkl_wire_ring) + RING_WORDS * sizeof(uint64_t)];
};

struct played_ring {
    struct tkl_ring_reader reader;
    const struct tkl_ring_chunk *last;
    bool has_untold;
};

static void play(struct tkl_ring_reader *reader, const struct tkl_file_clock *clock,
                 const uint8_t *from, const uint8_t *to)
{
    struct tkl_wire_ring *ring = reader->region.memory;
    memcpy(ring->words, from, (size_t)(to - from));
    reader->tail = 0;
    ring->head = (uint32_t)((size_t)(to - from) / sizeof(uint64_t));
    tkl_ring_reader_look(reader);
    tkl_ring_reader_read(reader, &clock->map);
}

static void play_untold(struct played_ring *ring, const struct tkl_file_clock *clock, uint64_t word)
{
    uint64_t begin = tkl_wire_word(tkl_wire_code(TKL_WIRE_NAMELESS, 0), word);
    uint32_t count = ring->has_untold ? 0 : TKL_MIN(tkl_wire_argument_of(word), TKL_MAX_DEPTH);
    while (count--)
        play(&ring->reader, clock, (uint8_t *)&begin, (uint8_t *)(&begin + 1));
    ring->has_untold = true;
}

static void play_chunk(struct played_ring *ring, struct tkl_file_clock *clock,
                       const struct tkl_ring_chunk *chunk)
{
    struct tkl_cursor words = chunk->words;
    const uint8_t *unplayed = words.at;
    for (struct tkl_ring_record record; tkl_ring_next_record(&words, &record);) {
        if (record.kind < TKL_WIRE_UNTOLD)
            continue;
        play(&ring->reader, clock, unplayed, record.rest.at - sizeof record.word);
        unplayed = words.at;
        if (record.kind == TKL_WIRE_READING)
            tkl_file_clock_enter(clock, tkl_ring_take_reading(&record.rest));
        else
            play_untold(ring, clock, record.word);
    }
    play(&ring->reader, clock, unplayed, chunk->words.end);
    ring->last = chunk;
}

// A quiet thread's past reaches further back than a busy one's.
static void set_horizons(struct tkl_process_reader *process, const struct tkl_ring_snapshot *file)
{
    for (size_t i = 0; i < file->chunks.count; i++) {
        const struct tkl_ring_chunk *chunk = &file->chunks.items[i];
        for (unsigned kind = 0; chunk->is_first && kind < TKL_WIRE_KIND_COUNT; kind++)
            if (chunk->kinds_before >> kind & 1)
                tkl_marked_process_miss(process->marks, kind, chunk->taken_ns / TKL_CLOCK_UNIT_NS);
    }
}

// A thread's past was overwritten up to the moment that it took its first chunk.
static void mark_overwritten(const struct tkl_ring_reader *ring, const struct tkl_ring_chunk *chunk)
{
    if (!chunk->is_first || !chunk->words_before || !ring->thread.own.zones)
        return;
    int64_t bytes = (int64_t)(TKL_MIN(chunk->words_before, INT64_MAX / 8) * sizeof(uint64_t));
    tkl_builder_mark_loss(ring->process->builder, &tkl_stat_overwritten, bytes,
                          tkl_gap_of_thread(ring->thread.utid, chunk->taken_ns, chunk->taken_ns));
}

static void play_file(struct tkl_process_reader *process, const struct tkl_ring_snapshot *file,
                      struct tkl_file_clock *clock)
{
    union ring_memory memory = {0};
    TKL_ARRAY(struct played_ring) rings = {0};
    int64_t last_time = 0;
    for (size_t i = 0; i < file->chunks.count; i++) {
        const struct tkl_ring_chunk *chunk = &file->chunks.items[i];
        if (chunk->is_first || !rings.count) {
            struct played_ring ring = {0};
            tkl_ring_reader_init(&ring.reader, process,
                                 (struct tkl_region){&memory, sizeof memory});
            ring.reader.after_gap = true;
            if (!tkl_builder_allocated(process->builder, tkl_array_push(&rings, ring)))
                break;
        }
        play_chunk(&rings.items[rings.count - 1], clock, chunk);
        mark_overwritten(&rings.items[rings.count - 1].reader, chunk);
        last_time = TKL_MAX(last_time, rings.items[rings.count - 1].reader.last_time);
    }
    for (size_t i = 0; i < rings.count; i++) {
        memcpy(memory.ring.last_name, rings.items[i].last->thread_name,
               sizeof memory.ring.last_name);
        tkl_ring_reader_deinit(&rings.items[i].reader, last_time * TKL_CLOCK_UNIT_NS);
    }
    free(rings.items);
}

// Dumps if there is a sink, else imports.
static bool read_file(struct tkl_input *input, struct tkl_record_sink *sink,
                      struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_ring_snapshot file;
    struct tkl_file_clock clock = {0};
    struct tkl_process_reader process;
    bool ok = tkl_ring_snapshot_init(&file, input, builder, err) &&
              ((tkl_file_clock_init(&clock, &file) &&
                tkl_process_reader_init(&process, builder, file.region, file.pid)) ||
               tkl_fail_memory(err));
    if (ok) {
        process.runs_on = true; // for all that the file says
        tkl_builder_count(builder, &tkl_stat_dropped, 0);
        set_horizons(&process, &file);
        if (sink)
            tkl_ring_dump(sink, &process, &file, &clock);
        else
            play_file(&process, &file, &clock);
        tkl_process_reader_settle(&process, INT64_MAX);
        tkl_process_reader_deinit(&process);
    }
    tkl_file_clock_deinit(&clock);
    tkl_ring_snapshot_deinit(&file);
    return ok;
}

static bool recognize(struct tkl_str head)
{
    return tkl_str_starts(head, TKL_STR(TKL_WIRE_FILE_MAGIC));
}

static bool import(struct tkl_input *input, const struct tkl_read_options *options,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    (void)options;
    return read_file(input, NULL, builder, err);
}

const struct tkl_reader tkl_ring_file_reader = {"ring", recognize, import, read_file};
