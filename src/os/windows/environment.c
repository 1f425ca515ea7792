#include "os/environment.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/windows/wide.h"

// The C runtime's own splitting of the command line, as wmain would get it. No header has it.
int __wgetmainargs(int *argc, wchar_t ***argv, wchar_t ***environment, int expand_wildcards,
                   int *new_mode);

// The console outlives us, so it is left as it was found.
static const DWORD outputs[] = {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
static DWORD original_modes[2];
static UINT original_code_page;

static void restore_console(void)
{
    for (int i = 1; i >= 0; i--) { // backwards, since the two may be one
        if (original_modes[i])
            SetConsoleMode(GetStdHandle(outputs[i]), original_modes[i]);
    }
    SetConsoleOutputCP(original_code_page);
}

static void finish(void)
{
    fflush(NULL);
    restore_console();
}

// As the first to be added, it is called only if no other handler keeps us alive.
static BOOL WINAPI on_ending(DWORD event)
{
    (void)event;
    restore_console();
    return FALSE;
}

static void prepare_console(void)
{
    for (int i = 0; i < 2; i++) {
        HANDLE output = GetStdHandle(outputs[i]);
        if (GetConsoleMode(output, &original_modes[i]))
            SetConsoleMode(output, original_modes[i] | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    if (!original_modes[0] && !original_modes[1])
        return;
    original_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    SetConsoleCtrlHandler(on_ending, TRUE);
    atexit(finish);
}

static void read_arguments(int *argc, char ***argv)
{
    static char **utf8; // for as long as we run
    int count = 0;
    wchar_t **wide, **environment;
    if (__wgetmainargs(&count, &wide, &environment, 0, &(int){0}) < 0 ||
        !(utf8 = calloc(count + 1, sizeof *utf8)))
        return;
    for (int i = 0; i < count; i++) {
        if (!(utf8[i] = tkl_wide_to_utf8(wide[i])))
            return;
    }
    *argc = count;
    *argv = utf8;
}

void tkl_environment_init(int *argc, char ***argv)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    // With no buffer, a character would reach the console a byte at a time.
    setvbuf(stdout, NULL, _IOFBF, 16 << 10);
    setvbuf(stderr, NULL, _IOFBF, 16 << 10);
    prepare_console();
    read_arguments(argc, argv);
}

char *tkl_environment_get(const char *name)
{
    wchar_t *wide = tkl_wide_from_utf8(name);
    const wchar_t *value = wide ? _wgetenv(wide) : NULL;
    free(wide);
    return value && *value ? tkl_wide_to_utf8(value) : NULL;
}
