// Writes the marks that begin, end or describe a zone.
#include "model/args.h"
#include "model/zones.h"
#include "readers/marks/process.h"

bool tkl_zone_stack_init(struct tkl_zone_stack *stack, struct tkl_marked_process *process,
                         int64_t track_id)
{
    *stack = (struct tkl_zone_stack){tkl_builder_zones(process->builder, track_id), track_id};
    if (stack->zones)
        tkl_zones_set_unit(stack->zones, process->unit_ns);
    return stack->zones;
}

bool tkl_zone_stack_create(struct tkl_zone_stack *stack, struct tkl_marked_process *process,
                           const char *type, tkl_name_id name)
{
    int64_t track_id = tkl_builder_add_track(process->builder, type, name);
    tkl_builder_track(process->builder, track_id)->upid = process->upid;
    return tkl_zone_stack_init(stack, process, track_id);
}

void tkl_zone_stack_abandon(struct tkl_zone_stack *stack, uint64_t count, int64_t time)
{
    for (count = TKL_MIN(count, tkl_zones_depth(stack->zones)); count; count--)
        tkl_zones_abandon(stack->zones, time);
}

static struct tkl_zone_place open_zone(const struct tkl_zone_stack *stack)
{
    return (struct tkl_zone_place){stack->track_id, tkl_zones_ordinal(stack->zones)};
}

static void add_argument(struct tkl_zone_stack *stack, struct tkl_marked_process *process,
                         const struct tkl_mark *mark)
{
    struct tkl_arg arg = {mark->name, TKL_ARG_TYPE_INT, .integer = (int64_t)mark->value};
    if (mark->kind == TKL_WIRE_ARG_REAL)
        arg = (struct tkl_arg){mark->name, TKL_ARG_TYPE_REAL,
                               .real = tkl_real_from_bits(mark->value)};
    else if (mark->kind == TKL_WIRE_ARG_TEXT)
        arg = (struct tkl_arg){mark->name, TKL_ARG_TYPE_TEXT, .text = mark->text};
    process->args.size = 0;
    tkl_args_put(&process->args, arg);
    if (tkl_builder_allocated(process->builder, !process->args.failed))
        tkl_zones_add_args(stack->zones, tkl_buffer_str(&process->args));
}

static struct tkl_zone_place annotate(struct tkl_zone_stack *stack,
                                      struct tkl_marked_process *process,
                                      const struct tkl_mark *mark)
{
    bool is_flow = mark->kind == TKL_WIRE_FLOW_OUT || mark->kind == TKL_WIRE_FLOW_IN;
    // With no zone open it gets an instant of its own, rather than being lost.
    bool alone = !tkl_zones_depth(stack->zones);
    if (alone)
        tkl_zones_begin(stack->zones, mark->time,
                        is_flow ? tkl_builder_intern_text(process->builder, "flow") : mark->site);
    struct tkl_zone_place zone = open_zone(stack);
    if (!is_flow)
        add_argument(stack, process, mark);
    if (alone)
        tkl_zones_end(stack->zones, mark->time);
    return zone;
}

struct tkl_zone_place tkl_zone_stack_add(struct tkl_zone_stack *stack,
                                         struct tkl_marked_process *process,
                                         const struct tkl_mark *mark)
{
    struct tkl_zone_place before = open_zone(stack);
    switch (mark->kind) {
    case TKL_WIRE_ZONE:
    case TKL_WIRE_WAIT_BEGIN:
        tkl_zones_begin(stack->zones, mark->time, mark->site);
        return open_zone(stack);
    case TKL_WIRE_WAIT_END:
        tkl_zones_end(stack->zones, mark->time);
        return before;
    case TKL_WIRE_INSTANT:
        tkl_zones_instant(stack->zones, mark->time, mark->site, TKL_STR(""));
        return before;
    case TKL_WIRE_GAP:
        tkl_zone_stack_abandon(stack, mark->value, mark->time);
        return before;
    case TKL_WIRE_ARG_INT:
    case TKL_WIRE_ARG_REAL:
    case TKL_WIRE_ARG_TEXT:
    case TKL_WIRE_FLOW_OUT:
    case TKL_WIRE_FLOW_IN:
        return annotate(stack, process, mark);
    default:
        return before;
    }
}
