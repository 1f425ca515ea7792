#include "readers/ctf/import.h"

#include "model/identity.h"
#include "model/origin.h"
#include "model/row_writer.h"
#include "readers/ctf/kernel.h"
#include "readers/ctf/marks.h"
#include "readers/ctf/merge.h"
#include "readers/ctf/programs.h"

#define CACHED_THREADS 1024
#define KERNEL_MEANINGS TKL_CTF_MEANINGS(TKL_CTF_SWITCH, TKL_CTF_IDLE)
#define MARK_MEANINGS TKL_CTF_MEANINGS(TKL_CTF_MARK, TKL_CTF_MARK_END)
#define ZONE_MEANINGS (TKL_CTF_MEANINGS(TKL_CTF_CALL, TKL_CTF_ASYNC_END) | MARK_MEANINGS)

static const struct tkl_stat no_thread = {
    "ctf_zones_without_thread", TKL_ERROR,
    "events that are not shown as zones since they name no thread; record with the context vtid"};

// Who wrote an event. A zeroed one is not known.
struct author {
    bool is_known;
    int32_t pid, tid;
    tkl_name_id name;
    int64_t utid, upid;
};

struct importer {
    struct tkl_ctf_consumer consumer;
    struct tkl_builder *builder;
    struct tkl_linux *kernel; // or NULL
    struct tkl_ctf_programs programs;
    struct tkl_ctf_marks marks;
    struct tkl_row_writer *events;
    int64_t *counts; // by the sense's number
    int64_t first_ts, last_ts;
    struct author authors[CACHED_THREADS]; // by tid
};

static TKL_COLD struct author identify(struct tkl_builder *builder,
                                       const struct tkl_ctf_event *event, tkl_name_id name)
{
    int64_t pid = event->pid > 0 ? event->pid : TKL_NONE;
    struct author author = {true, event->pid, event->tid, name,
                            tkl_identify_thread(builder, pid, event->tid)};
    struct tkl_thread *thread = tkl_builder_thread(builder, author.utid);
    if (name && author.utid > TKL_IDLE)
        thread->name = name;
    author.upid = author.utid == TKL_NONE ? tkl_identify_process(builder, pid) : thread->upid;
    if (name && pid == event->tid)
        tkl_builder_process(builder, author.upid)->name = name;
    return author;
}

static struct author *cached_author(struct importer *importer, int64_t tid)
{
    return &importer->authors[(uint64_t)tid % CACHED_THREADS];
}

static const struct author *author_of(struct importer *importer, const struct tkl_ctf_batch *batch,
                                      const struct tkl_ctf_event *event)
{
    struct author *author = cached_author(importer, event->tid);
    tkl_name_id name = tkl_ctf_thread_name(batch, event);
    if (TKL_UNLIKELY(!author->is_known || author->tid != event->tid || author->pid != event->pid ||
                     author->name != name))
        *author = identify(importer->builder, event, name);
    return author;
}

// A gap harms only what its stream's events could have told.
static void cross_gap_edge(struct importer *importer, const struct tkl_ctf_batch *batch,
                           const struct tkl_ctf_event *edge)
{
    unsigned meanings = batch->stream_class->meanings;
    if (meanings & 1 << TKL_CTF_SWITCH && edge->cpu != TKL_NONE)
        tkl_linux_lost(importer->kernel, &(struct tkl_linux_origin){edge->ts, (uint32_t)edge->cpu});
    struct tkl_ctf_session *session = batch->trace->session;
    session->gap_edges += (meanings & ZONE_MEANINGS) != 0;
    if (meanings & ZONE_MEANINGS)
        session->open_gaps += edge->opens_gap ? 1 : -(size_t)(session->open_gaps != 0);
    if (meanings & MARK_MEANINGS)
        tkl_mark_timeline_lose(&importer->marks.timeline, TKL_NONE, edge->ts);
}

static void add_mark(struct importer *importer, const struct tkl_ctf_batch *batch,
                     const struct tkl_ctf_event *event, const struct author *author)
{
    if (TKL_UNLIKELY(
            tkl_ctf_marks_reuses_id(&importer->marks, event, author->utid, author->upid))) {
        bool is_process = event->class->sense->meaning == TKL_CTF_PROCESS_START;
        int32_t tid = is_process ? event->pid : event->tid;
        tkl_thread_started(importer->builder, event->ts, event->pid, tid);
        cached_author(importer, tid)->is_known = false;
        cached_author(importer, event->tid)->is_known = false;
        author = author_of(importer, batch, event);
    }
    tkl_ctf_marks_add(&importer->marks, batch, event, author->utid);
}

static void add_event(struct importer *importer, const struct tkl_ctf_batch *batch,
                      const struct tkl_ctf_event *event, int64_t utid)
{
    tkl_name_id name = event->class->sense->name;
    if (utid == TKL_NONE && importer->kernel && event->cpu != TKL_NONE) // it knows who is running
        tkl_linux_event(importer->kernel,
                        &(struct tkl_linux_origin){event->ts, (uint32_t)event->cpu, TKL_NONE}, name,
                        tkl_ctf_args(batch, event));
    else
        tkl_rows_append(importer->events, &(struct tkl_event){event->ts, name, event->cpu, utid},
                        tkl_ctf_args(batch, event));
}

