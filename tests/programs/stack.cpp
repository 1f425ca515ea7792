// Prints where it is loaded, and then its own stack, innermost first.
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>

extern "C" [[noreturn]] void print_stack()
{
    void *addresses[16];
    int count = backtrace(addresses, 16);
    Dl_info module;
    if (!count || !dladdr(addresses[0], &module))
        exit(1);
    printf("%p", module.dli_fbase);
    for (int i = 0; i < count; i++)
        printf(" %p", addresses[i]);
    exit(0);
}

// The call is its last instruction, so it would return into the next function.
static void leave()
{
    print_stack();
}

namespace game
{
void tick(int depth)
{
    if (depth)
        tick(depth - 1);
    leave();
}
} // namespace game

int main()
{
    game::tick(1);
}
