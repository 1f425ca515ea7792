// The one error type. It owns its text, so it outlives whatever filled it in.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include <tickline/error.h>

#include "base/compiler.h"

#define TKL_NO_OFFSET INT64_C(-1)

// These fill in `err`. They leave `file` empty: the function that opened the file names it.
TKL_COLD TKL_PRINTF(4, 5) void tkl_error_set(struct tkl_error *err, enum tkl_error_kind kind,
                                             int64_t offset, const char *format, ...);
// The message is "ACTION: " and the system's text for errno.
TKL_COLD void tkl_error_set_errno(struct tkl_error *err, const char *file, const char *action);

// The same as expressions that are false: `return tkl_fail(err, ...)`.
#define tkl_fail(...) (tkl_error_set(__VA_ARGS__), false)

static inline bool tkl_fail_errno(struct tkl_error *err, const char *file, const char *action)
{
    tkl_error_set_errno(err, file, action);
    return false;
}

static inline bool tkl_fail_memory(struct tkl_error *err)
{
    return tkl_fail(err, TKL_ERROR_NO_MEMORY, TKL_NO_OFFSET, "out of memory");
}

// Such a failure says nothing about the input, so no reader may go on past it.
static inline bool tkl_error_blames_machine(const struct tkl_error *err)
{
    return err->kind == TKL_ERROR_IO || err->kind == TKL_ERROR_NO_MEMORY;
}

// Names the file, unless something nearer the cause already has.
void tkl_error_name_file(struct tkl_error *err, const char *file);
