#include "readers/ftrace/page.h"

#include "readers/ftrace/line.h"
#include "readers/json_scanner.h"

enum {
    WINDOW_BYTES = 256 << 10,
    LOOKAHEAD_BYTES = 64 << 10, // that every decision has, unless the input ends sooner
};

enum place {
    IN_MARKUP,
    AT_BLOCK, // <script class="trace-data">, before its first byte that is not blank
    IN_TEXT,
    IN_JSON,
    IN_OWN_JSON,
    IN_STRING,
    BETWEEN_STRINGS,
};

struct page {
    struct tkl_decoder decoder;
    struct tkl_embedded *json; // NULL for strings with no page around them
    enum place place;
    char previous; // the last byte of markup that is no space
    bool drained;
    struct tkl_str rest; // of the window
    struct tkl_buffer out;
    size_t out_used;
    char window[WINDOW_BYTES + 1];
};

static bool contains(struct tkl_str text, const char *wanted)
{
    struct tkl_str before;
    return tkl_scan_through(&text, tkl_str_of(wanted), &before);
}

bool tkl_ftrace_is_page(struct tkl_str head)
{
    head = tkl_str_trim(tkl_ftrace_line_trim(head));
    static const char *const starts[] = {"<!DOCTYPE", "<!doctype", "<!--",  "<html",
                                         "<HTML",     "<head",     "<body", "<script"};
    for (size_t i = 0; i < TKL_COUNT_OF(starts); i++) {
        if (tkl_str_starts(head, tkl_str_of(starts[i])))
            return contains(head, "trace") || contains(head, "Trace");
    }
    return false;
}

// Each step takes at least a byte, or changes the place.

static void keep_line_feeds(struct page *page, struct tkl_str text)
{
    for (struct tkl_str line; tkl_scan_through(&text, TKL_STR("\n"), &line);)
        tkl_buffer_put_u8(&page->out, '\n');
}

// A backslash before the end of a line joins it to the next.
static bool take_continuation(struct tkl_str *rest)
{
    return tkl_scan_literal(rest, "\\\n") || tkl_scan_literal(rest, "\\\r\n");
}

// The viewer that a page carries mentions both openings, though never after a tag or a line's end.
static void step_in_markup(struct page *page)
{
    struct tkl_str tag;
    bool may_open = page->previous == '\n' || page->previous == '>';
    if (may_open && tkl_scan_literal(&page->rest, "<script class=\"trace-data\"")) {
        if (tkl_scan_through(&page->rest, TKL_STR(">"), &tag))
            keep_line_feeds(page, tag);
        page->place = AT_BLOCK;
    } else if (may_open && tkl_scan_literal(&page->rest, "var linuxPerfData = \"")) {
        if (take_continuation(&page->rest))
            tkl_buffer_put_u8(&page->out, '\n');
        page->place = IN_STRING;
    } else {
        char byte = tkl_scan_bytes(&page->rest, 1).data[0];
        if (byte == '\n')
            tkl_buffer_put_u8(&page->out, '\n');
        if (byte != ' ' && byte != '\t')
            page->previous = byte;
    }
}

static void step_at_block(struct page *page)
{
    struct tkl_str ahead = {page->rest.data, TKL_MIN(page->rest.size, LOOKAHEAD_BYTES)}, block;
    if (tkl_scan_through(&ahead, TKL_STR("</script>"), &block))
        ahead = block;
    tkl_scan_blanks(&ahead);
    // systrace's account of itself is on the clock of the computer that ran it.
    bool is_own = contains(ahead, "\"clock-domain\": \"SYSTRACE\"");
    bool is_json = tkl_scan_literal(&ahead, "{") || tkl_scan_literal(&ahead, "[");
    tkl_scan_blanks(&ahead);
    is_json &= ahead.size && strchr("\"{}]", ahead.data[0]);
    page->place = !is_json ? IN_TEXT : is_own ? IN_OWN_JSON : IN_JSON;
}

