// Writes an Unreal trace of stack samples, each in a time slice of its own. Every thread wanders
// through one call graph, so stacks share their roots as a real program's do.
//
//     make_samples COUNT FILE
#include <stdio.h>
#include <stdlib.h>

#include "../../tests/readers/support/utrace_writer.h"
#include "base/random.h"
#include "platform_events.h"

enum {
    CARRIER = 2,
    THREADS = 16,
    ADDRESSES = 50000,
    MAX_DEPTH = 24,
    MODULE_BASE = 0x400000,
    PACKET_BYTES = 3800,
};

// Fills the end of `stack`, innermost first. A function's first callee is by far its hottest.
static struct tkl_str random_stack(uint64_t stack[MAX_DEPTH], uint64_t *seed)
{
    size_t depth = MAX_DEPTH / 3 + tkl_random_below(seed, MAX_DEPTH * 2 / 3);
    uint64_t function = 0;
    for (size_t i = 1, detours = 0; i <= depth; i++) {
        bool detour = detours < 4 && tkl_random_below(seed, 6) == 0;
        detours += detour;
        function = (function * 7919 + 1 + (detour ? 1 + tkl_random_below(seed, 2) : 0)) % ADDRESSES;
        stack[MAX_DEPTH - i] = MODULE_BASE + 64 * function;
    }
    return (struct tkl_str){(const char *)(stack + MAX_DEPTH - depth), depth * sizeof *stack};
}

static void send(struct utrace_writer *w, FILE *file)
{
    utrace_flush_all(w);
    fwrite(w->file.data, 1, w->file.size, file);
    w->file.size = 0;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[2], "wb") : NULL;
    if (!file) {
        fputs("usage: make_samples COUNT FILE\n", stderr);
        return 2;
    }
    struct utrace_writer w;
    utrace_start(&w, 7, 10000000);
    utrace_declare(&w, &module_load);
    utrace_declare(&w, &context_switch);
    utrace_declare(&w, &stack_sample);
    UTRACE_EVENT(&w, 1, &module_load, {MODULE_BASE}, {64 * ADDRESSES}, {.bytes = TKL_STR("Game")});
    uint64_t seed = 1, stack[MAX_DEPTH], count = strtoull(argv[1], NULL, 10);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t thread = i % THREADS;
        uint64_t time =
            UTRACE_START_CYCLE + (1 + i / THREADS) * 10000 + tkl_random_below(&seed, 200);
        UTRACE_EVENT(&w, CARRIER, &context_switch, {time - 1000},
                     {time + tkl_random_below(&seed, 8000)}, {100 + thread}, {thread});
        UTRACE_EVENT(&w, CARRIER, &stack_sample, {time}, {100 + thread},
                     {.bytes = random_stack(stack, &seed)});
        if (w.threads[CARRIER].size >= PACKET_BYTES)
            send(&w, file);
    }
    send(&w, file);
    bool failed = w.file.failed || ferror(file);
    utrace_writer_deinit(&w);
    return fclose(file) != 0 || failed;
}
