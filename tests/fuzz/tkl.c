// The .tkl file. Checksums are mended first, or no mutation would get past them.
#include "model/envelope.h"
#include "support/exercise.h"

static void mend_checksums(uint8_t *data, size_t size)
{
    for (size_t at = 0; at + TKL_ENVELOPE_BYTES <= size; at++) {
        uint8_t *header = data + at;
        if (memcmp(header, TKL_ENVELOPE_MARKER, 4) != 0)
            continue;
        size_t stored = TKL_MIN(tkl_load(header + 24, 4), size - at - TKL_ENVELOPE_BYTES);
        tkl_store(header + 8, tkl_checksum(header + TKL_ENVELOPE_BYTES, stored), 8);
        tkl_store(header + 4, tkl_checksum(header + 8, TKL_ENVELOPE_BYTES - 8), 4);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_buffer copy = {0};
    tkl_buffer_put(&copy, data, size);
    mend_checksums(copy.data, copy.size);
    fuzz_trace(tkl_buffer_str(&copy));
    tkl_buffer_deinit(&copy);
    return 0;
}
