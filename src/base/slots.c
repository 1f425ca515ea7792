#include "base/slots.h"

#include <string.h>

#include "base/array.h"

void tkl_slots_deinit(struct tkl_slots *slots)
{
    tkl_map_deinit(&slots->index);
    free(slots->records);
    *slots = (struct tkl_slots){0};
}

static unsigned char *record_of(const struct tkl_slots *slots, size_t number)
{
    return slots->records + (number - 1) * slots->record_bytes;
}

void *tkl_slots_get(struct tkl_slots *slots, uint64_t a, uint64_t b, size_t record_bytes)
{
    void *found = tkl_slots_find(slots, a, b);
    if (found)
        return found;
    slots->record_bytes = record_bytes;
    size_t number = slots->first_free ? slots->first_free : slots->used + 1;
    if ((number > slots->capacity &&
         !tkl_array_grow(&slots->records, &slots->capacity, number, record_bytes)) ||
        !tkl_map_set(&slots->index, a, b, number))
        return NULL;
    if (slots->first_free)
        memcpy(&slots->first_free, record_of(slots, number), sizeof slots->first_free);
    else
        slots->used++;
    return memset(record_of(slots, number), 0, record_bytes);
}

void tkl_slots_remove(struct tkl_slots *slots, uint64_t a, uint64_t b)
{
    size_t number = tkl_map_get(&slots->index, a, b);
    if (!number)
        return;
    tkl_map_set(&slots->index, a, b, 0);
    memcpy(record_of(slots, number), &slots->first_free, sizeof slots->first_free);
    slots->first_free = number;
}

void *tkl_slots_next(const struct tkl_slots *slots, size_t *at)
{
    while (*at < slots->index.capacity) {
        size_t number = slots->index.slots[(*at)++].value;
        if (number)
            return record_of(slots, number);
    }
    return NULL;
}
