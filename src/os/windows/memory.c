#include "os/memory.h"

#include <windows.h>

#include "base/compiler.h"

// Huge pages need a privilege that few users have.
void *tkl_pages_alloc(size_t size_bytes)
{
    return VirtualAlloc(NULL, size_bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void tkl_pages_free(void *pages, size_t size_bytes)
{
    (void)size_bytes;
    if (pages)
        VirtualFree(pages, 0, MEM_RELEASE);
}

size_t tkl_memory_allowed(void)
{
    MEMORYSTATUSEX machine = {sizeof machine};
    size_t allowed = GlobalMemoryStatusEx(&machine) ? machine.ullTotalPhys : SIZE_MAX;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL);
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_PROCESS_MEMORY)
        allowed = TKL_MIN(allowed, job.ProcessMemoryLimit);
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY)
        allowed = TKL_MIN(allowed, job.JobMemoryLimit);
    return allowed;
}
