// Ctrl-C.
#pragma once

// From now on it calls `handler`, as a signal handler or on another thread, rather than ending the
// process. NULL undoes that.
void tkl_on_interrupt(void (*handler)(void *context), void *context);
