// CTF's packets and events.
#include "readers/support/ctf_folder.h"
#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_str bytes = {(const char *)data, size};
    fuzz_input(ctf_folder(ctf_fixture(size % 2 ? CTF_JSON : CTF_TSDL), bytes));
    return 0;
}
