// swarm 60 rival | hog: a program that knows nothing of tickline, and crowds the CPUs for a moment
// when it is given a line.
#include <pthread.h>
#include <stdio.h>

#include "fault.h"

#define THREADS 32

static void *spin(void *unused)
{
    while (fault_lasts(FAULT_RIVAL))
        continue;
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    int count = 0;
    fault_plant(getchar() == EOF ? FAULT_NONE : FAULT_RIVAL);
    while (count < THREADS && pthread_create(&threads[count], NULL, spin, NULL) == 0)
        count++;
    while (count)
        pthread_join(threads[--count], NULL);
    while (getchar() != EOF)
        continue;
    return 0;
}
