#include "model/clocks.h"

#include <string.h>

// These keep the cost of a snapshot and of a search constant.
enum {
    HUBS = 8,         // a snapshot links each of its clocks with its first few
    LATEST_FEW = 64,  // how far back a snapshot that comes late is still put in its place
    MOST_STEPS = 256, // links that a search follows
};

struct pair {
    int64_t from_ns, to_ns;
};

// Links are known by their index + 1. Those that leave one clock form a list, oldest first.
struct tkl_clock_link {
    uint64_t to;
    size_t next, last; // `last` is kept in the first of the list
    bool backwards;
    TKL_ARRAY(struct pair) pairs; // in order
};

void tkl_clocks_deinit(struct tkl_clocks *clocks)
{
    for (size_t i = 0; i < clocks->links.count; i++)
        free(clocks->links.items[i].pairs.items);
    free(clocks->links.items);
    tkl_map_deinit(&clocks->link_of);
    tkl_map_deinit(&clocks->first_link);
    *clocks = (struct tkl_clocks){0};
}

static struct tkl_clock_link *link_at(const struct tkl_clocks *clocks, size_t number)
{
    return number ? &clocks->links.items[number - 1] : NULL;
}

static struct tkl_clock_link *add_link(struct tkl_clocks *clocks, uint64_t from, uint64_t to)
{
    size_t number = clocks->links.count + 1;
    if (!tkl_array_push(&clocks->links, (struct tkl_clock_link){.to = to, .last = number}))
        return NULL;
    struct tkl_clock_link *first = link_at(clocks, tkl_map_get(&clocks->first_link, from, 0));
    if (first) {
        clocks->links.items[first->last - 1].next = number;
        first->last = number;
    }
    bool ok = (first || tkl_map_set(&clocks->first_link, from, 0, number)) &&
              tkl_map_set(&clocks->link_of, from, to, number);
    return ok ? link_at(clocks, number) : NULL;
}

static bool add_pair(struct tkl_clocks *clocks, struct tkl_clock_reading from,
                     struct tkl_clock_reading to)
{
    size_t number = tkl_map_get(&clocks->link_of, from.clock, to.clock);
    struct tkl_clock_link *link =
        number ? &clocks->links.items[number - 1] : add_link(clocks, from.clock, to.clock);
    if (!link || !tkl_array_reserve(&link->pairs, link->pairs.count + 1))
        return false;
    struct pair *pairs = link->pairs.items;
    size_t count = link->pairs.count, at = count;
    for (; at && pairs[at - 1].from_ns > from.ns; at--) {
        // If both clocks are behind, the snapshot is merely out of order.
        link->backwards |= pairs[at - 1].to_ns < to.ns;
        if (count - at == LATEST_FEW)
            return true;
    }
    memmove(pairs + at + 1, pairs + at, (link->pairs.count++ - at) * sizeof *pairs);
    pairs[at] = (struct pair){from.ns, to.ns};
    return true;
}

bool tkl_clocks_add_snapshot(struct tkl_clocks *clocks, const struct tkl_clock_reading *readings,
                             size_t count)
{
    clocks->snapshot_count++;
    for (size_t i = 0; i < count; i++) {
        for (size_t hub = 0; hub < TKL_MIN(i, HUBS); hub++) {
            if (readings[i].clock != readings[hub].clock &&
                !(add_pair(clocks, readings[i], readings[hub]) &&
                  add_pair(clocks, readings[hub], readings[i])))
                return false;
        }
    }
    return true;
}

bool tkl_clocks_pair(const struct tkl_clocks *clocks, uint64_t from, uint64_t to, size_t index,
                     int64_t *from_ns, int64_t *to_ns)
{
    const struct tkl_clock_link *link = link_at(clocks, tkl_map_get(&clocks->link_of, from, to));
    if (!link || index >= link->pairs.count)
        return false;
    *from_ns = link->pairs.items[index].from_ns;
    *to_ns = link->pairs.items[index].to_ns;
    return true;
}

static bool is_usable(const struct tkl_clock_link *link)
{
    return link && link->pairs.count && !link->backwards;
}

// Adds a link's offset to the answer, and narrows it to the times that have the same one.
static void cross(const struct tkl_clock_link *link, int64_t ns, struct tkl_clock_cache *cache)
{
    const struct pair *pairs = link->pairs.items;
    TKL_BISECT(low, link->pairs.count - 1, pairs[at + 1].from_ns > ns + cache->offset_ns)
    size_t next = low + 1;
    if (low)
        cache->first_ns = TKL_MAX(cache->first_ns, pairs[low].from_ns - cache->offset_ns);
    if (next < link->pairs.count)
        cache->last_ns = TKL_MIN(cache->last_ns, pairs[next].from_ns - 1 - cache->offset_ns);
    cache->offset_ns += pairs[low].to_ns - pairs[low].from_ns;
}

struct step {
    uint64_t clock;
    const struct tkl_clock_link *link; // that led here
    const struct step *previous;
};

static void cross_chain(const struct step *step, int64_t ns, struct tkl_clock_cache *cache)
{
    if (!step->previous)
        return;
    cross_chain(step->previous, ns, cache);
    cross(step->link, ns, cache);
}

static bool was_reached(const struct step *steps, size_t count, uint64_t clock)
{
    while (count && steps[count - 1].clock != clock)
        count--;
    return count > 0;
}

// Breadth first.
void tkl_clocks_look_up(const struct tkl_clocks *clocks, struct tkl_clock_cache *cache,
                        uint64_t from, uint64_t to, int64_t ns)
{
    *cache = (struct tkl_clock_cache){from, to, clocks->snapshot_count, INT64_MIN, INT64_MAX};
    struct step steps[1 + MOST_STEPS];
    steps[0] = (struct step){from};
    for (size_t i = 0, count = 1, followed = 0; i < count; i++) {
        const struct tkl_clock_link *link =
            link_at(clocks, tkl_map_get(&clocks->link_of, steps[i].clock, to));
        if (is_usable(link)) {
            cross_chain(&(struct step){to, link, &steps[i]}, ns, cache);
            cache->found = true;
            return;
        }
        for (link = link_at(clocks, tkl_map_get(&clocks->first_link, steps[i].clock, 0));
             link && followed < MOST_STEPS; link = link_at(clocks, link->next), followed++) {
            if (is_usable(link) && !was_reached(steps, count, link->to))
                steps[count++] = (struct step){link->to, link, &steps[i]};
        }
    }
}
