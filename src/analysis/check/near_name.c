#include "analysis/check/near_name.h"

#include <ctype.h>

#include "base/compiler.h"

#define LONGEST_NAME 255
#define FAR SIZE_MAX

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Levenshtein's, blind to case.
static size_t edit_distance(struct tkl_str a, struct tkl_str b, size_t most)
{
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++, least = row[0];
        for (size_t j = 0; j < b.size; j++) {
            size_t replaced = diagonal + !alike(a.data[i], b.data[j]);
            diagonal = row[j + 1];
            row[j + 1] = TKL_MIN(replaced, TKL_MIN(row[j], diagonal) + 1);
            least = TKL_MIN(least, row[j + 1]);
        }
        if (least > most)
            return FAR;
    }
    return row[b.size] <= most ? row[b.size] : FAR;
}

static bool holds(struct tkl_str whole, struct tkl_str part)
{
    for (size_t start = 0; start + part.size <= whole.size; start++) {
        size_t same = 0;
        while (same < part.size && alike(whole.data[start + same], part.data[same]))
            same++;
        if (same == part.size)
            return true;
    }
    return false;
}

void tkl_near_name_offer(struct tkl_near_name *search, struct tkl_str name)
{
    struct tkl_str wanted = search->wanted;
    if (!name.size || name.size > LONGEST_NAME || wanted.size > LONGEST_NAME ||
        tkl_str_equal(name, wanted))
        return;
    size_t most = search->best.size ? search->distance : FAR;
    size_t distance = edit_distance(wanted, name, TKL_MIN(most, (wanted.size + 2) / 3));
    if (distance == FAR && holds(name, wanted)) // as Physics for World::Physics
        distance = LONGEST_NAME + name.size;
    if (distance < most) {
        search->best = name;
        search->distance = distance;
    }
}
