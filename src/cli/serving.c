#include "cli/serving.h"

#include <stdio.h>

#include "cli/message.h"
#include "os/clock.h"
#include "os/interrupt.h"
#include "os/process.h"

#define NAP_NS 20000000

static const char *unopened; // the address that the browser is yet to be sent to
static atomic_bool interrupted;

void tkl_serving_announce(const struct tkl_arguments *args, const char *address,
                          const char *for_browser)
{
    puts(address);
    fflush(stdout);
    unopened = tkl_option(args, "no-browser") ? NULL : for_browser;
}

void tkl_serving_open_browser(void)
{
    struct tkl_error err;
    if (unopened && !tkl_process_open_browser(unopened, &err))
        tkl_message("tickline: no browser opened (%s: %s); open the address yourself", err.file,
                    err.message);
    unopened = NULL;
}

static void interrupt(void *context)
{
    (void)context;
    interrupted = true;
}

void tkl_serve_until(const atomic_bool *done, const char *doing, const char *what)
{
    tkl_on_interrupt(interrupt, NULL);
    tkl_message("tickline: %s %s; Ctrl-C stops", doing, what);
    tkl_serving_open_browser();
    while (!interrupted && !(done && *done))
        tkl_sleep(NAP_NS);
}
