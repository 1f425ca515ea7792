// The events of the probe's LTTng provider.
#include "readers/support/ctf_folder.h"
#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_str bytes = {(const char *)data, size};
    fuzz_input(ctf_folder(ctf_fixture(CTF_MARKS), bytes));
    return 0;
}
