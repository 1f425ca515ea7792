// Keeps a second thread and a forked child busy, each in a function of its own, for perf to sample.
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void spin()
{
    timespec used = {};
    while (used.tv_sec == 0 && used.tv_nsec < 40000000) {
        for (volatile int i = 0; i < 1000000;)
            i = i + 1;
        usleep(100);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

namespace game
{
void *simulate(void *)
{
    pthread_setname_np(pthread_self(), "physics");
    spin();
    return nullptr;
}

void bake()
{
    spin();
    _exit(0);
}
} // namespace game

int main()
{
    if (fork() == 0)
        game::bake();
    pthread_t thread;
    if (pthread_create(&thread, nullptr, game::simulate, nullptr) == 0)
        pthread_join(thread, nullptr);
    wait(nullptr);
}
