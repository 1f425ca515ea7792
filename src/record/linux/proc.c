#include "record/linux/proc.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>

long tkl_proc_perf_paranoia(void)
{
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    if (!file)
        return 0;
    char line[16];
    long level = fgets(line, sizeof line, file) ? strtol(line, NULL, 10) : 0;
    fclose(file);
    return level;
}

static bool list_ids(const char *path, struct tkl_proc_ids *ids)
{
    DIR *folder = opendir(path);
    if (!folder)
        return true;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        int64_t id = strtoll(entry->d_name, NULL, 10);
        ok = id <= 0 || tkl_array_push(&ids->list, id);
    }
    closedir(folder);
    return ok;
}

bool tkl_proc_list_processes(struct tkl_proc_ids *pids)
{
    return list_ids("/proc", pids);
}

bool tkl_proc_list_threads(int64_t pid, struct tkl_proc_ids *tids)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/task", pid);
    return list_ids(path, tids);
}

// "55d0c1a00000-55d0c1a21000 r-xp 00002000 fe:01 1234    /usr/bin/game"
static bool parse_code(char *line, struct tkl_perf_mmap *mmap)
{
    mmap->start = strtoull(line, &line, 16);
    if (*line != '-')
        return false;
    mmap->length = strtoull(line + 1, &line, 16) - mmap->start;
    if (strlen(line) < strlen(" r-xp") || line[3] != 'x')
        return false;
    mmap->offset = strtoull(line + strlen(" r-xp"), &line, 16);
    line += strspn(line, " ");
    mmap->file.inode = strtoull(line + strcspn(line, " "), &line, 10);
    mmap->path = tkl_str_until(tkl_str_of(line + strspn(line, " ")), '\n');
    if (!mmap->path.size)
        mmap->path = TKL_STR("//anon"); // as the records have it
    return true;
}

void tkl_proc_walk_code(int64_t pid, void (*visit)(void *context, const struct tkl_perf_mmap *mmap),
                        void *context)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/maps", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        struct tkl_perf_mmap mmap = {pid, pid};
        if (parse_code(line, &mmap))
            visit(context, &mmap);
    }
    free(line);
    fclose(file);
}
