#include "readers/wrappers/zip.h"

#include <stdlib.h>
#include <zip.h>
#include <zlib.h>

#include "base/buffer.h"
#include "os/library.h"
#include "readers/expansion.h"

// clang-format off
#define FUNCTIONS(X) \
    X(zip_discard) X(zip_error_code_zip) X(zip_error_fini) \
    X(zip_error_init) X(zip_error_strerror) X(zip_fclose) \
    X(zip_file_get_error) X(zip_fopen_index) X(zip_fread) \
    X(zip_get_error) X(zip_get_name) X(zip_get_num_entries) \
    X(zip_open_from_source) X(zip_source_filep_create) X(zip_source_free)
// clang-format on
TKL_LIBRARY(libzip, TKL_LIBZIP_FILE, FUNCTIONS);

struct tkl_zip {
    zip_t *archive;
    size_t users;
    char *name;
    int64_t source_bytes, expanded_bytes; // of all members, which may share their data
};

struct member {
    struct tkl_decoder decoder;
    struct tkl_zip *zip;
    zip_file_t *file;
};

static bool fail_zip(zip_error_t *cause, enum tkl_error_kind kind, const char *what,
                     struct tkl_error *err)
{
    int code = libzip.zip_error_code_zip(cause);
    if (code == ZIP_ER_MEMORY || (code == ZIP_ER_ZLIB && cause->sys_err == Z_MEM_ERROR))
        return tkl_fail_memory(err);
    return tkl_fail(err, kind, TKL_NO_OFFSET, "%s: %s", what, libzip.zip_error_strerror(cause));
}

static zip_t *open_archive(struct tkl_input *input, struct tkl_error *err)
{
    struct tkl_file file;
    FILE *stream = libzip_load(err) && tkl_input_take_file(input, &file, err)
                       ? tkl_file_into_stream(&file, err)
                       : NULL;
    if (!stream)
        return NULL;
    zip_error_t cause;
    libzip.zip_error_init(&cause);
    zip_source_t *source = libzip.zip_source_filep_create(stream, 0, -1, &cause);
    zip_t *archive = source ? libzip.zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!archive)
        fail_zip(&cause, TKL_ERROR_MALFORMED, "the zip archive is cut short or damaged", err);
    if (!source)
        fclose(stream);
    else if (!archive)
        libzip.zip_source_free(source);
    libzip.zip_error_fini(&cause);
    return archive;
}

struct tkl_zip *tkl_zip_open(struct tkl_input *input, struct tkl_error *err)
{
    struct tkl_zip *zip = calloc(1, sizeof *zip);
    if (!zip) {
        tkl_fail_memory(err);
        return NULL;
    }
    zip->users = 1;
    zip->name = strdup(tkl_input_name(input));
    bool ok = zip->name ? (zip->archive = open_archive(input, err)) != NULL : tkl_fail_memory(err);
    zip->source_bytes = tkl_input_source_bytes(input);
    if (ok)
        return zip;
    tkl_zip_release(zip);
    return NULL;
}

void tkl_zip_release(struct tkl_zip *zip)
{
    if (!zip || --zip->users)
        return;
    if (zip->archive)
        libzip.zip_discard(zip->archive);
    free(zip->name);
    free(zip);
}

size_t tkl_zip_count(const struct tkl_zip *zip)
{
    return (size_t)libzip.zip_get_num_entries(zip->archive, 0);
}

const char *tkl_zip_file_name(const struct tkl_zip *zip, size_t index)
{
    const char *path = libzip.zip_get_name(zip->archive, index, 0);
    const char *slash = path ? strrchr(path, '/') : "/";
    return slash ? slash + 1 : path;
}

static bool read_member(struct tkl_decoder *decoder, void *data, size_t size, size_t *got,
                        struct tkl_error *err)
{
    struct member *member = (struct member *)decoder;
    zip_int64_t count = libzip.zip_fread(member->file, data, size);
    *got = count < 0 ? 0 : (size_t)count;
    member->zip->expanded_bytes += (int64_t)*got;
    return count >= 0
               ? tkl_expansion_check(member->zip->expanded_bytes, member->zip->source_bytes, err)
               : fail_zip(libzip.zip_file_get_error(member->file), TKL_ERROR_MALFORMED,
                          "the zip data is damaged", err);
}

static void destroy_member(struct tkl_decoder *decoder)
{
    struct member *member = (struct member *)decoder;
    libzip.zip_fclose(member->file);
    tkl_zip_release(member->zip);
    free(member);
}

struct tkl_input *tkl_zip_open_member(struct tkl_zip *zip, size_t index, struct tkl_error *err)
{
    const char *path = libzip.zip_get_name(zip->archive, index, 0);
    struct tkl_buffer name = {0};
    tkl_buffer_printf(&name, "%s:%s%c", zip->name, path ? path : "", '\0');
    struct member *member = name.failed ? NULL : calloc(1, sizeof *member);
    zip_file_t *file = member ? libzip.zip_fopen_index(zip->archive, index, 0) : NULL;
    struct tkl_input *input = NULL;
    if (file) {
        zip->users++;
        *member = (struct member){
            {read_member, destroy_member, .source_bytes = zip->source_bytes}, zip, file};
        input = tkl_input_open_decoder(&member->decoder, (const char *)name.data, err);
    } else if (member) {
        fail_zip(libzip.zip_get_error(zip->archive), TKL_ERROR_UNSUPPORTED, "cannot open", err);
        tkl_error_name_file(err, (const char *)name.data);
        free(member);
    } else {
        tkl_fail_memory(err);
    }
    tkl_buffer_deinit(&name);
    return input;
}
