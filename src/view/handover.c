#include "view/handover.h"

#include <ctype.h>

#include "export/convert.h"

#define UI "https://ui.perfetto.dev"
#define UI_PORT 9001

static void serve(void *context, struct tkl_http_exchange *exchange)
{
    struct tkl_handover *handover = context;
    struct tkl_str name = tkl_str_skip(exchange->path, 1), token = tkl_str_take(&name, '/');
    bool from_ui = tkl_str_is(exchange->origin, UI);
    if (!from_ui && !tkl_http_is_own(exchange)) {
        tkl_http_send_text(exchange, 403, "This trace is for the Perfetto UI.");
        return;
    }
    if (from_ui)
        tkl_buffer_printf(&exchange->headers, "Access-Control-Allow-Origin: " UI "\r\n"
                                              "Access-Control-Allow-Private-Network: true\r\n");
    if (tkl_str_is(exchange->method, "POST")) // the UI is looking for a trace processor
        return;
    if (!tkl_password_is(&handover->token, token) || !tkl_str_is(name, handover->name)) {
        tkl_http_send_asset(exchange, exchange->path);
        return;
    }
    exchange->status = 200;
    exchange->type = "application/octet-stream";
    exchange->file = tkl_str_is(exchange->method, "OPTIONS") ? NULL : &handover->file;
    exchange->sent = &handover->sent;
}

// A trace of Perfetto's own goes as it is, with all that tickline does not read of it.
static bool open_original(struct tkl_file *file, const struct tkl_export *export, const char *path)
{
    struct tkl_error err;
    if (!tkl_str_is(tkl_str_of(tkl_trace_metadata(export->trace, "format")), "perfetto") ||
        export->filter.threads || tkl_filter_narrows_time(&export->filter, export->trace) ||
        !strcmp(path, "-") || !tkl_file_open(file, path, &err))
        return false;
    char first = 0; // the tag of a packet, unless this is an archive or a .tkl made from one
    if (file->size_bytes > 0)
        tkl_file_read_at(file, 0, &first, 1, &(size_t){0}, &err);
    if (first != '\n')
        tkl_file_close(file);
    return first == '\n';
}

bool tkl_handover_start(struct tkl_handover *handover, struct tkl_export export, const char *path,
                        const char *title, int port, struct tkl_error *err)
{
    *handover = (struct tkl_handover){.server = {serve, handover, port < 0 ? UI_PORT : port}};
    export.file = &handover->file;
    if (!open_original(export.file, &export, path) &&
        !(tkl_file_create_scratch(export.file, err) &&
          tkl_convert(tkl_exporter_find("perfetto", NULL, err), export, err)))
        return false;
    // Of characters that an address takes as they are.
    for (size_t i = 0; title[i] && i + 1 < sizeof handover->name; i++)
        handover->name[i] =
            isalnum((uint8_t)title[i]) || (title[i] == '.' && i && title[i + 1]) ? title[i] : '_';
    if (!tkl_password_init(&handover->token, err))
        return false;
    if (!tkl_http_start(&handover->server, err)) {
        handover->server.port = 0;
        if (port >= 0 || !tkl_http_start(&handover->server, err))
            return false;
    }
    snprintf(handover->address, sizeof handover->address,
             handover->server.port == UI_PORT ? UI "/#!/?url=http://127.0.0.1:%d/%s/%s"
                                              : "http://127.0.0.1:%d/handover.html#/%s/%s",
             handover->server.port, handover->token.text, handover->name);
    return true;
}
