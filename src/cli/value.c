#include "cli/value.h"

#include <errno.h>
#include <math.h>

#include "base/decimal.h"
#include "base/units.h"
#include "os/escape.h"
#include "os/terminal.h"

struct tkl_value tkl_percent_value(int64_t part, int64_t whole)
{
    if (whole <= 0)
        return TKL_NULL;
    return (struct tkl_value){TKL_VALUE_PERCENT,
                              .real = round(1e4 * (double)part / (double)whole) / 100};
}

static size_t write_for_people(struct tkl_buffer *out, struct tkl_value value, size_t max_columns)
{
    struct tkl_label label = {""};
    switch (value.type) {
    case TKL_VALUE_NULL:
        break;
    case TKL_VALUE_TEXT:
        return tkl_escape_terminal(out, value.text, max_columns);
    case TKL_VALUE_REAL:
        label = tkl_label_real(value.real);
        break;
    case TKL_VALUE_PERCENT:
        snprintf(label.text, sizeof label.text, "%.1f%%", value.real);
        break;
    case TKL_VALUE_INT:
        snprintf(label.text, sizeof label.text, "%lld", (long long)value.integer);
        break;
    case TKL_VALUE_COUNT:
        label = tkl_label_count(value.integer);
        break;
    case TKL_VALUE_DURATION:
        label = tkl_label_duration(value.integer);
        break;
    case TKL_VALUE_SECONDS:
        label = tkl_label_seconds(value.integer);
        break;
    case TKL_VALUE_BYTES:
        label = tkl_label_bytes(value.integer);
        break;
    }
    return tkl_escape_terminal(out, tkl_str_of(label.text), SIZE_MAX);
}

size_t tkl_value_write(struct tkl_buffer *out, struct tkl_value value, enum tkl_format format,
                       size_t max_columns)
{
    if (format == TKL_FORMAT_TABLE)
        return write_for_people(out, value, max_columns);
    bool json = format == TKL_FORMAT_JSON;
    if (value.type >= TKL_VALUE_INT)
        tkl_decimal_put_int(out, value.integer);
    else if (value.type == TKL_VALUE_TEXT)
        (json                       ? tkl_escape_json
         : format == TKL_FORMAT_CSV ? tkl_escape_csv
                                    : tkl_escape_tsv)(out, value.text);
    else if (value.type != TKL_VALUE_NULL && (!json || isfinite(value.real)))
        tkl_buffer_put_str(out, tkl_str_of(tkl_label_real(value.real).text));
    else if (json)
        tkl_buffer_put_str(out, TKL_STR("null"));
    return 0;
}

static int output_errno;

bool tkl_output_allocated(bool allocated)
{
    if (!allocated)
        output_errno = ENOMEM;
    return allocated;
}

struct tkl_str tkl_output_text(const struct tkl_buffer *text)
{
    tkl_output_allocated(!text->failed);
    return tkl_buffer_str(text);
}

static void send(struct tkl_buffer *out)
{
    if (tkl_output_allocated(!out->failed) && out->size && !output_errno &&
        fwrite(out->data, 1, out->size, stdout) < out->size)
        output_errno = errno;
    out->size = 0;
}

bool tkl_output_send(struct tkl_buffer *out, enum tkl_format format)
{
    if ((format == TKL_FORMAT_TSV || format == TKL_FORMAT_CSV) && tkl_is_terminal(stdout)) {
        struct tkl_buffer safe = {.failed = out->failed};
        for (struct tkl_str left = tkl_buffer_str(out); left.size;) {
            struct tkl_str field = tkl_str_until(tkl_str_until(left, '\n'), '\t');
            tkl_escape_terminal(&safe, field, SIZE_MAX);
            tkl_buffer_put(&safe, left.data + field.size, field.size < left.size);
            left = tkl_str_skip(left, field.size + 1);
        }
        tkl_buffer_deinit(out);
        *out = safe;
    }
    send(out);
    return !output_errno;
}

bool tkl_output_finish(void)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && !output_errno)
        output_errno = errno ? errno : EIO;
    errno = output_errno;
    return !output_errno;
}
