// A place is a lock on one byte of the page's file.
#include "record/control.h"

#include <sys/mman.h>

#include "probe/wire_linux.h"

bool tkl_control_map(struct tkl_control *control, const char *group, struct tkl_error *err)
{
    char path[TKL_WIRE_CONTROL_PATH_BYTES];
    int descriptor = tkl_wire_open_control(group, path);
    void *page = descriptor < 0 ? MAP_FAILED
                                : mmap(NULL, sizeof *control->page, PROT_READ | PROT_WRITE,
                                       MAP_SHARED, descriptor, 0);
    if (page != MAP_FAILED) {
        *control = (struct tkl_control){page, .descriptor = descriptor};
        return true;
    }
    tkl_error_set_errno(err, path,
                        "must be a file of yours alone, for programs to find the recorder");
    if (descriptor >= 0)
        close(descriptor);
    return false;
}

void tkl_control_unmap(struct tkl_control *control)
{
    munmap(control->page, sizeof *control->page);
    close(control->descriptor);
}

static bool set_lock(const struct tkl_control *control, size_t place, short type)
{
    struct flock byte = {.l_type = type, .l_start = (off_t)place, .l_len = 1};
    return fcntl(control->descriptor, F_OFD_SETLK, &byte) == 0;
}

bool tkl_control_claim(struct tkl_control *control, size_t place)
{
    return set_lock(control, place, F_WRLCK);
}

void tkl_control_release(struct tkl_control *control, size_t place)
{
    set_lock(control, place, F_UNLCK);
}
