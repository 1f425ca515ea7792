#include "cli/document.h"

#include <assert.h>

void tkl_document_begin(struct tkl_document *document, enum tkl_format format)
{
    *document = (struct tkl_document){.format = format};
    if (format == TKL_FORMAT_JSON)
        tkl_buffer_put_u8(&document->out, '{');
    else
        tkl_table_begin(&document->table, format, (const char *[]){"key", "value"}, 2);
}

void tkl_document_end(struct tkl_document *document)
{
    if (document->format == TKL_FORMAT_JSON) {
        tkl_buffer_put_str(&document->out, TKL_STR("\n}\n"));
        tkl_output_send(&document->out, document->format);
    } else {
        document->table.out.failed |= document->out.failed;
        tkl_table_end(&document->table);
    }
    tkl_buffer_deinit(&document->out);
}

static void put_key(struct tkl_document *document, const char *key)
{
    struct tkl_document_level *level = &document->levels[document->depth];
    struct tkl_buffer *out = &document->out;
    if (document->format == TKL_FORMAT_JSON) {
        tkl_buffer_printf(out, "%s\n%*s", level->count ? "," : "", 2 * (int)document->depth + 2,
                          "");
        if (key)
            tkl_buffer_printf(out, "\"%s\": ", key);
    } else {
        out->size = level->path_size;
        tkl_buffer_put(out, ".", document->depth > 0);
        if (key)
            tkl_buffer_put_str(out, tkl_str_of(key));
        else
            tkl_buffer_printf(out, "%zu", level->count);
    }
    level->count++;
}

void tkl_document_put(struct tkl_document *document, const char *key, struct tkl_value value)
{
    put_key(document, key);
    if (document->format == TKL_FORMAT_JSON)
        tkl_value_write(&document->out, value, document->format, 0);
    else
        tkl_table_row(&document->table,
                      (struct tkl_value[]){tkl_text_value(tkl_buffer_str(&document->out)), value});
}

static void open_level(struct tkl_document *document, const char *key, bool is_list)
{
    assert(document->depth + 1 < TKL_DOCUMENT_DEPTH);
    put_key(document, key);
    if (document->format == TKL_FORMAT_JSON)
        tkl_buffer_put_u8(&document->out, is_list ? '[' : '{');
    document->levels[++document->depth] =
        (struct tkl_document_level){document->out.size, 0, is_list};
}

void tkl_document_open(struct tkl_document *document, const char *key)
{
    open_level(document, key, false);
}

void tkl_document_open_list(struct tkl_document *document, const char *key)
{
    open_level(document, key, true);
}

void tkl_document_close(struct tkl_document *document)
{
    const struct tkl_document_level *level = &document->levels[document->depth];
    if (document->format == TKL_FORMAT_JSON) {
        if (level->count)
            tkl_buffer_printf(&document->out, "\n%*s", 2 * (int)document->depth, "");
        tkl_buffer_put_u8(&document->out, level->is_list ? ']' : '}');
    }
    document->depth--;
}

void tkl_document_put_item(struct tkl_document *document, const char *const *keys,
                           const struct tkl_value *values, size_t count)
{
    tkl_document_open(document, NULL);
    for (size_t i = 0; i < count; i++)
        tkl_document_put(document, keys[i], values[i]);
    tkl_document_close(document);
}
