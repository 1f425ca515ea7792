// What every unit test includes.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/error.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

// cmocka leaves a failed test by longjmp, which the analyzer cannot see.
#define require(condition)                       \
    do {                                         \
        if (!(condition)) {                      \
            fail_msg("%s is false", #condition); \
            abort();                             \
        }                                        \
    } while (0)

// `call` must be true or non-NULL; its error, in a variable named `err`, is shown if it is not.
#define assert_ok(call)                             \
    do {                                            \
        if (!(call)) {                              \
            fail_msg("%s: %s", #call, err.message); \
            abort();                                \
        }                                           \
    } while (0)

#define assert_text(actual, expected) test_compare_text(actual, expected, __FILE__, __LINE__)
void test_compare_text(struct tkl_str actual, const char *expected, const char *file, int line);

// Appends a file, named from the root of the project. False if it cannot be read.
bool test_read_file(const char *path, struct tkl_buffer *contents);
// The same for a file of the shared corpus. Skips the test if there is no corpus.
void test_read_corpus(const char *path, struct tkl_buffer *contents);
