// make_zones FILE ZONES NAMES THREADS writes a .tkl of irregularly nested zones, each with about
// 100 ns of random work, and a frame for every 2,000 of the first thread's.
#include <stdlib.h>

#include "../../tests/programs/save_trace.h"
#include "base/random.h"
#include "model/zones.h"

static void add_thread(struct tkl_builder *builder, int64_t utid, uint64_t zones, uint64_t names)
{
    struct tkl_zone_writer *writer =
        tkl_builder_zones(builder, tkl_builder_thread_track(builder, utid));
    uint64_t seed = (uint64_t)utid;
    struct tkl_frame frame = {.series = tkl_builder_intern_text(builder, "game"), .utid = utid};
    int64_t ts = 0;
    for (uint64_t begun = 0; writer && (begun < zones || tkl_zones_depth(writer));) {
        size_t depth = tkl_zones_depth(writer);
        ts += 10 + (int64_t)tkl_random_below(&seed, 100);
        if (begun == zones || depth == 8 || (depth && tkl_random_below(&seed, 2))) {
            tkl_zones_end(writer, ts);
            continue;
        }
        tkl_zones_begin(writer, ts, 1 + (tkl_name_id)tkl_random_below(&seed, names));
        if (++begun % 2000 == 0 && utid == 1) {
            frame.dur = ts - frame.ts;
            tkl_builder_append(builder, TKL_KIND_FRAME, 0, &frame, TKL_STR(""));
            frame.ts = ts;
            frame.number++;
        }
    }
    if (writer)
        tkl_zones_flush(writer); // as a reader does when a thread ends
}

int main(int argc, char **argv)
{
    struct tkl_error err;
    struct tkl_builder *builder =
        argc == 5 ? tkl_builder_create(&(struct tkl_builder_options){0}, &err) : NULL;
    if (!builder)
        return 2;
    uint64_t zones = strtoull(argv[2], NULL, 10), names = strtoull(argv[3], NULL, 10);
    uint64_t threads = strtoull(argv[4], NULL, 10);
    for (uint64_t i = 0; i < names; i++)
        tkl_builder_intern_printf(builder, "System%u::Update", (unsigned)i);
    for (uint64_t i = 0; i < threads; i++)
        add_thread(builder, tkl_builder_add_thread(builder, TKL_NONE, (int64_t)i + 1),
                   zones / threads, names);
    return save_trace(builder, argv[1]);
}
