// A trace's names, fetched from its file when first wanted.
#include "base/radix.h"
#include "model/row_block.h"
#include "model/trace_state.h"
#include "os/pool.h"

enum {
    IDS_IN_A_TASK = 256,
    FEW_NAMES = 8,    // one in this many. More are cheaper to load by the page
    MOST_STRAYS = 64, // likewise; past this, the trace is being asked again and again
    MANY_NAMES = 16 * TKL_NAME_PAGE, // fewer are kept whenever they are read
};

static const struct tkl_stat names_cut = {"names_cut", TKL_DATA_LOSS,
                                          "names that were cut to their first MiB"};

static const struct tkl_stream *name_stream(const struct tkl_trace *trace)
{
    return tkl_trace_stream(trace, TKL_KIND_NAME_ROW, 0);
}

static bool load_names(struct tkl_rows *rows, struct tkl_trace *trace, size_t index)
{
    rows->only_columns = UINT32_MAX; // by column is the quicker way
    return tkl_rows_load(rows, trace, name_stream(trace), index);
}

// `id` is in the block, whose text the name borrows.
static struct tkl_name name_in(const struct tkl_trace *trace, const struct tkl_rows *rows,
                               uint64_t id)
{
    size_t row = id - (uint64_t)rows->first;
    uint64_t plain = (uint64_t)tkl_rows_column(rows, tkl_name_row, text)[row];
    if (id == 0 || plain >= trace->names.count)
        return (struct tkl_name){0};
    struct tkl_str text = plain ? tkl_rows_bytes(rows, row) : (struct tkl_str){0};
    return (struct tkl_name){.text = text.data,
                             .size = (uint32_t)text.size,
                             .plain = (tkl_name_id)plain,
                             .category =
                                 (tkl_name_id)tkl_rows_column(rows, tkl_name_row, category)[row],
                             .file = (tkl_name_id)tkl_rows_column(rows, tkl_name_row, file)[row],
                             .line = (uint32_t)tkl_rows_column(rows, tkl_name_row, line)[row]};
}

// Here and to load a page, the caller holds the names' mutex.
static struct tkl_name keep_name(struct tkl_trace *trace, struct tkl_name name)
{
    if (name.text && !(name.text = tkl_arena_copy(&trace->names.arena, tkl_name_text(&name)))) {
        tkl_trace_allocated(trace, false);
        name.size = 0;
    }
    return name;
}

// Passes over the names that are lost.
static void read_page(struct tkl_trace *trace, size_t number, tkl_name_visitor *visitor,
                      void *context)
{
    const struct tkl_stream *stream = name_stream(trace);
    int64_t first = (int64_t)(number * TKL_NAME_PAGE);
    struct tkl_rows rows = {0};
    for (size_t i = stream ? tkl_stream_reach(trace, stream, first) : 0;
         stream && i < stream->block_count &&
         tkl_stream_block(trace, stream, i)->first < first + TKL_NAME_PAGE;
         i++) {
        load_names(&rows, trace, i);
        for (size_t row = 0; row < rows.count; row++) {
            uint64_t id = (uint64_t)rows.first + row;
            struct tkl_name name = name_in(trace, &rows, id);
            if (id - (uint64_t)first < TKL_NAME_PAGE && id < trace->names.count)
                visitor(context, (tkl_name_id)id, &name);
        }
    }
    tkl_rows_deinit(&rows);
}

struct loading {
    struct tkl_trace *trace;
    struct tkl_name *page;
};

static void put_in_page(void *context, tkl_name_id id, const struct tkl_name *name)
{
    struct loading *loading = context;
    loading->page[id % TKL_NAME_PAGE] = keep_name(loading->trace, *name);
}

static void load_name_page(struct tkl_trace *trace, size_t number)
{
    if (trace->names.pages[number])
        return;
    struct tkl_name *page = tkl_arena_new(&trace->names.arena, struct tkl_name, TKL_NAME_PAGE);
    if (!page) {
        tkl_trace_allocated(trace, false);
        return;
    }
    read_page(trace, number, put_in_page, &(struct loading){trace, page});
    trace->names.pages[number] = page;
    trace->names.loaded_pages++;
}

static void note_plain(void *page, tkl_name_id id, const struct tkl_name *name)
{
    ((tkl_name_id *)page)[id % TKL_NAME_PAGE] = id ^ name->plain;
}

