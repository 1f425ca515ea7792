// The results of `tickline check` as markup, for CI systems to show.
#include "cli/check.h"
#include "os/escape.h"

// Printable UTF-8, which leaves only the markup's own characters to escape. The caller frees it.
static struct tkl_buffer printable(struct tkl_buffer *out, struct tkl_value value)
{
    struct tkl_buffer text = {0};
    tkl_value_write(&text, value, TKL_FORMAT_TABLE, SIZE_MAX);
    out->failed |= text.failed;
    return text;
}

static void put_xml(struct tkl_buffer *out, const char *markup, struct tkl_value value)
{
    tkl_buffer_put_str(out, tkl_str_of(markup));
    struct tkl_buffer text = printable(out, value);
    tkl_escape_xml(out, tkl_buffer_str(&text));
    tkl_buffer_deinit(&text);
}

static void put_figures(struct tkl_buffer *out, const struct tkl_check_row *row)
{
    put_xml(out, "value ", row->value.type ? row->value : tkl_string_value("unknown"));
    if (row->limit.type)
        put_xml(out, ", limit ", row->limit);
    if (row->baseline.type)
        put_xml(out, ", baseline ", row->baseline);
}

void tkl_check_put_junit(struct tkl_buffer *out, const struct tkl_check_results *results)
{
    tkl_buffer_printf(out,
                      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                      "  <testsuite name=\"tickline check\" tests=\"%zu\" failures=\"%zu\" "
                      "errors=\"0\">\n",
                      results->count, results->broken);
    for (size_t i = 0; i < results->count; i++) {
        const struct tkl_check_row *row = &results->rows[i];
        put_xml(out, "    <testcase classname=\"", tkl_string_value(results->trace));
        put_xml(out, "\" name=\"", tkl_text_value(row->rule->text));
        tkl_buffer_printf(out, "\">\n");
        if (row->finding != TKL_RULE_HOLDS) {
            put_xml(out, "      <failure type=\"",
                    tkl_string_value(tkl_check_finding_name(row->finding)));
            put_xml(out, "\" message=\"", row->note);
            tkl_buffer_printf(out, "\">");
            put_figures(out, row);
            tkl_buffer_printf(out, "</failure>\n");
        }
        tkl_buffer_printf(out, "      <system-out>");
        put_figures(out, row);
        tkl_buffer_printf(out, "</system-out>\n    </testcase>\n");
    }
    tkl_buffer_printf(out, "  </testsuite>\n</testsuites>\n");
}

// Text goes in a code span, the one place where no renderer makes links, mentions or emoji of it.
// In a table a bar ends the cell even there unless it has a backslash before it, and renderers
// disagree on a backslash before that one, so such a backslash is spelled as in the terminal.
static void put_markdown(struct tkl_buffer *out, const char *markup, struct tkl_value value,
                         bool in_table)
{
    tkl_buffer_put_str(out, tkl_str_of(markup));
    struct tkl_buffer text = printable(out, value);
    size_t fence = value.type == TKL_VALUE_TEXT && text.size;
    for (size_t i = 0, run = 0; i < text.size; i++) {
        run = text.data[i] == '`' ? run + 1 : 0;
        fence = run ? TKL_MAX(fence, run + 1) : fence;
    }
    for (size_t i = 0; i < fence; i++)
        tkl_buffer_put_u8(out, '`');
    tkl_buffer_put(out, " ", fence > 1);
    for (size_t i = 0; i < text.size; i++) {
        if (in_table && text.data[i] == '|')
            tkl_buffer_printf(out, "%s\\", i && text.data[i - 1] == '\\' ? "x5c" : "");
        tkl_buffer_put_u8(out, text.data[i]);
    }
    tkl_buffer_put(out, " ", fence > 1);
    for (size_t i = 0; i < fence; i++)
        tkl_buffer_put_u8(out, '`');
    tkl_buffer_deinit(&text);
}

void tkl_check_put_markdown(struct tkl_buffer *out, const struct tkl_check_results *results)
{
    tkl_buffer_printf(out, "### ");
    tkl_check_put_tally(out, results);
    put_markdown(out, "\n\nIn ", tkl_string_value(results->trace), false);
    if (results->baseline)
        put_markdown(out, ", against ", tkl_string_value(results->baseline), false);
    if (results->series)
        put_markdown(out, ". Frames are of series ", tkl_string_value(results->series), false);
    tkl_buffer_printf(out,
                      ".\n\n| Result | Rule | Value | Limit |%s Note |\n"
                      "| --- | --- | ---: | ---: |%s --- |\n",
                      results->baseline ? " Baseline |" : "", results->baseline ? " ---: |" : "");
    for (size_t i = 0; i < results->count; i++) {
        const struct tkl_check_row *row = &results->rows[i];
        put_markdown(out, row->finding == TKL_RULE_HOLDS ? "| ok | " : "| **broken** | ",
                     tkl_text_value(row->rule->text), true);
        put_markdown(out, " | ", row->value, true);
        put_markdown(out, " | ", row->limit, true);
        if (results->baseline)
            put_markdown(out, " | ", row->baseline, true);
        put_markdown(out, " | ", row->note, true);
        tkl_buffer_printf(out, " |\n");
    }
}