static void step_in_block(struct page *page)
{
    if (tkl_scan_literal(&page->rest, "</script>")) {
        page->place = IN_MARKUP;
        page->previous = '>';
        return;
    }
    size_t size = 1 + tkl_str_until(tkl_str_skip(page->rest, 1), '<').size;
    struct tkl_str text = tkl_scan_bytes(&page->rest, size);
    if (page->place == IN_TEXT)
        tkl_buffer_put_str(&page->out, text);
    else
        keep_line_feeds(page, text);
    if (page->place == IN_JSON)
        tkl_embedded_add(page->json, text);
}

static void step_in_string(struct page *page)
{
    size_t plain = strcspn(page->rest.data, "\\\"");
    if (plain || !page->rest.data[0]) {
        tkl_buffer_put_str(&page->out, tkl_scan_bytes(&page->rest, TKL_MAX(plain, 1)));
    } else if (tkl_scan_literal(&page->rest, "\"")) {
        page->place = page->json ? IN_MARKUP : BETWEEN_STRINGS;
        page->previous = '"';
        if (!page->json)
            tkl_buffer_put_u8(&page->out, '\n');
    } else if (!take_continuation(&page->rest)) {
        tkl_scan_bytes(&page->rest, tkl_json_put_escape(&page->out, page->rest.data));
    }
}

static void step_between_strings(struct page *page)
{
    if (tkl_scan_bytes(&page->rest, 1).data[0] == '"')
        page->place = IN_STRING;
}

static bool decode_window(struct page *page, struct tkl_error *err)
{
    static void (*const steps[])(struct page *) = {[IN_MARKUP] = step_in_markup,
                                                   [AT_BLOCK] = step_at_block,
                                                   [IN_TEXT] = step_in_block,
                                                   [IN_JSON] = step_in_block,
                                                   [IN_OWN_JSON] = step_in_block,
                                                   [IN_STRING] = step_in_string,
                                                   [BETWEEN_STRINGS] = step_between_strings};
    size_t kept = page->rest.size, got;
    memmove(page->window, page->rest.data, kept);
    if (!tkl_input_read_fully(page->decoder.from, page->window + kept, WINDOW_BYTES - kept, &got,
                              err))
        return false;
    page->window[kept + got] = 0;
    page->rest = (struct tkl_str){page->window, kept + got};
    page->drained = page->rest.size < WINDOW_BYTES;
    page->out.size = page->out_used = 0;
    while (page->rest.size > (page->drained ? 0 : LOOKAHEAD_BYTES))
        steps[page->place](page);
    return !page->out.failed || tkl_fail_memory(err);
}

static bool read_page(struct tkl_decoder *decoder, void *data, size_t size, size_t *got,
                      struct tkl_error *err)
{
    struct page *page = (struct page *)decoder;
    while (page->out_used == page->out.size && !page->drained) {
        if (!decode_window(page, err))
            return false;
    }
    *got = TKL_MIN(size, page->out.size - page->out_used);
    memcpy(data, tkl_buffer_str(&page->out).data + page->out_used, *got);
    page->out_used += *got;
    return *got || page->place == IN_MARKUP || !page->json ||
           tkl_fail(err, TKL_ERROR_TRUNCATED, 0, "the page is cut short inside its trace");
}

static void destroy_page(struct tkl_decoder *decoder)
{
    tkl_buffer_deinit(&((struct page *)decoder)->out);
    free(decoder);
}

bool tkl_ftrace_unwrap_page(struct tkl_input *input, struct tkl_embedded *json,
                            struct tkl_error *err)
{
    struct page *page = calloc(1, sizeof *page);
    if (!page)
        return tkl_fail_memory(err);
    page->decoder = (struct tkl_decoder){read_page, destroy_page};
    page->json = json;
    page->place = json ? IN_MARKUP : BETWEEN_STRINGS;
    page->previous = '\n';
    page->rest = TKL_STR("");
    return tkl_input_decode(input, &page->decoder, err);
}

bool tkl_ftrace_unwrap_strings(struct tkl_input *input, struct tkl_error *err)
{
    return tkl_ftrace_unwrap_page(input, NULL, err);
}
