#include "readers/json/pipeline.h"

#include "os/pool.h"
#include "readers/json/preamble.h"

#define SLOTS_PER_WORKER 3

// A worker has a slot from when it is submitted until it is waited for.
struct slot {
    struct tkl_task task;
    struct tkl_strand strand;
    struct tkl_json_piece piece;
    bool guesses; // that the piece starts with an event
    bool has_memory;
};

struct source {
    struct tkl_input *input;
    size_t piece_bytes;
    struct tkl_buffer tail; // cut from the last piece
    bool ended;
};

static void decode_slot(struct tkl_task *task)
{
    struct slot *slot = (struct slot *)task;
    slot->has_memory = tkl_json_text_mark(&slot->piece.text) &&
                       (!slot->guesses || tkl_json_piece_decode(&slot->piece, 0));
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

static bool fill(struct slot *slot, struct source *source, struct tkl_error *err)
{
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
    slot->piece.is_last = source->ended = got < source->piece_bytes;
    size_t cut = source->ended ? got : guess_last_event(fresh, got);
    text->size += cut;
    source->tail.size = 0;
    tkl_buffer_put(&source->tail, fresh + cut, got - cut);
    return true;
}

static bool run(struct source *source, struct tkl_pool *pool, struct slot *slots, size_t count,
                struct tkl_json_document *document, struct tkl_error *err)
{
    for (size_t filled = 0, taken = 0; !source->ended || taken < filled; taken++) {
        for (; !source->ended && filled < taken + count; filled++) {
            struct slot *slot = &slots[filled % count];
            if (!fill(slot, source, err))
                return false;
            slot->task.run = decode_slot;
            tkl_pool_submit(pool, &slot->strand, &slot->task);
        }
        struct slot *slot = &slots[taken % count];
        tkl_pool_wait(pool, &slot->strand);
        if (tkl_builder_allocated(document->builder, slot->has_memory))
            tkl_json_document_take(document, &slot->piece, slot->guesses);
        if (!tkl_builder_check(document->builder, err))
            return false;
        if (document->stopped)
            return true;
    }
    return tkl_json_document_finish(document, err);
}

bool tkl_json_read(struct tkl_input *input, size_t piece_bytes, struct tkl_json_consumer *consumer,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_json_document document = {consumer, builder};
    tkl_json_find_start(tkl_input_head(input), &document.preamble_bytes);
    struct source source = {input, piece_bytes};
    size_t count = SLOTS_PER_WORKER * tkl_worker_count();
    struct slot *slots = calloc(count, sizeof *slots);
    struct tkl_pool *pool = tkl_pool_create();
    bool ok =
        slots && pool ? run(&source, pool, slots, count, &document, err) : tkl_fail_memory(err);
    tkl_pool_destroy(pool);
    for (size_t i = 0; slots && i < count; i++)
        tkl_json_piece_deinit(&slots[i].piece);
    free(slots);
    tkl_buffer_deinit(&source.tail);
    tkl_json_document_deinit(&document);
    return ok;
}
