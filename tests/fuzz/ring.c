#include "readers/ring_sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tkl_trace_destroy(read_ring_sample(data, size));
    return 0;
}
