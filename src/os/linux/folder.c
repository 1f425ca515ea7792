#include "os/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_file(const FTSENT *entry)
{
    struct stat target;
    return entry->fts_info == FTS_F || entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS ||
           (entry->fts_info == FTS_SL && stat(entry->fts_path, &target) == 0 &&
            S_ISREG(target.st_mode));
}

bool tkl_folder_walk(const char *path, tkl_file_visitor *visit, void *context,
                     struct tkl_error *err)
{
    DIR *readable = opendir(path);
    if (!readable)
        return tkl_fail_errno(err, path, "cannot read the folder");
    closedir(readable);
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return tkl_fail_memory(err);
    bool ok = true;
    for (const FTSENT *entry; ok && (entry = fts_read(walk));) {
        if (entry->fts_errno == ENOMEM || entry->fts_info == FTS_ERR) {
            errno = entry->fts_errno;
            ok = tkl_fail_errno(err, entry->fts_path, "cannot read the folder");
        } else if (is_file(entry)) {
            ok = visit(context, entry->fts_path, entry->fts_name, err);
        }
    }
    ok = ok &&
         (!errno || tkl_fail_errno(err, path, "cannot read the folder")); // as fts_read left it
    fts_close(walk);
    return ok;
}
