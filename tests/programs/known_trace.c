// known_trace FILE writes a small .tkl with a row in every table, whose reports can be worked out
// by hand. fixtures/tkl/version-1.tkl is its output in that format version.
//
// Thread "main" runs ten frames from 1 s on. Each lasts 10 ms, but frame 6 lasts 40:
//     Frame [ 1 ms | Update [ 1 ms | Update [ 2 ms ] ] | Draw [ 4 ms, or 34 ] | 2 ms ]
// Thread "worker" has one 5 ms zone with a hostile name, and then one that never ends.
#include "model/args.h"
#include "model/flows.h"
#include "model/zones.h"
#include "os/environment.h"
#include "save_trace.h"

#define MS INT64_C(1000000)

static struct tkl_builder *builder;

static tkl_name_id name(const char *text)
{
    return tkl_builder_intern_text(builder, text);
}

static int64_t add_thread(int64_t upid, int64_t tid, const char *text)
{
    int64_t utid = tkl_builder_add_thread(builder, upid, tid);
    tkl_builder_thread(builder, utid)->name = name(text);
    return utid;
}

static void add_frames(int64_t upid, int64_t utid)
{
    int64_t track = tkl_builder_thread_track(builder, utid);
    struct tkl_zone_writer *zones = tkl_builder_zones(builder, track);
    tkl_name_id draw =
        tkl_builder_site(builder, (struct tkl_site){name("Draw"), name("gfx"), name("draw.c"), 7});
    int64_t ts = 1000 * MS;
    for (int number = 0; number < 10; number++) {
        int64_t dur = (number == 6 ? 40 : 10) * MS;
        const int64_t times[] = {ts,          ts + MS,     ts + 2 * MS,       ts + 4 * MS,
                                 ts + 4 * MS, ts + 4 * MS, ts + dur - 2 * MS, ts + dur};
        const tkl_name_id names[] = {name("Frame"), name("Update"), name("Update"), TKL_ZONE_END,
                                     TKL_ZONE_END,  draw,           TKL_ZONE_END,   TKL_ZONE_END};
        tkl_zones_append(zones, times, names, TKL_COUNT_OF(times));
        struct tkl_frame frame = {ts, dur, name("game"), number, utid, upid};
        tkl_builder_append(builder, TKL_KIND_FRAME, 0, &frame, TKL_STR(""));
        for (int half = 0; half < 2; half++) {
            frame = (struct tkl_frame){ts + half * dur / 2, dur / 2,  name("audio"),
                                       2 * number + half,   TKL_NONE, upid};
            tkl_builder_append(builder, TKL_KIND_FRAME, 0, &frame, TKL_STR(""));
        }
        tkl_builder_counter(builder, tkl_builder_counter_track(builder, upid, name("load")), ts,
                            number / 4.0);
        ts += dur;
    }
    tkl_builder_mark_flow(builder, 1000 * MS, (struct tkl_flow_mark){1, TKL_FLOW_LEAVES}, track, 0);
}

static void add_worker(int64_t utid)
{
    int64_t track = tkl_builder_thread_track(builder, utid);
    struct tkl_zone_writer *zones = tkl_builder_zones(builder, track);
    struct tkl_buffer args = {0};
    tkl_args_put(&args, (struct tkl_arg){name("bytes"), TKL_ARG_TYPE_INT, .integer = 4096});
    tkl_args_put(&args,
                 (struct tkl_arg){name("path"), TKL_ARG_TYPE_TEXT, .text = TKL_STR("a.pak")});
    tkl_zones_begin(zones, 1002 * MS, name("=1+1\t\"\\\n\033[2J\xff日"));
    tkl_zones_add_args(zones, tkl_buffer_str(&args));
    tkl_builder_mark_flow(builder, 1002 * MS, (struct tkl_flow_mark){1, TKL_FLOW_ARRIVES}, track,
                          0);
    tkl_zones_end(zones, 1007 * MS);
    tkl_zones_begin(zones, 1100 * MS, name("Hang"));
    struct tkl_event event = {1003 * MS, name("page_fault"), 0, utid};
    tkl_builder_append(builder, TKL_KIND_EVENT, 0, &event, tkl_buffer_str(&args));
    struct tkl_log log = {1004 * MS, utid, name("info"), name("io")};
    tkl_builder_append(builder, TKL_KIND_LOG, 0, &log, TKL_STR("loaded"));
    tkl_buffer_deinit(&args);
}

static void add_system(int64_t utid)
{
    struct tkl_sched sched = {1002 * MS, 5 * MS, 0, utid, name("S"), 120};
    tkl_builder_append(builder, TKL_KIND_SCHED, 0, &sched, TKL_STR(""));
    struct tkl_thread_state state = {1002 * MS, 5 * MS,   utid,     name("Running"),
                                     0,         TKL_NONE, TKL_NONE, .irq_context = TKL_NONE};
    tkl_builder_append(builder, TKL_KIND_THREAD_STATE, utid, &state, TKL_STR(""));
    *(struct tkl_mapping *)tkl_builder_row(builder, TKL_KIND_MAPPING,
                                           tkl_builder_add(builder, TKL_KIND_MAPPING)) =
        (struct tkl_mapping){name("game.exe"), 0, 0x1000, 0x2000};
    *(struct tkl_stack_frame *)tkl_builder_row(builder, TKL_KIND_STACK_FRAME,
                                               tkl_builder_add(builder, TKL_KIND_STACK_FRAME)) =
        (struct tkl_stack_frame){name("inflate"), 0, 0x10};
    struct tkl_sample sample = {1005 * MS, utid, 0, name("user"),
                                tkl_builder_add(builder, TKL_KIND_CALLSITE)};
    tkl_builder_append(builder, TKL_KIND_SAMPLE, 0, &sample, TKL_STR(""));
}

int main(int argc, char **argv)
{
    tkl_environment_init(&argc, &argv);
    struct tkl_error err;
    builder = argc == 2 ? tkl_builder_create(&(struct tkl_builder_options){0}, &err) : NULL;
    if (!builder)
        return 2;
    tkl_builder_set_metadata(builder, "format", TKL_STR("tickline"));
    tkl_builder_count_records(builder, name("zone"), 42);
    int64_t upid = tkl_builder_add_process(builder, 100);
    tkl_builder_process(builder, upid)->name = name("game");
    add_frames(upid, add_thread(upid, 100, "main"));
    int64_t worker = add_thread(upid, 101, "worker");
    add_worker(worker);
    add_system(worker);
    return save_trace(builder, argv[1]);
}
