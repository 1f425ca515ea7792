// The .tkl file.
#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_buffer mended = fuzz_mend_checksums(data, size);
    fuzz_trace(tkl_buffer_str(&mended));
    tkl_buffer_deinit(&mended);
    return 0;
}
