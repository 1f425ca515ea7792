#include "os/disk.h"

#include <stdlib.h>
#include <wchar.h>

#include "os/native.h"
#include "os/windows/wide.h"

int64_t tkl_native_free_bytes(const char *folder)
{
    wchar_t *wide = tkl_wide_from_utf8(folder);
    ULARGE_INTEGER bytes;
    bool known = wide && GetDiskFreeSpaceExW(wide, &bytes, NULL, NULL);
    free(wide);
    return known ? (int64_t)bytes.QuadPart : -1;
}

bool tkl_native_rename(const char *from, const char *to)
{
    wchar_t *wide_from = tkl_wide_path(from), *wide_to = tkl_wide_path(to);
    bool done = wide_from && wide_to && MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING);
    tkl_wide_free(wide_from);
    tkl_wide_free(wide_to);
    return done;
}

char *tkl_path_absolute(const char *path, struct tkl_error *err)
{
    wchar_t *wide = tkl_wide_from_utf8(path), *whole = wide ? _wfullpath(NULL, wide, 0) : NULL;
    char *text = whole ? tkl_wide_to_utf8(whole) : NULL;
    if (!text)
        tkl_fail_native(err, path, "cannot find the current folder");
    free(wide);
    free(whole);
    return text;
}

// A lock keeps others from reading its bytes, so it is on one that no file has.
bool tkl_file_lock(const struct tkl_file *file, bool wait)
{
    return LockFileEx(LongToHandle(file->descriptor),
                      LOCKFILE_EXCLUSIVE_LOCK | (wait ? 0 : LOCKFILE_FAIL_IMMEDIATELY), 0, 1, 0,
                      &(OVERLAPPED){.OffsetHigh = 1 << 30});
}
