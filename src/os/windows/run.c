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

bool tkl_native_create_stream(struct tkl_file *file, struct tkl_error *err)
{
    return tkl_file_create_scratch(file, err);
}

// It inherits these three alone, or its daemon would keep open a pipe that we were given.
static bool launch(const struct tkl_tool *tool, const wchar_t *program, HANDLE streams[3],
                   PROCESS_INFORMATION *child)
{
    // The system's own libraries do not load without this one variable.
    wchar_t bare[MAX_PATH + 16] = L"SystemRoot=";
    GetSystemWindowsDirectoryW(bare + wcslen(bare), MAX_PATH);
    DWORD flags = CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                  (tool->interruptible ? 0 : CREATE_NO_WINDOW); // a console of its own
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {{sizeof startup, .dwFlags = STARTF_USESTDHANDLES,
                               .hStdInput = streams[0], .hStdOutput = streams[1],
                               .hStdError = streams[2]},
                              malloc(size)};
    wchar_t *line = tkl_command_line(tool->arguments[0], tool->arguments);
    bool listed = line && startup.lpAttributeList &&
                  InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    bool started =
        listed &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  streams, 3 * sizeof *streams, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, TRUE, flags, tool->no_environment ? bare : NULL,
                       NULL, &startup.StartupInfo, child);
    DWORD cause = GetLastError();
    if (listed)
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    free(startup.lpAttributeList);
    free(line);
    SetLastError(cause);
    return started;
}

enum tkl_tool_ending tkl_native_run(const struct tkl_tool *tool, const struct tkl_file streams[3],
                                    int *status)
{
    wchar_t program[MAX_PATH];
    if (!find(tool->arguments[0], program))
        return TKL_TOOL_NOT_INSTALLED;
    HANDLE handles[3];
    for (size_t i = 0; i < TKL_COUNT_OF(handles); i++) {
        handles[i] = LongToHandle(streams[i].descriptor);
        SetFilePointer(handles[i], 0, NULL, FILE_BEGIN); // writing at an offset moved it
        SetHandleInformation(handles[i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }
    PROCESS_INFORMATION child;
    if (!launch(tool, program, handles, &child))
        return TKL_TOOL_NOT_RUN;
    DWORD limit_ms = (DWORD)TKL_MIN(tool->limit_ns / 1000000, INFINITE - 1), code = 1;
    bool in_time =
        WaitForSingleObject(child.hProcess, tool->limit_ns ? limit_ms : INFINITE) != WAIT_TIMEOUT;
    if (!in_time && TerminateProcess(child.hProcess, code))
        WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    CloseHandle(child.hProcess);
    CloseHandle(child.hThread);
    *status = (int)code;
    return in_time ? TKL_TOOL_EXITED : TKL_TOOL_TIMED_OUT;
}
