// Causes that both systems have are put in the same words; the rest in those of Windows.
#include <stdlib.h>

#include "os/native.h"
#include "os/windows/wide.h"

static const char *common_words(DWORD cause)
{
    switch (cause) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return "No such file or directory";
    case ERROR_DIRECTORY:
        return "Not a directory";
    case ERROR_ACCESS_DENIED:
        return "Permission denied";
    case ERROR_DISK_FULL:
        return "No space left on device";
    case WSAEADDRINUSE:
        return "Address already in use";
    default:
        return NULL;
    }
}

static void describe(struct tkl_error *err, const char *action, DWORD cause)
{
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
    free(text);
}

bool tkl_fail_native(struct tkl_error *err, const char *file, const char *action)
{
    DWORD cause = GetLastError();
    if (cause == ERROR_NOT_ENOUGH_MEMORY || cause == ERROR_OUTOFMEMORY)
        tkl_fail_memory(err);
    else if (common_words(cause))
        tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "%s: %s", action, common_words(cause));
    else
        describe(err, action, cause);
    tkl_error_name_file(err, file);
    return false;
}
