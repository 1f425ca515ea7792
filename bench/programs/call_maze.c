// call_maze SECONDS: spends that much CPU time in an irregular call graph, for a profiler to
// sample.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/random.h"

enum {
    MOST_DEPTH = 24
};

typedef uint64_t room_fn(uint64_t *random, unsigned depth);

// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ROOMS(X) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06)
#define DECLARE(n) static room_fn room_##n;
#define LIST(n) room_##n,
ROOMS(DECLARE)
static room_fn *const rooms[] = {ROOMS(LIST)};
// clang-format on

// As in real programs, a function mostly calls the same one, and now and then another.
static TKL_INLINE uint64_t visit(unsigned number, uint64_t *random, unsigned depth)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < number; i++)
        sum += tkl_random(random);
    if (depth == MOST_DEPTH || !tkl_random_below(random, 16))
        return sum;
    unsigned next = 5 * number + 1 + !tkl_random_below(random, 12);
    return sum + rooms[next % TKL_COUNT_OF(rooms)](random, depth + 1);
}

#define DEFINE(n)                                              \
    static uint64_t room_##n(uint64_t *random, unsigned depth) \
    {                                                          \
        return visit(n, random, depth);                        \
    }
ROOMS(DEFINE)

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    uint64_t random = 1, sum = 0;
    while ((double)clock() < seconds * CLOCKS_PER_SEC) {
        for (int i = 0; i < 1000; i++)
            sum += rooms[tkl_random_below(&random, 4)](&random, 0);
    }
    printf("%llu\n", (unsigned long long)sum);
    return 0;
}
