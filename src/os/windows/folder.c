#include "os/folder.h"

#include "base/array.h"
#include "base/buffer.h"
#include "os/native.h"
#include "os/path.h"
#include "os/windows/wide.h"

#define MAX_DEPTH 64 // a share can hide from us that a folder is a link, and so has no bottom

struct entry {
    char *name;
    bool is_folder;
};

struct listing {
    TKL_ARRAY(struct entry) entries;
    bool out_of_memory;
};

struct walk {
    struct tkl_buffer path;
    const char *separator;
    tkl_file_visitor *visit;
    void *context;
};

static void add_entry(struct listing *listing, const WIN32_FIND_DATAW *found)
{
    bool is_folder = found->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    bool is_link = (found->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
                   IsReparseTagNameSurrogate(found->dwReserved0);
    if (is_folder &&
        (is_link || wcscmp(found->cFileName, L".") == 0 || wcscmp(found->cFileName, L"..") == 0))
        return;
    struct entry entry = {tkl_wide_to_utf8(found->cFileName), is_folder};
    if (!entry.name || !tkl_array_push(&listing->entries, entry)) {
        free(entry.name);
        listing->out_of_memory = true;
    }
}

static bool list(struct listing *listing, const char *pattern)
{
    wchar_t *wide = tkl_wide_path(pattern);
    WIN32_FIND_DATAW found;
    HANDLE search = wide ? FindFirstFileW(wide, &found) : INVALID_HANDLE_VALUE;
    tkl_wide_free(wide);
    if (search == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND; // an empty drive has not even "."
    do {
        add_entry(listing, &found);
    } while (FindNextFileW(search, &found));
    FindClose(search);
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

// Puts `name` in the folder that the first `size` bytes are. NULL when memory runs out.
static const char *path_of(struct walk *walk, size_t size, const char *name)
{
    walk->path.size = size;
    bool is_open = !size || tkl_path_is_separator(tkl_buffer_str(&walk->path).data[size - 1]);
    tkl_buffer_printf(&walk->path, "%s%s%c", is_open ? "" : walk->separator, name, 0);
    walk->path.size--;
    return walk->path.failed ? NULL : (const char *)walk->path.data;
}

static bool pass_on_unread(struct walk *walk, size_t size, unsigned depth, struct tkl_error *err)
{
    if (!depth)
        return tkl_fail_native(err, NULL, "cannot read the folder");
    char *folder = (char *)walk->path.data;
    folder[size] = '\0';
    return walk->visit(walk->context, folder, tkl_path_name(folder), err);
}

static bool walk_folder(struct walk *walk, unsigned depth, struct tkl_error *err)
{
    size_t size = walk->path.size;
    struct listing listing = {0};
    const char *pattern = path_of(walk, size, "*");
    bool ok = pattern ? list(&listing, pattern) || pass_on_unread(walk, size, depth, err)
                      : tkl_fail_memory(err);
    ok = ok && (!listing.out_of_memory || tkl_fail_memory(err));
    tkl_array_sort(&listing.entries, compare_entries);
    for (size_t i = 0; i < listing.entries.count; i++) {
        const struct entry *entry = &listing.entries.items[i];
        const char *path = path_of(walk, size, entry->name);
        ok = ok && (path || tkl_fail_memory(err)) &&
             (entry->is_folder ? depth == MAX_DEPTH || walk_folder(walk, depth + 1, err)
                               : walk->visit(walk->context, path, entry->name, err));
        free(entry->name);
    }
    free(listing.entries.items);
    return ok;
}

bool tkl_folder_walk(const char *path, tkl_file_visitor *visit, void *context,
                     struct tkl_error *err)
{
    enum tkl_native_kind kind = tkl_native_kind_of(path);
    if (kind == TKL_NATIVE_FILE || kind == TKL_NATIVE_DEVICE)
        SetLastError(ERROR_DIRECTORY);
    if (kind != TKL_NATIVE_FOLDER)
        return tkl_fail_native(err, path, "cannot read the folder");
    struct walk walk = {{0}, strchr(path, '/') ? "/" : "\\", visit, context};
    tkl_buffer_put_str(&walk.path, tkl_str_of(path));
    bool ok = walk.path.failed ? tkl_fail_memory(err) : walk_folder(&walk, 0, err);
    if (!ok)
        tkl_error_name_file(err, path);
    tkl_buffer_deinit(&walk.path);
    return ok;
}
