// Any bytes as an Unreal trace: through the public interface, whole and in pieces, which must
// deliver the same; and into the model.
#include <stdlib.h>

#include "readers/open.h"
#include "readers/utrace/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void mix(uint64_t *digest, const void *data, size_t size)
{
    *digest = *digest * 31 + tkl_checksum(data, size);
}

static bool on_event(void *context, const struct tkl_utrace_event *event)
{
    struct tkl_utrace_value cbor = tkl_utrace_cbor(event);
    const char *attached = tkl_utrace_text(event, tkl_utrace_attachment(event));
    mix(context, cbor.data, cbor.size_bytes);
    mix(context, attached, strlen(attached));
    mix(context, &event->offset, sizeof event->offset);
    return true;
}

static void on_warning(void *context, const struct tkl_utrace_warning *warning)
{
    mix(context, &warning->offset, sizeof warning->offset);
    mix(context, &warning->count, sizeof warning->count);
}

static uint64_t digest_of(const uint8_t *data, size_t size, size_t piece_bytes)
{
    static const struct tkl_utrace_route routes[] = {
        {NULL, NULL, on_event},
        {NULL, NULL, on_event, .flags = TKL_UTRACE_SCOPED},
    };
    static const struct tkl_utrace_analyzer analyzer = {routes, 2, .on_warning = on_warning};
    uint64_t digest = 0;
    struct tkl_error err;
    struct tkl_utrace *reader = tkl_utrace_create(&(struct tkl_utrace_options){1024}, &err);
    bool ok = reader && tkl_utrace_add(reader, &analyzer, &digest, &err);
    for (size_t at = 0; ok && at < size; at += piece_bytes)
        ok = tkl_utrace_feed(reader, data + at, TKL_MIN(piece_bytes, size - at), &err);
    if (ok)
        tkl_utrace_finish(reader, &err);
    tkl_utrace_destroy(reader);
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (digest_of(data, size, size) != digest_of(data, size, 3))
        abort();
    struct tkl_error err;
    struct tkl_input *input =
        tkl_input_open_memory((struct tkl_str){(const char *)data, size}, 0, &err);
    if (input)
        tkl_trace_destroy(tkl_trace_read(input, NULL, &err));
    tkl_input_close(input);
    return 0;
}
