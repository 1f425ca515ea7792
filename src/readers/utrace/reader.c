// The life of a reader.
#include "readers/utrace/reader.h"
#include "readers/utrace/engine.h"
#include "readers/wrappers/wrappers.h"

#define DEFAULT_PATIENCE ((size_t)64 << 20)
#define MAX_PATIENCE ((size_t)1 << 31) // so that an array's size fits 32 bits
#define PIECE_BYTES ((size_t)128 << 10)

struct tkl_utrace *tkl_utrace_create(const struct tkl_utrace_options *options,
                                     struct tkl_error *err)
{
    struct tkl_utrace *reader = calloc(1, sizeof *reader);
    if (!reader) {
        tkl_fail_memory(err);
        return NULL;
    }
    size_t patience =
        options && options->patience_bytes ? options->patience_bytes : DEFAULT_PATIENCE;
    reader->ordering.patience = TKL_MIN(patience, MAX_PATIENCE);
    tkl_utrace_control_init(&reader->control);
    return reader;
}

void tkl_utrace_destroy(struct tkl_utrace *reader)
{
    if (!reader)
        return;
    tkl_utrace_retire_all(reader);
    tkl_utrace_transport_deinit(&reader->transport);
    tkl_utrace_order_deinit(&reader->ordering);
    tkl_utrace_control_deinit(&reader->control);
    tkl_utrace_contents_deinit(&reader->contents);
    free(reader->types.by_uid.items);
    free(reader->types.in_order.items);
    free(reader->routing.listeners.items);
    tkl_arena_deinit(&reader->arena);
    free(reader);
}

struct tkl_utrace_info tkl_utrace_get_info(const struct tkl_utrace *reader)
{
    struct tkl_utrace_info info = reader->info;
    tkl_utrace_order_describe(reader, &info);
    return info;
}

bool tkl_utrace_is_thread(const struct tkl_utrace *reader, uint32_t thread)
{
    return reader->info.protocol < TKL_UTRACE_PROTOCOL_UE5 ||
           (thread > TKL_UTRACE_IMPORTANT_STREAM && thread != TKL_UTRACE_REPLAY_STREAM);
}

bool tkl_utrace_wants_more(const struct tkl_utrace *reader)
{
    return reader->routing.active && !reader->out_of_memory;
}

bool tkl_utrace_feed(struct tkl_utrace *reader, const void *data, size_t size,
                     struct tkl_error *err)
{
    if (!tkl_utrace_transport_feed(reader, (struct tkl_str){data, size}, err)) {
        tkl_utrace_retire_all(reader);
        return false;
    }
    return !reader->out_of_memory || tkl_fail_memory(err);
}

bool tkl_utrace_finish(struct tkl_utrace *reader, struct tkl_error *err)
{
    bool ok = !tkl_utrace_wants_more(reader) || tkl_utrace_transport_finish(reader, err);
    if (tkl_utrace_wants_more(reader))
        tkl_utrace_order_finish(reader);
    tkl_utrace_retire_all(reader);
    return ok && (!reader->out_of_memory || tkl_fail_memory(err));
}

bool tkl_utrace_read_input(struct tkl_utrace *reader, struct tkl_input *input,
                           struct tkl_error *err)
{
    void *piece = malloc(PIECE_BYTES);
    bool ok = piece || tkl_fail_memory(err);
    for (size_t size = 1; ok && size && tkl_utrace_wants_more(reader);)
        ok = tkl_input_read(input, piece, PIECE_BYTES, &size, err) &&
             tkl_utrace_feed(reader, piece, size, err);
    free(piece);
    return ok && tkl_utrace_finish(reader, err);
}

bool tkl_utrace_analyze(const char *path, const struct tkl_utrace_analyzer *analyzer, void *context,
                        struct tkl_error *err)
{
    struct tkl_input *input = tkl_input_open(path, NULL, NULL, err);
    struct tkl_utrace *reader = input && tkl_input_unwrap(input, tkl_utrace_has_magic, err)
                                    ? tkl_utrace_create(NULL, err)
                                    : NULL;
    bool ok = reader && tkl_utrace_add(reader, analyzer, context, err) &&
              tkl_utrace_read_input(reader, input, err);
    if (input && tkl_input_damage(input)) {
        *err = *tkl_input_damage(input);
        ok = false;
    }
    if (!ok && input)
        tkl_error_name_file(err, tkl_input_name(input));
    tkl_utrace_destroy(reader);
    tkl_input_close(input);
    return ok;
}
