// A place is the name of an event, which goes with its last handle.
#include "record/control.h"

#include "os/native.h"
#include "probe/wire_windows.h"

static char page_name[TKL_WIRE_CONTROL_NAME_BYTES];

bool tkl_control_map(struct tkl_control *control, const char *group, struct tkl_error *err)
{
    HANDLE section = tkl_wire_open_control(group, page_name);
    void *page =
        section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, sizeof *control->page) : NULL;
    if (page) {
        *control = (struct tkl_control){page, .descriptor = HandleToLong(section)};
        return true;
    }
    tkl_fail_native(err, page_name, "must be yours alone, for programs to find the recorder");
    if (section)
        CloseHandle(section);
    return false;
}

void tkl_control_unmap(struct tkl_control *control)
{
    UnmapViewOfFile(control->page);
    CloseHandle(LongToHandle(control->descriptor));
}

bool tkl_control_claim(struct tkl_control *control, size_t place)
{
    char name[sizeof page_name + 24];
    snprintf(name, sizeof name, "%s#%u", page_name, (unsigned)place);
    control->places[place] = CreateEventA(NULL, FALSE, FALSE, name);
    if (control->places[place] && GetLastError() == ERROR_ALREADY_EXISTS)
        tkl_control_release(control, place);
    return control->places[place];
}

void tkl_control_release(struct tkl_control *control, size_t place)
{
    CloseHandle(control->places[place]);
    control->places[place] = NULL;
}
