#include "cli/table.h"

#include "os/escape.h"
#include "os/terminal.h"

enum {
    ROWS_TO_MEASURE = 1000,
    BYTES_TO_SEND = 64 << 10,
    BYTES_TO_MEASURE = 16 << 20,
    WIDEST_PADDING = 200, // one huge value does not push every other row off the screen
    GAP = 2,
    SECTION_TEXT_COLUMNS = 48,
};

const char *tkl_style(enum tkl_style style)
{
    static const char *const codes[] = {"\033[0m", "\033[1m", "\033[2m", "\033[1;31m"};
    static int colour = -1;
    if (colour < 0)
        colour = tkl_terminal_has_colour(stdout);
    return colour ? codes[style] : "";
}

void tkl_print_heading(const char *heading)
{
    printf("\n%s%s%s\n", tkl_style(TKL_STYLE_BOLD), heading, tkl_style(TKL_STYLE_PLAIN));
}

void tkl_print_text(struct tkl_str text, size_t max_columns)
{
    struct tkl_buffer out = {0};
    tkl_escape_terminal(&out, text, max_columns);
    tkl_output_send(&out, TKL_FORMAT_TABLE);
    tkl_buffer_deinit(&out);
}

static void hold(struct tkl_table *table, struct tkl_value value, size_t column)
{
    size_t limit = table->max_text_columns ? table->max_text_columns : SIZE_MAX;
    size_t columns = tkl_value_write(&table->text, value, table->format, limit);
    struct tkl_table_cell cell = {table->text.size, columns, value.type > TKL_VALUE_TEXT};
    table->out.failed |= !tkl_array_push(&table->cells, cell) || table->text.failed;
    struct tkl_table_column *measured = &table->columns.items[column];
    measured->width = TKL_MAX(measured->width, TKL_MIN(columns, WIDEST_PADDING));
    measured->has_values |=
        columns && (table->header_sent || table->cells.count > table->columns.count);
    measured->is_number |= cell.is_number;
}

static void put_held(struct tkl_table *table, size_t cell)
{
    size_t start = cell ? table->cells.items[cell - 1].end : 0;
    tkl_buffer_put(&table->out, tkl_buffer_str(&table->text).data + start,
                   table->cells.items[cell].end - start);
}

static void send_aligned(struct tkl_table *table)
{
    struct tkl_buffer *out = &table->out;
    for (size_t first = 0; first < table->cells.count && !out->failed;
         first += table->columns.count) {
        if (!table->header_sent)
            tkl_buffer_put_str(out, tkl_str_of(tkl_style(TKL_STYLE_DIM)));
        size_t spaces = table->indent; // owed, so that no line ends with any
        for (size_t i = 0; i < table->columns.count; i++) {
            const struct tkl_table_column *column = &table->columns.items[i];
            if (table->hides_empty_columns && !column->has_values)
                continue;
            size_t columns = table->cells.items[first + i].columns;
            size_t padding = column->width > columns ? column->width - columns : 0;
            spaces += column->is_number ? padding : 0;
            for (; columns && spaces; spaces--)
                tkl_buffer_put_u8(out, ' ');
            put_held(table, first + i);
            spaces += GAP + (column->is_number ? 0 : padding);
        }
        if (!table->header_sent)
            tkl_buffer_put_str(out, tkl_str_of(tkl_style(TKL_STYLE_PLAIN)));
        table->header_sent = true;
        tkl_buffer_put_u8(out, '\n');
    }
    table->cells.count = table->text.size = 0;
}

static void put_separated(struct tkl_table *table, struct tkl_value value, size_t column)
{
    tkl_value_write(&table->out, value, table->format, 0);
    char separator = table->format == TKL_FORMAT_TSV ? '\t' : ',';
    tkl_buffer_put_u8(&table->out, (uint8_t)(column + 1 < table->columns.count ? separator : '\n'));
}

// A repeated key would hide a column from whoever parses the JSON, so it gets a number, as in SQL.
static void hold_key(struct tkl_table *table, const char *const *headers, size_t column)
{
    size_t repeats = 0;
    for (size_t i = 0; i < column; i++)
        repeats += strcmp(headers[i], headers[column]) == 0;
    struct tkl_buffer key = {0};
    tkl_buffer_printf(&key, repeats ? "%s:%zu" : "%s", headers[column], repeats);
    hold(table, tkl_text_value(tkl_output_text(&key)), column);
    tkl_buffer_deinit(&key);
}

void tkl_table_begin(struct tkl_table *table, enum tkl_format format, const char *const *headers,
                     size_t column_count)
{
    *table = (struct tkl_table){.format = format};
    table->out.failed = !tkl_array_extend(&table->columns, column_count);
    for (size_t i = 0; i < table->columns.count; i++) {
        struct tkl_value header = tkl_string_value(headers[i]);
        if (format == TKL_FORMAT_TABLE)
            hold(table, header, i);
        else if (format == TKL_FORMAT_JSON)
            hold_key(table, headers, i);
        else
            put_separated(table, header, i);
    }
}

void tkl_section_begin(struct tkl_table *table, const char *const *headers, size_t column_count)
{
    tkl_table_begin(table, TKL_FORMAT_TABLE, headers, column_count);
    table->indent = 2;
    table->max_text_columns = SECTION_TEXT_COLUMNS;
    table->hides_empty_columns = true;
}

static void put_object(struct tkl_table *table, const struct tkl_value *values)
{
    tkl_buffer_put_str(&table->out, table->row_count ? TKL_STR(",\n{") : TKL_STR("[\n{"));
    for (size_t i = 0; i < table->columns.count; i++) {
        tkl_buffer_put(&table->out, ",", i > 0);
        put_held(table, i);
        tkl_buffer_put_u8(&table->out, ':');
        tkl_value_write(&table->out, values[i], table->format, 0);
    }
    tkl_buffer_put_u8(&table->out, '}');
}

bool tkl_table_row(struct tkl_table *table, const struct tkl_value *values)
{
    if (table->out.failed)
        return tkl_output_send(&table->out, table->format);
    if (table->format == TKL_FORMAT_JSON) {
        put_object(table, values);
    } else {
        for (size_t i = 0; i < table->columns.count; i++)
            (table->format == TKL_FORMAT_TABLE ? hold : put_separated)(table, values[i], i);
    }
    table->row_count++;
    if (table->format == TKL_FORMAT_TABLE &&
        (table->row_count % ROWS_TO_MEASURE == 0 || table->text.size > BYTES_TO_MEASURE))
        send_aligned(table);
    return table->out.size < BYTES_TO_SEND || tkl_output_send(&table->out, table->format);
}

void tkl_table_end(struct tkl_table *table)
{
    if (table->format == TKL_FORMAT_TABLE)
        send_aligned(table);
    if (table->format == TKL_FORMAT_JSON)
        tkl_buffer_put_str(&table->out, table->row_count ? TKL_STR("\n]\n") : TKL_STR("[]\n"));
    tkl_output_send(&table->out, table->format);
    tkl_buffer_deinit(&table->out);
    tkl_buffer_deinit(&table->text);
    free(table->cells.items);
    free(table->columns.items);
}
