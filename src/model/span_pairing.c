// Pairs a track's begins with its ends, where they need not nest: beside wholes, or ended by name.
#include "model/span_state.h"
#include "model/zones.h"

struct open_span {
    int64_t ts;
    tkl_name_id name;
    struct tkl_buffer args, marks;
};

struct pairing {
    struct tkl_span_writer *spans;
    TKL_ARRAY(struct open_span) open; // entries past the count keep their buffers
    size_t made;
    int64_t unmatched;
};

static void absorb(struct open_span *open, const struct tkl_stored_span *span)
{
    tkl_buffer_put_str(&open->args, span->args);
    tkl_buffer_put_str(&open->marks, span->marks);
}

static void begin(struct pairing *pairing, const struct tkl_stored_span *span)
{
    size_t depth = pairing->open.count;
    pairing->open.count = pairing->made;
    bool ok = tkl_array_extend(&pairing->open, depth + 1);
    pairing->made = pairing->open.count;
    pairing->open.count = depth + ok;
    if (!tkl_builder_allocated(pairing->spans->base.builder, ok))
        return;
    struct open_span *open = &pairing->open.items[depth];
    open->ts = span->ts;
    open->name = span->name;
    open->args.size = open->marks.size = 0;
    absorb(open, span);
}

static void close_span(struct pairing *pairing, size_t depth, int64_t dur)
{
    struct open_span *stack = pairing->open.items, open = stack[depth];
    struct tkl_stored_span whole = {TKL_SPAN_WHOLE,
                                    open.ts,
                                    dur,
                                    open.name,
                                    tkl_buffer_str(&open.args),
                                    tkl_buffer_str(&open.marks)};
    if (tkl_builder_allocated(pairing->spans->base.builder,
                              !open.args.failed && !open.marks.failed))
        tkl_span_store(&pairing->spans->wholes, &whole, depth);
    memmove(stack + depth, stack + depth + 1, (--pairing->open.count - depth) * sizeof *stack);
    stack[pairing->open.count] = open;
}

static void end(struct pairing *pairing, const struct tkl_stored_span *span)
{
    struct tkl_trace *trace = pairing->spans->base.builder->trace;
    tkl_name_id wanted = tkl_trace_name(trace, span->name)->plain;
    for (size_t depth = pairing->open.count;
         depth-- && pairing->open.count - depth <= TKL_DEEPEST_SEARCH;) {
        struct open_span *open = &pairing->open.items[depth];
        if (!wanted || tkl_trace_name(trace, open->name)->plain == wanted) {
            absorb(open, span);
            close_span(pairing, depth, tkl_sub_clamped(span->ts, open->ts));
            return;
        }
    }
    pairing->unmatched++;
}

static void abandon_all(struct pairing *pairing)
{
    while (pairing->open.count)
        close_span(pairing, pairing->open.count - 1, TKL_UNFINISHED);
}

void tkl_spans_pair(struct tkl_span_writer *spans)
{
    struct pairing pairing = {spans};
    for (struct tkl_stored_span span; tkl_span_next(&spans->edges, &span);) {
        if (span.type == TKL_SPAN_BEGIN) {
            begin(&pairing, &span);
        } else if (span.type == TKL_SPAN_END) {
            end(&pairing, &span);
        } else {
            if (span.type == TKL_SPAN_GAP)
                abandon_all(&pairing);
            if (span.type == TKL_SPAN_INSTANT)
                span.type = TKL_SPAN_WHOLE;
            tkl_span_store(&spans->wholes, &span, pairing.open.count + 1);
        }
    }
    abandon_all(&pairing);
    if (pairing.unmatched)
        tkl_builder_count(spans->base.builder, &tkl_stat_unmatched_ends, pairing.unmatched);
    for (size_t i = 0; i < pairing.made; i++) {
        tkl_buffer_deinit(&pairing.open.items[i].args);
        tkl_buffer_deinit(&pairing.open.items[i].marks);
    }
    free(pairing.open.items);
    tkl_sorter_deinit(&spans->edges);
}
