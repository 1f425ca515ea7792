#include "recorder.h"

#include <windows.h>

#include <evntprov.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static PENABLECALLBACK callback;
static void *callback_context;
static SRWLOCK lock;
static char line[1 << 18], *line_end;

static bool is_asked(const char *what)
{
    const char *asked = getenv("ETW_RECORDER");
    return asked && strcmp(asked, what) == 0;
}

static void begin_line(const char *word)
{
    AcquireSRWLockExclusive(&lock);
    line_end = line + sprintf(line, "%s", word);
}

static void put_hex(const void *bytes, size_t size)
{
    if (2 * size + 2 > (size_t)(line + sizeof line - line_end))
        abort();
    *line_end++ = ' ';
    for (const unsigned char *byte = bytes; size--; byte++) {
        *line_end++ = "0123456789abcdef"[*byte >> 4];
        *line_end++ = "0123456789abcdef"[*byte & 15];
    }
}

static ULONG end_line(ULONG result)
{
    DWORD written;
    *line_end++ = '\n';
    WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), line, (DWORD)(line_end - line), &written, NULL);
    ReleaseSRWLockExclusive(&lock);
    SetLastError(ERROR_INVALID_FUNCTION); // as any call of the system may
    return result;
}

void recorder_say(const char *text)
{
    begin_line(text);
    end_line(ERROR_SUCCESS);
}

void recorder_notify(enum recorder_change change)
{
    callback(&(GUID){0}, change, 0xff, ~0ULL, 0, NULL, callback_context);
}

static ULONG WINAPI on_register(const GUID *provider, PENABLECALLBACK given, void *context,
                                REGHANDLE *handle)
{
    if (is_asked("register"))
        return ERROR_OUTOFMEMORY;
    callback = given;
    callback_context = context;
    if (!is_asked("idle"))
        recorder_notify(RECORDER_ENABLE);
    *handle = RECORDER_HANDLE;
    LARGE_INTEGER frequency;
    QueryPerformanceFrequency(&frequency);
    begin_line("register");
    put_hex(provider, sizeof *provider);
    put_hex(&frequency, sizeof frequency);
    return end_line(ERROR_SUCCESS);
}

static void begin_call(const char *word, REGHANDLE handle)
{
    begin_line(handle == RECORDER_HANDLE ? word : "wrong-handle");
}

static ULONG WINAPI on_set_information(REGHANDLE handle, EVENT_INFO_CLASS class, void *bytes,
                                       ULONG size)
{
    begin_call("information", handle);
    put_hex(&class, sizeof class);
    put_hex(bytes, size);
    return end_line(is_asked("information") ? ERROR_NOT_SUPPORTED : ERROR_SUCCESS);
}

static ULONG WINAPI on_write(REGHANDLE handle, const EVENT_DESCRIPTOR *descriptor,
                             const GUID *activity, const GUID *related, ULONG count,
                             EVENT_DATA_DESCRIPTOR *pieces)
{
    if (activity || related)
        abort();
    begin_call("write", handle);
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    put_hex(&now, sizeof now);
    put_hex((DWORD[]){GetCurrentProcessId(), GetCurrentThreadId()}, 2 * sizeof(DWORD));
    put_hex(descriptor, sizeof *descriptor);
    for (ULONG i = 0; i < count; i++) {
        put_hex(&pieces[i].Reserved, sizeof pieces[i].Reserved);
        put_hex((const void *)(uintptr_t)pieces[i].Ptr, pieces[i].Size);
    }
    return end_line(ERROR_SUCCESS);
}

static ULONG WINAPI on_unregister(REGHANDLE handle)
{
    begin_call("unregister", handle);
    return end_line(ERROR_SUCCESS);
}

// The pointers that calls of an import go through. With these defined, the linker seeks no others.
__typeof__(EventRegister) *__imp_EventRegister = on_register;
__typeof__(EventSetInformation) *__imp_EventSetInformation = on_set_information;
__typeof__(EventWriteTransfer) *__imp_EventWriteTransfer = on_write;
__typeof__(EventUnregister) *__imp_EventUnregister = on_unregister;
