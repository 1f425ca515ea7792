#include "readers/ftrace/dump.h"

#include "readers/ftrace/fields.h"
#include "readers/ftrace/line.h"

void tkl_ftrace_dump_line(struct tkl_record_sink *sink, struct tkl_str text, int64_t offset)
{
    struct tkl_ftrace_line line;
    if (!tkl_ftrace_line_parse(text, &line) ||
        !tkl_dump_begin(sink, &(struct tkl_record){line.name, offset, (int64_t)text.size + 1,
                                                   line.tid, line.cpu, line.ts, true}))
        return;
    struct tkl_ftrace_fields fields;
    tkl_ftrace_fields(tkl_ftrace_layouts(line.name), line.body, &fields);
    for (size_t i = 0; i < fields.count; i++)
        tkl_dump_arg(sink, fields.items[i].key, tkl_ftrace_value(fields.items[i]));
    // The kernel's own prefix for what every event has, which keeps these apart from the body's.
    if (line.comm.size)
        tkl_dump_text(sink, TKL_STR("common_comm"), line.comm);
    if (line.tgid != TKL_NONE)
        tkl_dump_int(sink, TKL_STR("common_tgid"), line.tgid);
    if (line.flags.size)
        tkl_dump_text(sink, TKL_STR("common_flags"), line.flags);
    tkl_dump_end(sink);
}
