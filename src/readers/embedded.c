#include "readers/embedded.h"

struct playback {
    struct tkl_decoder decoder;
    struct tkl_sorter *bytes;
    struct tkl_str unread;
    bool ended;
};

void tkl_embedded_deinit(struct tkl_embedded *embedded)
{
    tkl_sorter_deinit(&embedded->bytes);
}

void tkl_embedded_add(struct tkl_embedded *embedded, struct tkl_str bytes)
{
    if (bytes.size) // equal keys keep their order
        tkl_sorter_add(&embedded->bytes, (struct tkl_sort_key){0}, bytes, TKL_STR(""));
}

static bool play(struct tkl_decoder *decoder, void *data, size_t size, size_t *got,
                 struct tkl_error *err)
{
    struct playback *playback = (struct playback *)decoder;
    struct tkl_sort_key key;
    if (!playback->unread.size && !playback->ended)
        playback->ended = !tkl_sorter_next(playback->bytes, &key, &playback->unread);
    *got = playback->ended ? 0 : TKL_MIN(size, playback->unread.size);
    if (*got)
        memcpy(data, playback->unread.data, *got);
    playback->unread = tkl_str_skip(playback->unread, *got);
    return tkl_builder_check(playback->bytes->builder, err);
}

static void keep(struct tkl_decoder *decoder)
{
    (void)decoder;
}

bool tkl_embedded_read(struct tkl_embedded *embedded, const struct tkl_reader *reader,
                       struct tkl_record_sink *sink, struct tkl_error *err)
{
    if (!embedded->bytes.count || (sink && sink->stopped))
        return true;
    struct tkl_builder *builder = embedded->bytes.builder;
    struct playback playback = {{play, keep}, &embedded->bytes};
    struct tkl_input *input = tkl_input_open_decoder(&playback.decoder, reader->format, err);
    embedded->was_readable =
        input && (sink ? reader->dump(input, sink, builder, err)
                       : reader->import(input, &(struct tkl_read_options){0}, builder, err));
    tkl_input_close(input);
    return embedded->was_readable || !tkl_error_blames_machine(err);
}
