// Any bytes as an .etl file: opened, joined to a recording, and pruned.
#include "model/identity.h"
#include "readers/etl/prune.h"
#include "readers/etl/reader.h"
#include "support/exercise.h"

// As in the fixtures.
enum {
    PID = 10,
    TID = 11
};

static void join(const char *path)
{
    struct tkl_error err;
    struct tkl_builder *builder =
        tkl_builder_create(&(struct tkl_builder_options){.live = true}, &err);
    if (!builder)
        abort();
    struct tkl_etl_followed one = {tkl_claim_process(builder, PID), INT64_MAX};
    tkl_claim_thread(builder, one.upid, TID);
    if (tkl_etl_join(path, &(struct tkl_etl_recording){.followed = {.items = &one, .count = 1}},
                     builder, &err))
        tkl_builder_finish(builder, &err);
    tkl_builder_destroy(builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_trace((struct tkl_str){(const char *)data, size});
    const char *path = fuzz_file(data, size);
    join(path);
    tkl_etl_prune(path, PID + 1, &(struct tkl_error){0});
    return 0;
}
