// Copies aligned traces into one.
#include "export/merge.h"

#include <inttypes.h>

#include "base/units.h"
#include "export/merge_scheduling.h"
#include "export/merge_threads.h"

#define CPU_STRIDE 1000 // so that 1003 reads as CPU 3 of the second machine

struct member {
    tkl_new_ids utids, upids;
    tkl_name_id machine;
};

struct merger {
    struct tkl_builder *builder;
    const struct tkl_merge_input *inputs;
    size_t count;
    struct member *members;
    struct tkl_claimant *claimants;
    struct tkl_map machine_names; // that are taken
    int64_t cpu_count;
};

static tkl_name_id name_machine(struct merger *merger, size_t first)
{
    const char *said = NULL, *kept = NULL, *host = NULL;
    for (size_t i = first; i < merger->count; i++) {
        const struct tkl_merge_input *input = &merger->inputs[i];
        if (input->machine_input != first)
            continue;
        said = said || !input->machine || !*input->machine ? said : input->machine;
        kept = kept ? kept : tkl_trace_metadata(input->trace, "machine");
        host = host ? host : tkl_trace_metadata(input->trace, "host_name");
    }
    const char *text = said ? said : kept ? kept : host ? host : merger->inputs[first].name;
    tkl_name_id name = tkl_builder_intern_text(merger->builder, text);
    for (size_t number = first + 1; name && tkl_map_get(&merger->machine_names, name, 0); number++)
        name = tkl_builder_intern_printf(merger->builder, "%s (%zu)", text, number);
    tkl_builder_allocated(merger->builder, tkl_map_set(&merger->machine_names, name, 0, 1));
    return name;
}

// A merged input's further machines keep their names, so no other may take one.
static void reserve_machine_names(struct merger *merger, struct tkl_trace *trace)
{
    size_t count;
    const struct tkl_thread *threads = tkl_trace_table(trace, TKL_KIND_THREAD, &count);
    struct tkl_str own = tkl_str_of(tkl_trace_metadata(trace, "machine"));
    for (size_t i = 0; i < count; i++) {
        struct tkl_str name = tkl_name_text(tkl_trace_name(trace, threads[i].machine));
        if (name.size && !tkl_str_equal(name, own))
            tkl_builder_allocated(merger->builder,
                                  tkl_map_set(&merger->machine_names,
                                              tkl_builder_intern(merger->builder, name), 0, 1));
    }
}

static int64_t count_cpus(struct tkl_trace *trace)
{
    size_t count;
    const struct tkl_stream *cpus = tkl_trace_streams(trace, TKL_KIND_SCHED, &count);
    const char *text = tkl_trace_metadata(trace, "merged_cpus");
    int64_t numbered = 0;
    if (!text || !tkl_parse_integer(text, &numbered))
        numbered = 0;
    return TKL_MIN(TKL_MAX(numbered, count ? cpus[count - 1].owner + 1 : 1), INT32_MAX);
}

static void add_machine(struct merger *merger, size_t first)
{
    tkl_name_id name = name_machine(merger, first);
    int64_t cpus = 1;
    for (size_t i = first; i < merger->count; i++) {
        if (merger->inputs[i].machine_input != first)
            continue;
        merger->members[i].machine = name;
        merger->claimants[i].placement.first_cpu = merger->cpu_count;
        int64_t own = count_cpus(merger->inputs[i].trace);
        cpus = TKL_MAX(cpus, own);
    }
    merger->cpu_count += (cpus + CPU_STRIDE - 1) / CPU_STRIDE * CPU_STRIDE;
}

static void set_fact(struct tkl_builder *builder, size_t index, const char *key,
                     struct tkl_str value)
{
    tkl_name_id name = tkl_builder_intern_printf(builder, "input.%zu.%s", index + 1, key);
    if (name)
        tkl_builder_set_metadata(builder, tkl_builder_text(builder, name).data, value);
}

static struct tkl_str number_text(struct tkl_builder *builder, int64_t value)
{
    return tkl_builder_text(builder, tkl_builder_intern_printf(builder, "%" PRId64, value));
}

