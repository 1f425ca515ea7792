// Rows refer to text by the id of a name. A plain name is text alone, and equal text has one plain
// name. A site is a name with more to it: a category, a source line, or text that arrives later.
#pragma once

#include "base/str.h"

typedef uint32_t tkl_name_id; // 0 is no name at all, and reads as NULL

#define TKL_MAX_NAMES (UINT32_C(1) << 28)
#define TKL_MAX_NAME_BYTES ((size_t)1 << 20) // longer text is cut, and counted in `stats`

struct tkl_name {
    const char *text; // with a terminator; NULL for id 0
    uint32_t size;
    tkl_name_id plain; // the name itself, unless it is a site. Group by this
    tkl_name_id category;
    tkl_name_id file;
    uint32_t line;
};

static inline struct tkl_str tkl_name_text(const struct tkl_name *name)
{
    return (struct tkl_str){name->text, name->size};
}
