#include "os/interrupt.h"

#include <windows.h>

#include "os/thread.h"

// So that a handler is not still running once it has been taken away.
static struct tkl_mutex mutex;
static void (*chosen_handler)(void *);
static void *chosen_context;

static BOOL WINAPI on_event(DWORD event)
{
    tkl_mutex_lock(&mutex);
    bool handled = event == CTRL_C_EVENT && chosen_handler;
    if (handled)
        chosen_handler(chosen_context);
    tkl_mutex_unlock(&mutex);
    return handled;
}

void tkl_on_interrupt(void (*handler)(void *context), void *context)
{
    tkl_mutex_lock(&mutex);
    chosen_handler = handler;
    chosen_context = context;
    tkl_mutex_unlock(&mutex);
    SetConsoleCtrlHandler(on_event, handler != NULL);
}
