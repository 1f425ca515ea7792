// Writes an .etl file like a CPU profile of a busy machine: context switches, wakings, samples with
// stacks, and TraceLogging scopes, on 8 CPUs.
//
//     make_etl plain|compressed RECORDS FILE
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/random.h"

enum {
    CPUS = 8,
    THREADS_EACH = 32,
    BUFFER_BYTES = 64 << 10,
    HEADER_BYTES = 72,
    PID = 1000,
    STACKS = 20000,
    FUNCTIONS = 5000,
    IMAGE_BASE = 0x10000000,
};

struct writer {
    FILE *file;
    bool compresses;
    uint64_t random, ts, buffer_count;
    struct tkl_buffer records[CPUS], packed;
    uint32_t running[CPUS];
};

struct packer {
    struct tkl_buffer *out;
    size_t flags_at, shared_at;
    unsigned flag_count;
};

static void put_flag(struct packer *packer, bool is_match)
{
    if (packer->flag_count++ % 32 == 0) {
        packer->flags_at = packer->out->size;
        tkl_buffer_put_uint(packer->out, 0, 4);
    }
    unsigned bit = -packer->flag_count % 32;
    packer->out->data[packer->flags_at + bit / 8] |= (uint8_t)(is_match << bit % 8);
}

static void put_match(struct packer *packer, size_t distance, size_t length)
{
    size_t more = length - 3;
    tkl_buffer_put_uint(packer->out, (distance - 1) << 3 | TKL_MIN(more, 7), 2);
    if (more < 7)
        return;
    uint8_t nibble = (uint8_t)TKL_MIN(more - 7, 15);
    if (packer->shared_at)
        packer->out->data[packer->shared_at] |= (uint8_t)(nibble << 4);
    else
        tkl_buffer_put_u8(packer->out, nibble);
    packer->shared_at = packer->shared_at ? 0 : packer->out->size - 1;
    if (nibble == 15)
        tkl_buffer_put_u8(packer->out, (uint8_t)(more - 22));
}

// Greedy XPRESS.
static void pack(struct tkl_buffer *out, const uint8_t *data, size_t size)
{
    struct packer packer = {out};
    uint16_t seen[4096] = {0};
    for (size_t at = 0; at < size;) {
        size_t length = 0, distance = 0;
        if (at + 4 <= size) {
            uint16_t *slot = &seen[(uint32_t)(tkl_load(data + at, 4) * 2654435761u) >> 20];
            distance = at - *slot;
            *slot = (uint16_t)at;
        }
        while (distance - 1 < 8192 && at + length < size && length < 279 &&
               data[at + length] == data[at + length - distance])
            length++;
        put_flag(&packer, length >= 3);
        if (length >= 3)
            put_match(&packer, distance, length);
        else
            tkl_buffer_put_u8(out, data[at]);
        at += length >= 3 ? length : 1;
    }
}

static void flush(struct writer *writer, unsigned cpu)
{
    struct tkl_buffer *records = &writer->records[cpu], *body = records;
    bool is_first = !writer->buffer_count++, is_packed = writer->compresses && !is_first;
    uint8_t header[HEADER_BYTES] = {
        [40] = (uint8_t)cpu, [52] = is_packed ? 0x40 : 0, [54] = is_first ? 4 : 0};
    tkl_store(header + 48, HEADER_BYTES + records->size, 4);
    if (is_packed)
        pack(body = &writer->packed, records->data, records->size);
    while (!is_packed && body->size < BUFFER_BYTES - HEADER_BYTES)
        tkl_buffer_put_uint(body, UINT64_MAX, 8);
    tkl_store(header, HEADER_BYTES + body->size, 4);
    fwrite(header, 1, sizeof header, writer->file);
    fwrite(body->data, 1, body->size, writer->file);
    records->size = body->size = 0;
}

// Zeroed.
static uint8_t *add_record(struct writer *writer, unsigned cpu, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (HEADER_BYTES + writer->records[cpu].size + size > BUFFER_BYTES)
        flush(writer, cpu);
    uint8_t *record = tkl_buffer_reserve(&writer->records[cpu], size);
    if (!record)
        exit(1);
    writer->records[cpu].size += size;
    writer->ts += 1 + tkl_random_below(&writer->random, 40);
    return memset(record, 0, size);
}

// Returns the payload. `hook` is the group and the opcode.
static uint8_t *add_kernel(struct writer *writer, unsigned cpu, uint64_t hook, size_t payload_size)
{
    size_t header_size = hook ? 16 : 32, size = header_size + payload_size;
    uint8_t *record = add_record(writer, cpu, size);
    tkl_store(record, (hook ? 0xc0110002 : 0xc0020002) | size << 32 | hook << 48, 8);
    tkl_store(record + (hook ? 8 : 16), writer->ts, 8);
    return record + header_size;
}

