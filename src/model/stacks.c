#include "model/stacks.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/builder_state.h"
#include "model/stack_state.h"

struct tkl_str tkl_trace_module_name(struct tkl_trace *trace, int64_t mapping_id)
{
    const struct tkl_mapping *mapping = tkl_trace_row(trace, TKL_KIND_MAPPING, mapping_id);
    struct tkl_str path = tkl_name_text(tkl_trace_name(trace, mapping ? mapping->name : 0));
    size_t start = path.size;
    while (start && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return start < path.size ? tkl_str_skip(path, start) : (struct tkl_str){0};
}

static tkl_name_id intern_and_free(struct tkl_builder *builder, struct tkl_buffer *text)
{
    tkl_builder_allocated(builder, !text->failed);
    tkl_name_id name = tkl_builder_intern(builder, tkl_buffer_str(text));
    tkl_buffer_deinit(text);
    return name;
}

tkl_name_id tkl_builder_build_id(struct tkl_builder *builder, struct tkl_str bytes)
{
    size_t zeroes = 0;
    while (zeroes < bytes.size && !bytes.data[zeroes])
        zeroes++;
    if (zeroes == bytes.size)
        return 0;
    struct tkl_buffer hex = {0};
    tkl_text_put_hex(&hex, bytes);
    return intern_and_free(builder, &hex);
}

void tkl_put_address_label(struct tkl_buffer *out, struct tkl_trace *trace, int64_t mapping_id,
                           uint64_t rel_pc)
{
    if (mapping_id != TKL_NONE) {
        struct tkl_str module = tkl_trace_module_name(trace, mapping_id);
        tkl_buffer_put_str(out, module.data ? module : TKL_STR("[unknown]"));
        tkl_buffer_put_u8(out, '+');
    }
    tkl_buffer_printf(out, "0x%" PRIx64, rel_pc);
}

static struct tkl_site label_site(struct tkl_builder *builder, int64_t mapping_id, uint64_t rel_pc)
{
    struct tkl_buffer label = {0};
    tkl_put_address_label(&label, builder->trace, mapping_id, rel_pc);
    return (struct tkl_site){intern_and_free(builder, &label)};
}

static int64_t add_row(struct tkl_builder *builder, enum tkl_kind kind, const void *row,
                       size_t size)
{
    int64_t id = tkl_builder_add(builder, kind);
    memcpy(tkl_builder_row(builder, kind, id), row, size);
    return id;
}

static int64_t recall(const struct tkl_map *ids, uint64_t a, uint64_t b)
{
    return (int64_t)tkl_map_get(ids, a, b) - 1;
}

static int64_t remember(struct tkl_builder *builder, struct tkl_map *ids, uint64_t a, uint64_t b,
                        int64_t id)
{
    tkl_builder_allocated(builder, tkl_map_set(ids, a, b, (uint64_t)id + 1));
    return id;
}

int64_t tkl_builder_mapping(struct tkl_builder *builder, const struct tkl_mapping *mapping)
{
    uint64_t hash = tkl_str_hash((struct tkl_str){(const char *)mapping, sizeof *mapping});
    for (uint64_t collisions = 0;; collisions++) {
        int64_t id = recall(&builder->mappings, hash, collisions);
        if (id == TKL_NONE)
            return remember(builder, &builder->mappings, hash, collisions,
                            add_row(builder, TKL_KIND_MAPPING, mapping, sizeof *mapping));
        if (memcmp(tkl_builder_row(builder, TKL_KIND_MAPPING, id), mapping, sizeof *mapping) == 0)
            return id;
    }
}

static int64_t add_frame(struct tkl_builder *builder, int64_t mapping_id, uint64_t rel_pc,
                         tkl_name_id name)
{
    struct tkl_stack_frame frame = {name, mapping_id, (int64_t)rel_pc};
    return add_row(builder, TKL_KIND_STACK_FRAME, &frame, sizeof frame);
}

int64_t tkl_builder_add_unnamed_frame(struct tkl_builder *builder, int64_t mapping_id,
                                      uint64_t rel_pc)
{
    return add_frame(builder, mapping_id, rel_pc,
                     tkl_builder_reserve_site(builder, label_site(builder, mapping_id, rel_pc)));
}

static uint64_t frame_key(int64_t mapping_id, tkl_name_id name)
{
    return (uint64_t)mapping_id << 32 | name;
}

int64_t tkl_builder_stack_frame(struct tkl_builder *builder, int64_t mapping_id, uint64_t rel_pc,
                                tkl_name_id name)
{
    uint64_t key = frame_key(mapping_id, name);
    int64_t id = recall(&builder->stack_frames, rel_pc, key);
    if (id != TKL_NONE)
        return id;
    return remember(builder, &builder->stack_frames, rel_pc, key,
                    name ? add_frame(builder, mapping_id, rel_pc, name)
                         : tkl_builder_add_unnamed_frame(builder, mapping_id, rel_pc));
}

void tkl_builder_place_frame(struct tkl_builder *builder, int64_t frame_id, int64_t mapping_id,
                             uint64_t rel_pc)
{
    struct tkl_stack_frame *frame = tkl_builder_row(builder, TKL_KIND_STACK_FRAME, frame_id);
    frame->mapping = mapping_id;
    frame->rel_pc = (int64_t)rel_pc;
    tkl_builder_define_site(builder, (tkl_name_id)frame->name,
                            label_site(builder, mapping_id, rel_pc));
    remember(builder, &builder->stack_frames, rel_pc, frame_key(mapping_id, 0), frame_id);
}

// A new stack adds a run of callsites, each straight after its parent. Those are found there, which
// keeps most out of the map and spares a cache miss for each.
static int64_t find_callsite(const struct tkl_builder *builder, int64_t parent_id, int64_t frame_id)
{
    const struct tkl_catalog_table *table = &builder->trace->tables[TKL_KIND_CALLSITE];
    const struct tkl_callsite *rows = (const struct tkl_callsite *)table->cells.items;
    size_t next = (size_t)(parent_id + 1);
    if (next < table->count && rows[next].parent_id == parent_id && rows[next].frame_id == frame_id)
        return (int64_t)next;
    return next == table->count
               ? TKL_NONE
               : recall(&builder->callsites, (uint64_t)parent_id, (uint64_t)frame_id);
}

static int64_t callsite_of(struct tkl_builder *builder, int64_t parent_id, int64_t frame_id)
{
    int64_t id = find_callsite(builder, parent_id, frame_id);
    if (id != TKL_NONE)
        return id;
    const struct tkl_callsite *parent = tkl_builder_row(builder, TKL_KIND_CALLSITE, parent_id);
    struct tkl_callsite callsite = {parent_id == TKL_NONE ? 0 : parent->depth + 1, parent_id,
                                    frame_id};
    id = add_row(builder, TKL_KIND_CALLSITE, &callsite, sizeof callsite);
    return id == parent_id + 1 ? id
                               : remember(builder, &builder->callsites, (uint64_t)parent_id,
                                          (uint64_t)frame_id, id);
}

int64_t tkl_builder_callsite(struct tkl_builder *builder, int64_t parent_id, int64_t frame_id)
{
    static const struct tkl_stat callers_not_kept = {
        "callers_not_kept", TKL_DATA_LOSS,
        "frames of stacks that were new once the memory for stacks was full, and lost their "
        "callers"};
    if (TKL_UNLIKELY(builder->recent.crowded) && parent_id != TKL_NONE &&
        find_callsite(builder, parent_id, frame_id) == TKL_NONE) {
        tkl_name_id name = tkl_builder_intern_text(builder, "tickline: too many stacks");
        parent_id =
            callsite_of(builder, TKL_NONE, tkl_builder_stack_frame(builder, TKL_NONE, 0, name));
        tkl_builder_count(builder, &callers_not_kept, 1);
    }
    return callsite_of(builder, parent_id, frame_id);
}

int64_t tkl_builder_add_samples_track(struct tkl_builder *builder, int64_t utid)
{
    int64_t id = tkl_builder_add_track(builder, "samples",
                                       tkl_builder_intern_text(builder, "Stack samples"));
    tkl_builder_track(builder, id)->utid = utid;
    return id;
}

bool tkl_trace_is_samples_track(struct tkl_trace *trace, int64_t track_id)
{
    const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, track_id);
    return track && tkl_str_is(tkl_name_text(tkl_trace_name(trace, track->type)), "samples");
}
