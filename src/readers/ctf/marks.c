#include "readers/ctf/marks.h"

#include "model/zones.h"

static const struct tkl_stat texts_cut = {
    "ctf_texts_cut", TKL_DATA_LOSS,
    "texts that lack what follows their first 2 KiB or zero byte, as `text_rest` was not recorded"};

enum operand {
    NAME,
    VALUE,
    TEXT, // which is where an event's arguments would be
    REST_SIZE,
    LINE,
    DUR_NS = LINE,
    CATEGORY,
    SOURCE_FILE,
};

struct tkl_ctf_marker {
    bool has_started;
    tkl_name_id given_name;
    struct tkl_buffer rest; // of the text of an event to come
};

void tkl_ctf_marks_finish(struct tkl_ctf_marks *marks)
{
    for (size_t utid = 0; utid < marks->threads.count; utid++) {
        struct tkl_ctf_marker *thread = &marks->threads.items[utid];
        if (thread->given_name) // last, so that it prevails over any that a context has
            tkl_builder_thread(marks->timeline.builder, (int64_t)utid)->name = thread->given_name;
        tkl_buffer_deinit(&thread->rest);
    }
    free(marks->threads.items);
    tkl_mark_timeline_deinit(&marks->timeline);
    tkl_map_deinit(&marks->marked_processes);
    tkl_map_deinit(&marks->sites);
}

bool tkl_ctf_marks_reuses_id(const struct tkl_ctf_marks *marks, const struct tkl_ctf_event *event,
                             int64_t utid, int64_t upid)
{
    const struct tkl_ctf_sense *sense = event->class->sense;
    if (sense->meaning == TKL_CTF_PROCESS_START)
        return tkl_map_get(&marks->marked_processes, (uint64_t)upid, 0);
    // While a process lasts, no other thread gets the id of its first.
    return sense->kind == TKL_WIRE_THREAD_START && event->tid != event->pid &&
           (uint64_t)utid < marks->threads.count && marks->threads.items[utid].has_started;
}

static tkl_name_id site_of(struct tkl_ctf_marks *marks, const struct tkl_ctf_batch *batch,
                           const struct tkl_ctf_event *event)
{
    struct tkl_site site = {tkl_ctf_name(batch, event, NAME), tkl_ctf_name(batch, event, CATEGORY),
                            tkl_ctf_name(batch, event, SOURCE_FILE),
                            (uint32_t)tkl_ctf_operand(batch, event, LINE)};
    if (!site.file)
        return site.name;
    uint64_t names = (uint64_t)site.name << 32 | site.category;
    uint64_t place = (uint64_t)site.file << 32 | site.line;
    tkl_name_id id = (tkl_name_id)tkl_map_get(&marks->sites, names, place);
    if (TKL_LIKELY(id))
        return id;
    struct tkl_builder *builder = marks->timeline.builder;
    if (!tkl_builder_text(builder, site.category).size)
        site.category = 0;
    id = tkl_builder_site(builder, site);
    tkl_builder_allocated(builder, tkl_map_set(&marks->sites, names, place, id));
    return id;
}

// A piece that does not follow on from the last is left out, and the text then comes up short.
static void add_rest(struct tkl_buffer *rest, uint64_t offset, struct tkl_str bytes)
{
    if (offset == 0)
        rest->size = 0;
    if (offset == rest->size && rest->size + bytes.size <= TKL_WIRE_TEXT_BYTES)
        tkl_buffer_put_str(rest, bytes);
}

// Valid until the thread's next event.
static TKL_COLD struct tkl_str join_text(struct tkl_builder *builder, struct tkl_buffer *rest,
                                         struct tkl_str head, uint64_t rest_size)
{
    bool is_whole = rest->size == rest_size && tkl_buffer_reserve(rest, head.size + 1);
    tkl_builder_allocated(builder, !rest->failed);
    rest->size = 0;
    if (!is_whole) {
        tkl_builder_count(builder, &texts_cut, 1);
        return head;
    }
    memmove(rest->data + head.size, rest->data, rest_size);
    if (head.size)
        memcpy(rest->data, head.data, head.size);
    return (struct tkl_str){(const char *)rest->data, head.size + rest_size};
}

static void add_mark(struct tkl_ctf_marks *marks, const struct tkl_ctf_batch *batch,
                     const struct tkl_ctf_event *event, int64_t utid, struct tkl_mark mark)
{
    struct tkl_builder *builder = marks->timeline.builder;
    mark.site = site_of(marks, batch, event);
    if (event->class->sense->meaning == TKL_CTF_MARK_END) {
        mark.site = TKL_ZONE_END;
    } else if (mark.kind == TKL_WIRE_ZONE && !mark.name) {
        mark.site = mark.name = tkl_builder_intern(builder, mark.text);
    } else if (mark.kind == TKL_WIRE_SPAN) {
        mark.value += (uint64_t)batch->stream_class->clock.shift_ns;
        mark.dur_ns = tkl_ctf_operand(batch, event, DUR_NS);
    }
    // Since its last event the thread may have run on a CPU that is losing them.
    if (batch->trace->session->open_gaps &&
        (event->class->sense->meaning == TKL_CTF_MARK_END || mark.kind == TKL_WIRE_FRAME))
        tkl_mark_timeline_lose(&marks->timeline, utid, event->ts);
    tkl_mark_timeline_add(&marks->timeline, utid, &mark);
}

void tkl_ctf_marks_add(struct tkl_ctf_marks *marks, const struct tkl_ctf_batch *batch,
                       const struct tkl_ctf_event *event, int64_t utid)
{
    struct tkl_builder *builder = marks->timeline.builder;
    if (utid == TKL_NONE ||
        !tkl_builder_allocated(builder, tkl_array_extend(&marks->threads, (size_t)utid + 1)))
        return;
    struct tkl_ctf_marker *thread = &marks->threads.items[utid];
    const struct tkl_ctf_sense *sense = event->class->sense;
    struct tkl_mark mark = {sense->kind, event->ts, .name = tkl_ctf_name(batch, event, NAME),
                            .text = tkl_ctf_args(batch, event),
                            .value = (uint64_t)tkl_ctf_operand(batch, event, VALUE)};
    int64_t rest_size = tkl_ctf_operand(batch, event, REST_SIZE);
    if (TKL_UNLIKELY(rest_size > 0))
        mark.text = join_text(builder, &thread->rest, mark.text, (uint64_t)rest_size);
    if (sense->meaning == TKL_CTF_PROCESS_START) {
        tkl_builder_process(builder, tkl_builder_thread(builder, utid)->upid)->name = mark.name;
        return;
    }
    if (TKL_UNLIKELY(!thread->has_started)) {
        uint64_t upid = (uint64_t)tkl_builder_thread(builder, utid)->upid;
        thread->has_started =
            tkl_builder_allocated(builder, tkl_map_set(&marks->marked_processes, upid, 0, 1));
    }
    if (mark.kind == TKL_WIRE_TEXT)
        add_rest(&thread->rest, mark.value, mark.text);
    else if (mark.kind == TKL_WIRE_THREAD_START || mark.kind == TKL_WIRE_THREAD_EXIT)
        tkl_builder_thread(builder, utid)->name = mark.name;
    else if (mark.kind == TKL_WIRE_THREAD_NAME)
        thread->given_name = tkl_builder_intern(builder, mark.text);
    else
        add_mark(marks, batch, event, utid, mark);
}