// Reports read some rows, which stay as the first input that has them says. So does the origin, so
// that the result can be merged in its turn.
static void describe_input(const struct merger *merger, size_t index)
{
    struct tkl_builder *builder = merger->builder;
    const struct tkl_merge_input *input = &merger->inputs[index];
    size_t count;
    const struct tkl_metadata *facts = tkl_trace_table(input->trace, TKL_KIND_METADATA, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = tkl_trace_name(input->trace, facts[i].name)->text;
        const struct tkl_name *value = tkl_trace_name(input->trace, facts[i].value);
        if (!name || !value->text)
            continue;
        set_fact(builder, index, name, tkl_name_text(value));
        bool stays = tkl_origin_has_row(name)
                         ? !index && !input->offset_ns
                         : tkl_str_lists(TKL_STR("scheduler sampled_event sample_rate_hz"), ' ',
                                         tkl_str_of(name));
        for (size_t earlier = 0; stays && earlier < index; earlier++)
            stays = !tkl_trace_metadata(merger->inputs[earlier].trace, name);
        if (stays)
            tkl_builder_set_metadata(builder, name, tkl_name_text(value));
    }
    set_fact(builder, index, "name", tkl_str_of(input->name));
    set_fact(builder, index, "machine", tkl_builder_text(builder, merger->members[index].machine));
    set_fact(builder, index, "first_cpu",
             number_text(builder, merger->claimants[index].placement.first_cpu));
    set_fact(builder, index, "offset_ns", number_text(builder, input->offset_ns));
    set_fact(builder, index, "aligned_by",
             tkl_str_of(input->alignment == TKL_ALIGNED_FIRST ? "first"
                        : input->alignment == TKL_ALIGNED_BY_OFFSET
                            ? "offset"
                            : tkl_system_clock_name(input->clock)));
}

static void describe(const struct merger *merger)
{
    struct tkl_builder *builder = merger->builder;
    tkl_builder_set_metadata(builder, "format", TKL_STR("merged"));
    tkl_builder_set_metadata(builder, "machine",
                             tkl_builder_text(builder, merger->members[0].machine));
    tkl_builder_set_metadata(builder, "merged_cpus", number_text(builder, merger->cpu_count));
    for (size_t i = 0; i < merger->count; i++)
        describe_input(merger, i);
}

static int64_t move_limit(int64_t ts, int64_t by_ns)
{
    return ts == INT64_MIN || ts == INT64_MAX ? ts : tkl_add_clamped(ts, by_ns);
}

// If an input is an excerpt, so is the result.
static void set_bounds(const struct merger *merger, struct tkl_bounds bounds)
{
    bool is_excerpt = false;
    int64_t to_ts = INT64_MIN;
    for (size_t i = 0; i < merger->count; i++) {
        const struct tkl_merge_input *input = &merger->inputs[i];
        struct tkl_filter whole = tkl_filter_of_trace(input->trace);
        int64_t own_ts =
            TKL_MIN(whole.to_ts, tkl_add_clamped(tkl_trace_bounds(input->trace).end_ts, 1));
        to_ts = TKL_MAX(to_ts, tkl_add_clamped(own_ts, input->offset_ns));
        is_excerpt |= tkl_filter_limits_time(&whole);
    }
    tkl_builder_cover(merger->builder, bounds.start_ts, bounds.end_ts);
    if (is_excerpt)
        tkl_builder_confine(merger->builder, bounds.start_ts, to_ts);
}

static bool place_inputs(struct merger *merger, struct tkl_claims *claims, int64_t end_ts)
{
    struct tkl_census census = {merger->builder};
    for (size_t i = 0; i < merger->count; i++)
        reserve_machine_names(merger, merger->inputs[i].trace);
    bool ok = true;
    for (size_t i = 0; ok && i < merger->count; i++) {
        const struct tkl_merge_input *input = &merger->inputs[i];
        struct member *member = &merger->members[i];
        if (input->machine_input == i)
            add_machine(merger, i);
        ok = tkl_census_add(&census, input->trace, input->offset_ns, member->machine,
                            &member->utids, &member->upids);
        struct tkl_placement *placement = &merger->claimants[i].placement;
        *placement = (struct tkl_placement){input->name, input->offset_ns,    placement->first_cpu,
                                            end_ts,      member->utids.items, member->upids.items};
        if (ok)
            tkl_claims_add(claims, &merger->claimants[i], input->trace);
    }
    tkl_census_deinit(&census);
    return ok;
}