static bool take(struct tkl_ctf_consumer *consumer, const struct tkl_ctf_batch *batch,
                 const struct tkl_ctf_event *event)
{
    struct importer *importer = (struct importer *)consumer;
    if (TKL_UNLIKELY(!event->class)) {
        cross_gap_edge(importer, batch, event);
        return true;
    }
    const struct tkl_ctf_sense *sense = event->class->sense;
    importer->counts[sense->number]++;
    importer->first_ts = TKL_MIN(importer->first_ts, event->ts);
    importer->last_ts = TKL_MAX(importer->last_ts, event->ts);
    const struct author *author = author_of(importer, batch, event);
    if (sense->is_event)
        add_event(importer, batch, event, author->utid);
    if (sense->meaning >= TKL_CTF_MARK)
        add_mark(importer, batch, event, author);
    else if (sense->meaning >= TKL_CTF_CALL)
        tkl_ctf_program_event(&importer->programs, batch, event, author->utid, author->upid);
    else if (sense->meaning != TKL_CTF_PLAIN)
        tkl_ctf_kernel_event(importer->kernel, importer->builder, batch, event);
    if (sense->meaning == TKL_CTF_FORK || sense->meaning == TKL_CTF_FREE) // the tid changes hands
        cached_author(importer, tkl_ctf_operand(batch, event, sense->meaning == TKL_CTF_FORK))
            ->is_known = false;
    return true;
}

static void fill(struct tkl_ctf_consumer *consumer, struct tkl_ctf_stream *stream,
                 struct tkl_ctf_batch *batch)
{
    (void)consumer;
    tkl_ctf_digest(stream->folder->builder, stream, batch);
}

static bool start_kernel(struct importer *importer, const struct tkl_ctf_metadata *metadata)
{
    unsigned meanings = 0;
    for (size_t i = 0; i < metadata->stream_classes.count; i++)
        meanings |= metadata->stream_classes.items[i].meanings;
    if (importer->kernel || !(meanings & KERNEL_MEANINGS))
        return true;
    struct tkl_str release = tkl_ctf_setting(metadata, "kernel_release");
    importer->kernel = tkl_linux_create(
        importer->builder, release.size ? release : tkl_ctf_setting(metadata, "release"));
    return importer->kernel != NULL;
}

static void keep_environment(struct tkl_builder *builder, const struct tkl_ctf_metadata *metadata)
{
    static const char *const names[] = {"hostname", "host", "trace_name", "tracer_name",
                                        "kernel_release"};
    for (size_t i = 0; i < TKL_COUNT_OF(names); i++) {
        struct tkl_str text = tkl_ctf_setting(metadata, names[i]);
        if (text.size)
            tkl_builder_set_metadata(builder, names[i], text);
    }
    tkl_origin_set_host(builder, tkl_ctf_setting(metadata, "hostname"));
}

static bool prepare(struct importer *importer, struct tkl_ctf_folder *folder)
{
    size_t count = 0;
    for (size_t i = 0; i < folder->traces.count; i++) {
        struct tkl_ctf_metadata *metadata = &folder->traces.items[i].metadata;
        keep_environment(importer->builder, metadata);
        if (!tkl_ctf_find_meanings(metadata, importer->builder, &count) ||
            !start_kernel(importer, metadata))
            return false;
    }
    importer->events = tkl_builder_rows(importer->builder, TKL_KIND_EVENT, 0);
    importer->counts = calloc(count + 1, sizeof *importer->counts);
    return importer->events && importer->counts;
}

static void count_events(const struct importer *importer, const struct tkl_ctf_metadata *metadata)
{
    for (size_t i = 0; i < metadata->event_classes.count; i++) {
        const struct tkl_ctf_sense *sense = metadata->event_classes.items[i].sense;
        int64_t count = importer->counts[sense->number];
        if (count)
            tkl_builder_count_records(importer->builder, sense->name, count);
        if (count && sense->lacks_thread)
            tkl_builder_count(importer->builder, &no_thread, count);
    }
}

bool tkl_ctf_import(struct tkl_ctf_folder *folder, struct tkl_error *err)
{
    struct tkl_builder *builder = folder->builder;
    struct importer importer = {{fill, take},          builder,
                                .programs = {builder}, .marks = {{builder}},
                                .first_ts = INT64_MAX, .last_ts = INT64_MIN};
    bool ok = prepare(&importer, folder);
    if (!tkl_builder_allocated(builder, ok))
        tkl_builder_check(builder, err);
    ok = ok && tkl_ctf_merge(folder, &importer.consumer, err);
    for (size_t i = 0; ok && i < folder->traces.count; i++)
        count_events(&importer, &folder->traces.items[i].metadata);
    if (importer.first_ts <= importer.last_ts)
        tkl_builder_cover(builder, importer.first_ts, importer.last_ts);
    tkl_linux_finish(importer.kernel);
    tkl_ctf_programs_finish(&importer.programs);
    tkl_ctf_marks_finish(&importer.marks);
    free(importer.counts);
    return ok;
}
