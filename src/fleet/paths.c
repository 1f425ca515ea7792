#include "fleet/paths.h"

#include "base/buffer.h"
#include "base/text.h"
#include "os/folder.h"
#include "os/path.h"
#include "readers/ctf/reader.h"

#define READ_BYTES 4096
#define MAX_LINE_BYTES ((size_t)128 << 10) // more than any system's longest path

// Folders.

struct search {
    tkl_path_visitor *visit;
    void *context;
    size_t root_size;
    struct tkl_buffer previous; // the last file's path, whose folders have been looked at
    size_t skipped_size;        // if one of those is dealt with as a whole, its part of that path
    struct tkl_buffer scratch;
};

// Valid until the next call. Empty when memory runs out.
static const char *join(struct search *search, struct tkl_str folder, const char *rest)
{
    search->scratch.size = 0;
    tkl_buffer_printf(&search->scratch, "%.*s%s%c", TKL_STR_ARGS(folder), rest, 0);
    return search->scratch.failed ? "" : (const char *)search->scratch.data;
}

// A file that fails to be read is taken to be, so that the trace's reader says why.
static bool is_ctf_metadata(const char *path)
{
    struct tkl_file file = {0};
    struct tkl_error err;
    char head[READ_BYTES];
    size_t got = 0;
    bool failed =
        tkl_file_open(&file, path, &err)
            ? file.size_bytes > 0 && !tkl_file_read_at(&file, 0, head, sizeof head, &got, &err)
            : err.kind == TKL_ERROR_NO_MEMORY;
    tkl_file_close(&file);
    return failed || (got && tkl_ctf_reader.recognize((struct tkl_str){head, got}));
}

// An LTTng session keeps a CTF trace for the kernel and for each user or process, which belong
// together.
static bool is_one_trace(struct search *search, struct tkl_str folder)
{
    return is_ctf_metadata(join(search, folder, "/metadata")) ||
           is_ctf_metadata(join(search, folder, "/kernel/metadata")) ||
           tkl_file_is_folder(join(search, folder, "/ust/uid")) ||
           tkl_file_is_folder(join(search, folder, "/ust/pid"));
}

// The walk tells only of files, so a folder is met in the path of its first one.
static bool visit_file(void *context, const char *path, const char *name, struct tkl_error *err)
{
    struct search *search = context;
    size_t shared = 0;
    while (shared < search->previous.size && (uint8_t)path[shared] == search->previous.data[shared])
        shared++;
    if (search->skipped_size && shared > search->skipped_size)
        return true;
    search->skipped_size = search->previous.size = 0;
    tkl_buffer_put_str(&search->previous, tkl_str_of(path));

    for (size_t end = TKL_MAX(shared, search->root_size + 1); path[end]; end++) {
        if (!tkl_path_is_separator(path[end]))
            continue;
        struct tkl_str folder = {path, end};
        bool is_hidden = tkl_path_name(join(search, folder, ""))[0] == '.';
        if (is_hidden || is_one_trace(search, folder)) {
            search->skipped_size = end;
            return is_hidden || search->visit(search->context, join(search, folder, ""), err);
        }
    }
    if (search->previous.failed || search->scratch.failed)
        return tkl_fail_memory(err);
    return name[0] == '.' || search->visit(search->context, path, err);
}

bool tkl_paths_in_folder(const char *folder, tkl_path_visitor *visit, void *context,
                         struct tkl_error *err)
{
    struct search search = {visit, context, strlen(folder)};
    bool ok = is_one_trace(&search, tkl_str_of(folder))
                  ? visit(context, folder, err)
                  : tkl_folder_walk(folder, visit_file, &search, err);
    tkl_buffer_deinit(&search.previous);
    tkl_buffer_deinit(&search.scratch);
    return ok;
}

// Lists.

static bool visit_line(struct tkl_buffer *line, tkl_path_visitor *visit, void *context,
                       struct tkl_error *err)
{
    tkl_buffer_put_u8(line, 0);
    const char *path = tkl_text_skip_byte_order_mark(tkl_buffer_str(line)).data;
    line->size = 0;
    if (line->failed)
        return tkl_fail_memory(err);
    return !path[strspn(path, " \t")] || visit(context, strcmp(path, "-") == 0 ? "./-" : path, err);
}

bool tkl_paths_in_list(struct tkl_file *list, tkl_path_visitor *visit, void *context,
                       struct tkl_error *err)
{
    struct tkl_buffer line = {0};
    int64_t offset = 0;
    bool ok = true;
    for (size_t got = 1; ok && got;) {
        uint8_t bytes[READ_BYTES];
        ok = tkl_file_read(list, bytes, sizeof bytes, &got, err);
        for (size_t i = 0; ok && i < got; i++, offset++) {
            if (bytes[i] == '\n' || bytes[i] == '\r') {
                ok = visit_line(&line, visit, context, err);
            } else if (bytes[i] && line.size < MAX_LINE_BYTES) {
                tkl_buffer_put_u8(&line, bytes[i]);
            } else {
                ok = tkl_fail(err, TKL_ERROR_MALFORMED, offset,
                              "%s; a list is UTF-8 text with a path on each line",
                              bytes[i] ? "the line is too long" : "found a NUL byte");
                tkl_error_name_file(err, list->path);
            }
        }
    }
    ok = ok && visit_line(&line, visit, context, err);
    tkl_buffer_deinit(&line);
    return ok;
}
