// Causes that both systems have are put in the same words; the rest in those of Windows.
#include <errno.h>
#include <stdlib.h>
#include <winsock2.h>

#include "os/native.h"
#include "os/windows/wide.h"

static const struct {
    DWORD cause;
    int number;
} common[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT},    {ERROR_PATH_NOT_FOUND, ENOENT}, {ERROR_DIRECTORY, ENOTDIR},
    {ERROR_ACCESS_DENIED, EACCES},     {ERROR_DISK_FULL, ENOSPC},      {ERROR_OUTOFMEMORY, ENOMEM},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
};

bool tkl_fail_native(struct tkl_error *err, const char *file, const char *action)
{
    DWORD cause = GetLastError();
    for (size_t i = 0; i < TKL_COUNT_OF(common); i++) {
        if (common[i].cause == cause) {
            errno = common[i].number;
            return tkl_fail_errno(err, file, action);
        }
    }
    wchar_t wide[256];
    DWORD size = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                    FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                NULL, cause, 0, wide, TKL_COUNT_OF(wide), NULL);
    while (size && wcschr(L". \r\n", wide[size - 1]))
        size--;
    wide[size] = 0;
    char *text = tkl_wide_to_utf8(wide);
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "%s: %s%s(Windows error %lu)", action,
                  text ? text : "", size ? " " : "", cause);
    tkl_error_name_file(err, file);
    free(text);
    return false;
}
