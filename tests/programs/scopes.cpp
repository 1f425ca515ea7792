// Every way for a C++ zone to end.
#include <pthread.h> // not every mingw-w64 has std::thread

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
    auto run = [](void *unused) {
        thread_local Lifetime local;
        TKL_ZONE("lambda");
        return unused;
    };
    pthread_t thread;
    return pthread_create(&thread, nullptr, run, nullptr) || pthread_join(thread, nullptr);
}
