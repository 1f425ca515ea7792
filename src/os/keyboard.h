// Notices a key, or where standard input is no terminal a line, without waiting for one.
#pragma once

#include <stdbool.h>

enum tkl_keyboard_news {
    TKL_KEYBOARD_QUIET,
    TKL_KEYBOARD_PRESSED,
    TKL_KEYBOARD_ENDED,
};

// Between these a terminal neither echoes nor waits for Enter. False if it is no terminal.
bool tkl_keyboard_watch(void);
void tkl_keyboard_release(void);

enum tkl_keyboard_news tkl_keyboard_poll(void);
