#include <stdlib.h>

#include "os/native.h"
#include "os/windows/command_line.h"
#include "os/windows/wide.h"

// CreateProcess would look in the current folder first, which may have come with a trace.
static bool find(const char *name, wchar_t path[MAX_PATH])
{
    const wchar_t *folders = _wgetenv(L"PATH");
    wchar_t *wide = tkl_wide_from_utf8(name);
    SetLastError(ERROR_FILE_NOT_FOUND);
    DWORD size =
        wide && folders && *folders ? SearchPathW(folders, wide, L".exe", MAX_PATH, path, NULL) : 0;
    tkl_wide_free(wide);
    return size && size < MAX_PATH;
}

int tkl_native_run(const char *const *arguments, int input, int output)
{
    STARTUPINFOW startup = {sizeof startup, .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = LongToHandle(input), .hStdOutput = LongToHandle(output)};
    SetFilePointer(startup.hStdInput, 0, NULL, FILE_BEGIN); // writing at an offset moved it
    SetHandleInformation(startup.hStdInput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    SetHandleInformation(startup.hStdOutput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    startup.hStdError = CreateFileW(L"NUL", GENERIC_WRITE, FILE_SHARE_WRITE,
                                    &(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), NULL, TRUE},
                                    OPEN_EXISTING, 0, NULL);
    // The system's own libraries do not load without this one variable.
    wchar_t environment[MAX_PATH + 16] = L"SystemRoot=", program[MAX_PATH];
    GetSystemWindowsDirectoryW(environment + wcslen(environment), MAX_PATH);
    wchar_t *line = tkl_command_line(arguments[0], arguments);
    PROCESS_INFORMATION child;
    bool started = line && find(arguments[0], program) &&
                   CreateProcessW(program, line, NULL, NULL, TRUE, CREATE_UNICODE_ENVIRONMENT,
                                  environment, NULL, &startup, &child);
    DWORD cause = GetLastError(), status = 1;
    free(line);
    CloseHandle(startup.hStdError);
    SetLastError(cause);
    if (!started)
        return -1;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hProcess);
    CloseHandle(child.hThread);
    return status != 0;
}
