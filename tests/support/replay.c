// Runs a fuzzer on the files named, with no fuzzing engine. Each is also run cut short and with
// single bytes changed, from a fixed seed.
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/random.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MUTATIONS = 64
};

// An exact copy, so that AddressSanitizer sees a read past the end.
static void run(const uint8_t *data, size_t size)
{
    uint8_t *copy = malloc(size + !size);
    if (!copy)
        abort();
    if (size)
        memcpy(copy, data, size);
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

int main(int argc, char **argv)
{
    uint64_t seed = 1;
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file) {
            perror(argv[i]);
            return 1;
        }
        struct tkl_buffer input = {0};
        for (int byte; (byte = getc(file)) != EOF;)
            tkl_buffer_put_u8(&input, (uint8_t)byte);
        fclose(file);
        run(input.data, input.size);
        for (int round = 0; input.size && round < MUTATIONS; round++) {
            size_t at = tkl_random_below(&seed, input.size);
            uint8_t flip = (uint8_t)(1 + tkl_random_below(&seed, 255));
            run(input.data, at);
            input.data[at] ^= flip;
            run(input.data, input.size);
            input.data[at] ^= flip;
        }
        tkl_buffer_deinit(&input);
    }
    printf("replayed %d files\n", argc - 1);
    return argc > 1 ? 0 : 1;
}
