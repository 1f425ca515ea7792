#include "os/secret.h"

#include <windows.h>

#include <bcrypt.h>

bool tkl_secret_bytes(void *bytes, size_t size, struct tkl_error *err)
{
    return BCRYPT_SUCCESS(
               BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG)) ||
           tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "cannot get random bytes");
}
