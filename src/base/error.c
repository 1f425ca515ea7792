#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void tkl_error_set(struct tkl_error *err, enum tkl_error_kind kind, int64_t offset,
                   const char *format, ...)
{
    struct tkl_error made = {.kind = kind, .offset = offset};
    va_list args;
    va_start(args, format);
    vsnprintf(made.message, sizeof made.message, format, args); // may quote err->message
    va_end(args);
    *err = made;
}

void tkl_error_set_errno(struct tkl_error *err, const char *file, const char *action)
{
    tkl_error_set(err, errno == ENOMEM ? TKL_ERROR_NO_MEMORY : TKL_ERROR_IO, TKL_NO_OFFSET,
                  "%s: %s", action, strerror(errno));
    tkl_error_name_file(err, file);
}

void tkl_error_name_file(struct tkl_error *err, const char *file)
{
    if (err->file[0] || !file)
        return;
    size_t length = strlen(file);
    if (length < sizeof err->file)
        memcpy(err->file, file, length + 1);
    else // the end of a path says the most
        snprintf(err->file, sizeof err->file, "...%s", file + length - (sizeof err->file - 4));
}

char *tkl_error_format(const struct tkl_error *err, char *text, size_t size)
{
    char position[32] = "";
    if (err->offset >= 0)
        snprintf(position, sizeof position, "byte %" PRId64 ": ", err->offset);
    snprintf(text, size, "%s%s%s%s", err->file, err->file[0] ? ": " : "", position, err->message);
    return text;
}
