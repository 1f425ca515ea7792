// `dump` for Perfetto traces.
#include "readers/perfetto/reader.h"

bool tkl_perfetto_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                       struct tkl_builder *builder, struct tkl_error *err)
{
    (void)input, (void)sink, (void)builder;
    return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET, "Perfetto traces cannot be dumped");
}
