#include "os/terminal.h"

#include <stdlib.h>

bool tkl_terminal_has_colour(FILE *stream)
{
    const char *refused = getenv("NO_COLOR"), *term = getenv("TERM");
    return tkl_is_terminal(stream) && !(refused && *refused) &&
           !(term && strcmp(term, "dumb") == 0);
}
