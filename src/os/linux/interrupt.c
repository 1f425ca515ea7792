#include "os/interrupt.h"

#include <signal.h>
#include <stddef.h>

static void (*_Atomic chosen_handler)(void *);
static void *_Atomic chosen_context;

static void on_signal(int number)
{
    (void)number;
    chosen_handler(chosen_context);
}

void tkl_on_interrupt(void (*handler)(void *context), void *context)
{
    if (handler) {
        chosen_handler = handler;
        chosen_context = context;
    }
    struct sigaction action = {.sa_handler = handler ? on_signal : SIG_DFL, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
}
