#include "os/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/compiler.h"

void *tkl_pages_alloc(size_t size_bytes)
{
    size_t slack = size_bytes % TKL_HUGE_PAGE_BYTES ? 0 : TKL_HUGE_PAGE_BYTES;
    char *mapped =
        mmap(NULL, size_bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    if (!slack)
        return mapped;
    size_t before = -(uintptr_t)mapped % TKL_HUGE_PAGE_BYTES;
    if (before)
        munmap(mapped, before);
    munmap(mapped + before + size_bytes, slack - before);
    madvise(mapped + before, size_bytes, MADV_HUGEPAGE);
    return mapped + before;
}

void tkl_pages_free(void *pages, size_t size_bytes)
{
    if (pages)
        munmap(pages, size_bytes);
}

// The rest of the first line of the file that starts with `prefix`, or "".
static const char *find_line(const char *path, const char *prefix, char *line, int size)
{
    const char *found = "";
    FILE *file = fopen(path, "re");
    while (file && !*found && fgets(line, size, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            found = line + strlen(prefix);
    }
    if (file)
        fclose(file);
    return found;
}

static size_t control_group_limit(void)
{
    char line[512];
    char path[sizeof line + 32];
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max",
             find_line("/proc/self/cgroup", "0::", line, sizeof line));
    size_t limit = strtoull(find_line(path, "", line, sizeof line), NULL, 10); // "max" reads as 0
    return limit ? limit : SIZE_MAX;
}

size_t tkl_memory_allowed(void)
{
    size_t allowed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        allowed = TKL_MIN(allowed, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        allowed = TKL_MIN(allowed, limit.rlim_cur);
    size_t group = control_group_limit();
    return TKL_MIN(allowed, group);
}
