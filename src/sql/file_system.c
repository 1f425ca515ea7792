#include "sql/file_system.h"

#include <string.h>

struct handle {
    sqlite3_file base;
    struct tkl_file_system *system;
};

static struct tkl_file_system *system_of(sqlite3_file *file)
{
    return ((struct handle *)file)->system;
}

static int read_at(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    struct tkl_file_system *system = system_of(file);
    size_t got;
    if ((system->failed |=
         !tkl_file_read_at(system->file, offset, data, (size_t)size, &got, &system->error)))
        return SQLITE_IOERR_READ;
    memset((char *)data + got, 0, (size_t)size - got);
    return got < (size_t)size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_at(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    struct tkl_file_system *system = system_of(file);
    system->size_bytes = TKL_MAX(system->size_bytes, offset + size);
    system->failed = system->failed ||
                     !tkl_file_write_at(system->file, offset, data, (size_t)size, &system->error);
    return system->failed ? SQLITE_IOERR_WRITE : SQLITE_OK;
}

static int get_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = system_of(file)->size_bytes;
    return SQLITE_OK;
}

// Nobody else has the file, it only grows, and the caller closes it. So the rest have nothing to
// do.

static int nothing(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static int nothing_for(sqlite3_file *file, int level)
{
    (void)level;
    return nothing(file);
}

static int keep_size(sqlite3_file *file, sqlite3_int64 size)
{
    return size >= system_of(file)->size_bytes ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int is_reserved(sqlite3_file *file, int *reserved)
{
    return *reserved = nothing(file);
}

static int control(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted)
{
    static const sqlite3_io_methods methods = {
        1,           nothing,     read_at,     write_at, keep_size, nothing_for, get_size,
        nothing_for, nothing_for, is_reserved, control,  nothing,   nothing};
    if (!(flags & SQLITE_OPEN_MAIN_DB)) {
        sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
        return name ? SQLITE_CANTOPEN : usual->xOpen(usual, name, file, flags, granted);
    }
    *(struct handle *)file = (struct handle){{&methods}, (struct tkl_file_system *)vfs};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int remove_file(sqlite3_vfs *vfs, const char *name, int sync)
{
    (void)vfs, (void)name, (void)sync;
    return SQLITE_OK;
}

static int find_file(sqlite3_vfs *vfs, const char *name, int flags, int *found)
{
    *found = 0;
    return remove_file(vfs, name, flags);
}

static int full_name(sqlite3_vfs *vfs, const char *name, int size, char *out)
{
    (void)vfs;
    sqlite3_snprintf(size, out, "%s", name);
    return SQLITE_OK;
}

void tkl_file_system_init(struct tkl_file_system *system, struct tkl_file *file)
{
    *system = (struct tkl_file_system){*sqlite3_vfs_find(NULL), .file = file};
    snprintf(system->name, sizeof system->name, "tickline-%p", (void *)system);
    system->vfs.zName = system->name;
    system->vfs.xOpen = open_file;
    system->vfs.xDelete = remove_file;
    system->vfs.xAccess = find_file;
    system->vfs.xFullPathname = full_name;
    sqlite3_vfs_register(&system->vfs, 0);
}

void tkl_file_system_deinit(struct tkl_file_system *system)
{
    sqlite3_vfs_unregister(&system->vfs);
}
