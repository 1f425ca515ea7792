// Gives a trace's names and catalog rows their ids in a builder, copying each when first asked for.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "model/builder.h"
#include "model/trace.h"

struct tkl_translation {
    struct tkl_builder *builder; // failures go to it
    struct tkl_trace *trace;
    int64_t shift_ns, first_cpu;                          // added to each time and to each CPU
    uint32_t times[TKL_KIND_COUNT], cpus[TKL_KIND_COUNT]; // a bit for each column that is one
    // For each column, the kind that it refers to: TKL_KIND_NAME_ROW, a catalog table, or 0.
    uint8_t targets[TKL_KIND_COUNT][TKL_MAX_COLUMNS];
    TKL_ARRAY(uint32_t) ids[TKL_KIND_COUNT]; // by old id: the new one plus 1, once it is copied
    TKL_ARRAY(int64_t) waiting;              // rows whose parents are copied first
    struct tkl_buffer args;
};

// False when memory runs out. It needs releasing even then.
bool tkl_translation_init(struct tkl_translation *translation, struct tkl_builder *builder,
                          struct tkl_trace *trace);
void tkl_translation_deinit(struct tkl_translation *translation);

tkl_name_id tkl_translation_add_name(struct tkl_translation *translation, int64_t id);

static inline bool tkl_translation_has(const struct tkl_translation *translation,
                                       enum tkl_kind kind, int64_t id)
{
    return (uint64_t)id < translation->ids[kind].count && translation->ids[kind].items[id];
}

static inline tkl_name_id tkl_translate_name(struct tkl_translation *translation, int64_t id)
{
    return tkl_translation_has(translation, TKL_KIND_NAME_ROW, id)
               ? translation->ids[TKL_KIND_NAME_ROW].items[id] - 1
               : tkl_translation_add_name(translation, id);
}

// TKL_NONE if the trace has no such row.
int64_t tkl_translate_id(struct tkl_translation *translation, enum tkl_kind kind, int64_t id);
// Changes every id, time and CPU in a row of that table.
void tkl_translate_row(struct tkl_translation *translation, enum tkl_kind kind, void *row);
// The result lasts until the next call.
struct tkl_str tkl_translate_args(struct tkl_translation *translation, struct tkl_str set);

// The first of an old row's cells that refers to the table `target`, or TKL_NONE.
int64_t tkl_translation_reference(const struct tkl_translation *translation, enum tkl_kind kind,
                                  const int64_t *row, enum tkl_kind target);
