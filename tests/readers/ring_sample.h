// Passes bytes through the ring reader as if a probe had shared them.
#pragma once

#include "model/trace.h"
#include "readers/ring/ring_reader.h"

#define SAMPLE_SITE_BYTES 64
#define SAMPLE_RING_WORDS 256

// The first byte is how much is written between reads. Then come the sites, and
// then the ring's words. Ticks are 5 ns, up to 2^40 of them.
static inline struct tkl_trace *read_ring_sample(const uint8_t *data, size_t size)
{
    struct tkl_error err;
    struct tkl_builder *builder = tkl_builder_create(&(struct tkl_builder_options){0}, &err);
    struct tkl_region table = {NULL, sizeof(struct tkl_wire_process) + SAMPLE_SITE_BYTES};
    static _Alignas(128) char memory[sizeof(struct tkl_wire_ring) + SAMPLE_RING_WORDS * 8];
    struct tkl_region words = {memory, sizeof memory};
    struct tkl_wire_process *shared = table.memory = calloc(1, table.size_bytes);
    struct tkl_wire_ring *ring = words.memory;
    if (!builder || !shared)
        abort();
    memset(ring, 0, words.size_bytes);
    struct tkl_str input = {(const char *)data, size};
    uint32_t pace = size ? data[0] : 0;
    input = tkl_str_skip(input, 1);
    memcpy(shared + 1, input.data, TKL_MIN(input.size, SAMPLE_SITE_BYTES));
    input = tkl_str_skip(input, SAMPLE_SITE_BYTES);

    static const struct tkl_clock_map clock = {2, {{0, 0}, {UINT64_C(1) << 40, INT64_C(1) << 39}}};
    struct tkl_process_reader process;
    struct tkl_ring_reader reader;
    if (!tkl_process_reader_init(&process, builder, table, 100) ||
        !tkl_ring_reader_init(&reader, &process, words))
        abort();
    while (input.size >= 8) {
        for (uint32_t i = 0; i <= pace * 2 && input.size >= 8; i++) {
            ring->words[ring->head++ % SAMPLE_RING_WORDS] = tkl_load(input.data, 8);
            input = tkl_str_skip(input, 8);
        }
        tkl_ring_reader_look(&reader);
        tkl_ring_reader_read(&reader, &clock);
        tkl_process_reader_settle(&process, reader.last_time * TKL_CLOCK_UNIT_NS);
    }
    tkl_ring_reader_deinit(&reader, 0);
    tkl_process_reader_settle(&process, INT64_MAX);
    tkl_process_reader_deinit(&process);
    free(shared);
    if (!tkl_builder_finish(builder, &err))
        abort();
    struct tkl_trace *trace = tkl_builder_take(builder);
    tkl_builder_destroy(builder);
    return trace;
}
