// Stands in for wpr, in the folder that WPR_STAND_IN names. An instance is a copy of its profile
// there. It stops once there is a trace.etl to hand back. WPR_REFUSE is "-VERB HEXADECIMAL-STATUS".
#include <stdbool.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#include <shellapi.h>

#define BAD_ARGUMENTS 0xc5600602
#define NOT_RECORDING 0xc5583000
#define RUNNING_ALREADY 0xc5583001

static bool is(const wchar_t *a, const wchar_t *b)
{
    return wcscmp(a, b) == 0;
}

static bool exists(const wchar_t *path)
{
    return GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES;
}

static DWORD stop(const wchar_t *instance, const wchar_t *output)
{
    if (!MoveFileExW(instance, L"stopped.wprp", MOVEFILE_REPLACE_EXISTING))
        return NOT_RECORDING;
    for (int i = 0; i < 3000 && !exists(L"trace.etl"); i++)
        Sleep(10);
    return CopyFileW(L"trace.etl", output, TRUE) ? 0 : GetLastError();
}

static DWORD run(int count, wchar_t **words)
{
    const wchar_t *folder = _wgetenv(L"WPR_STAND_IN"), *refusal = _wgetenv(L"WPR_REFUSE");
    if (!folder || !SetCurrentDirectoryW(folder) || count < 4 ||
        !is(words[count - 2], L"-instancename"))
        return BAD_ARGUMENTS;
    if (refusal && wcsncmp(refusal, words[1], wcslen(words[1])) == 0)
        return wcstoul(refusal + wcslen(words[1]), NULL, 16);
    const wchar_t *instance = words[count - 1];
    if (count == 8 && is(words[1], L"-start") && exists(words[2]) && is(words[3], L"-filemode") &&
        is(words[4], L"-recordtempto") && exists(words[5]))
        return CopyFileW(words[2], instance, TRUE) ? 0 : RUNNING_ALREADY;
    if (count == 6 && is(words[1], L"-stop") && is(words[3], L"-skipPdbGen"))
        return stop(instance, words[2]);
    return BAD_ARGUMENTS;
}

int main(void)
{
    int count;
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
    return (int)run(count, words);
}
