#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "os/native.h"
#include "os/windows/wide.h"

// As on Linux, having a file open keeps nobody from it.
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define READ_WRITE (GENERIC_READ | GENERIC_WRITE)
#define MAX_TRANSFER_BYTES ((size_t)16 << 20) // network drives refuse much more

static HANDLE open_path(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t *wide = tkl_wide_path(path);
    HANDLE handle = wide ? CreateFileW(wide, access, SHARE_ALL, NULL, disposition, flags, NULL)
                         : INVALID_HANDLE_VALUE;
    tkl_wide_free(wide);
    return handle;
}

static HANDLE open_to_inspect(const char *path)
{
    return open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

// Opens nothing, since opening a named pipe would use it up.
enum tkl_native_kind tkl_native_kind_of(const char *path)
{
    wchar_t *wide = tkl_wide_path(path);
    if (!wide)
        return TKL_NATIVE_UNKNOWN;
    bool is_device = wcsncmp(wide, L"\\\\.\\", 4) == 0;
    DWORD attributes = is_device ? 0 : GetFileAttributesW(wide);
    tkl_wide_free(wide);
    if (is_device)
        return TKL_NATIVE_DEVICE;
    if (attributes != INVALID_FILE_ATTRIBUTES)
        return attributes & FILE_ATTRIBUTE_DIRECTORY ? TKL_NATIVE_FOLDER : TKL_NATIVE_FILE;
    return GetLastError() == ERROR_FILE_NOT_FOUND ? TKL_NATIVE_ABSENT : TKL_NATIVE_UNKNOWN;
}

bool tkl_native_id(const char *path, uint64_t id[2])
{
    if (path && tkl_native_kind_of(path) == TKL_NATIVE_DEVICE)
        return false;
    HANDLE handle = path ? open_to_inspect(path) : GetStdHandle(STD_INPUT_HANDLE);
    BY_HANDLE_FILE_INFORMATION about = {0};
    bool ok = handle != INVALID_HANDLE_VALUE && GetFileInformationByHandle(handle, &about);
    if (path && handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
    id[0] = about.dwVolumeSerialNumber;
    id[1] = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow;
    return ok;
}

// Nor may a trace make us look: //host/share would have Windows log in to that host.
bool tkl_file_identify(const char *path, struct tkl_file_identity *identity)
{
    (void)path;
    (void)identity;
    return false;
}

int tkl_native_open(const char *path)
{
    if (path)
        return HandleToLong(open_path(path, GENERIC_READ, OPEN_EXISTING, 0));
    HANDLE copy, self = GetCurrentProcess();
    return DuplicateHandle(self, GetStdHandle(STD_INPUT_HANDLE), self, &copy, 0, FALSE,
                           DUPLICATE_SAME_ACCESS)
               ? HandleToLong(copy)
               : -1;
}

int tkl_native_open_shared(const char *path, bool create)
{
    return HandleToLong(open_path(path, READ_WRITE, create ? OPEN_ALWAYS : OPEN_EXISTING, 0));
}

void tkl_native_close(int descriptor)
{
    CloseHandle(LongToHandle(descriptor));
}

int64_t tkl_native_size(int descriptor)
{
    HANDLE handle = LongToHandle(descriptor);
    LARGE_INTEGER position = {0}, size;
    return GetFileType(handle) == FILE_TYPE_DISK &&
                   SetFilePointerEx(handle, position, &position, FILE_CURRENT) &&
                   !position.QuadPart && GetFileSizeEx(handle, &size)
               ? size.QuadPart
               : -1;
}

FILE *tkl_native_stream(int descriptor)
{
    int number = _open_osfhandle(descriptor, _O_RDONLY | _O_BINARY | _O_NOINHERIT);
    FILE *stream = number < 0 ? NULL : _fdopen(number, "rb");
    if (number < 0)
        tkl_native_close(descriptor);
    else if (!stream)
        _close(number);
    return stream;
}

static OVERLAPPED place_of(int64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static int64_t read_some(int descriptor, OVERLAPPED *place, void *data, size_t size)
{
    DWORD count;
    if (ReadFile(LongToHandle(descriptor), data, (DWORD)TKL_MIN(size, MAX_TRANSFER_BYTES), &count,
                 place))
        return count;
    return GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE ? 0 : -1;
}

int64_t tkl_native_read(struct tkl_file *file, void *data, size_t size)
{
    int64_t count = file->size_bytes < 0
                        ? read_some(file->descriptor, NULL, data, size)
                        : tkl_native_read_at(file->descriptor, file->read_bytes, data, size);
    file->read_bytes += TKL_MAX(count, 0);
    return count;
}

int64_t tkl_native_read_at(int descriptor, int64_t offset, void *data, size_t size)
{
    if (offset < 0) { // -1 and -2 have meanings of their own
        SetLastError(ERROR_NEGATIVE_SEEK);
        return -1;
    }
    OVERLAPPED place = place_of(offset);
    return read_some(descriptor, &place, data, size);
}

int64_t tkl_native_write_at(int descriptor, int64_t offset, const void *data, size_t size)
{
    OVERLAPPED place = place_of(offset);
    DWORD count;
    return WriteFile(LongToHandle(descriptor), data, (DWORD)TKL_MIN(size, MAX_TRANSFER_BYTES),
                     &count, &place)
               ? (int64_t)count
               : -1;
}

// The name starts with `path` and `suffix`, and is one that no other file has.
static HANDLE create_unique(const char *path, const char *suffix, DWORD flags)
{
    static atomic_uint made;
    struct tkl_buffer name = {0};
    HANDLE handle = INVALID_HANDLE_VALUE;
    DWORD cause = ERROR_FILE_EXISTS;
    while (handle == INVALID_HANDLE_VALUE && cause == ERROR_FILE_EXISTS) {
        name.size = 0;
        tkl_buffer_printf(&name, "%s%s.%lu-%u.part%c", path, suffix, GetCurrentProcessId(), made++,
                          0);
        if (!name.failed)
            handle = open_path(tkl_buffer_str(&name).data, READ_WRITE | DELETE, CREATE_NEW, flags);
        cause = name.failed ? ERROR_NOT_ENOUGH_MEMORY : GetLastError();
    }
    tkl_buffer_deinit(&name);
    SetLastError(cause);
    return handle;
}

// Unlike FILE_FLAG_DELETE_ON_CLOSE, this can be taken back. It holds even if we are killed.
static bool delete_on_close(HANDLE handle, bool wanted)
{
    FILE_DISPOSITION_INFO disposition = {wanted};
    return SetFileInformationByHandle(handle, FileDispositionInfo, &disposition,
                                      sizeof disposition);
}

int tkl_native_create_unpublished(const char *path, char **temporary)
{
    (void)temporary;
    HANDLE handle = create_unique(path, "", 0);
    if (handle != INVALID_HANDLE_VALUE)
        delete_on_close(handle, true);
    return HandleToLong(handle);
}

static bool rename_to(HANDLE handle, const wchar_t *path, bool replace)
{
    DWORD path_bytes = (DWORD)(wcslen(path) * sizeof *path);
    FILE_RENAME_INFO *request = calloc(1, sizeof *request + path_bytes); // which has room for a NUL
    if (!request)
        return false;
    request->ReplaceIfExists = replace;
    request->FileNameLength = path_bytes;
    memcpy((char *)request + offsetof(FILE_RENAME_INFO, FileName), path, path_bytes + sizeof *path);
    bool ok =
        SetFileInformationByHandle(handle, FileRenameInfo, request, sizeof *request + path_bytes);
    tkl_wide_free((wchar_t *)request);
    return ok;
}

bool tkl_native_publish(struct tkl_file *file)
{
    HANDLE handle = LongToHandle(file->descriptor);
    wchar_t *path = tkl_wide_path(file->path);
    bool ok = path && delete_on_close(handle, false) && rename_to(handle, path, file->replace);
    tkl_wide_free(path);
    if (!ok) {
        DWORD cause = GetLastError();
        delete_on_close(handle, true);
        SetLastError(cause);
        return false;
    }
    // Most programs cannot open a file while another holds the right to delete it.
    HANDLE lesser = ReOpenFile(handle, READ_WRITE, SHARE_ALL, 0);
    if (lesser != INVALID_HANDLE_VALUE) {
        CloseHandle(handle);
        file->descriptor = HandleToLong(lesser);
    }
    return true;
}

void tkl_file_remove(const char *path)
{
    wchar_t *wide = tkl_wide_path(path);
    if (wide)
        DeleteFileW(wide);
    free(wide);
}

int tkl_native_create_scratch(const char *folder)
{
    return HandleToLong(
        create_unique(folder, "\\tickline", FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_TEMPORARY));
}

char *tkl_native_scratch_folder(unsigned index)
{
    wchar_t folder[MAX_PATH + 1];
    DWORD size = index == 0 ? GetTempPathW(TKL_COUNT_OF(folder), folder) : 0;
    return index > 1 ? NULL : tkl_wide_to_utf8(size && size <= MAX_PATH ? folder : L".");
}
