// Borrowed text: a pointer and a length, with no terminator.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct tkl_str {
    const char *data; // may be NULL when `size` is 0
    size_t size;
};

#define TKL_STR(literal) ((struct tkl_str){"" literal, sizeof(literal) - 1})
// The two arguments of a "%.*s".
#define TKL_STR_ARGS(s) (int)(s).size, (s).size ? (s).data : ""

static inline struct tkl_str tkl_str_of(const char *text)
{
    return (struct tkl_str){text, text ? strlen(text) : 0};
}

static inline bool tkl_str_equal(struct tkl_str a, struct tkl_str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool tkl_str_is(struct tkl_str s, const char *text)
{
    return tkl_str_equal(s, tkl_str_of(text));
}

static inline bool tkl_str_starts(struct tkl_str s, struct tkl_str prefix)
{
    return s.size >= prefix.size && tkl_str_equal((struct tkl_str){s.data, prefix.size}, prefix);
}

static inline bool tkl_str_ends(struct tkl_str s, struct tkl_str suffix)
{
    return s.size >= suffix.size &&
           (!suffix.size || memcmp(s.data + s.size - suffix.size, suffix.data, suffix.size) == 0);
}

// What follows the first `count` bytes; empty when there are fewer.
static inline struct tkl_str tkl_str_skip(struct tkl_str s, size_t count)
{
    return count < s.size ? (struct tkl_str){s.data + count, s.size - count}
                          : (struct tkl_str){"", 0};
}

// What precedes the first `stop`, or all of `s`.
static inline struct tkl_str tkl_str_until(struct tkl_str s, char stop)
{
    const char *found = s.size ? memchr(s.data, stop, s.size) : NULL;
    return found ? (struct tkl_str){s.data, (size_t)(found - s.data)} : s;
}

// What precedes the first `separator`. Moves `rest` past both.
static inline struct tkl_str tkl_str_take(struct tkl_str *rest, char separator)
{
    struct tkl_str item = tkl_str_until(*rest, separator);
    *rest = tkl_str_skip(*rest, item.size + 1);
    return item;
}

static inline bool tkl_str_lists(struct tkl_str list, char separator, struct tkl_str item)
{
    while (list.size)
        if (tkl_str_equal(tkl_str_take(&list, separator), item))
            return true;
    return false;
}

// Byte order, as memcmp.
static inline int tkl_str_compare(struct tkl_str a, struct tkl_str b)
{
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

// For hash tables: the value may change between releases, so it is never stored.
uint64_t tkl_str_hash(struct tkl_str s);

// The checksum of the .tkl file: XXH3, 64 bits.
uint64_t tkl_checksum(const void *data, size_t size);
