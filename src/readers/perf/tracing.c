#include "readers/perf/tracing.h"

static void skip_word(struct tkl_cursor *in)
{
    tkl_cursor_bytes(in, tkl_str_until(tkl_cursor_rest(in), '\0').size + 1);
}

static void read_formats(struct tkl_event_formats *formats, struct tkl_cursor *in)
{
    for (uint32_t left = tkl_cursor_u32le(in); left && !in->failed; left--)
        tkl_event_formats_add(formats, tkl_cursor_str(in, tkl_cursor_u64le(in)));
}

static void read_tracing_data(struct tkl_event_formats *formats, struct tkl_cursor in)
{
    skip_word(&in);     // a magic number and a version
    tkl_cursor_u8(&in); // the byte order, which is the file's
    formats->long_bytes = tkl_cursor_u8(&in) == 4 ? 4 : 8;
    tkl_cursor_u32le(&in);        // the size of a page
    for (int i = 0; i < 2; i++) { // the layout of ftrace's own buffers
        skip_word(&in);
        tkl_cursor_bytes(&in, tkl_cursor_u64le(&in));
    }
    read_formats(formats, &in);
    for (uint32_t systems = tkl_cursor_u32le(&in); systems && !in.failed; systems--) {
        skip_word(&in);
        read_formats(formats, &in);
    }
    struct tkl_kernel_addresses *addresses = &formats->addresses;
    tkl_buffer_put_str(&addresses->kallsyms, tkl_cursor_str(&in, tkl_cursor_u32le(&in)));
    tkl_buffer_put_str(&addresses->printk_formats, tkl_cursor_str(&in, tkl_cursor_u32le(&in)));
}

struct tkl_event_format *tkl_perf_format_of(struct tkl_event_formats *formats,
                                            const struct tkl_perf_header *header,
                                            const struct tkl_perf_record *sample)
{
    if (!sample->raw.size || sample->event->type != TKL_PERF_TRACEPOINT)
        return NULL;
    if (!formats->long_bytes)
        read_tracing_data(formats, tkl_cursor_of(tkl_buffer_str(&header->tracing_data)));
    return tkl_event_format_of(formats, sample->raw);
}
