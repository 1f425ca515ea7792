// Groups hitches by their leading cause.
#include "analysis/why/usual.h"
#include "analysis/why/why.h"

#define BRIEF_HITCHES 50
#define BRIEF_EFFORT 300000

struct grouping {
    struct tkl_hitch_groups *hitches;
    const struct tkl_frame_times *times;
    struct tkl_window window;
    struct tkl_slots usuals; // by upid
    struct tkl_map group_of; // by the cause's words, numbers and details aside
    struct tkl_buffer text;
};

static const struct tkl_usual *usual_for(struct grouping *grouping, const struct tkl_frame *frame)
{
    struct tkl_usual *usual = tkl_slots_find(&grouping->usuals, frame->upid, 0);
    if (usual)
        return usual;
    usual = tkl_slots_get(&grouping->usuals, frame->upid, 0, sizeof *usual);
    return usual && tkl_usual_of_frames(usual, &grouping->window, grouping->times, frame) ? usual
                                                                                          : NULL;
}

static bool add_to_group(struct grouping *grouping, const struct tkl_frame *frame,
                         const struct tkl_excess *excess)
{
    struct tkl_hitch_groups *hitches = grouping->hitches;
    struct tkl_words words = {&grouping->text, grouping->window.trace, excess, TKL_NONE};
    struct tkl_finding leading = excess->findings[0];
    grouping->text.size = 0;
    if (excess->finding_count)
        tkl_words_finding(&words, leading);
    else
        tkl_buffer_put_str(&grouping->text, TKL_STR("nothing stands out from a usual frame"));
    struct tkl_str text = tkl_buffer_str(&grouping->text);
    uint64_t key = tkl_hash_without_numbers(
        (struct tkl_str){text.data, words.detail_at ? words.detail_at : text.size}, 1);
    size_t number = tkl_map_get(&grouping->group_of, key, 0);
    if (!number) {
        struct tkl_hitch_group group = {.worst = frame,
                                        excess->finding_count ? tkl_finding_kind(excess, leading)
                                                              : "none",
                                        {tkl_arena_copy(&hitches->arena, text), text.size}};
        if (grouping->text.failed || !group.text.data || !tkl_array_push(&hitches->groups, group) ||
            !tkl_map_set(&grouping->group_of, key, 0, number = hitches->groups.count))
            return false;
    }
    struct tkl_hitch_group *group = &hitches->groups.items[number - 1];
    int64_t lost_ns = TKL_MAX(excess->entries[0].ns, 0);
    group->count++;
    group->lost_ns = tkl_add_clamped(group->lost_ns, lost_ns);
    group->explained_ns = tkl_add_clamped(group->explained_ns, TKL_MIN(leading.ns, lost_ns));
    hitches->hitch_count++;
    hitches->lost_ns = tkl_add_clamped(hitches->lost_ns, lost_ns);
    hitches->lacks |= words.lacks;
    return true;
}

static bool add_hitch(struct grouping *grouping, const struct tkl_frame *frame)
{
    const struct tkl_usual *usual = usual_for(grouping, frame);
    struct tkl_subject subject = tkl_subject_of_frame(grouping->window.trace, frame);
    struct tkl_account account = {0};
    struct tkl_excess excess = {0};
    bool ok = usual && tkl_account_of(&account, &subject, &grouping->window) &&
              tkl_excess_init(&excess, &account, usual) && add_to_group(grouping, frame, &excess);
    free(excess.entries);
    tkl_account_deinit(&account);
    return ok;
}

static int compare_groups(const void *left, const void *right)
{
    return TKL_ORDER(((const struct tkl_hitch_group *)right)->lost_ns,
                     ((const struct tkl_hitch_group *)left)->lost_ns);
}

bool tkl_why_hitches(struct tkl_hitch_groups *hitches, struct tkl_trace *trace,
                     const struct tkl_filter *filter, const struct tkl_frame_times *times,
                     bool briefly, struct tkl_error *err)
{
    *hitches = (struct tkl_hitch_groups){0};
    struct grouping grouping = {hitches, times, {trace}};
    bool ok = true;
    for (size_t rank = 0;
         ok && rank < times->hitch_count && tkl_filter_is_wanted(filter, err) &&
         !(briefly && rank && (rank == BRIEF_HITCHES || grouping.window.effort >= BRIEF_EFFORT));
         rank++)
        ok = add_hitch(&grouping, tkl_frame_times_worst(times, rank));
    if (!briefly && tkl_why_lone_overdue(times))
        ok = add_hitch(&grouping, &times->unfinished);
    tkl_array_sort(&hitches->groups, compare_groups);
    size_t at = 0;
    for (struct tkl_usual *usual; (usual = tkl_slots_next(&grouping.usuals, &at));)
        tkl_account_deinit(&usual->account);
    tkl_slots_deinit(&grouping.usuals);
    tkl_map_deinit(&grouping.group_of);
    tkl_buffer_deinit(&grouping.text);
    tkl_window_deinit(&grouping.window);
    return ok ? tkl_filter_is_wanted(filter, err) && tkl_trace_check(trace, err)
              : tkl_fail_memory(err);
}

void tkl_hitch_groups_deinit(struct tkl_hitch_groups *hitches)
{
    free(hitches->groups.items);
    tkl_arena_deinit(&hitches->arena);
}
