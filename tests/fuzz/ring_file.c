// The ring file that a probe keeps by itself.
#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_trace((struct tkl_str){(const char *)data, size});
    return 0;
}