static void add_prologue(struct writer *writer)
{
    uint8_t *header = add_kernel(writer, 0, 0, 280);
    tkl_store(header, BUFFER_BYTES, 4);
    tkl_store(header + 256, 10000000, 8);
    tkl_store(header + 272, 1, 4);
    flush(writer, 0);
    uint8_t *image = add_kernel(writer, 0, 0x1403, 60);
    tkl_store(image, IMAGE_BASE, 8);
    tkl_store(image + 8, 1 << 24, 8);
    tkl_store(image + 16, PID, 4);
    image[56] = 'g';
    for (uint64_t i = 1; i <= CPUS * THREADS_EACH; i++)
        tkl_store(add_kernel(writer, 0, 0x0503, 8), PID | 4 * i << 32, 8);
}

static void add_switch(struct writer *writer, unsigned cpu)
{
    uint32_t tid =
        4 * (1 + cpu * THREADS_EACH + (uint32_t)tkl_random_below(&writer->random, THREADS_EACH));
    if (tid == writer->running[cpu])
        tid = 0;
    else
        tkl_store(add_kernel(writer, cpu, 0x0532, 8), tid, 4);
    uint8_t *payload = add_kernel(writer, cpu, 0x0524, 24);
    tkl_store(payload, tid | (uint64_t)writer->running[cpu] << 32, 8);
    payload[8] = (uint8_t)(8 + tid % 7);
    payload[12] = (uint8_t)tkl_random_below(&writer->random, 38);
    payload[14] = payload[12] < 8 ? 1 : 5;
    writer->running[cpu] = tid;
}

// Stacks are paths in a tree, some much hotter than others.
static void add_sample(struct writer *writer, unsigned cpu)
{
    uint64_t node =
        1 + tkl_random_below(&writer->random, 1 + tkl_random_below(&writer->random, STACKS));
    uint64_t frames[32] = {0};
    size_t count = 0;
    for (; node; node = node * 2 / 3)
        frames[count++] = IMAGE_BASE + 64 * (tkl_random(&(uint64_t){node}) % FUNCTIONS);
    uint8_t *sample = add_kernel(writer, cpu, 0x0f2e, 16);
    tkl_store(sample, frames[0], 8);
    tkl_store(sample + 8, writer->running[cpu], 4);
    uint64_t ts = writer->ts;
    uint8_t *stack = add_kernel(writer, cpu, 0x1820, 16 + 8 * count);
    tkl_store(stack, ts, 8);
    tkl_store(stack + 8, PID | (uint64_t)writer->running[cpu] << 32, 8);
    memcpy(stack + 16, frames, 8 * count);
}

static void add_scope(struct writer *writer, unsigned cpu)
{
    static const char items[] = "\20\0\14\0\1\0\7\0\7\0Game\0\0"
                                "\30\0\13\0\0\0\20\0\20\0\0ZoneA\0count\0\10";
    char letter = (char)('A' + tkl_random_below(&writer->random, 26));
    for (uint8_t opcode = 1; opcode <= 2; opcode++) {
        size_t size = 80 + sizeof items - 1 + 4;
        uint8_t *record = add_record(writer, cpu, size);
        tkl_store(record, UINT64_C(0x1c0130000) | size, 8);
        tkl_store(record + 8, writer->running[cpu] | (uint64_t)PID << 32, 8);
        tkl_store(record + 16, writer->ts, 8);
        record[24] = 1;
        record[45] = opcode;
        memcpy(record + 80, items, sizeof items - 1);
        record[80 + 31] = (uint8_t)letter;
        tkl_store(record + size - 4, tkl_random_below(&writer->random, 1000), 4);
    }
}

int main(int argc, char **argv)
{
    struct writer writer = {argc == 4 ? fopen(argv[3], "wb") : NULL, .random = 1, .ts = 1000000};
    if (!writer.file) {
        fputs("usage: make_etl plain|compressed RECORDS FILE\n", stderr);
        return 2;
    }
    writer.compresses = strcmp(argv[1], "compressed") == 0;
    add_prologue(&writer);
    for (long long pairs = strtoll(argv[2], NULL, 10) / 2; pairs > 0; pairs--) {
        unsigned cpu = (unsigned)tkl_random_below(&writer.random, CPUS);
        uint64_t choice = writer.running[cpu] ? tkl_random_below(&writer.random, 10) : 0;
        (choice < 7 ? add_switch : choice < 9 ? add_sample : add_scope)(&writer, cpu);
    }
    for (unsigned cpu = 0; cpu < CPUS; cpu++) {
        flush(&writer, cpu);
        tkl_buffer_deinit(&writer.records[cpu]);
    }
    tkl_buffer_deinit(&writer.packed);
    return ferror(writer.file) || fclose(writer.file);
}
