#include "view/reply.h"

#include <math.h>

#include "base/decimal.h"
#include "os/escape.h"

static void begin_value(struct tkl_buffer *out, const char *key)
{
    uint8_t last = out->size ? out->data[out->size - 1] : '[';
    if (last != '[' && last != '{')
        tkl_buffer_put_u8(out, ',');
    if (key) {
        tkl_escape_json(out, tkl_str_of(key));
        tkl_buffer_put_u8(out, ':');
    }
}

void tkl_reply_open(struct tkl_buffer *out, const char *key, char bracket)
{
    begin_value(out, key);
    tkl_buffer_put_u8(out, (uint8_t)bracket);
}

void tkl_reply_close(struct tkl_buffer *out, char bracket)
{
    tkl_buffer_put_u8(out, (uint8_t)bracket);
}

void tkl_reply_int(struct tkl_buffer *out, const char *key, int64_t value)
{
    begin_value(out, key);
    tkl_decimal_put_int(out, value);
}

void tkl_reply_ts(struct tkl_buffer *out, const char *key, int64_t ts)
{
    tkl_reply_open(out, key, '"');
    tkl_decimal_put_int(out, ts);
    tkl_reply_close(out, '"');
}

void tkl_reply_real(struct tkl_buffer *out, const char *key, double value)
{
    begin_value(out, key);
    if (isfinite(value))
        tkl_decimal_put_real(out, value, false);
    else
        tkl_buffer_put_str(out, TKL_STR("null"));
}

void tkl_reply_bool(struct tkl_buffer *out, const char *key, bool value)
{
    tkl_reply_json(out, key, tkl_str_of(value ? "true" : "false"));
}

void tkl_reply_text(struct tkl_buffer *out, const char *key, struct tkl_str text)
{
    size_t size = TKL_MIN(text.size, TKL_MOST_REPLY_TEXT);
    while (size && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    begin_value(out, key);
    tkl_escape_json(out, (struct tkl_str){size ? text.data : "", size});
    if (size < text.size && !out->failed) {
        out->size--;
        tkl_buffer_put_str(out, TKL_STR("…\""));
    }
}

void tkl_reply_name(struct tkl_buffer *out, const char *key, struct tkl_trace *trace, int64_t name)
{
    tkl_reply_text(out, key, tkl_name_text(tkl_trace_name(trace, name)));
}

void tkl_reply_take(struct tkl_buffer *out, const char *key, struct tkl_buffer *text)
{
    tkl_reply_text(out, key, tkl_buffer_str(text));
    out->failed |= text->failed;
    tkl_buffer_deinit(text);
    *text = (struct tkl_buffer){0};
}

void tkl_reply_json(struct tkl_buffer *out, const char *key, struct tkl_str json)
{
    begin_value(out, key);
    tkl_buffer_put_str(out, json);
}
