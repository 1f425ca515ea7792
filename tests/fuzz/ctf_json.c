// CTF 2's metadata, with a stream for it to describe.
#include "readers/support/ctf_folder.h"
#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_str bytes = {(const char *)data, size};
    fuzz_input(ctf_folder(bytes, ctf_fixture(CTF_STREAM)));
    return 0;
}
