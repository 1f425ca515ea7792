#include "record/dated_name.h"

#include <time.h>

#include "os/file.h"

struct tkl_dated_name tkl_dated_name(unsigned number, const char *ending)
{
    struct tkl_dated_name name;
    time_t now = time(NULL);
    size_t size =
        strftime(name.text, sizeof name.text, "tickline-%Y-%m-%dT%H-%M-%S", localtime(&now));
    if (number > 1)
        size += (size_t)snprintf(name.text + size, sizeof name.text - size, "-%u", number);
    snprintf(name.text + size, sizeof name.text - size, "%s", ending);
    return name;
}

struct tkl_dated_name tkl_dated_name_unused(const char *ending)
{
    for (unsigned number = 1;; number++) {
        struct tkl_dated_name name = tkl_dated_name(number, ending);
        if (!tkl_file_exists(name.text))
            return name;
    }
}
