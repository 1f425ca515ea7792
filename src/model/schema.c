#include "model/schema.h"

#include "base/compiler.h"

#define COLUMN(name, type) {#name, TKL_COLUMN_##type},
#define COLUMNS(number, KIND, type, ...)                                              \
    static const struct tkl_column type##_columns[] = {TKL_##KIND##_COLUMNS(COLUMN)}; \
    _Static_assert(TKL_COUNT_OF(type##_columns) <= TKL_MAX_COLUMNS, "too many columns");
TKL_TABLES(COLUMNS)

#define SCHEMA(number, KIND, type, name, shape, bytes)                      \
    [number] = {name, TKL_SHAPE_##shape, TKL_BYTES_##bytes, type##_columns, \
                TKL_COUNT_OF(type##_columns)},
static const struct tkl_schema schemas[TKL_KIND_COUNT] = {TKL_TABLES(SCHEMA)};

const struct tkl_schema *tkl_schema_of(int64_t kind)
{
    return kind > TKL_KIND_ZONES && kind < TKL_KIND_COUNT ? &schemas[kind] : NULL;
}
