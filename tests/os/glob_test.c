// On Linux this checks the table against fnmatch; on Windows, our own code against the table.
#include "os/glob.h"
#include "support/test.h"

TEST(patterns)
{
    static const struct {
        const char *pattern, *matching, *other;
    } cases[] = {
        {"", "", "a"},           {"a*", "a", "A"},           {"*ab*ab", "aab/abab", "ababa"},
        {"a?c", "a/c", "ac"},    {"a\\*", "a\\b", "a*"},     {"[a-c]x", "bx", "dx"},
        {"[!a-c]", "d", "b"},    {"[^a]", "b", "a"},         {"[]a]", "]", "["},
        {"[a-]", "-", "b"},      {"[[:digit:]x]", "7", "d"}, {"*[ab", "x[ab", "xa"},
        {"日*", "日本", "本日"},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(cases); i++) {
        if (!tkl_glob_matches(cases[i].pattern, cases[i].matching) ||
            tkl_glob_matches(cases[i].pattern, cases[i].other))
            fail_msg("%s", cases[i].pattern);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(patterns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
