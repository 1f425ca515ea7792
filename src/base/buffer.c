#include "base/buffer.h"

#include <stdio.h>

#include "base/array.h"

void tkl_buffer_deinit(struct tkl_buffer *out)
{
    free(out->data);
    *out = (struct tkl_buffer){0};
}

uint8_t *tkl_buffer_grow(struct tkl_buffer *out, size_t more)
{
    if (!out->failed && more < SIZE_MAX / 2 &&
        tkl_array_grow(&out->data, &out->capacity, TKL_MAX(out->size + more + 1, 64), 1))
        return out->data + out->size;
    out->failed = true;
    return NULL;
}

void tkl_buffer_printf(struct tkl_buffer *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tkl_buffer_vprintf(out, format, args);
    va_end(args);
}

void tkl_buffer_vprintf(struct tkl_buffer *out, const char *format, va_list args)
{
    for (size_t size = 64;;) {
        char *room = (char *)tkl_buffer_reserve(out, size);
        if (!room)
            return;
        va_list copy;
        va_copy(copy, args);
        int length = vsnprintf(room, size, format, copy);
        va_end(copy);
        if (length < 0)
            return;
        if ((size_t)length < size) {
            out->size += (size_t)length;
            return;
        }
        size = (size_t)length + 1;
    }
}
