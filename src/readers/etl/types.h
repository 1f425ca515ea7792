// The types of record that a file has, each named and counted once.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "model/builder.h"
#include "readers/etl/layouts.h"

#define TKL_ETL_KERNEL_HOOKS (32 << 8) // those that Windows uses

struct tkl_etl_record_type {
    enum tkl_etl_role role;
    tkl_name_id name; // as in `event_type`
    int64_t count;
    size_t number; // among the file's types, from 1
    const struct tkl_etl_layout *layout;
    tkl_name_id provider, event, site; // of TraceLogging; the site is the event, in that category
};

// Set `builder` and leave the rest zero.
struct tkl_etl_types {
    struct tkl_builder *builder;
    TKL_ARRAY(struct tkl_etl_record_type) all;
    struct tkl_map number_of;
    uint32_t number_of_hook[TKL_ETL_KERNEL_HOOKS];
};

// Adds the counts to `event_type`, and frees the types.
void tkl_etl_types_finish(struct tkl_etl_types *types);

// Both count the record. The type lasts until the next call; NULL when memory runs out.
const struct tkl_etl_record_type *tkl_etl_type_count(struct tkl_etl_types *types,
                                                     const struct tkl_etl_record *record,
                                                     const struct tkl_etl_event *event);

// A short cut, which is NULL but for kernel records of a type that has been seen.
static inline const struct tkl_etl_record_type *
tkl_etl_type_count_known(struct tkl_etl_types *types, const struct tkl_etl_record *record)
{
    if (record->form != TKL_ETL_KERNEL || record->id >= TKL_ETL_KERNEL_HOOKS ||
        !types->number_of_hook[record->id])
        return NULL;
    struct tkl_etl_record_type *type = &types->all.items[types->number_of_hook[record->id] - 1];
    type->count++;
    return type;
}

void tkl_etl_report_malformed(struct tkl_builder *builder, const struct tkl_etl_record_type *type,
                              int64_t buffer_offset);
