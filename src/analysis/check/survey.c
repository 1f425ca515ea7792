#include "analysis/check/survey.h"

#include "model/stacks.h"

bool tkl_survey_add(struct tkl_survey *survey, struct tkl_rule_subject subject, size_t *index)
{
    uint64_t hash = tkl_str_hash(subject.name);
    uint32_t first = (uint32_t)tkl_map_get(&survey->gauge_by_hash, hash, subject.name.size);
    for (uint32_t at = first; at; at = survey->gauges.items[at - 1].next) {
        const struct tkl_rule_subject *known = &survey->gauges.items[at - 1].subject;
        *index = at - 1;
        if (known->kind == subject.kind && tkl_str_equal(known->place, subject.place))
            return true;
    }
    *index = survey->gauges.count;
    struct tkl_gauge gauge = {subject, .next = first, .gathered = {{TKL_NO_EXTENT, TKL_NO_EXTENT}}};
    return tkl_array_push(&survey->gauges, gauge) &&
           tkl_map_set(&survey->gauge_by_hash, hash, subject.name.size, *index + 1);
}

static void match_name(void *context, tkl_name_id id, const struct tkl_name *name)
{
    struct tkl_survey *survey = context;
    struct tkl_str text = tkl_name_text(name);
    uint32_t at = (uint32_t)tkl_map_get(&survey->gauge_by_hash, tkl_str_hash(text), text.size);
    if (!at || !tkl_str_equal(text, survey->gauges.items[at - 1].subject.name))
        return;
    survey->gauge_by_name[id] = at;
    for (; at; at = survey->gauges.items[at - 1].next)
        survey->gauges.items[at - 1].is_named = true;
}

static bool match_names(struct tkl_survey *survey)
{
    size_t count = tkl_trace_name_count(survey->trace);
    survey->gauge_by_name = calloc(count, sizeof *survey->gauge_by_name);
    survey->kinds_by_name = calloc(count, sizeof *survey->kinds_by_name);
    if (!survey->gauge_by_name || !survey->kinds_by_name)
        return false;
    tkl_trace_visit_names(survey->trace, match_name, survey);
    return true;
}

struct tkl_gauge *tkl_survey_meet(struct tkl_survey *survey, enum tkl_subject_kind kind,
                                  int64_t name)
{
    if ((uint64_t)name >= tkl_trace_name_count(survey->trace))
        return NULL;
    if (!(survey->kinds_by_name[name] >> kind & 1))
        survey->kinds_by_name[name] |= (uint8_t)(1 << kind);
    for (uint32_t at = survey->gauge_by_name[name]; at; at = survey->gauges.items[at - 1].next) {
        if (survey->gauges.items[at - 1].subject.kind == kind)
            return &survey->gauges.items[at - 1];
    }
    return NULL;
}

static bool select_blocks(struct tkl_survey *survey, enum tkl_subject_kind kind,
                          struct tkl_error *err)
{
    static const enum tkl_kind tables[] = {TKL_KIND_FRAME, TKL_KIND_ZONES, TKL_KIND_COUNTER};
    struct tkl_trace *trace = survey->trace;
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, tables[kind], &count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct tkl_filter filter = *survey->filter;
        if (kind == TKL_SUBJECT_ZONE &&
            !tkl_filter_narrow_to_track(&filter, trace, streams[i].owner))
            continue;
        if (kind == TKL_SUBJECT_FRAME ||
            (tkl_filter_has_track(survey->filter, trace, streams[i].owner) &&
             !tkl_trace_is_samples_track(trace, streams[i].owner)))
            ok = tkl_selection_add(&survey->blocks[kind], trace, &streams[i], &filter, err);
    }
    return ok;
}

// Damage found here may touch anything. What the passes find later is charged to just the gauges
// that it touches.
bool tkl_survey_prepare(struct tkl_survey *survey, unsigned kinds, struct tkl_error *err)
{
    for (size_t id = 0; id < tkl_trace_name_count(survey->trace); id++)
        tkl_trace_plain_name(survey->trace, (int64_t)id);
    for (enum tkl_subject_kind kind = 0; kind < TKL_SUBJECT_KINDS; kind++) {
        if ((kinds >> kind & 1) && !select_blocks(survey, kind, err))
            return false;
    }
    for (enum tkl_subject_kind kind = 0; kind < TKL_SUBJECT_KINDS; kind++) {
        bool as_zones = kind == TKL_SUBJECT_FRAME && survey->frames_are_zones;
        survey->bearings[kind] = tkl_losses_bearing_on(
            survey->trace, 1u << (as_zones ? TKL_SUBJECT_ZONE : kind), survey->allowed);
    }
    return true;
}

static bool make_stores(struct tkl_survey *survey)
{
    survey->store_count = tkl_worker_count();
    // The trace's own blocks may be in memory too.
    size_t budget_bytes = tkl_trace_memory_budget(survey->trace) / 4 / survey->store_count;
    bool ok = true;
    for (size_t i = 0; ok && i < survey->store_count; i++)
        ok = tkl_value_store_init(&survey->stores[i], survey->gauges.count * TKL_ENDINGS,
                                  TKL_MAX(budget_bytes, (size_t)256 << 10));
    return ok;
}

bool tkl_survey_run(struct tkl_survey *survey, struct tkl_error *err)
{
    if (!match_names(survey) || !make_stores(survey))
        return tkl_fail_memory(err);
    return tkl_survey_frames(survey, err) && tkl_survey_counters(survey, err) &&
           tkl_survey_zones(survey, err) && tkl_trace_check(survey->trace, err);
}

struct tkl_value_view tkl_survey_values(const struct tkl_survey *survey, size_t gauge,
                                        enum tkl_ending first, enum tkl_ending last)
{
    struct tkl_extent extent = TKL_NO_EXTENT;
    for (enum tkl_ending ending = first; ending <= last; ending++)
        tkl_extent_merge(&extent, survey->gauges.items[gauge].gathered.extents[ending]);
    return (struct tkl_value_view){
        survey->stores,   survey->store_count, tkl_set_index(gauge, first),
        last - first + 1, extent.min,          extent.max};
}

void tkl_survey_deinit(struct tkl_survey *survey)
{
    for (size_t i = 0; i < survey->store_count; i++)
        tkl_value_store_deinit(&survey->stores[i]);
    for (size_t i = 0; i < TKL_SUBJECT_KINDS; i++)
        free(survey->blocks[i].items);
    free((void *)survey->kinds_by_name);
    free(survey->gauge_by_name);
    tkl_map_deinit(&survey->gauge_by_hash);
    free(survey->gauges.items);
}
