#include "support/test.h"

#include <stdio.h>

void test_compare_text(struct tkl_str actual, const char *expected, const char *file, int line)
{
    if (tkl_str_is(actual, expected))
        return;
    print_error("\"%.*s\" is not \"%s\"\n", TKL_STR_ARGS(actual), expected);
    _fail(file, line);
}

bool test_read_file(const char *path, struct tkl_buffer *contents)
{
    char full[4096];
    snprintf(full, sizeof full, "%s/%s", TKL_SOURCE_DIR, path);
    FILE *file = fopen(full, "rb");
    if (!file)
        return false;
    char piece[16384];
    for (size_t got; (got = fread(piece, 1, sizeof piece, file));)
        tkl_buffer_put(contents, piece, got);
    fclose(file);
    return !contents->failed;
}

void test_read_corpus(const char *path, struct tkl_buffer *contents)
{
    char relative[1024];
    snprintf(relative, sizeof relative, "../shared/corpus/%s", path);
    if (test_read_file(relative, contents))
        return;
    print_message("%s is not here\n", relative);
    skip();
}
