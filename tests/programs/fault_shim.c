// Preloaded, makes one thing go wrong in a program, and none in its children. See cli/faults.py.
//
//   FAULT_KIND    one of `kind_names`, which picks the calls that count
//   FAULT_NTH     the call that goes wrong, from 1. Without it, the first from a place that is not
//                 yet in the book, so that repeated runs try each place once.
//   FAULT_DEPTH   how many of the program's own callers make a place
//   FAULT_LASTS   if 1, all later calls go wrong too
//   FAULT_BOOK    a file that holds a `struct book`
//   FAULT_FILE    for "shrink": the file, which is cut to FAULT_SIZE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// clang-format off
enum kind { NONE, MEMORY, WRITE, KILL, READ, SHRINK, KINDS };
static const char *const kind_names[KINDS] = {"", "memory", "write", "kill", "read", "shrink"};
// clang-format on

#define MOST_CALLERS 16

struct book {
    atomic_ullong calls;          // in this run
    atomic_ullong struck;         // which of them went wrong, or 0
    uint64_t place[MOST_CALLERS]; // its callers, for addr2line
    atomic_uchar tried[1 << 22];  // by the hash of a place
};

static struct {
    enum kind kind;
    uint64_t nth, depth, lasts, size;
    const char *file;
    struct book *book;
    uintptr_t base, end; // of the program
} fault;

static uint64_t number(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : 0;
}

static int measure_program(struct dl_phdr_info *first, size_t size, void *unused)
{
    (void)size, (void)unused;
    fault.base = first->dlpi_addr;
    for (const ElfW(Phdr) *at = first->dlpi_phdr; at < first->dlpi_phdr + first->dlpi_phnum; at++)
        if (at->p_type == PT_LOAD)
            fault.end = fault.base + at->p_vaddr + at->p_memsz;
    return 1;
}

static void disarm(void)
{
    fault.kind = NONE;
}

__attribute__((constructor)) static void arm(void)
{
    const char *kind = getenv("FAULT_KIND"), *path = getenv("FAULT_BOOK");
    if (!kind || !path)
        return;
    int file = open(path, O_RDWR);
    if (ftruncate(file, sizeof *fault.book) != 0)
        abort();
    fault.book = mmap(NULL, sizeof *fault.book, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    fault.book->calls = fault.book->struck = 0;
    fault.nth = number("FAULT_NTH");
    fault.depth = number("FAULT_DEPTH");
    fault.lasts = number("FAULT_LASTS");
    fault.size = number("FAULT_SIZE");
    fault.file = getenv("FAULT_FILE");
    dl_iterate_phdr(measure_program, NULL);
    backtrace(&(void *){0}, 1); // which allocates the first time
    pthread_atfork(NULL, NULL, disarm);
    unsetenv("LD_PRELOAD");
    for (enum kind i = NONE; i < KINDS; i++)
        if (strcmp(kind, kind_names[i]) == 0)
            fault.kind = i;
}

__attribute__((destructor)) static void leave(void)
{
    disarm(); // for the leak checker
}

static void find_place(uint64_t place[MOST_CALLERS])
{
    void *callers[64];
    int count = backtrace(callers, 64);
    for (int i = 0, kept = 0; i < count && kept < MOST_CALLERS; i++)
        if ((uintptr_t)callers[i] >= fault.base && (uintptr_t)callers[i] < fault.end)
            place[kept++] = (uintptr_t)callers[i] - fault.base - 1;
}

static bool is_new(const uint64_t place[MOST_CALLERS])
{
    uint64_t hash = 0;
    for (size_t i = 0; i < fault.depth && i < MOST_CALLERS; i++)
        hash = (hash ^ (hash >> 29) ^ place[i]) * 0x9e3779b97f4a7c15;
    return !atomic_exchange(&fault.book->tried[hash >> 42], 1);
}

static bool strikes(enum kind kind, int error)
{
    if (fault.kind != kind)
        return false;
    unsigned long long call = ++fault.book->calls, none = 0;
    bool due = fault.book->struck && fault.lasts;
    if (!fault.book->struck && (!fault.nth || call == fault.nth)) {
        uint64_t place[MOST_CALLERS] = {0};
        find_place(place);
        // With no place, a sanitizer is starting a thread.
        due = place[0] && (fault.nth || is_new(place)) &&
              atomic_compare_exchange_strong(&fault.book->struck, &none, call);
        if (due)
            memcpy(fault.book->place, place, sizeof place);
    }
    if (due)
        errno = error;
    return due;
}

// The function that the program would have called.
#define REAL(name)                           \
    ({                                       \
        static void *_Atomic found;          \
        if (!found)                          \
            found = dlsym(RTLD_NEXT, #name); \
        (__typeof__(name) *)(void *)found;   \
    })

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

void *malloc(size_t size)
{
    return strikes(MEMORY, ENOMEM) ? NULL : REAL(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
    return strikes(MEMORY, ENOMEM) ? NULL : REAL(calloc)(count, size);
}

void *realloc(void *memory, size_t size)
{
    return strikes(MEMORY, ENOMEM) ? NULL : REAL(realloc)(memory, size);
}

void *mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
    return strikes(MEMORY, ENOMEM) ? MAP_FAILED
                                   : REAL(mmap64)(address, size, protection, flags, file, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *with)
{
    return strikes(MEMORY, EAGAIN) ? EAGAIN : REAL(pthread_create)(thread, how, run, with);
}

static bool change_fails(void)
{
    if (strikes(KILL, 0))
        raise(SIGKILL);
    return strikes(WRITE, ENOSPC);
}

// Half is written first, as by a disk that fills or a process that dies.
ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset)
{
    if (!fault.book || !fault.book->struck)
        REAL(pwrite64)(file, data, size / 2, offset);
    return change_fails() ? -1 : REAL(pwrite64)(file, data, size, offset);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return change_fails() ? -1 : REAL(linkat)(from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
    return change_fails() ? -1 : REAL(rename)(from, to);
}

static bool read_fails(void)
{
    if (strikes(SHRINK, errno) && truncate(fault.file, (off_t)fault.size) != 0)
        abort();
    return strikes(READ, EIO);
}

ssize_t read(int file, void *data, size_t size)
{
    return read_fails() ? -1 : REAL(read)(file, data, size);
}

ssize_t pread64(int file, void *data, size_t size, off64_t offset)
{
    return read_fails() ? -1 : REAL(pread64)(file, data, size, offset);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
