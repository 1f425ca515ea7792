// plugin_host FIRST SECOND: with no probe of its own, runs two plugins that each have one. The one
// that joined the recording is unloaded while a thread that has used it lives on.
#include <windows.h>

static HMODULE first, second;

static void run(HMODULE plugin)
{
    ((void (*)(void))GetProcAddress(plugin, "plugin_run"))();
}

static DWORD WINAPI use_both(void *unused)
{
    (void)unused;
    run(first);
    run(second);
    FreeLibrary(first);
    run(second);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3 || !(first = LoadLibraryA(argv[1])) || !(second = LoadLibraryA(argv[2])))
        return 2;
    run(first);
    WaitForSingleObject(CreateThread(NULL, 0, use_both, NULL, 0, NULL), INFINITE);
    run(second);
    FreeLibrary(second);
    if (GetModuleHandleA(argv[1]) || GetModuleHandleA(argv[2]))
        return 3;
    run(LoadLibraryA(argv[1]));
    return 0;
}
