// A pipe cannot be asked whether a read would block, so a thread waits on it.
#include "os/keyboard.h"

#include <stdatomic.h>
#include <windows.h>

static bool is_console;
static _Atomic enum tkl_keyboard_news heard;

static DWORD WINAPI wait_for_line(void *input)
{
    char byte = 0;
    for (DWORD got; byte != '\n' && ReadFile(input, &byte, 1, &got, NULL) && got;)
        continue;
    heard = byte == '\n' ? TKL_KEYBOARD_PRESSED : TKL_KEYBOARD_ENDED;
    return 0;
}

bool tkl_keyboard_watch(void)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    is_console = GetConsoleMode(input, &(DWORD){0});
    HANDLE thread = is_console ? NULL : CreateThread(NULL, 0, wait_for_line, input, 0, NULL);
    if (thread)
        CloseHandle(thread);
    return is_console;
}

void tkl_keyboard_release(void)
{
    is_console = false;
}

enum tkl_keyboard_news tkl_keyboard_poll(void)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    INPUT_RECORD event;
    for (DWORD count; is_console && GetNumberOfConsoleInputEvents(input, &count) && count &&
                      ReadConsoleInputW(input, &event, 1, &count);)
        // Alt alone is on its way to another window.
        if (event.EventType == KEY_EVENT && event.Event.KeyEvent.bKeyDown &&
            event.Event.KeyEvent.uChar.UnicodeChar)
            return TKL_KEYBOARD_PRESSED;
    return heard;
}
