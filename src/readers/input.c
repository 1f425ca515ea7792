#include "readers/input.h"

#include <stdlib.h>

#include "base/buffer.h"

struct tkl_input {
    char *name;
    struct tkl_file file;  // closed for memory
    struct tkl_str memory; // what is left of it
    size_t piece_bytes;
    tkl_progress_fn *progress;
    void *context;
    int64_t done_bytes;
    size_t head_size, head_used;
    char head[TKL_INPUT_HEAD_BYTES];
};

static bool read_source(struct tkl_input *input, void *data, size_t size, size_t *got,
                        struct tkl_error *err)
{
    if (!input->file.path) {
        *got = TKL_MIN(size, input->memory.size);
        if (*got)
            memcpy(data, input->memory.data, *got);
        input->memory = tkl_str_skip(input->memory, *got);
        return true;
    }
    if (!tkl_file_read(&input->file, data, size, got, err))
        return false;
    input->done_bytes += (int64_t)*got;
    if (input->progress)
        input->progress(input->context, input->done_bytes, input->file.size_bytes);
    return true;
}

// Takes over `input`.
static struct tkl_input *start(struct tkl_input *input, const char *name, struct tkl_error *err)
{
    input->name = strdup(name);
    bool ok = input->name || tkl_fail_memory(err);
    for (size_t got = 1; ok && got && input->head_size < sizeof input->head;
         input->head_size += got)
        ok = read_source(input, input->head + input->head_size,
                         sizeof input->head - input->head_size, &got, err);
    if (ok)
        return input;
    tkl_input_close(input);
    return NULL;
}

struct tkl_input *tkl_input_open(const char *path, tkl_progress_fn *progress, void *context,
                                 struct tkl_error *err)
{
    struct tkl_input *input = calloc(1, sizeof *input);
    if (!(input ? tkl_file_open(&input->file, path, err) : tkl_fail_memory(err))) {
        free(input);
        return NULL;
    }
    input->progress = progress;
    input->context = context;
    return start(input, input->file.path, err);
}

struct tkl_input *tkl_input_open_memory(struct tkl_str bytes, size_t piece_bytes,
                                        struct tkl_error *err)
{
    struct tkl_input *input = calloc(1, sizeof *input);
    if (!input) {
        tkl_fail_memory(err);
        return NULL;
    }
    input->memory = bytes;
    input->piece_bytes = piece_bytes;
    return start(input, "memory", err);
}

void tkl_input_close(struct tkl_input *input)
{
    if (!input)
        return;
    tkl_file_close(&input->file);
    free(input->name);
    free(input);
}

const char *tkl_input_name(const struct tkl_input *input)
{
    return input->name;
}

struct tkl_str tkl_input_head(const struct tkl_input *input)
{
    return (struct tkl_str){input->head, input->head_size};
}

bool tkl_input_read(struct tkl_input *input, void *data, size_t size, size_t *got,
                    struct tkl_error *err)
{
    if (input->piece_bytes)
        size = TKL_MIN(size, input->piece_bytes);
    *got = TKL_MIN(size, input->head_size - input->head_used);
    if (!*got) // a short head was all there is, and a terminal would wait if asked again
        return input->head_size < sizeof input->head || read_source(input, data, size, got, err);
    memcpy(data, input->head + input->head_used, *got);
    input->head_used += *got;
    return true;
}

bool tkl_input_read_fully(struct tkl_input *input, void *data, size_t size, size_t *got,
                          struct tkl_error *err)
{
    *got = 0;
    for (size_t piece = 1; piece && *got < size; *got += piece) {
        if (!tkl_input_read(input, (char *)data + *got, size - *got, &piece, err))
            return false;
    }
    return true;
}

bool tkl_input_take_file(struct tkl_input *input, struct tkl_file *file, struct tkl_error *err)
{
    if (input->file.path && input->file.size_bytes >= 0) {
        *file = input->file;
        input->file = (struct tkl_file){0};
        return true;
    }
    if (!tkl_file_create_scratch(file, err))
        return false;
    char piece[64 << 10];
    size_t got;
    while (tkl_input_read(input, piece, sizeof piece, &got, err) &&
           tkl_file_write_at(file, file->size_bytes, piece, got, err)) {
        file->size_bytes += (int64_t)got;
        if (got)
            continue;
        free(file->path); // errors from here on are about the input
        file->path = strdup(input->name);
        return file->path || tkl_fail_memory(err);
    }
    tkl_file_close(file);
    return false;
}
