#include "record/options.h"

#include "base/buffer.h"

void tkl_record_notify(const struct tkl_record_options *options, const char *format, ...)
{
    struct tkl_buffer message = {0};
    va_list args;
    va_start(args, format);
    tkl_buffer_vprintf(&message, format, args);
    va_end(args);
    tkl_buffer_put_u8(&message, 0);
    options->notify(message.failed ? "out of memory" : (const char *)message.data);
    tkl_buffer_deinit(&message);
}

void tkl_record_warn(const struct tkl_record_options *options, const char *what,
                     const struct tkl_error *err)
{
    char text[sizeof *err + 32];
    tkl_record_notify(options, "warning: %s: %s", what, tkl_error_format(err, text, sizeof text));
}
