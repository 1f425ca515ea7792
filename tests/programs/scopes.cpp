// Every way for a C++ zone to end.
#include <thread>

#include <tickline/probe.h>

namespace
{
struct Lifetime {
    Lifetime() noexcept
    {
        TKL_ZONE("constructor");
    }
    ~Lifetime()
    {
        TKL_ZONE("destructor");
    }
} global;

template <typename T> void raise_error(T error)
{
    TKL_ZONE(__func__);
    throw error;
}
} // namespace

int main()
{
    TKL_ZONE("main");
    try {
        TKL_ZONE("first");
        TKL_ZONE("second");
        raise_error(1);
    } catch (int) {
        TKL_ZONE("handler");
    }
    std::thread([] {
        thread_local Lifetime local;
        TKL_ZONE("lambda");
    }).join();
}
