#include "readers/input.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "readers/expansion.h"

struct tkl_input {
    char *name;
    struct tkl_file file;  // closed for memory
    struct tkl_str memory; // what is left of it
    struct tkl_decoder *decoder;
    bool is_folder;
    struct tkl_members members;
    struct tkl_error damage;
    size_t piece_bytes;
    tkl_progress_fn *progress;
    void *context;
    int64_t done_bytes;
    int64_t size_bytes; // of a file or of memory
    size_t head_size, head_used;
    char *head;
};

static bool read_decoded(struct tkl_input *input, void *data, size_t size, size_t *got,
                         struct tkl_error *err)
{
    *got = 0;
    bool ok = input->damage.kind || input->decoder->read(input->decoder, data, size, got, err);
    input->done_bytes += (int64_t)*got;
    if (ok)
        return tkl_expansion_check(input->done_bytes, tkl_input_source_bytes(input), err);
    if (!tkl_error_is_damage(err))
        return false;
    input->damage = *err;
    input->damage.offset = input->done_bytes;
    return true;
}

static bool read_source(struct tkl_input *input, void *data, size_t size, size_t *got,
                        struct tkl_error *err)
{
    if (input->decoder)
        return read_decoded(input, data, size, got, err);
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
    tkl_input_show_progress(input, input->done_bytes, input->file.size_bytes);
    return *got || tkl_file_check_end(&input->file, input->done_bytes, err);
}

static bool read_head(struct tkl_input *input, const char *name, struct tkl_error *err)
{
    input->name = strdup(name);
    input->head = malloc(TKL_INPUT_HEAD_BYTES);
    bool ok = (input->name && input->head) || tkl_fail_memory(err);
    for (size_t got = 1; ok && got && input->head_size < TKL_INPUT_HEAD_BYTES;
         input->head_size += got)
        ok = read_source(input, input->head + input->head_size,
                         TKL_INPUT_HEAD_BYTES - input->head_size, &got, err);
    return ok;
}

// Takes over `input`.
static struct tkl_input *start(struct tkl_input *input, const char *name, struct tkl_error *err)
{
    if (read_head(input, name, err))
        return input;
    tkl_input_close(input);
    return NULL;
}

static bool open_path(struct tkl_input *input, const char *path, struct tkl_error *err)
{
    input->is_folder = strcmp(path, "-") != 0 && tkl_file_is_folder(path);
    return input->is_folder ? tkl_members_add_folder(&input->members, path, err)
                            : tkl_file_open(&input->file, path, err);
}

struct tkl_input *tkl_input_open(const char *path, tkl_progress_fn *progress, void *context,
                                 struct tkl_error *err)
{
    struct tkl_input *input = calloc(1, sizeof *input);
    if (!(input ? open_path(input, path, err) : tkl_fail_memory(err))) {
        tkl_input_close(input);
        return NULL;
    }
    input->size_bytes = input->file.size_bytes;
    input->progress = progress;
    input->context = context;
    return start(input, input->is_folder ? path : input->file.path, err);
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
    input->size_bytes = (int64_t)bytes.size;
    input->piece_bytes = piece_bytes;
    return start(input, "memory", err);
}

struct tkl_input *tkl_input_open_folder(const char *name, struct tkl_error *err)
{
    struct tkl_input *input = calloc(1, sizeof *input);
    if (!input) {
        tkl_fail_memory(err);
        return NULL;
    }
    input->is_folder = true;
    return start(input, name, err);
}

static void close_decoder(struct tkl_decoder *decoder)
{
    struct tkl_input *from = decoder->from;
    decoder->destroy(decoder);
    tkl_input_close(from);
}

struct tkl_input *tkl_input_open_decoder(struct tkl_decoder *decoder, const char *name,
                                         struct tkl_error *err)
{
    struct tkl_input *input = calloc(1, sizeof *input);
    if (!input) {
        close_decoder(decoder);
        tkl_fail_memory(err);
        return NULL;
    }
    input->decoder = decoder;
    return start(input, name, err);
}

void tkl_input_swap(struct tkl_input *a, struct tkl_input *b)
{
    struct tkl_input held = *a;
    *a = *b;
    *b = held;
}

bool tkl_input_decode(struct tkl_input *input, struct tkl_decoder *decoder, struct tkl_error *err)
{
    struct tkl_input *from = decoder->from = calloc(1, sizeof *from);
    if (!from) {
        close_decoder(decoder);
        return tkl_fail_memory(err);
    }
    tkl_input_swap(input, from);
    input->decoder = decoder;
    return read_head(input, from->name, err);
}

const struct tkl_error *tkl_input_damage(const struct tkl_input *input)
{
    if (input->members.damage.kind)
        return &input->members.damage;
    const struct tkl_error *deeper =
        input->decoder && input->decoder->from ? tkl_input_damage(input->decoder->from) : NULL;
    return deeper || !input->damage.kind ? deeper : &input->damage;
}

void tkl_input_close(struct tkl_input *input)
{
    if (!input)
        return;
    tkl_file_close(&input->file);
    if (input->decoder)
        close_decoder(input->decoder);
    tkl_members_deinit(&input->members);
    free(input->head);
    free(input->name);
    free(input);
}

const char *tkl_input_name(const struct tkl_input *input)
{
    return input->name;
}

int64_t tkl_input_source_bytes(const struct tkl_input *input)
{
    while (input->decoder && input->decoder->from)
        input = input->decoder->from;
    return input->decoder ? input->decoder->source_bytes
                          : TKL_MAX(input->size_bytes, input->done_bytes);
}

struct tkl_members *tkl_input_members(struct tkl_input *input)
{
    return input->is_folder ? &input->members : NULL;
}

void tkl_input_show_progress(const struct tkl_input *input, int64_t done_bytes, int64_t total_bytes)
{
    if (input->progress)
        input->progress(input->context, done_bytes, total_bytes);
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
        return input->head_size < TKL_INPUT_HEAD_BYTES || read_source(input, data, size, got, err);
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
        char *name = strdup(input->name); // errors from here on are about the input
        if (!name) {
            tkl_fail_memory(err);
            break;
        }
        free(file->path);
        file->path = name;
        return true;
    }
    tkl_file_close(file);
    return false;
}