static void load_plain_page(struct tkl_trace *trace, size_t number)
{
    static const tkl_name_id all_plain[TKL_NAME_PAGE];
    if (trace->names.plain_pages[number])
        return;
    tkl_name_id page[TKL_NAME_PAGE];
    for (size_t i = 0; i < TKL_NAME_PAGE; i++)
        page[i] = (tkl_name_id)(number * TKL_NAME_PAGE + i);
    read_page(trace, number, note_plain, page);
    if (memcmp(page, all_plain, sizeof page) == 0) {
        trace->names.plain_pages[number] = all_plain;
        return;
    }
    tkl_name_id *kept = tkl_arena_new(&trace->names.arena, tkl_name_id, TKL_NAME_PAGE);
    tkl_trace_allocated(trace, kept != NULL);
    if (kept)
        trace->names.plain_pages[number] = memcpy(kept, page, sizeof page);
}

bool tkl_trace_are_few_names(struct tkl_trace *trace, size_t count)
{
    const struct tkl_stream *stream = name_stream(trace);
    tkl_mutex_lock(&trace->names.mutex);
    size_t worth = count * FEW_NAMES + trace->names.strays.used * MOST_STRAYS +
                   trace->names.loaded_pages * TKL_NAME_PAGE;
    tkl_mutex_unlock(&trace->names.mutex);
    return stream && worth < (size_t)stream->row_count;
}

struct stray {
    struct tkl_name *name; // which must not move
};

// Returns the name's plain one, or 0 if there was nothing to do.
static tkl_name_id add_stray(struct tkl_trace *trace, const struct tkl_rows *rows, uint64_t id)
{
    struct tkl_name_table *names = &trace->names;
    if (id - (uint64_t)rows->first >= rows->count || tkl_slots_find(&names->strays, id, 0))
        return 0;
    struct tkl_name *name = tkl_arena_new(&names->arena, struct tkl_name, 1);
    struct stray *stray = name ? tkl_slots_get(&names->strays, id, 0, sizeof *stray) : NULL;
    if (!stray) {
        tkl_trace_allocated(trace, false);
        return 0;
    }
    *name = keep_name(trace, name_in(trace, rows, id));
    stray->name = name;
    return name->plain;
}

struct fetch {
    struct tkl_trace *trace;
    const struct tkl_radix_item *ids; // in order
    size_t count;
    struct tkl_rows rows[TKL_MAX_WORKERS];
};

static bool fetch_some(void *context, unsigned worker, size_t task, struct tkl_error *err)
{
    (void)err;
    struct fetch *fetch = context;
    struct tkl_trace *trace = fetch->trace;
    struct tkl_rows *rows = &fetch->rows[worker];
    size_t end = TKL_MIN((task + 1) * IDS_IN_A_TASK, fetch->count);
    for (size_t i = task * IDS_IN_A_TASK; i < end; i++) {
        int64_t id = fetch->ids[i].key;
        if ((uint64_t)(id - rows->first) >= rows->count) {
            size_t index = tkl_stream_find(trace, name_stream(trace), id);
            if (index == name_stream(trace)->block_count || !load_names(rows, trace, index))
                continue;
        }
        tkl_mutex_lock(&trace->names.mutex);
        add_stray(trace, rows, add_stray(trace, rows, (uint64_t)id)); // a site's text is often near
        tkl_mutex_unlock(&trace->names.mutex);
    }
    return true;
}

void tkl_trace_fetch_names(struct tkl_trace *trace, const tkl_name_id *ids, size_t count)
{
    struct tkl_radix_item *items = name_stream(trace) ? calloc(count + 1, 2 * sizeof *items) : NULL;
    if (!items)
        return;
    struct fetch fetch = {trace};
    struct tkl_name_table *names = &trace->names;
    tkl_mutex_lock(&names->mutex);
    for (const tkl_name_id *id = ids; id < ids + count; id++) {
        if (*id < names->count && !tkl_name_table_at(names, *id) &&
            !tkl_slots_find(&names->strays, *id, 0))
            items[fetch.count++].key = *id;
    }
    tkl_mutex_unlock(&names->mutex);
    fetch.ids = tkl_radix_sort(items, items + count, fetch.count);
    struct tkl_error unused;
    tkl_parallel_for((fetch.count + IDS_IN_A_TASK - 1) / IDS_IN_A_TASK, fetch_some, &fetch,
                     &unused);
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
        tkl_rows_deinit(&fetch.rows[i]);
    free(items);
}

