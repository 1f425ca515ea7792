// Writes a large, irregular Unreal trace.
//
//     make_utrace scopes COUNT FILE   CPU scopes in frames; the game thread has 55% of them
//     make_utrace serials COUNT FILE  small numbered events, from 32 threads in random turns
#include <stdio.h>
#include <stdlib.h>

#include "../../tests/readers/support/utrace_writer.h"
#include "base/random.h"

enum {
    GAME_THREAD = 2,
    SCOPE_THREADS = 12,
    SERIAL_THREADS = 32,
    TIMERS = 4000,
    MAX_DEPTH = 18,
    BATCH_BYTES = 240,
    PACKET_BYTES = 3800,
};

struct generator {
    struct utrace_writer writer;
    FILE *file;
    uint64_t seed;
    struct utrace_records records;
};

static void flush_if_full(struct generator *g, unsigned thread)
{
    if (g->writer.threads[thread].size < PACKET_BYTES)
        return;
    utrace_flush(&g->writer, thread);
    fwrite(g->writer.file.data, 1, g->writer.file.size, g->file);
    g->writer.file.size = 0;
}

// Every order of magnitude below 2^bits is as likely as any other.
static uint64_t skewed(struct generator *g, unsigned bits)
{
    uint64_t limit = UINT64_C(2) << tkl_random_below(&g->seed, bits);
    return tkl_random_below(&g->seed, limit);
}

// As in the engine, a batch is sent when it is full or the stack empties. Returns the end time.
static uint64_t write_scopes(struct generator *g, unsigned thread, uint64_t time, uint64_t count,
                             unsigned begins_in_100)
{
    for (unsigned depth = 0; count || depth;) {
        time += skewed(g, 8);
        bool deeper = depth < MAX_DEPTH && tkl_random_below(&g->seed, 100) < begins_in_100;
        if (count && (!depth || deeper)) {
            utrace_begin(&g->records, time, 1 + skewed(g, 16) % TIMERS);
            depth++;
            count--;
        } else {
            utrace_end(&g->records, time);
            depth--;
        }
        if (!depth || g->records.bytes.size >= BATCH_BYTES) {
            utrace_send(&g->writer, thread, &g->records);
            flush_if_full(g, thread);
        }
    }
    return time;
}

static void write_names(struct utrace_writer *w)
{
    char name[64];
    for (unsigned i = 0; i < SCOPE_THREADS; i++) {
        snprintf(name, sizeof name, i ? "Worker #%u" : "GameThread", i);
        UTRACE_EVENT(w, 1, &utrace_thread_info, {GAME_THREAD + i}, {4100 + i}, {i},
                     {.bytes = tkl_str_of(name)});
    }
    for (unsigned i = 1; i <= TIMERS; i++) {
        snprintf(name, sizeof name, "System%u::Update%u", i % 97, i);
        UTRACE_EVENT(w, 1, &utrace_spec, {i}, {.bytes = tkl_str_of(name)});
        utrace_flush(w, 1);
    }
}

static void write_frames(struct generator *g, uint64_t count)
{
    write_names(&g->writer);
    for (uint64_t time = 1; count;) {
        uint64_t in_frame = 4000 + skewed(g, 15);
        in_frame = TKL_MIN(in_frame, count);
        uint64_t per_worker = in_frame * 45 / 100 / (SCOPE_THREADS - 1);
        count -= in_frame;
        UTRACE_EVENT(&g->writer, GAME_THREAD, &utrace_begin_frame, {UTRACE_START_CYCLE + time});
        uint64_t end =
            write_scopes(g, GAME_THREAD, time, in_frame - per_worker * (SCOPE_THREADS - 1), 54);
        for (unsigned i = 1; i < SCOPE_THREADS; i++) {
            uint64_t worker_end = write_scopes(g, GAME_THREAD + i, time, per_worker, 50);
            end = TKL_MAX(end, worker_end);
        }
        UTRACE_EVENT(&g->writer, GAME_THREAD, &utrace_end_frame, {UTRACE_START_CYCLE + end});
        time = end + 1;
    }
}

static void write_serials(struct generator *g, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        unsigned thread = GAME_THREAD + (unsigned)tkl_random_below(&g->seed, SERIAL_THREADS);
        UTRACE_EVENT(&g->writer, thread, &utrace_order, {i});
        flush_if_full(g, thread);
    }
}

int main(int argc, char **argv)
{
    bool scopes = argc == 4 && strcmp(argv[1], "scopes") == 0;
    if (!scopes && (argc != 4 || strcmp(argv[1], "serials") != 0)) {
        fputs("usage: make_utrace scopes|serials COUNT FILE\n", stderr);
        return 2;
    }
    struct generator g = {.file = fopen(argv[3], "wb"), .seed = 1};
    if (!g.file) {
        perror(argv[3]);
        return 1;
    }
    utrace_start(&g.writer, 7, 10000000);
    (scopes ? write_frames : write_serials)(&g, strtoull(argv[2], NULL, 10));
    utrace_flush_all(&g.writer);
    fwrite(g.writer.file.data, 1, g.writer.file.size, g.file);
    bool failed = g.writer.file.failed || ferror(g.file);
    utrace_writer_deinit(&g.writer);
    tkl_buffer_deinit(&g.records.bytes);
    return fclose(g.file) != 0 || failed;
}
