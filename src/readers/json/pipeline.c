#include "readers/json/pipeline.h"

#include "os/relay.h"
#include "readers/json/preamble.h"

struct slot {
    struct tkl_json_piece piece;
    bool guesses; // that the piece starts with an event
};

struct source {
    struct tkl_relay relay;
    struct tkl_input *input;
    size_t piece_bytes;
    struct tkl_buffer tail; // cut from the last piece
    struct tkl_json_document document;
};

static bool decode_slot(void *piece)
{
    struct slot *slot = piece;
    return tkl_json_text_mark(&slot->piece.text) &&
           (!slot->guesses || tkl_json_piece_decode(&slot->piece, 0));
}

static void deinit_slot(void *piece)
{
    tkl_json_piece_deinit(&((struct slot *)piece)->piece);
}

// The brace that opens the object of the last `"ph"`, else the end. Only a guess: it takes no
// account of strings.
static size_t guess_last_event(const uint8_t *text, size_t size)
{
    struct tkl_str key = TKL_STR("\"ph\"");
    size_t at = size;
    while (at >= key.size && memcmp(text + at - key.size, key.data, key.size) != 0)
        at--;
    for (int depth = at < key.size ? 0 : 1; depth && at--;) {
        depth += (text[at] == '}') - (text[at] == '{');
        if (!depth)
            return at;
    }
    return size;
}

static bool fill(struct tkl_relay *relay, void *piece, struct tkl_error *err)
{
    struct source *source = (struct source *)relay;
    struct slot *slot = piece;
    struct tkl_buffer *text = &slot->piece.text.bytes;
    slot->guesses = source->tail.size > 0;
    text->size = 0;
    tkl_buffer_put_str(text, tkl_buffer_str(&source->tail));
    uint8_t *fresh = tkl_buffer_reserve(text, source->piece_bytes);
    size_t got;
    if (!fresh || source->tail.failed)
        return tkl_fail_memory(err);
    if (!tkl_input_read_fully(source->input, fresh, source->piece_bytes, &got, err))
        return false;
    slot->piece.is_last = relay->filled_last = got < source->piece_bytes;
    size_t cut = relay->filled_last ? got : guess_last_event(fresh, got);
    text->size += cut;
    source->tail.size = 0;
    tkl_buffer_put(&source->tail, fresh + cut, got - cut);
    return true;
}

static bool take(struct tkl_relay *relay, void *piece, struct tkl_error *err)
{
    struct tkl_json_document *document = &((struct source *)relay)->document;
    struct slot *slot = piece;
    tkl_json_document_take(document, &slot->piece, slot->guesses);
    relay->stopped = document->stopped;
    return tkl_builder_check(document->builder, err);
}

bool tkl_json_read(struct tkl_input *input, size_t piece_bytes, struct tkl_json_consumer *consumer,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    struct source source = {{sizeof(struct slot), fill, decode_slot, take, deinit_slot},
                            input,
                            piece_bytes,
                            .document = {consumer, builder, .ftrace.bytes.builder = builder}};
    struct tkl_json_document *document = &source.document;
    tkl_json_find_start(tkl_input_head(input), &document->preamble_bytes);
    bool ok = tkl_relay_run(&source.relay, err) &&
              (document->stopped || tkl_json_document_finish(document, err));
    tkl_buffer_deinit(&source.tail);
    tkl_json_document_deinit(document);
    return ok;
}
