#include "view/http.h"

#include <civetweb.h>
#include <inttypes.h>

#include "os/library.h"
#include "os/secret.h"
#include "os/thread.h"
#include "view/assets.h"

#define FUNCTIONS(X)       \
    X(mg_init_library)     \
    X(mg_start)            \
    X(mg_get_server_ports) \
    X(mg_get_request_info) X(mg_get_header) X(mg_read) X(mg_write) X(mg_get_response_code_text)
TKL_LIBRARY(civetweb, "libcivetweb.so.1", FUNCTIONS);

#define PIECE_BYTES ((size_t)256 << 10)

static const char common_headers[] =
    "Cache-Control: no-cache, no-store\r\n"
    "Content-Security-Policy: default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "X-Content-Type-Options: nosniff\r\n";

bool tkl_password_init(struct tkl_password *token, struct tkl_error *err)
{
    uint64_t bits[2];
    return tkl_secret_bytes(bits, sizeof bits, err) &&
           snprintf(token->text, sizeof token->text, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
}

bool tkl_password_is(const struct tkl_password *token, struct tkl_str text)
{
    unsigned differs = text.size != sizeof token->text - 1;
    for (size_t i = 0; i < TKL_MIN(text.size, sizeof token->text); i++)
        differs |= (uint8_t)(text.data[i] ^ token->text[i]);
    return !differs;
}

// With any port, since a tunnel may have another at its near end.
static bool is_loopback(struct tkl_str host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < TKL_COUNT_OF(names); i++) {
        if (!tkl_str_starts(host, tkl_str_of(names[i])))
            continue;
        const char *port = host.data + strlen(names[i]);
        return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

bool tkl_http_is_own(const struct tkl_http_exchange *exchange)
{
    const struct tkl_str scheme = TKL_STR("http://");
    return !exchange->origin.data ||
           (tkl_str_starts(exchange->origin, scheme) &&
            tkl_str_equal(tkl_str_skip(exchange->origin, scheme.size), exchange->host));
}

void tkl_http_send_text(struct tkl_http_exchange *exchange, int status, const char *text)
{
    exchange->status = status;
    exchange->type = "text/plain; charset=utf-8";
    exchange->reply.size = 0;
    tkl_buffer_printf(&exchange->reply, "%s\n", text);
}

void tkl_http_send_asset(struct tkl_http_exchange *exchange, struct tkl_str path)
{
    for (const struct tkl_asset *asset = tkl_assets; asset->path; asset++) {
        if (!tkl_str_is(path, asset->path))
            continue;
        exchange->status = 200;
        exchange->type = tkl_str_ends(path, TKL_STR(".js"))    ? "text/javascript; charset=utf-8"
                         : tkl_str_ends(path, TKL_STR(".css")) ? "text/css; charset=utf-8"
                         : tkl_str_ends(path, TKL_STR(".svg")) ? "image/svg+xml"
                                                               : "text/html; charset=utf-8";
        tkl_buffer_put_str(&exchange->reply, asset->bytes);
    }
}

// Ends it with a terminator. False if it is too long.
static bool read_body(struct mg_connection *connection, struct tkl_buffer *body)
{
    enum {
        STEP = 16384
    };
    for (uint8_t *room;
         body->size <= TKL_MOST_BODY_BYTES && (room = tkl_buffer_reserve(body, STEP));) {
        int got = civetweb.mg_read(connection, room, STEP);
        if (got <= 0) {
            *room = 0;
            return got == 0;
        }
        body->size += (size_t)got;
    }
    return false;
}

static bool send_buffer(struct mg_connection *connection, struct tkl_buffer *out)
{
    size_t size = out->size;
    out->size = 0;
    return !out->failed && civetweb.mg_write(connection, out->data, size) == (int)size;
}

static bool send_file(struct mg_connection *connection, const struct tkl_file *file,
                      struct tkl_buffer *out)
{
    struct tkl_error err;
    for (int64_t at = 0; at < file->size_bytes; at += (int64_t)PIECE_BYTES) {
        size_t size = (size_t)TKL_MIN((int64_t)PIECE_BYTES, file->size_bytes - at);
        uint8_t *room = tkl_buffer_reserve(out, size);
        if (!room || !tkl_file_read_at(file, at, room, size, &out->size, &err) ||
            out->size < size || !send_buffer(connection, out))
            return false;
    }
    return true;
}

static void send_reply(struct mg_connection *connection, struct tkl_http_exchange *exchange)
{
    struct tkl_buffer out = {0};
    bool has_body = !tkl_str_is(exchange->method, "HEAD");
    tkl_buffer_printf(
        &out, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %" PRId64 "\r\n%s%.*s\r\n",
        exchange->status, civetweb.mg_get_response_code_text(connection, exchange->status),
        exchange->type, exchange->file ? exchange->file->size_bytes : (int64_t)exchange->reply.size,
        common_headers, TKL_STR_ARGS(tkl_buffer_str(&exchange->headers)));
    if (has_body)
        tkl_buffer_put_str(&out, tkl_buffer_str(&exchange->reply));
    if (send_buffer(connection, &out) && exchange->file && has_body &&
        send_file(connection, exchange->file, &out))
        *exchange->sent = true;
    tkl_buffer_deinit(&out);
}

struct call {
    const struct tkl_http_server *server;
    struct tkl_http_exchange *exchange;
};

static void make_call(void *context)
{
    const struct call *call = context;
    call->server->serve(call->server->context, call->exchange);
}

// On a thread of ours, since CivetWeb's may be built with a stack of 100 KB.
static void serve(const struct tkl_http_server *server, struct tkl_http_exchange *exchange)
{
    struct tkl_os_thread thread;
    if (tkl_os_thread_start(&thread, make_call, &(struct call){server, exchange}))
        tkl_os_thread_join(&thread);
    else
        tkl_http_send_text(exchange, 503, "No thread could be started.");
    if (!exchange->status)
        tkl_http_send_text(exchange, 404, "There is nothing here.");
}

static int on_request(struct mg_connection *connection)
{
    const struct mg_request_info *info = civetweb.mg_get_request_info(connection);
    struct tkl_http_exchange exchange = {
        tkl_str_of(info->request_method), tkl_str_of(info->local_uri),
        tkl_str_of(info->query_string), tkl_str_of(civetweb.mg_get_header(connection, "Host")),
        tkl_str_of(civetweb.mg_get_header(connection, "Origin"))};
    struct tkl_buffer body = {0};
    if (!is_loopback(exchange.host)) {
        tkl_http_send_text(&exchange, 403, "tickline answers only as 127.0.0.1 or localhost.");
    } else if (!read_body(connection, &body)) {
        tkl_http_send_text(&exchange, 413, "A request may have at most 4 MiB.");
    } else {
        exchange.body = (const char *)body.data;
        serve(info->user_data, &exchange);
    }
    send_reply(connection, &exchange);
    tkl_buffer_deinit(&body);
    tkl_buffer_deinit(&exchange.headers);
    tkl_buffer_deinit(&exchange.reply);
    return exchange.status;
}

bool tkl_http_start(struct tkl_http_server *server, struct tkl_error *err)
{
    if (!civetweb_load(err))
        return false;
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%d", server->port);
    // A connection keeps its thread, and a browser keeps up to six connections.
    const char *options[] = {"listening_ports",
                             address,
                             "num_threads",
                             "24",
                             "enable_keep_alive",
                             "yes",
                             "keep_alive_timeout_ms",
                             "5000",
                             "tcp_nodelay",
                             "1",
                             NULL};
    civetweb.mg_init_library(0);
    struct mg_context *context =
        civetweb.mg_start(&(struct mg_callbacks){.begin_request = on_request}, server, options);
    struct mg_server_port bound;
    if (!context || civetweb.mg_get_server_ports(context, 1, &bound) != 1)
        return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                        "cannot listen on %s: it is in use, or not ours to use", address);
    server->port = bound.port;
    return true;
}
