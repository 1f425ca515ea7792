// A CTF trace made of bytes in memory.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "readers/input.h"

static inline bool ctf_add_file(struct tkl_input *folder, const char *name, struct tkl_str bytes,
                                struct tkl_error *err)
{
    return tkl_members_add_copy(tkl_input_members(folder), name, strlen(name), err) &&
           tkl_members_append(tkl_input_members(folder), bytes, err);
}

static inline struct tkl_input *ctf_folder(struct tkl_str metadata, struct tkl_str stream)
{
    struct tkl_error err;
    struct tkl_input *folder = tkl_input_open_folder("folder", &err);
    if (!folder || !ctf_add_file(folder, "metadata", metadata, &err) ||
        !ctf_add_file(folder, "stream", stream, &err))
        abort();
    return folder;
}

// The two kinds of metadata describe the one stream.
enum ctf_fixture {
    CTF_TSDL,
    CTF_JSON,
    CTF_STREAM,
    CTF_MARKS, // the metadata of another: LTTng's recording of programs/marks.c
};

static inline struct tkl_str ctf_fixture(enum ctf_fixture which)
{
    static const char *const paths[] = {TKL_SOURCE_DIR "/tests/fixtures/ctf_tsdl/sample",
                                        TKL_SOURCE_DIR "/tests/fixtures/ctf_json/sample",
                                        TKL_SOURCE_DIR "/tests/fixtures/ctf_stream/sample",
                                        TKL_SOURCE_DIR "/tests/fixtures/ctf_marks/metadata"};
    static char bytes[TKL_COUNT_OF(paths)][16 << 10];
    static size_t sizes[TKL_COUNT_OF(paths)];
    if (!sizes[which]) {
        FILE *file = fopen(paths[which], "rb");
        if (!file)
            abort();
        sizes[which] = fread(bytes[which], 1, sizeof *bytes, file);
        fclose(file);
    }
    return (struct tkl_str){bytes[which], sizes[which]};
}