// The result has one range, which may be wider than that of the input whose tracks start at
// `first`. They may have ranges already, from an earlier merge.
static void confine_tracks(struct tkl_builder *builder, size_t first,
                           const struct tkl_merge_input *input)
{
    struct tkl_filter whole = tkl_filter_of_trace(input->trace);
    if (!tkl_filter_limits_time(&whole))
        return;
    int64_t from_ts = move_limit(whole.from_ts, input->offset_ns);
    int64_t to_ts = move_limit(whole.to_ts, input->offset_ns);
    from_ts -= from_ts == TKL_NONE; // a time of -1 would read as an open edge
    to_ts += to_ts == TKL_NONE;
    for (size_t id = first; id < tkl_builder_row_count(builder, TKL_KIND_TRACK); id++) {
        struct tkl_track *track = tkl_builder_track(builder, (int64_t)id);
        if (from_ts != INT64_MIN && (track->from_ts == TKL_NONE || track->from_ts < from_ts))
            track->from_ts = from_ts;
        if (to_ts != INT64_MAX && (track->to_ts == TKL_NONE || track->to_ts > to_ts))
            track->to_ts = to_ts;
    }
}

static bool copy_input(const struct merger *merger, size_t index, const struct tkl_bounds *range,
                       struct tkl_error *err)
{
    const struct tkl_merge_input *input = &merger->inputs[index];
    struct tkl_claimant *claimant = &merger->claimants[index];
    struct tkl_filter filter = TKL_FILTER_ALL;
    if (range) {
        filter.from_ts = move_limit(range->start_ts, tkl_sub_clamped(0, input->offset_ns));
        filter.to_ts = move_limit(range->end_ts, tkl_sub_clamped(0, input->offset_ns));
    }
    size_t first_track = tkl_builder_row_count(merger->builder, TKL_KIND_TRACK);
    if (!tkl_builder_place(merger->builder, input->trace, &filter, &claimant->placement, err)) {
        tkl_error_name_file(err, input->name);
        return false;
    }
    confine_tracks(merger->builder, first_track, input);
    if (claimant->left_out)
        tkl_builder_count(merger->builder, &tkl_stat_scheduled_twice, claimant->left_out);
    return true;
}

static bool fill(struct merger *merger, const struct tkl_bounds *range, struct tkl_error *err)
{
    struct tkl_claims claims = {merger->builder};
    struct tkl_bounds bounds = tkl_merge_bounds(merger->inputs, merger->count);
    bool ok = place_inputs(merger, &claims, bounds.end_ts);
    ok = tkl_builder_check(merger->builder, err) && ok;
    for (size_t i = 0; ok && i < merger->count; i++)
        ok = copy_input(merger, i, range, err);
    tkl_claims_deinit(&claims);
    if (!ok)
        return false;
    describe(merger);
    set_bounds(merger, bounds);
    return true;
}

struct tkl_trace *tkl_merge(const struct tkl_merge_input *inputs, size_t count,
                            const struct tkl_merge_options *options, struct tkl_error *err)
{
    if (!count) {
        tkl_error_set(err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "there is nothing to merge");
        return NULL;
    }
    struct tkl_builder_options settings = {.memory_bytes = options ? options->memory_bytes : 0};
    struct merger merger = {tkl_builder_create(&settings, err), inputs, count,
                            calloc(count, sizeof *merger.members),
                            calloc(count, sizeof *merger.claimants)};
    bool ok = merger.builder && ((merger.members && merger.claimants) || tkl_fail_memory(err)) &&
              fill(&merger, options ? options->range : NULL, err);
    for (size_t i = 0; merger.members && i < count; i++) {
        free(merger.members[i].utids.items);
        free(merger.members[i].upids.items);
    }
    free(merger.members);
    free(merger.claimants);
    tkl_map_deinit(&merger.machine_names);
    return tkl_builder_into_trace(merger.builder, ok, err);
}
