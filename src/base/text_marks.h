// Marks, with a bit for each byte, where a scanner of quoted text has to stop. Finding the end of a
// string or of an indent is then one load, whatever its length. No mark depends on another byte, so
// scanning may start anywhere, and may start again after damage.
#pragma once

#include "base/bytes.h"
#include "base/compiler.h"

#define TKL_MARK_BLOCK 64

struct tkl_text_marks {
    uint64_t *quotes; // and backslashes
    uint64_t *solids; // all but spaces and control characters
};

// Marks whole blocks, a word of each kind for each, and returns how many line feeds they hold.
size_t tkl_text_mark(const uint8_t *text, size_t blocks, struct tkl_text_marks marks);

// The same without vector instructions, whatever the CPU has.
size_t tkl_text_mark_portably(const uint8_t *text, size_t blocks, struct tkl_text_marks marks);

// The first marked byte from `at` on. There must be one, and a word to read after its own.
static inline size_t tkl_text_next_mark(const uint64_t *marks, size_t at)
{
    for (;; at = (at & ~(size_t)7) + 64) {
        uint64_t bits = tkl_load((const uint8_t *)marks + at / 8, 8) >> at % 8;
        if (TKL_LIKELY(bits))
            return at + tkl_lowest_bit(bits);
    }
}
