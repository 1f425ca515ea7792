#include "os/terminal.h"

#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

bool tkl_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

bool tkl_stream_was_abandoned(FILE *stream)
{
    (void)stream;
    return false;
}

unsigned tkl_terminal_columns(FILE *stream)
{
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

int tkl_terminal_width(uint32_t code_point)
{
    if (code_point < 0xa0)
        return code_point >= 0x20 && code_point < 0x7f ? 1 : -1;
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    int width = wcwidth((wchar_t)code_point);
    uselocale(previous);
    return width;
}

void tkl_survive_file_limit(void)
{
    signal(SIGXFSZ, SIG_IGN);
}
