#include "record/linux/tracefs/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define CHUNK_BYTES 4096

TKL_PRINTF(3, 0) static int open_named(int folder, int flags, const char *format, va_list args)
{
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, format, args);
    return openat(folder, path, flags | O_CLOEXEC);
}

int tkl_tracefs_open(int folder, int flags, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int file = open_named(folder, flags, format, args);
    va_end(args);
    return file;
}

struct tkl_tracefs_text tkl_tracefs_get(int folder, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int file = open_named(folder, O_RDONLY, format, args);
    va_end(args);
    struct tkl_tracefs_text start = {0};
    if (file < 0)
        return start;
    ssize_t size = read(file, start.text, sizeof start.text - 1);
    if (size > 0 && start.text[size - 1] == '\n')
        start.text[size - 1] = '\0';
    close(file);
    return start;
}

bool tkl_tracefs_load(int folder, const char *path, struct tkl_buffer *out)
{
    out->size = 0;
    int file = tkl_tracefs_open(folder, O_RDONLY, "%s", path);
    if (file < 0)
        return false;
    ssize_t got = -1;
    for (uint8_t *room; (room = tkl_buffer_reserve(out, CHUNK_BYTES)); out->size += (size_t)got)
        if ((got = read(file, room, CHUNK_BYTES)) <= 0)
            break;
    close(file);
    return got == 0;
}

bool tkl_tracefs_set(int folder, const char *path, const char *value)
{
    int file = tkl_tracefs_open(folder, O_WRONLY, "%s", path);
    if (file < 0)
        return false;
    bool written = write(file, value, strlen(value)) >= 0;
    close(file);
    return written;
}

int64_t tkl_tracefs_number(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? strtoll(found + strlen(key), NULL, 10) : 0;
}

tkl_tracefs_numbers tkl_tracefs_cpus(int folder)
{
    tkl_tracefs_numbers numbers = {0};
    struct dirent **entries = NULL;
    int count = scandirat(folder, "per_cpu", &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (tkl_str_starts(tkl_str_of(name), TKL_STR("cpu")))
            (void)tkl_array_push(&numbers, tkl_tracefs_number(name, "cpu"));
        free(entries[i]);
    }
    free(entries);
    return numbers;
}

int64_t tkl_tracefs_total(int folder, const char *key)
{
    int64_t total = 0;
    tkl_tracefs_numbers cpus = tkl_tracefs_cpus(folder);
    for (size_t i = 0; i < cpus.count; i++)
        total += tkl_tracefs_number(
            tkl_tracefs_get(folder, "per_cpu/cpu%" PRId64 "/stats", cpus.items[i]).text, key);
    free(cpus.items);
    return total;
}
