// The tool is this program again, told by its first argument what to do.
#include "os/tool.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/clock.h"
#include "os/environment.h"
#include "os/process.h"
#include "support/test.h"

#define SECOND_NS INT64_C(1000000000)

static const char *self;

static int act(char **words)
{
    if (strcmp(words[0], "sleep") == 0)
        tkl_sleep(60 * SECOND_NS);
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    fprintf(stderr, "%s|%s", words[1], getenv("TICKLINE_TOOL_TEST") ? "set" : "unset");
    fflush(NULL);
    return 3;
}

TEST(gives_status_output_and_messages)
{
    static char input[300000]; // more than a pipe holds
    memset(input, 'x', sizeof input - 1);
    assert_true(tkl_process_pass_on("TICKLINE_TOOL_TEST", "1"));
    for (int bare = 0; bare < 2; bare++) {
        struct tkl_tool tool = {(const char *[]){self, "echo", "a \"b\" $c\\", NULL},
                                tkl_str_of(input), .no_environment = bare};
        struct tkl_tool_result result;
        assert_true(tkl_tool_run(&tool, &result, &(struct tkl_error){0}));
        assert_int_equal(result.status, 3);
        assert_string_equal(result.output.data, input);
        assert_string_equal(result.messages.data, bare ? "a \"b\" $c\\|unset" : "a \"b\" $c\\|set");
        tkl_tool_result_deinit(&result);
    }
}

static void assert_ends(struct tkl_tool tool, enum tkl_tool_ending ending, const char *message)
{
    struct tkl_tool_result result;
    struct tkl_error err = {0};
    assert_int_equal(tkl_tool_run(&tool, &result, &err), ending == TKL_TOOL_EXITED);
    assert_int_equal(result.ending, ending);
    assert_non_null(
        strstr(ending == TKL_TOOL_EXITED ? (char *)result.output.data : err.message, message));
    tkl_tool_result_deinit(&result);
}

TEST(tells_absent_from_slow)
{
    assert_ends((struct tkl_tool){(const char *[]){"tickline-absent", NULL}},
                TKL_TOOL_NOT_INSTALLED, "cannot run tickline-absent: No such file");
    assert_ends((struct tkl_tool){(const char *[]){self, "sleep", "", NULL}, .limit_ns = 50000000},
                TKL_TOOL_TIMED_OUT, "did not finish in 50");
}

TEST(stands_apart)
{
#ifdef _WIN32
    skip();
#else
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    assert_ends((struct tkl_tool){(const char *[]){"cat", "/proc/self/status", NULL}},
                TKL_TOOL_EXITED, "SigBlk:\t0000000000000000");
    pthread_sigmask(SIG_UNBLOCK, &blocked, NULL);

    // It leads a session, so no terminal signals it. Its child keeps the streams.
    const char *script = "sleep 60 & echo $! $(( $(cut -d' ' -f6 /proc/$$/stat) == $$ ))";
    struct tkl_tool_result result;
    assert_true(tkl_tool_run(&(struct tkl_tool){(const char *[]){"sh", "-c", script, NULL}},
                             &result, &(struct tkl_error){0}));
    char *rest;
    pid_t daemon = (pid_t)strtol((char *)result.output.data, &rest, 10);
    assert_true(tkl_process_is_running(daemon));
    kill(daemon, SIGKILL);
    assert_string_equal(rest, " 1\n");
    tkl_tool_result_deinit(&result);
#endif
}

TEST(survives_a_storm_of_interrupts)
{
#ifdef _WIN32
    skip();
#else
    if (getpgrp() == getpid() || setpgid(0, 0) != 0) // the storm must reach nobody else
        skip();
    signal(SIGINT, SIG_IGN);
    pid_t parent = getpid(), storm = fork();
    if (!storm) {
        while (getppid() == parent)
            kill(0, SIGINT);
        _exit(0);
    }
    int survivors = 0;
    for (int i = 0; i < 100; i++) {
        struct tkl_tool_result result;
        tkl_tool_run(&(struct tkl_tool){(const char *[]){"true", NULL}}, &result,
                     &(struct tkl_error){0});
        survivors += result.status == 0;
        tkl_tool_result_deinit(&result);
    }
    kill(storm, SIGKILL);
    assert_int_equal(survivors, 100);
#endif
}

int main(int argc, char **argv)
{
    tkl_environment_init(&argc, &argv);
    if (argc == 3)
        return act(argv + 1);
    self = argv[0];
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_status_output_and_messages),
                                       cmocka_unit_test(tells_absent_from_slow),
                                       cmocka_unit_test(stands_apart),
                                       cmocka_unit_test(survives_a_storm_of_interrupts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
