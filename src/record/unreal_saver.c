#include "record/unreal_saver.h"

#include <stdlib.h>

#include "readers/utrace/reader.h"

#define PIECE_BYTES ((size_t)256 << 10)
#define STOP_CHECK_MS 50
// More than the system buffers for a connection, yet a game that floods cannot put off the end.
#define MAX_DRAINED_BYTES ((size_t)64 << 20)
// The oldest traces have no magic, and are known by their first declaration.
#define MAGIC_BYTES 4
#define MAX_DECLARATION_BYTES 4096

struct intake {
    struct tkl_unreal_saver *saver;
    char *piece;
    size_t drained_bytes;
};

// Waits for more bytes, and puts them after the first `kept`. Returns how many; 0 at the end.
static size_t receive(struct intake *in, size_t kept)
{
    const struct tkl_socket *socket = &in->saver->socket;
    for (size_t got; in->drained_bytes < MAX_DRAINED_BYTES;) {
        bool stopping = in->saver->stopping; // first, so that no byte sent before it is missed
        bool open = tkl_socket_receive(socket, in->piece + kept, PIECE_BYTES - kept, &got);
        in->drained_bytes += stopping ? got : 0;
        if (got || !open || stopping)
            return got;
        tkl_socket_wait(socket, 1, STOP_CHECK_MS);
    }
    return 0;
}

static bool may_become_trace(struct tkl_str head)
{
    return head.size < MAGIC_BYTES ||
           (head.size < MAX_DECLARATION_BYTES && tkl_str_starts(head, TKL_STR("\1\0\0\0")));
}

// Receives enough to show that this is a trace. Returns how much that was; 0 if it is none.
static size_t receive_head(struct intake *in)
{
    struct tkl_str head = {in->piece, 0};
    for (size_t got; may_become_trace(head) && (got = receive(in, head.size));) {
        head.size += got;
        if (tkl_utrace_has_magic(head))
            return head.size;
    }
    tkl_error_set(&in->saver->error, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, "%s, so it gets no file",
                  head.size ? "sent something that is not an Unreal trace" : "sent nothing");
    tkl_error_name_file(&in->saver->error, in->saver->socket.address);
    return 0;
}

static bool save(struct intake *in, struct tkl_error *err)
{
    struct tkl_unreal_saver *saver = in->saver;
    size_t size = receive_head(in);
    saver->is_trace = size > 0;
    if (size && !tkl_unreal_files_create(saver->files, &saver->file, err))
        return false;
    for (; size; size = receive(in, 0)) {
        if (!tkl_file_write_at(&saver->file, saver->saved_bytes, in->piece, size, err))
            return false;
        saver->saved_bytes += (int64_t)size;
    }
    return true;
}

static void run(void *context)
{
    struct tkl_unreal_saver *saver = context;
    struct intake in = {saver, malloc(PIECE_BYTES)};
    saver->failed = !(in.piece ? save(&in, &saver->error) : tkl_fail_memory(&saver->error));
    free(in.piece);
    tkl_socket_close(&saver->socket); // at once, or the game would block on it
    saver->ended = true;
}

bool tkl_unreal_saver_start(struct tkl_unreal_saver *saver, struct tkl_error *err)
{
    if (tkl_os_thread_start(&saver->thread, run, saver))
        return true;
    tkl_socket_close(&saver->socket);
    return tkl_fail(err, TKL_ERROR_NO_MEMORY, TKL_NO_OFFSET, "cannot start a thread for %s",
                    saver->socket.address);
}

void tkl_unreal_saver_deinit(struct tkl_unreal_saver *saver)
{
    tkl_os_thread_join(&saver->thread);
    tkl_file_close(&saver->file);
}
