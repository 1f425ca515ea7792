// The kernel's tracepoints that have a meaning, with the fields that each needs: one table for
// every encoding. A reader of text finds the fields and calls tkl_tracepoints_add itself; for
// binary payloads, event_format.h does.
//
//     const struct tkl_tracepoint *point = tkl_tracepoint_named(name); // keep this
//     struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS] = {0};
//     for (size_t i = 0; point && point->fields[i].name; i++)
//         if (find(point->fields[i].name, &text) || find(point->fields[i].alias, &text))
//             values[i] = tkl_tracepoint_parse(&point->fields[i], text);
//     if (!point || !tkl_tracepoints_add(points, point, &origin, values))
//         tkl_linux_event(points->kernel, &origin, name_id, args);
#pragma once

#include "readers/kernel/linux.h"

#define TKL_TRACEPOINT_FIELDS 6

// How a field is written in the kernel's text.
enum tkl_tracepoint_syntax {
    TKL_SYNTAX_DECIMAL,
    TKL_SYNTAX_HEX,
    TKL_SYNTAX_TEXT,  // also a task's state, which a payload has as a number
    TKL_SYNTAX_SEQNO, // the last number of `SEQNO` or `CONTEXT:SEQNO`; DECIMAL takes the first
};

struct tkl_tracepoint_field {
    const char *name;
    enum tkl_tracepoint_syntax syntax;
    const char *alias; // tried where there is no field of that name; or NULL
};

struct tkl_tracepoint_value {
    bool is_present;
    int64_t number;
    struct tkl_str text; // borrowed
};

// Readers call `kernel` themselves for what is no tracepoint, such as the name of a task.
struct tkl_tracepoints {
    struct tkl_builder *builder;
    struct tkl_linux *kernel;
    struct tkl_gpu *gpu;
    struct tkl_recent_comm *comms;
};

typedef bool tkl_tracepoint_fn(struct tkl_tracepoints *points,
                               const struct tkl_linux_origin *origin,
                               const struct tkl_tracepoint_value *values);

struct tkl_tracepoint {
    const char *name;
    tkl_tracepoint_fn *add;
    size_t required; // so many of the first fields must be present
    struct tkl_tracepoint_field fields[TKL_TRACEPOINT_FIELDS + 1]; // up to one with no name
};

// As tkl_linux_create, and false when memory runs out. Finish it in either case.
bool tkl_tracepoints_init(struct tkl_tracepoints *points, struct tkl_builder *builder,
                          struct tkl_str release);
void tkl_tracepoints_finish(struct tkl_tracepoints *points);

// NULL for an event with no meaning of its own. This is slow: keep the result.
const struct tkl_tracepoint *tkl_tracepoint_named(struct tkl_str name);

// What follows a number, such as a comma, is ignored; so is a comma that ends text.
struct tkl_tracepoint_value tkl_tracepoint_parse(const struct tkl_tracepoint_field *field,
                                                 struct tkl_str text);

// The number that text starts with, in decimal or after "0x"; else 0.
static inline int64_t tkl_kernel_number(struct tkl_str text)
{
    return tkl_tracepoint_parse(&(struct tkl_tracepoint_field){0}, text).number;
}

// Takes events in order of time, with `values` in the order of the fields. False if the event
// should be kept as a row of `event`: it lacks a field, or is a fence that belongs to no job.
bool tkl_tracepoints_add(struct tkl_tracepoints *points, const struct tkl_tracepoint *point,
                         const struct tkl_linux_origin *origin,
                         const struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS]);

// tkl_linux_lost, for GPU jobs too.
void tkl_tracepoints_lost(struct tkl_tracepoints *points, const struct tkl_linux_origin *origin);
