// system.h for Windows: creating a ring file.
#include "probe/system.h"
#include "probe/wire_windows.h"

#define PATH_CHARACTERS 2048

// With no fork, a path is used at once.
bool tkl_system_path_setting(const char *name, char *path, size_t size)
{
    wchar_t wide_name[32], given[PATH_CHARACTERS];
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, ARRAYSIZE(wide_name)))
        return false;
    DWORD count = GetEnvironmentVariableW(wide_name, given, ARRAYSIZE(given));
    return count && count < ARRAYSIZE(given) &&
           WideCharToMultiByte(CP_UTF8, 0, given, -1, path, (int)size, NULL, NULL);
}

static void explain(DWORD error, char cause[TKL_SYSTEM_CAUSE_BYTES])
{
    const char *text = error == ERROR_DISK_FULL        ? "there is no space for it"
                       : error == ERROR_ACCESS_DENIED  ? "permission is denied"
                       : error == ERROR_PATH_NOT_FOUND ? "there is no such folder"
                       : error == ERROR_BAD_FILE_TYPE  ? "that is not a file"
                                                       : "the system refused";
    snprintf(cause, TKL_SYSTEM_CAUSE_BYTES, "%s (error %lu)", text, error);
}

// Setting the size alone may leave holes, which a full disk could not fill.
static bool allocate(HANDLE file, size_t size_bytes)
{
    static char zeroes[65536];
    for (DWORD written; size_bytes; size_bytes -= written)
        if (!WriteFile(file, zeroes, size_bytes < sizeof zeroes ? (DWORD)size_bytes : sizeof zeroes,
                       &written, NULL))
            return false;
    return true;
}

void *tkl_system_create_file(const char *path, size_t size_bytes,
                             char cause[TKL_SYSTEM_CAUSE_BYTES])
{
    wchar_t wide[PATH_CHARACTERS];
    HANDLE file = INVALID_HANDLE_VALUE;
    if (MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, ARRAYSIZE(wide)))
        file = CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                           NULL, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        cause[0] = '\0';
        if (GetLastError() != ERROR_FILE_EXISTS)
            explain(GetLastError(), cause);
        return NULL;
    }
    bool on_disk = GetFileType(file) == FILE_TYPE_DISK; // a device opens though it is not new
    HANDLE section = on_disk && allocate(file, size_bytes)
                         ? CreateFileMappingW(file, NULL, PAGE_READWRITE, 0, 0, NULL)
                         : NULL;
    void *memory = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (!memory)
        explain(on_disk ? GetLastError() : ERROR_BAD_FILE_TYPE, cause);
    if (section)
        CloseHandle(section);
    CloseHandle(file);
    if (!memory && on_disk)
        DeleteFileW(wide);
    return memory;
}
