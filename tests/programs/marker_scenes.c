// marker_scenes SCENE [ARGUMENT] plays a scene for cli/test_markers.py. It fails if the probe has
// done the program any harm.
#include <tickline/probe.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), exit(1)))

static const char *argument;

static void *in_thread(void *(*work)(void *))
{
    pthread_t thread;
    void *result;
    REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, &result) == 0);
    return result;
}

static void *load(void *unused)
{
    TKL_THREAD_NAME("Loader with a long name");
    TKL_ZONE("Load");
    TKL_ASYNC_END("Fetch", UINT64_MAX - 1);
    return unused;
}

static void game(void)
{
    TKL_FRAME("game");
    TKL_ASYNC_BEGIN("Fetch", UINT64_MAX - 1);
    for (int frame = 0; frame < 3; frame++) {
        errno = EDOM;
        TKL_BEGIN("Update");
        TKL_ARG_INT("frame", frame);
        TKL_BEGIN_TEXT("Physics!", 7);
        TKL_INSTANT("Hit");
        TKL_END();
        TKL_COUNTER("Entities", 100 * frame - 100);
        TKL_LOG(TKL_LEVEL_WARNING, "low on memory", 13);
        REQUIRE(errno == EDOM);
        TKL_WAIT_BEGIN("Vsync", &frame);
        usleep(5000);
        TKL_WAIT_END();
        TKL_END();
        TKL_FRAME("game");
    }
    int64_t now_ns = TKL_NOW_NS();
    TKL_SPAN("GPU queue", "Shadows", 7, now_ns - 3000000, 2000000);
    TKL_SPAN(NULL, "Late", 4, now_ns - 1000, 500);
    in_thread(load);
}

static void values(void)
{
    const double all[] = {0,        0.1,    -2.5,  0.007,   1.0 / 3,      0.1F,
                          1e15 + 1, 0x1p63, 1e300, DBL_MAX, DBL_TRUE_MIN, -INFINITY};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        TKL_COUNTER("value", all[i]);
}

// Each line of the file, in which `~` stands for a line feed, names one of everything.
static void names(void)
{
    static char text[8192];
    FILE *file = fopen(argument, "r");
    REQUIRE(file);
    while (fgets(text, sizeof text, file)) {
        size_t size = strlen(text) - 1;
        for (char *at; (at = strchr(text, '~'));)
            *at = '\n';
        TKL_BEGIN_TEXT(text, size);
        TKL_LOG(TKL_LEVEL_INFO, text, size);
        TKL_END();
    }
    fclose(file);
    TKL_COUNTER("a|1", 2);
}

static void nest(int depth)
{
    for (int i = 0; i < depth; i++) {
        char name[16];
        TKL_BEGIN_TEXT(name, snprintf(name, sizeof name, "%d", i));
    }
    for (int i = 0; i < depth; i++)
        TKL_END();
}

static void nesting(void)
{
    TKL_END();
    nest(300);
    for (int i = 0; i < 300; i++)
        nest(4);
}

static void forks(void)
{
    TKL_ZONE("parent");
    if (fork() == 0) {
        TKL_BEGIN("child");
        TKL_COUNTER("pid", getpid());
        TKL_END();
        _exit(0);
    }
    wait(NULL);
    TKL_COUNTER("pid", getpid());
}

static int open_markers(int *last)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        char link[32], path[64] = "";
        snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
        if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "trace_marker")) {
            *last = descriptor;
            count++;
        }
    }
    return count;
}

static void closes(void)
{
    int marker;
    TKL_INSTANT("before");
    REQUIRE(open_markers(&marker) == 1 && fcntl(marker, F_GETFD) == FD_CLOEXEC);
    closefrom(3);
    int file = open("own-file", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    TKL_INSTANT("closed");
    REQUIRE(open_markers(&marker) == 1 && dup2(file, marker) == marker);
    usleep(30000);
    TKL_INSTANT("replaced");
    struct stat own;
    REQUIRE(fstat(marker, &own) == 0 && S_ISREG(own.st_mode) && own.st_size == 0);
}

static void *cancelled(void *unused)
{
    (void)unused;
    pthread_cancel(pthread_self());
    closefrom(3);
    TKL_ZONE("cancelled");
    return &argument;
}

static void *brief(void *unused)
{
    TKL_ZONE("brief");
    return unused;
}

static long size_in_pages(void)
{
    char text[64] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    REQUIRE(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    return strtol(text, NULL, 10);
}

static void threads(void)
{
    REQUIRE(in_thread(cancelled) == &argument);
    long before = size_in_pages();
    for (int i = 0; i < 100; i++)
        in_thread(brief);
    printf("%ld\n", size_in_pages() - before);
}

static volatile sig_atomic_t handled;

static void handle(int number)
{
    (void)number;
    TKL_ZONE("handler");
    handled++;
}

static void signals(void)
{
    struct sigaction action = {.sa_handler = handle};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    int rounds = 0;
    for (; handled < 50 && rounds < 2000; rounds++)
        nest(2);
    signal(SIGALRM, SIG_IGN);
    printf("%d %d\n", rounds, handled);
}

static void plugin(void)
{
    TKL_ZONE("host");
    for (int i = 0; i < 3; i++) {
        void *library = dlopen(argument, RTLD_NOW), *address;
        REQUIRE(library && (address = dlsym(library, "plugin_run")));
        void (*run)(void);
        memcpy(&run, &address, sizeof run);
        TKL_INSTANT("loaded");
        run();
        dlclose(library);
    }
    int marker;
    REQUIRE(open_markers(&marker) == 1);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"game", game},       {"values", values},   {"names", names},
                  {"nesting", nesting}, {"forks", forks},     {"closes", closes},
                  {"threads", threads}, {"signals", signals}, {"plugin", plugin}};
    argument = count > 2 ? arguments[2] : "";
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
