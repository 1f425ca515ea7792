// etw_scenes NAME plays one scene. It fails if a macro changes the last error.
#include <windows.h>

#include <stdlib.h>
#include <string.h>

#include <tickline/probe.h>

#include "recorder.h"

static void require(int condition)
{
    if (!condition)
        exit(1);
}

static void sessions(void)
{
    TKL_BEGIN("unseen");
    recorder_notify(RECORDER_CAPTURE_STATE);
    TKL_COUNTER("unseen", 1);
    recorder_notify(RECORDER_ENABLE);
    TKL_END();
    TKL_BEGIN("interrupted");
    recorder_notify(RECORDER_DISABLE);
    TKL_END();
    TKL_BEGIN("unseen");
    recorder_notify(RECORDER_ENABLE);
    TKL_END();
    recorder_notify(RECORDER_CAPTURE_STATE);
    SetLastError(ERROR_DISK_FULL);
    TKL_BEGIN("whole");
    TKL_END();
    require(GetLastError() == ERROR_DISK_FULL);
}

static void texts(void)
{
    static char text[1 + 3 * 30000] = "x";
    for (size_t at = 1; at < sizeof text; at += 3)
        memcpy(text + at, (unsigned char[]){0xe6, 0x97, 0xa5}, 3);
    TKL_BEGIN_TEXT(text, sizeof text);
    TKL_END();
    TKL_BEGIN_TEXT("a\0b", 3);
    TKL_ARG_TEXT("key", text, sizeof text);
    TKL_END();
    TKL_BEGIN_TEXT(NULL, 0);
    TKL_END();
    TKL_LOG(TKL_LEVEL_INFO, text, 60000 - 2);
    TKL_LOG(-1, NULL, 5);
}

static void plugins(void)
{
    TKL_ZONE("host");
    for (int i = 0; i < 2; i++) {
        HMODULE plugin = LoadLibraryA("etw_plugin.dll");
        require(plugin != NULL);
        ((void (*)(void))GetProcAddress(plugin, "work"))();
        FreeLibrary(plugin);
        recorder_say("unloaded");
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"sessions", sessions},
                  {"texts", texts},
                  {"plugins", plugins},
                  {"samples", write_corpus_samples}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
