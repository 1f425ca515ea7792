#include "os/process.h"

#include <stdlib.h>

#include "os/environment.h"
#include "os/native.h"
#include "os/windows/command_line.h"
#include "os/windows/wide.h"

#include <shellapi.h> // after windows.h

#define MOST_PATH 32768

int64_t tkl_own_process_id(void)
{
    return GetCurrentProcessId();
}

bool tkl_process_is_running(int64_t pid)
{
    if (pid <= 0 || pid > UINT32_MAX)
        return false;
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, (DWORD)pid);
    if (!process)
        return GetLastError() == ERROR_ACCESS_DENIED;
    bool running = WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
    CloseHandle(process);
    return running;
}

bool tkl_process_start_apart(const char *const *arguments, int64_t *pid, struct tkl_error *err)
{
    wchar_t self[MOST_PATH], *line = tkl_command_line(arguments[0], arguments);
    STARTUPINFOW startup = {sizeof startup};
    PROCESS_INFORMATION child;
    bool started =
        line && GetModuleFileNameW(NULL, self, MOST_PATH) &&
        CreateProcessW(self, line, NULL, NULL, FALSE, DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP,
                       NULL, NULL, &startup, &child);
    tkl_wide_free(line);
    if (!started)
        return tkl_fail_native(err, arguments[0], "cannot run");
    *pid = child.dwProcessId;
    CloseHandle(child.hThread); // the process's stays open, so that no other takes its id
    return true;
}

bool tkl_process_open_browser(const char *address, struct tkl_error *err)
{
    char *chosen = tkl_environment_get("BROWSER");
    wchar_t *program = chosen ? tkl_wide_from_utf8(chosen) : NULL;
    wchar_t *wide_address = tkl_wide_from_utf8(address);
    SHELLEXECUTEINFOW launch = {sizeof launch, SEE_MASK_FLAG_NO_UI | SEE_MASK_NOASYNC,
                                .lpFile = program ? program : wide_address,
                                .lpParameters = program ? wide_address : NULL,
                                .nShow = SW_SHOWNORMAL};
    // Linking the shell would have every command load a dozen libraries more.
    HMODULE shell = LoadLibraryExW(L"shell32.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    __typeof__(ShellExecuteExW) *execute =
        shell ? (__typeof__(execute))(void (*)(void))GetProcAddress(shell, "ShellExecuteExW")
              : NULL;
    bool opened = (wide_address && execute && execute(&launch)) ||
                  tkl_fail_native(err, chosen ? chosen : "the browser", "cannot run");
    free(wide_address);
    free(program);
    free(chosen);
    return opened;
}

bool tkl_process_pass_on(const char *variable, const char *value)
{
    wchar_t *wide_variable = tkl_wide_from_utf8(variable), *wide_value = tkl_wide_from_utf8(value);
    bool done = wide_variable && wide_value && SetEnvironmentVariableW(wide_variable, wide_value);
    free(wide_variable);
    free(wide_value);
    return done;
}
