#include "os/terminal.h"

#include <io.h>
#include <windows.h>

#include "base/text.h"

#define CTRL_D 4
#define CTRL_Z 26

static HANDLE handle_of(FILE *stream)
{
    return LongToHandle((long)_get_osfhandle(_fileno(stream)));
}

// _isatty would say so of NUL too.
bool tkl_is_terminal(FILE *stream)
{
    DWORD mode;
    return GetConsoleMode(handle_of(stream), &mode);
}

bool tkl_stream_was_abandoned(FILE *stream)
{
    return ferror(stream) && GetFileType(handle_of(stream)) == FILE_TYPE_PIPE;
}

unsigned tkl_terminal_columns(FILE *stream)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(handle_of(stream), &screen)
               ? (unsigned)(screen.srWindow.Right - screen.srWindow.Left + 1)
               : 0;
}

// Windows has no wcwidth. These are the large blocks that Unicode makes wide, and the emoji.
static bool is_wide(uint32_t code_point)
{
    static const uint32_t blocks[][2] = {
        {0x1100, 0x115f},   {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},   {0xf900, 0xfaff},
        {0xfe30, 0xfe6f},   {0xff01, 0xff60},   {0xffe0, 0xffe6},   {0x1f300, 0x1f64f},
        {0x1f680, 0x1f6ff}, {0x1f900, 0x1faff}, {0x20000, 0x3fffd},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(blocks); i++) {
        if (code_point >= blocks[i][0] && code_point <= blocks[i][1])
            return true;
    }
    return false;
}

int tkl_terminal_width(uint32_t code_point)
{
    if (code_point < 0xa0)
        return code_point >= 0x20 && code_point < 0x7f ? 1 : -1;
    if (code_point == 0x2028 || code_point == 0x2029 || (code_point & 0xfffe) == 0xfffe)
        return -1; // ends of lines, and what is no character
    WORD type = 0;
    if (code_point >= 0x300 && code_point <= 0xffff)
        GetStringTypeW(CT_CTYPE3, &(wchar_t){(wchar_t)code_point}, 1, &type);
    bool is_unseen = (code_point >= 0x200b && code_point <= 0x200f) || code_point == 0xfeff;
    if (is_unseen || (type & (C3_NONSPACING | C3_ALPHA)) == C3_NONSPACING)
        return 0;
    return is_wide(code_point) ? 2 : 1;
}

bool tkl_console_read_line(struct tkl_buffer *line)
{
    wchar_t typed[8192]; // more than the console lets a line have
    DWORD count = 0;
    CONSOLE_READCONSOLE_CONTROL control = {sizeof control, .dwCtrlWakeupMask = 1 << CTRL_D};
    SetLastError(ERROR_SUCCESS);
    ReadConsoleW(handle_of(stdin), typed, TKL_COUNT_OF(typed), &count, &control);
    if (!count)
        return GetLastError() != ERROR_OPERATION_ABORTED;
    if (typed[0] == CTRL_D || typed[0] == CTRL_Z)
        return true;
    if (typed[count - 1] == CTRL_D)
        typed[count - 1] = '\n';
    tkl_text_put_utf16(line, (struct tkl_str){(const char *)typed, count * sizeof *typed});
    return true;
}

// Windows has no such limit.
void tkl_survive_file_limit(void)
{
}
