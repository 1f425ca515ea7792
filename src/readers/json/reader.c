#include "readers/json/reader.h"

#include "readers/json/dump.h"
#include "readers/json/import.h"
#include "readers/json/pipeline.h"
#include "readers/json/preamble.h"

static bool recognize(struct tkl_str head)
{
    size_t start;
    return tkl_json_find_start(head, &start);
}

static bool import(struct tkl_input *input, const struct tkl_read_options *options,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    (void)options;
    return tkl_json_import(input, TKL_JSON_PIECE_BYTES, builder, err);
}

const struct tkl_reader tkl_json_reader = {"json", recognize, import, tkl_json_dump};
