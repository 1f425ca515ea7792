#include "record/doctor.h"

#include <windows.h>

static bool is_elevated(void)
{
    HANDLE token;
    TOKEN_ELEVATION elevation = {0};
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) {
        GetTokenInformation(token, TokenElevation, &elevation, sizeof elevation, &(DWORD){0});
        CloseHandle(token);
    }
    return elevation.TokenIsElevated;
}

void tkl_doctor_examine_system(tkl_ability_fn *report, void *context)
{
    const char *remedy = !tkl_doctor_has_tool("wpr", "-help")
                             ? "install the Windows Performance Toolkit, which has wpr"
                         : !is_elevated() ? "use an elevated prompt (Run as administrator)"
                                          : NULL;
    report(context, (struct tkl_ability){"wakers", "context switches, wakers, samples and presents",
                                         "record -- PROGRAM", remedy});
    report(context, (struct tkl_ability){"etw", "ETW providers", "record --etw", remedy});
}
