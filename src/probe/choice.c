#include "probe/choice.h"

#include <string.h>

bool tkl_choice_from_environment(struct tkl_probe_choice *choice)
{
    const char *name = tkl_system_setting(TKL_WIRE_RECORDER_VARIABLE);
    if (!name || !*name || strlen(name) >= sizeof choice->recorder)
        return false;
    memcpy(choice->recorder, name, strlen(name) + 1);
    const char *clock = tkl_system_setting(TKL_WIRE_CLOCK_VARIABLE);
    choice->system_clock = clock && strcmp(clock, TKL_WIRE_COUNTER_NAME) != 0;
    return true;
}

bool tkl_choice_from_offer(struct tkl_probe_choice *choice, const struct tkl_wire_offer *offer)
{
    // Pairs with the recorder's store, which follows the rest of the offer.
    uint32_t number = atomic_load(&offer->number);
    if (!number || (offer->only_pid && offer->only_pid != tkl_system_process_id()))
        return false;
    memcpy(choice->recorder, offer->recorder, sizeof choice->recorder - 1);
    choice->system_clock = strncmp(offer->clock, TKL_WIRE_COUNTER_NAME, sizeof offer->clock) != 0;
    atomic_thread_fence(memory_order_acquire); // the copies come before the second look
    choice->offer = offer;
    choice->number = number;
    return !tkl_choice_is_withdrawn(choice);
}

bool tkl_choice_is_withdrawn(const struct tkl_probe_choice *choice)
{
    return choice->offer && atomic_load(&choice->offer->number) != choice->number;
}
