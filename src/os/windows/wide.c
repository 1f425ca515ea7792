#include "os/windows/wide.h"

#include <stdbool.h>
#include <stdlib.h>
#include <wchar.h>

#define FILE_PREFIX L"\\\\?\\"
#define SHARE_PREFIX L"\\\\?\\UNC"

static void *allocate(size_t count, size_t size)
{
    void *memory = count ? calloc(count, size) : NULL;
    if (count && !memory)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return memory;
}

void tkl_wide_free(wchar_t *text)
{
    DWORD cause = GetLastError();
    free(text);
    SetLastError(cause);
}

wchar_t *tkl_wide_from_utf8(const char *text)
{
    int size = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = allocate(size, sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    return wide;
}

char *tkl_wide_to_utf8(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *utf8 = allocate(size, 1);
    if (utf8)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, utf8, size, NULL, NULL);
    return utf8;
}

// C:\x becomes \\?\C:\x, and \\host\x becomes \\?\UNC\host\x. \\.\device stays as it is.
static void add_prefix(wchar_t *path)
{
    bool is_share = path[0] == '\\' && path[1] == '\\';
    if (is_share && (path[2] == '?' || path[2] == '.') && path[3] == '\\')
        return;
    const wchar_t *prefix = is_share ? SHARE_PREFIX : FILE_PREFIX;
    wmemmove(path + wcslen(prefix), path + is_share, wcslen(path + is_share) + 1);
    wmemcpy(path, prefix, wcslen(prefix));
}

wchar_t *tkl_wide_path(const char *path)
{
    wchar_t *given = tkl_wide_from_utf8(path);
    DWORD size = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    wchar_t *full = size ? allocate(size + wcslen(SHARE_PREFIX), sizeof *full) : NULL;
    if (full && GetFullPathNameW(given, size, full, NULL))
        add_prefix(full);
    tkl_wide_free(given);
    return full;
}
