#include "os/secret.h"

#include <unistd.h>

bool tkl_secret_bytes(void *bytes, size_t size, struct tkl_error *err)
{
    return getentropy(bytes, size) == 0 || tkl_fail_errno(err, "", "cannot get random bytes");
}