size_t tkl_trace_name_count(const struct tkl_trace *trace)
{
    return trace->names.count;
}

const struct tkl_name *tkl_trace_name(struct tkl_trace *trace, int64_t id)
{
    static const struct tkl_name none;
    if ((uint64_t)id >= trace->names.count)
        return &none;
    const struct tkl_name *name = tkl_name_table_at(&trace->names, (size_t)id);
    if (TKL_LIKELY(name))
        return name;
    tkl_mutex_lock(&trace->names.mutex);
    const struct stray *stray = tkl_slots_find(&trace->names.strays, (uint64_t)id, 0);
    if (!stray)
        load_name_page(trace, (size_t)id / TKL_NAME_PAGE);
    name = stray ? stray->name : tkl_name_table_at(&trace->names, (size_t)id);
    tkl_mutex_unlock(&trace->names.mutex);
    return name ? name : &none;
}

tkl_name_id tkl_trace_plain_name(struct tkl_trace *trace, int64_t id)
{
    struct tkl_name_table *names = &trace->names;
    size_t count = names->count, number = (size_t)id / TKL_NAME_PAGE;
    if (count < MANY_NAMES || (uint64_t)id >= count || names->pages[number])
        return tkl_trace_name(trace, id)->plain;
    const struct stray *stray = NULL;
    tkl_name_id plain = 0;
    if (TKL_UNLIKELY(!names->plain_pages[number])) {
        tkl_mutex_lock(&names->mutex);
        if ((stray = tkl_slots_find(&names->strays, (uint64_t)id, 0)))
            plain = stray->name->plain;
        else
            load_plain_page(trace, number);
        tkl_mutex_unlock(&names->mutex);
    }
    const tkl_name_id *page = names->plain_pages[number];
    return page ? page[id % TKL_NAME_PAGE] ^ (tkl_name_id)id : plain;
}

void tkl_trace_visit_names(struct tkl_trace *trace, tkl_name_visitor *visitor, void *context)
{
    for (size_t first = 0, count = trace->names.count; first < count; first += TKL_NAME_PAGE) {
        if (count >= MANY_NAMES && !tkl_name_table_at(&trace->names, first)) {
            read_page(trace, first / TKL_NAME_PAGE, visitor, context);
            continue;
        }
        for (size_t id = first; id < TKL_MIN(first + TKL_NAME_PAGE, count); id++)
            visitor(context, (tkl_name_id)id, tkl_trace_name(trace, (int64_t)id));
    }
}

static tkl_name_id look_up(struct tkl_trace *trace, struct tkl_str text, bool add)
{
    struct tkl_name_table *names = &trace->names;
    tkl_mutex_lock(&names->mutex);
    for (size_t page = names->hashed / TKL_NAME_PAGE;
         names->hashed < names->count && page * TKL_NAME_PAGE < names->count; page++)
        load_name_page(trace, page);
    tkl_name_id id = tkl_name_table_intern(names, text, add);
    bool was_searched = names->hashed >= names->count;
    tkl_mutex_unlock(&names->mutex);
    tkl_trace_allocated(trace, id || was_searched);
    return id;
}

tkl_name_id tkl_trace_find_name(struct tkl_trace *trace, struct tkl_str text)
{
    return look_up(trace, text, false);
}

tkl_name_id tkl_trace_named(struct tkl_trace *trace, tkl_name_id id)
{
    struct tkl_error err;
    if (!id && trace->names.count == TKL_MAX_NAMES &&
        !tkl_fail(&err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                  "has more distinct names than the limit of 268 million"))
        tkl_trace_fail(trace, &err);
    tkl_trace_allocated(trace, id != 0);
    return id;
}

tkl_name_id tkl_trace_intern(struct tkl_trace *trace, struct tkl_str text)
{
    if (text.size > TKL_MAX_NAME_BYTES) {
        text.size = TKL_MAX_NAME_BYTES;
        tkl_trace_tally(trace, &names_cut, 1, TKL_NO_OFFSET, NULL);
    }
    return tkl_trace_named(trace, look_up(trace, text, true));
}
