// Cuts a trace into pieces, has them made on every core, and sends them in order.
#include "export/perfetto/perfetto.h"

#include "export/perfetto/flows.h"
#include "export/perfetto/tables.h"
#include "export/perfetto/tracks.h"
#include "os/pool.h"

#define PIECE_BLOCKS 8 // more would repeat fewer names, and take more memory

static const char *const loss_names[TKL_PF_LOSS_COUNT] = {
    [TKL_PF_LOST_TEXT] = "bytes of text that are not UTF-8 (each is now U+FFFD)",
    [TKL_PF_LOST_IDS] = "pids and tids that repeat or do not fit (each has a new number)",
    [TKL_PF_LOST_PARENTS] = "places of zones whose ends were lost (each is on its own track)",
    [TKL_PF_LOST_DEPTH] = "places of zones over 512 deep (they are on further tracks)",
    [TKL_PF_LOST_FLOWS] = "flows that do not lead forward in time",
    [TKL_PF_LOST_STAYS] = "unknown ends of stays on a CPU (each stay has no length)",
    [TKL_PF_LOST_STATES] = "thread states that follow no switch on a known CPU",
    [TKL_PF_LOST_WAKINGS] = "wakings of threads that were ready to run",
};

static const struct {
    enum tkl_kind kind;
    tkl_pf_blocks_fn *write;
} tables[] = {
    {TKL_KIND_ZONES, tkl_pf_write_zones},
    {TKL_KIND_COUNTER, tkl_pf_write_counters},
    {TKL_KIND_LOG, tkl_pf_write_logs},
    {TKL_KIND_SAMPLE, tkl_pf_write_samples},
};

struct job {
    struct tkl_task task;
    struct tkl_strand strand;
    struct tkl_pf_piece piece;
    tkl_pf_blocks_fn *write;
    const struct tkl_stream *stream;
    size_t first;
};

// A job is used again once its piece has been sent, which bounds the memory.
struct ring {
    struct tkl_export *export;
    struct tkl_pool *pool;
    size_t count, turn;
    struct job jobs[2 * TKL_MAX_WORKERS];
};

static void run_job(struct tkl_task *task)
{
    struct job *job = (struct job *)task;
    job->write(&job->piece, job->stream, job->first,
               TKL_MIN(job->first + PIECE_BLOCKS, job->stream->block_count));
}

// NULL if its last piece could not be sent.
static struct job *take_job(struct ring *ring, struct tkl_error *err)
{
    struct job *job = &ring->jobs[ring->turn];
    ring->turn = ring->turn + 1 < ring->count ? ring->turn + 1 : 0;
    tkl_pool_wait(ring->pool, &job->strand);
    return tkl_export_send(ring->export, &job->piece.out, err) ? job : NULL;
}

static bool write_table(struct ring *ring, enum tkl_kind kind, tkl_pf_blocks_fn *write,
                        struct tkl_error *err)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(ring->export->trace, kind, &count);
    for (size_t i = 0; i < count; i++) {
        for (size_t first = 0; first < streams[i].block_count; first += PIECE_BLOCKS) {
            struct job *job = take_job(ring, err);
            if (!job)
                return false;
            job->task = (struct tkl_task){run_job};
            job->write = write;
            job->stream = &streams[i];
            job->first = first;
            tkl_pool_submit(ring->pool, &job->strand, &job->task);
        }
    }
    return true;
}

// Adds what they lost to `whole`'s count.
static bool write_tables(struct tkl_pf_piece *whole, struct tkl_export *export,
                         struct tkl_error *err)
{
    struct ring ring = {export, tkl_pool_create(), 2 * (size_t)tkl_worker_count()};
    if (!ring.pool)
        return tkl_fail_memory(err);
    for (size_t i = 0; i < ring.count; i++)
        ring.jobs[i].piece.plan = whole->plan;
    bool ok = true;
    for (size_t i = 0; ok && i < TKL_COUNT_OF(tables); i++)
        ok = write_table(&ring, tables[i].kind, tables[i].write, err);
    for (size_t i = 0; ok && i < ring.count; i++)
        ok = take_job(&ring, err) != NULL;
    tkl_pool_destroy(ring.pool);
    for (size_t i = 0; i < ring.count; i++) {
        for (size_t loss = 0; loss < TKL_PF_LOSS_COUNT; loss++)
            whole->losses[loss] += ring.jobs[i].piece.losses[loss];
        tkl_pf_piece_deinit(&ring.jobs[i].piece);
    }
    return ok;
}

// The earliest time below 0, else 0. An excerpt's rows may reach outside its bounds.
static int64_t earliest_time(struct tkl_trace *trace)
{
    static const enum tkl_kind kinds[] = {TKL_KIND_ZONES,        TKL_KIND_COUNTER, TKL_KIND_SCHED,
                                          TKL_KIND_THREAD_STATE, TKL_KIND_SAMPLE,  TKL_KIND_FRAME,
                                          TKL_KIND_LOG};
    int64_t earliest = 0;
    for (size_t k = 0, count; k < TKL_COUNT_OF(kinds); k++) {
        const struct tkl_stream *streams = tkl_trace_streams(trace, kinds[k], &count);
        for (const struct tkl_stream *stream = streams; count--; stream++)
            for (size_t i = 0;
                 (i = tkl_stream_seek(trace, stream, i, INT64_MIN, earliest)) < stream->block_count;
                 i++)
                earliest = TKL_MIN(earliest, tkl_stream_block(trace, stream, i)->min_key);
    }
    return earliest;
}

bool tkl_write_perfetto(struct tkl_export *export, struct tkl_error *err)
{
    struct tkl_pf_plan plan = {export->trace, tkl_sub_clamped(0, earliest_time(export->trace))};
    struct tkl_pf_piece piece = {&plan};
    tkl_pf_write_catalog(&plan, &piece);
    bool ok = tkl_export_send(export, &piece.out, err) && tkl_pf_mark_flows(&plan, &piece, err) &&
              write_tables(&piece, export, err) && tkl_pf_write_frames(&piece, export, err) &&
              tkl_pf_write_scheduling(&piece, export, err) &&
              tkl_export_send(export, &piece.out, err) &&
              (!plan.flow_marks || tkl_trace_check(plan.flow_marks, err));
    if (ok) {
        tkl_export_omit(export, "ns before time 0 (all times are later by that much)",
                        plan.shift_ns);
        for (size_t loss = 0; loss < TKL_PF_LOSS_COUNT; loss++)
            tkl_export_omit(export, loss_names[loss], piece.losses[loss]);
        tkl_export_omit_table(export, TKL_KIND_EVENT);
        tkl_export_omit_table(export, TKL_KIND_WAIT);
        tkl_export_omit_table(export, TKL_KIND_LOSS);
    }
    tkl_pf_piece_deinit(&piece);
    tkl_trace_destroy(plan.flow_marks);
    free(plan.pids.items);
    free(plan.tids.items);
    free(plan.uuids.items);
    return ok;
}
