#include "os/keyboard.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

static struct termios original;
static bool is_raw;

// A job in the background would be stopped for touching the terminal.
static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

bool tkl_keyboard_watch(void)
{
    if (is_in_background() || tcgetattr(STDIN_FILENO, &original) != 0)
        return false;
    struct termios raw = original;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    is_raw = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
    return is_raw;
}

void tkl_keyboard_release(void)
{
    if (is_raw && !is_in_background())
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &original); // with the rest of a key's sequence
    is_raw = false;
}

// A byte at a time, so that what follows the line is left for whoever reads next.
enum tkl_keyboard_news tkl_keyboard_poll(void)
{
    for (int i = 0; i < 256 && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0; i++) {
        char byte;
        if (is_in_background())
            break;
        if (read(STDIN_FILENO, &byte, 1) <= 0)
            return TKL_KEYBOARD_ENDED;
        if (is_raw || byte == '\n')
            return TKL_KEYBOARD_PRESSED;
    }
    return TKL_KEYBOARD_QUIET;
}
