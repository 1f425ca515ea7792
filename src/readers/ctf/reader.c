#include "readers/ctf/reader.h"

#include "readers/ctf/dump.h"
#include "readers/ctf/import.h"

static bool import(struct tkl_input *input, const struct tkl_read_options *options,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    (void)options;
    struct tkl_ctf_folder folder;
    bool ok = tkl_ctf_folder_open(&folder, input, builder, err) && tkl_ctf_import(&folder, err);
    tkl_ctf_folder_close(&folder);
    return ok;
}

static bool dump(struct tkl_input *input, struct tkl_record_sink *sink, struct tkl_builder *builder,
                 struct tkl_error *err)
{
    struct tkl_ctf_folder folder;
    bool ok = tkl_ctf_folder_open(&folder, input, builder, err) && tkl_ctf_dump(&folder, sink, err);
    tkl_ctf_folder_close(&folder);
    return ok;
}

const struct tkl_reader tkl_ctf_reader = {"ctf", tkl_ctf_is_metadata, import, dump};
