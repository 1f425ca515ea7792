// Chrome JSON. Small pieces, cut anywhere, must give the same trace as one large piece.
#include <stdlib.h>

#include "readers/json/import.h"
#include "readers/support/digest.h"
#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_str text = {(const char *)data, size};
    fuzz_trace(text);
    if (digest_of(tkl_json_import, text, size + 1) !=
        digest_of(tkl_json_import, text, 1 + size / 7))
        abort();
    return 0;
}
