#include "analysis/ranking.h"

#include "base/array.h"

static int compare(const void *first, const void *second)
{
    const struct tkl_ranked *a = first, *b = second;
    if (a->measure != b->measure)
        return TKL_ORDER(b->measure, a->measure);
    int order = tkl_str_compare(a->text, b->text);
    return order ? order : TKL_ORDER(a->id, b->id);
}

void tkl_ranking_finish(struct tkl_ranking *ranking)
{
    tkl_array_sort(ranking, compare);
    if (ranking->limit && ranking->count > ranking->limit) {
        ranking->count = ranking->limit;
        ranking->trimmed = true;
    }
}

int64_t tkl_ranking_restart(struct tkl_ranking *ranking)
{
    tkl_ranking_finish(ranking);
    int64_t least = ranking->trimmed ? ranking->items[ranking->count - 1].measure : INT64_MIN;
    ranking->count = 0;
    ranking->trimmed = false;
    return least;
}

bool tkl_ranking_add(struct tkl_ranking *ranking, int64_t measure, struct tkl_str text, size_t id)
{
    struct tkl_ranked item = {measure, text, id};
    if (ranking->limit && ranking->count / 2 > ranking->limit)
        tkl_ranking_finish(ranking);
    if (ranking->trimmed && compare(&item, &ranking->items[ranking->limit - 1]) > 0)
        return true;
    return tkl_array_push(ranking, item);
}
