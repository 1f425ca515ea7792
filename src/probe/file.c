#include "probe/file.h"

#include <stdio.h>
#include <string.h>

#define PATH_VARIABLE "TICKLINE_RING"
#define SIZE_VARIABLE "TICKLINE_RING_SIZE"
#define DEFAULT_FILE_BYTES (16 << 20)
#define LEAST_FILE_BYTES (64 << 10)
#define LAST_SUFFIX 99 // so that a program which crashes in a loop does not fill the disk
#define SUFFIX_BYTES 16
#define CALIBRATION_NS 1000000

static void say_no_file(const char *path, const char *cause)
{
    char line[640];
    snprintf(line, sizeof line, "tickline: no ring is kept in %.400s: %.160s\n", path, cause);
    tkl_system_say(line);
}

// Such as 64M, 64MB or 64MiB. 0 if it is no size that a file may have.
static size_t parse_file_size(const char *text)
{
    uint64_t size = 0;
    for (; *text >= '0' && *text <= '9' && size <= TKL_WIRE_FILE_MOST_BYTES; text++)
        size = size * 10 + (uint64_t)(*text - '0');
    static const char units[] = "KkMmGg";
    const char *unit = *text ? strchr(units, *text) : NULL;
    if (unit && size <= TKL_WIRE_FILE_MOST_BYTES) {
        size <<= 10 * ((unit - units) / 2 + 1);
        text += text[1] == 'i' ? 2 : 1;
    }
    text += *text == 'B';
    return !*text && size >= LEAST_FILE_BYTES && size <= TKL_WIRE_FILE_MOST_BYTES ? (size_t)size
                                                                                  : 0;
}

bool tkl_ring_wish_from_environment(struct tkl_ring_wish *wish)
{
    const char *path = tkl_system_setting(PATH_VARIABLE);
    if (!path || !*path)
        return false;
    const char *size = tkl_system_setting(SIZE_VARIABLE);
    const char *clock = tkl_system_setting(TKL_WIRE_CLOCK_VARIABLE);
    wish->size_bytes = size && *size ? parse_file_size(size) : DEFAULT_FILE_BYTES;
    wish->system_clock = (clock && strcmp(clock, "system") == 0) || !tkl_system_counter_is_steady();
    if (!wish->size_bytes)
        say_no_file(path, SIZE_VARIABLE " must be from 64K to 1G");
    else if (!tkl_system_path_setting(PATH_VARIABLE, wish->path, sizeof wish->path - SUFFIX_BYTES))
        say_no_file(path, "its full path is too long, or cannot be found");
    else
        return true;
    return false;
}

struct tkl_wire_reading tkl_ring_read_clocks(bool system_clock)
{
    if (!system_clock)
        return tkl_wire_read_clocks(tkl_system_clock_ns);
    uint64_t ns = tkl_system_clock_ns();
    return (struct tkl_wire_reading){ns, ns};
}

// Nothing is ever replaced: what is there may be a crash's ring, a parent's, or no ring at all.
static void *create_under_free_name(struct tkl_ring_wish *wish)
{
    char *suffix = wish->path + strlen(wish->path), cause[TKL_SYSTEM_CAUSE_BYTES];
    void *memory = tkl_system_create_file(wish->path, wish->size_bytes, cause);
    for (int number = 1; !memory && !*cause && number <= LAST_SUFFIX; number++) {
        snprintf(suffix, SUFFIX_BYTES, ".%d", number);
        memory = tkl_system_create_file(wish->path, wish->size_bytes, cause);
    }
    if (!memory) {
        say_no_file(wish->path, *cause ? cause : "it exists, as do all before it; remove some");
    } else if (*suffix) {
        char line[512];
        snprintf(line, sizeof line, "tickline: the ring's name is taken, so it is kept in %.400s\n",
                 wish->path);
        tkl_system_say(line);
    }
    *suffix = '\0';
    return memory;
}

struct tkl_ring_file *tkl_ring_file_create(struct tkl_ring_wish *wish)
{
    // Sites get a sixteenth, within limits, and the chunks start on a page.
    size_t all = wish->size_bytes / TKL_WIRE_CHUNK_BYTES;
    size_t most = TKL_WIRE_TABLE_BYTES / TKL_WIRE_CHUNK_BYTES;
    size_t front = all < 16 ? 1 : all / 16 < most ? all / 16 : most;
    struct tkl_ring_file *file = tkl_system_alloc(sizeof *file + all * sizeof *file->holds);
    if (!file) {
        say_no_file(wish->path, "out of memory");
        return NULL;
    }
    struct tkl_wire_reading first = tkl_ring_read_clocks(wish->system_clock), second;
    if (!(file->header = create_under_free_name(wish)))
        return NULL;
    do {
        second = tkl_ring_read_clocks(wish->system_clock);
    } while (second.ns - first.ns < CALIBRATION_NS && second.ticks - first.ticks < UINT32_MAX / 64);
    file->chunks = (char *)file->header + front * TKL_WIRE_CHUNK_BYTES;
    file->region_bytes = (uint32_t)(front * TKL_WIRE_CHUNK_BYTES - sizeof *file->header);
    file->chunk_count = (uint32_t)(all - front);
    *file->header = (struct tkl_wire_file){{0},
                                           TKL_WIRE_FILE_VERSION,
                                           tkl_system_process_id(),
                                           file->region_bytes,
                                           file->chunk_count,
                                           first,
                                           second};
    tkl_system_describe_origin(&file->header->origin);
    atomic_thread_fence(memory_order_release); // for a reader that has seen the magic
    memcpy(file->header->magic, TKL_WIRE_FILE_MAGIC, sizeof file->header->magic);
    return file;
}

// Each change of a hold pairs with the next, so a chunk's writers follow one another.
struct tkl_ring_hold tkl_ring_file_take(struct tkl_ring_file *file)
{
    uint64_t serial = ++file->serial;
    uint32_t count = file->chunk_count, first = file->oldest;
    for (uint32_t step = 0; step / 2 < count; step++) {
        uint32_t index = (first + step) % count;
        uint64_t hold = file->holds[index];
        if ((step < count ? !hold : hold % 2 == 0) &&
            atomic_compare_exchange_strong(&file->holds[index], &hold, 2 * serial + 1)) {
            // Only a hint, so another thread may have moved it since.
            atomic_compare_exchange_strong(&file->oldest, &first, index + 1);
            return (struct tkl_ring_hold){index, serial};
        }
    }
    return (struct tkl_ring_hold){0};
}

void tkl_ring_file_loosen(struct tkl_ring_file *file, struct tkl_ring_hold hold)
{
    if (hold.serial)
        file->holds[hold.index] = 2 * hold.serial;
}

void tkl_ring_file_release(struct tkl_ring_file *file, struct tkl_ring_hold hold)
{
    uint64_t loose = 2 * hold.serial;
    if (hold.serial)
        atomic_compare_exchange_strong(&file->holds[hold.index], &loose, 0);
}
