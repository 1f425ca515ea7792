// The scenes of one thread.
#include "scenes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void make_pairs(long count)
{
    for (long i = 0; i < count; i++) {
        TKL_ZONE("outer");
        TKL_ZONE("inner");
    }
}

void meet_test(void)
{
    for (;;) {
        puts("ready");
        fflush(stdout);
        char line[16];
        if (!fgets(line, sizeof line, stdin) || line[0] == '\n')
            return;
        obey_test(line[0]);
    }
}

static int return_early(int early)
{
    TKL_ZONE(__func__);
    if (early)
        return 1;
    TKL_ZONE("late");
    return 0;
}

static void everything(const char *unused)
{
    (void)unused;
    TKL_THREAD_NAME("Game");
    TKL_FRAME("game");
    for (int i = 0; i < 3; i++) {
        TKL_BEGIN("tick");
        return_early(i);
        TKL_COUNTER("whole", INT64_C(1) << (20 * i));
        TKL_COUNTER("real", i - 0.25);
        TKL_INSTANT("moment");
        TKL_END();
        TKL_FRAME("game");
    }
}

static void pairs(const char *count)
{
    errno = EDOM;
    make_pairs(atol(count));
    CHECK(errno == EDOM);
}

static void begin_and_end(const char *text, size_t size)
{
    TKL_BEGIN_TEXT(text, size);
    TKL_END();
}

static void odd_names(const char *unused)
{
    (void)unused;
    static char text[3 << 20];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)('a' + i % 26);
    begin_and_end(NULL, 0);
    begin_and_end("a\0b", 3);
    begin_and_end("\xff\xfe", 2);
    begin_and_end(text, 1024);
    begin_and_end(text, 1025);
    begin_and_end(text, 1 << 20);
    begin_and_end(text, sizeof text);
}

static void many_names(const char *count)
{
    for (long i = 0, end = atol(count); i < end; i++) {
        char name[32];
        begin_and_end(name, (size_t)snprintf(name, sizeof name, "name %ld", i));
    }
}

// More than the table of sites can hold.
static void many_sites(const char *unused)
{
    (void)unused;
    static struct tkl_probe_site sites[40000];
    static char names[40000][8];
    for (int i = 0; i < 40000; i++) {
        snprintf(names[i], sizeof names[i], "%d", i);
        sites[i] = (struct tkl_probe_site){names[i], "many", __FILE__, __LINE__};
        tkl_probe_begin(&sites[i]);
        TKL_END();
    }
}

static void timed(const char *unused)
{
    (void)unused;
    for (int i = 0; i < 20; i++) {
        printf("%lld\n", monotonic_ns());
        TKL_INSTANT("now");
        printf("%lld\n", monotonic_ns());
        usleep(5000);
    }
}

static void killed(const char *number)
{
    TKL_ZONE("open");
    make_pairs(100000);
    kill_self(atoi(number));
}

// The test stops or kills the recorder at the first meeting, and may let it go on at the second.
static void gap(const char *unused)
{
    (void)unused;
    TKL_ZONE("whole");
    TKL_FRAME("game");
    TKL_FRAME("game");
    TKL_BEGIN("ends in the gap");
    meet_test();
    pairs("200000");
    TKL_FRAME("game");
    TKL_END();
    TKL_BEGIN("begins in the gap");
    TKL_BEGIN_TEXT("text", 4);
    meet_test();
    make_pairs(10);
    TKL_END();
    TKL_END();
    TKL_FRAME("game");
    TKL_FRAME("game");
}

static void burst(const char *count)
{
    make_pairs(1);
    meet_test();
    pairs(count);
}

static void survive(const char *count)
{
    burst(count);
    puts("survived");
}

static void echo(const char *unused)
{
    (void)unused;
    make_pairs(1);
    for (int c; (c = getchar()) != EOF;)
        putchar(c);
}

static void touch(const char *path)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fclose(file) == 0);
}

static void spoil(char *start, size_t size)
{
    memset(start, 0xa5, size);
}

// Writes over every ring, as a wild pointer might.
static void scribble(const char *unused)
{
    (void)unused;
    make_pairs(1000);
    CHECK(visit_regions(spoil) == 2);
    make_pairs(200000);
}

static void at_exit(void)
{
    TKL_ZONE("atexit");
}

// Runs even before the probe's own constructor, being linked first.
__attribute__((constructor(101))) static void before_main(void)
{
    if (getenv("SCENE_OUTSIDE_MAIN")) {
        TKL_ZONE("constructor");
        atexit(at_exit);
    }
}

__attribute__((destructor(101))) static void after_main(void)
{
    if (getenv("SCENE_OUTSIDE_MAIN")) {
        TKL_ZONE("destructor");
    }
}

static const struct scene plain_scenes[] = {
    {"everything", everything},
    {"pairs", pairs},
    {"odd-names", odd_names},
    {"many-names", many_names},
    {"many-sites", many_sites},
    {"timed", timed},
    {"killed", killed},
    {"gap", gap},
    {"burst", burst},
    {"survive", survive},
    {"echo", echo},
    {"touch", touch},
    {"scribble", scribble},
    {NULL, NULL},
};

int main(int argc, char **argv)
{
    const struct scene *tables[] = {plain_scenes, thread_scenes, process_scenes, system_scenes,
                                    NULL};
    prepare_streams();
    for (const struct scene **table = tables; argc > 1 && *table; table++) {
        for (const struct scene *scene = *table; scene->name; scene++) {
            if (strcmp(scene->name, argv[1]) == 0) {
                scene->play(argv[2]);
                return 0;
            }
        }
    }
    return 2;
}
