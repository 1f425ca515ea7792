#include "readers/perfetto/sequence.h"

#define MAX_ID_STEP 16 // between ids that count as dense

enum {
    ENTRY_IID = 1,
    ENTRY_TEXT = 2,
    DEFAULT_TRACK_EVENT = 11,
    DEFAULT_CLOCK_ID = 58,
    DEFAULT_TRACK_UUID = 11,
    DEFAULT_COUNTER_UUIDS = 31,
    DEFAULT_REAL_COUNTER_UUIDS = 45,
};

static const struct tkl_stat undefined = {
    "interned_data_missing", TKL_DATA_LOSS,
    "uses of an interned name or stack that its sequence never defined"};

struct tkl_sequence *tkl_sequences_find(struct tkl_sequences *sequences, uint32_t id)
{
    size_t number = tkl_map_get(&sequences->number_of, id, 0);
    if (number)
        return sequences->all.items[number - 1];
    struct tkl_sequence *sequence = malloc(sizeof *sequence);
    if (sequence && tkl_array_push(&sequences->all, sequence)) {
        *sequence =
            (struct tkl_sequence){sequences->system, id, .utid = TKL_NONE, .latest_ts = INT64_MIN,
                                  .losses = {sequences->system->builder}};
        if (tkl_map_set(&sequences->number_of, id, 0, sequences->all.count))
            return sequence;
    } else {
        free(sequence);
    }
    tkl_builder_allocated(sequences->system->builder, false);
    return NULL;
}

static void clear(struct tkl_sequence *sequence)
{
    tkl_map_deinit(&sequence->interned);
    tkl_map_deinit(&sequence->derived);
    tkl_buffer_deinit(&sequence->messages);
    sequence->defaults = (struct tkl_sequence_defaults){0};
    sequence->event_names.count = 0;
    sequence->has_bases = false;
}

void tkl_sequences_deinit(struct tkl_sequences *sequences)
{
    for (size_t i = 0; i < sequences->all.count; i++) {
        struct tkl_sequence *sequence = sequences->all.items[i];
        clear(sequence);
        free(sequence->event_names.items);
        free(sequence->clocks.items);
        free(sequence->tracks.items);
        free(sequence);
    }
    free(sequences->all.items);
    tkl_map_deinit(&sequences->number_of);
}

void tkl_counter_list_add(struct tkl_counter_list *list, struct tkl_field *field,
                          enum tkl_wire_type type)
{
    while (list->count < TKL_MAX_EXTRA_COUNTERS &&
           tkl_field_take(field, type, &list->items[list->count]))
        list->count++;
}

static void read_event_defaults(struct tkl_sequence_defaults *defaults, struct tkl_cursor in)
{
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == DEFAULT_TRACK_UUID) {
            defaults->track_uuid = field.value;
        } else if (field.number == DEFAULT_COUNTER_UUIDS) {
            tkl_counter_list_add(&defaults->counters, &field, TKL_WIRE_VARINT);
        } else if (field.number == DEFAULT_REAL_COUNTER_UUIDS) {
            tkl_counter_list_add(&defaults->real_counters, &field, TKL_WIRE_VARINT);
        }
    }
}

static void read_defaults(struct tkl_sequence_defaults *defaults, struct tkl_cursor in)
{
    *defaults = (struct tkl_sequence_defaults){0};
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == DEFAULT_CLOCK_ID)
            defaults->clock_id = (uint32_t)field.value;
        else if (field.number == DEFAULT_TRACK_EVENT)
            read_event_defaults(defaults, field.bytes);
    }
}

// What `interned` keeps for an entry, or 0 for a kind that nothing reads.
static uint64_t keep_entry(struct tkl_sequence *sequence, const struct tkl_field *entry)
{
    size_t place = sequence->messages.size;
    switch (entry->number) {
    case TKL_INTERNED_CATEGORY:
    case TKL_INTERNED_EVENT_NAME:
    case TKL_INTERNED_ANNOTATION_NAME:
    case TKL_INTERNED_FUNCTION_NAME:
    case TKL_INTERNED_MAPPING_PATH:
    case TKL_INTERNED_KERNEL_SYMBOL:
    case TKL_INTERNED_STRING_VALUE:
        return tkl_builder_intern(sequence->system->builder,
                                  tkl_message_text(entry->bytes, ENTRY_TEXT));
    case TKL_INTERNED_SOURCE_LOCATION:
    case TKL_INTERNED_FRAME:
    case TKL_INTERNED_CALLSTACK:
    case TKL_INTERNED_BUILD_ID:
    case TKL_INTERNED_MAPPING:
    case TKL_INTERNED_LOG_BODY:
        tkl_buffer_put_varint(&sequence->messages, tkl_cursor_left(&entry->bytes));
        tkl_buffer_put_str(&sequence->messages, tkl_field_text(entry));
        return tkl_builder_allocated(sequence->system->builder, !sequence->messages.failed)
                   ? place + 1
                   : 0;
    default:
        return 0;
    }
}

static bool add_entry(struct tkl_sequence *sequence, const struct tkl_field *entry)
{
    uint64_t iid = tkl_message_number(entry->bytes, ENTRY_IID), kept = keep_entry(sequence, entry);
    if (entry->number == TKL_INTERNED_EVENT_NAME &&
        iid < sequence->event_names.count + MAX_ID_STEP) {
        if (!tkl_array_extend(&sequence->event_names, iid + 1))
            return false;
        sequence->event_names.items[iid] = (tkl_name_id)kept;
    }
    return tkl_map_set(&sequence->interned, iid, entry->number, kept);
}

static void read_interned(struct tkl_sequence *sequence, struct tkl_cursor in)
{
    for (struct tkl_field entry; tkl_field_next(&in, &entry);)
        tkl_builder_allocated(sequence->system->builder, add_entry(sequence, &entry));
    if (in.failed)
        tkl_perfetto_malformed(sequence->system, sequence->offset, "InternedData");
}

void tkl_sequence_update(struct tkl_sequence *sequence, const struct tkl_packet *packet)
{
    if (packet->flags & TKL_PACKET_CLEARS_STATE) {
        clear(sequence);
        sequence->valid = true;
    } else if (packet->flags & TKL_PACKET_FOLLOWS_LOSS) {
        sequence->valid = sequence->has_bases = false;
    }
    if (!(packet->flags & TKL_PACKET_ADDS_STATE))
        return;
    struct tkl_cursor in = tkl_cursor_of(packet->bytes);
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.number == TKL_PACKET_DEFAULTS)
            read_defaults(&sequence->defaults, field.bytes);
        else if (field.number == TKL_PACKET_INTERNED_DATA)
            read_interned(sequence, field.bytes);
    }
}

void tkl_sequence_lacks(const struct tkl_sequence *sequence, enum tkl_interned field, uint64_t iid)
{
    tkl_builder_report(sequence->system->builder, &undefined, 1, sequence->offset,
                       "sequence %u has no id %llu in field %d of its interned data", sequence->id,
                       (unsigned long long)iid, (int)field);
}

bool tkl_sequence_message(const struct tkl_sequence *sequence, enum tkl_interned field,
                          uint64_t iid, struct tkl_cursor *message)
{
    size_t place = tkl_map_get(&sequence->interned, iid, field);
    if (!place) {
        if (iid)
            tkl_sequence_lacks(sequence, field, iid);
        return false;
    }
    struct tkl_cursor in =
        tkl_cursor_of(tkl_str_skip(tkl_buffer_str(&sequence->messages), place - 1));
    *message = tkl_cursor_take(&in, tkl_cursor_varint(&in));
    return true;
}
