#include "record/linux/perf/binaries.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"

#define MOMENT_NS 2000000
#define VDSO "[vdso]"

static const struct tkl_stat unreadable = {
    "perf_modules_unreadable", TKL_INFO,
    "sampled modules that were replaced, or could not be read, and so have no function names"};

static bool is_same_file(const struct tkl_file_identity *a, const struct tkl_file_identity *b)
{
    return a->inode == b->inode && a->generation == b->generation &&
           a->modified_ns == b->modified_ns;
}

// The kernel gives every 64-bit process the same one, so ours will do.
static bool open_vdso(struct tkl_elf *elf)
{
    const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(*-int-to-ptr)
    int copy = image ? memfd_create(VDSO, MFD_CLOEXEC) : -1;
    if (copy < 0)
        return false;
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    bool ok = write(copy, image, size) == (ssize_t)size && tkl_elf_open(elf, path);
    close(copy);
    return ok;
}

static bool open_code(struct tkl_perf_binary *binary)
{
    if (strcmp(binary->path, VDSO) == 0)
        return open_vdso(&binary->code);
    struct tkl_file_identity now;
    return tkl_file_identify(binary->path, &now) && is_same_file(&now, &binary->identity) &&
           tkl_elf_open(&binary->code, binary->path);
}

static bool open_debug_file(struct tkl_perf_binary *binary)
{
    struct tkl_str id = binary->code.build_id;
    if (binary->code.has_all_symbols || !id.size)
        return false;
    struct tkl_buffer path = {0};
    tkl_buffer_printf(&path, "/usr/lib/debug/.build-id/%02x/", (uint8_t)id.data[0]);
    tkl_text_put_hex(&path, tkl_str_skip(id, 1));
    tkl_buffer_printf(&path, ".debug%c", 0);
    bool found = !path.failed && tkl_elf_open(&binary->debug, tkl_buffer_str(&path).data) &&
                 binary->debug.has_all_symbols && tkl_str_equal(binary->debug.build_id, id);
    tkl_buffer_deinit(&path);
    return found;
}

static void read_binary(void *context)
{
    struct tkl_perf_binaries *binaries = context;
    struct tkl_perf_binary *binary = binaries->reading;
    binary->is_open = open_code(binary);
    if (binary->is_open) {
        struct tkl_elf *symbols = open_debug_file(binary) ? &binary->debug : &binary->code;
        tkl_builder_allocated(binaries->builder, tkl_elf_read_functions(symbols));
        binary->symbols = symbols;
        if (binaries->wants_tables)
            binary->unwind_table = tkl_unwind_table_open(&binary->code);
        if (!symbols->has_all_symbols)
            tkl_elf_read_starts(&binary->code);
    }
    tkl_elf_leave_file(&binary->code);
    tkl_elf_leave_file(&binary->debug);
    tkl_mutex_lock(&binaries->mutex);
    binaries->is_done = true;
    tkl_condition_wake_one(&binaries->done);
    tkl_mutex_unlock(&binaries->mutex);
}

bool tkl_perf_binaries_read(struct tkl_perf_binaries *binaries, struct tkl_perf_binary *binary)
{
    if (binary->is_read)
        return true;
    if (!binaries->reading) {
        binaries->reading = binary;
        binaries->is_done = false;
        if (!tkl_os_thread_start(&binaries->thread, read_binary, binaries)) {
            binaries->reading = NULL;
            return binary->is_read = true;
        }
    }
    tkl_mutex_lock(&binaries->mutex);
    if (!binaries->is_done)
        tkl_condition_wait_for(&binaries->done, &binaries->mutex, MOMENT_NS);
    bool is_done = binaries->is_done;
    tkl_mutex_unlock(&binaries->mutex);
    if (!is_done)
        return false;
    tkl_os_thread_join(&binaries->thread);
    binaries->reading->is_read = true;
    if (!binaries->reading->is_open)
        tkl_builder_report(binaries->builder, &unreadable, 1, TKL_NO_OFFSET, "%s",
                           binaries->reading->path);
    binaries->reading = NULL;
    return binary->is_read;
}

// Devices are not compared, as btrfs and overlays give `stat` their own. /proc has no generations.
static bool is_mapped_file(const char *path, const struct tkl_perf_mapped_file *mapped,
                           struct tkl_file_identity *identity)
{
    return tkl_file_identify(path, identity) && identity->inode == mapped->inode &&
           (!identity->generation || !mapped->generation ||
            identity->generation == mapped->generation);
}

// A process in a container, as games under Steam are, has paths of its own.
static tkl_name_id locate(struct tkl_builder *builder, const struct tkl_perf_mmap *mmap,
                          struct tkl_file_identity *identity)
{
    tkl_name_id path = tkl_builder_intern(builder, mmap->path);
    if (tkl_str_is(mmap->path, VDSO))
        return mmap->start > UINT32_MAX ? path : 0;
    if (!mmap->file.inode || !path)
        return 0;
    if (is_mapped_file(tkl_builder_text(builder, path).data, &mmap->file, identity))
        return path;
    path = tkl_builder_intern_printf(builder, "/proc/%" PRId64 "/root%.*s", mmap->pid,
                                     TKL_STR_ARGS(mmap->path));
    return path && is_mapped_file(tkl_builder_text(builder, path).data, &mmap->file, identity)
               ? path
               : 0;
}

struct tkl_perf_binary *tkl_perf_binaries_find(struct tkl_perf_binaries *binaries,
                                               const struct tkl_perf_mmap *mmap)
{
    struct tkl_builder *builder = binaries->builder;
    struct tkl_file_identity identity = {0};
    tkl_name_id path = binaries->has_libelf ? locate(builder, mmap, &identity) : 0;
    if (!path)
        return NULL;
    uint64_t place = tkl_map_get(&binaries->place_of_file, path, identity.inode);
    if (place && is_same_file(&binaries->list.items[place - 1]->identity, &identity))
        return binaries->list.items[place - 1];
    struct tkl_perf_binary *binary = calloc(1, sizeof *binary);
    if (!binary || !tkl_array_push(&binaries->list, binary)) {
        tkl_builder_allocated(builder, false);
        free(binary);
        return NULL;
    }
    *binary = (struct tkl_perf_binary){tkl_builder_text(builder, path).data, identity};
    tkl_builder_allocated(
        builder, tkl_map_set(&binaries->place_of_file, path, identity.inode, binaries->list.count));
    return binary;
}

void tkl_perf_binaries_deinit(struct tkl_perf_binaries *binaries)
{
    if (binaries->reading)
        tkl_os_thread_join(&binaries->thread);
    for (size_t i = 0; i < binaries->list.count; i++) {
        struct tkl_perf_binary *binary = binaries->list.items[i];
        tkl_unwind_table_close(binary->unwind_table);
        tkl_elf_close(&binary->code);
        tkl_elf_close(&binary->debug);
        free(binary);
    }
    free(binaries->list.items);
    tkl_map_deinit(&binaries->place_of_file);
}
