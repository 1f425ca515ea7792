#include "record/control.h"

#include <stdio.h>
#include <stdlib.h>

#include "os/clock.h"
#include "os/environment.h"

#define TRIES 3 // another recorder may hold a place for a moment, to clear it
#define NAP_NS 2000000

static uint32_t next_number(struct tkl_wire_control *page)
{
    return atomic_fetch_add(&page->changes, 1) % INT32_MAX + 1;
}

// If another recorder changes the page meanwhile, the exchange fails and we look again.
static void tell_probes(struct tkl_wire_control *page)
{
    int seen = atomic_load(&page->signal), next;
    do {
        bool any = false;
        for (size_t i = 0; i < TKL_WIRE_OFFERS; i++)
            any |= atomic_load(&page->offers[i].number) != 0;
        next = any ? (int)next_number(page) : 0;
    } while (!atomic_compare_exchange_strong(&page->signal, &seen, next));
}

// Clears dead recorders' offers on the way. NULL if those places are all taken.
static struct tkl_wire_offer *claim_one(struct tkl_control *control, size_t first, size_t end)
{
    struct tkl_wire_offer *claimed = NULL;
    for (size_t i = 0; i < TKL_WIRE_OFFERS; i++) {
        struct tkl_wire_offer *offer = &control->page->offers[i];
        bool wanted = !claimed && i >= first && i < end;
        if (!(wanted || atomic_load(&offer->number)) || !tkl_control_claim(control, i))
            continue;
        atomic_store(&offer->number, 0);
        if (wanted)
            claimed = offer;
        else
            tkl_control_release(control, i);
    }
    return claimed;
}

bool tkl_control_offer(struct tkl_control *control, const char *recorder, const char *clock,
                       int64_t pid, struct tkl_error *err)
{
    char *group = tkl_environment_get(TKL_WIRE_GROUP_VARIABLE);
    bool mapped = tkl_control_map(control, group, err);
    free(group);
    if (!mapped)
        return false;
    size_t last = TKL_WIRE_OFFERS - 1; // the place for all processes, which they look at last
    struct tkl_wire_offer *offer;
    for (int tries = 1; !(offer = claim_one(control, pid ? 0 : last, pid ? last : last + 1));
         tries++) {
        if (tries == TRIES)
            return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "%s",
                            pid ? "too many recordings are attached to processes already"
                                : "another recording of all your programs is running; stop it, or "
                                  "name one program with -- or --pid");
        tkl_sleep(NAP_NS);
    }
    offer->only_pid = (int32_t)pid;
    snprintf(offer->clock, sizeof offer->clock, "%s", clock);
    snprintf(offer->recorder, sizeof offer->recorder, "%s", recorder);
    atomic_store(&offer->number, next_number(control->page));
    control->offer = offer;
    tell_probes(control->page);
    return true;
}

void tkl_control_withdraw(struct tkl_control *control)
{
    if (!control->page)
        return;
    if (control->offer) {
        atomic_store(&control->offer->number, 0);
        tell_probes(control->page);
        tkl_control_release(control, (size_t)(control->offer - control->page->offers));
    }
    tkl_control_unmap(control);
    *control = (struct tkl_control){0};
}
