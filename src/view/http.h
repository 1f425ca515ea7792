// A web server on the loopback address, over CivetWeb. It refuses a request that names any other
// host, which is how a foreign page would reach it through a name of its own.
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "os/file.h"

#define TKL_MOST_BODY_BYTES ((size_t)4 << 20)

struct tkl_http_exchange {
    struct tkl_str method, path, query;
    struct tkl_str host, origin; // the latter has no data if it was not sent
    const char *body;

    int status; // 404 unless it is set
    const char *type;
    struct tkl_buffer headers; // more of them, each with its line end
    struct tkl_buffer reply;
    const struct tkl_file *file; // to send instead: all of its `size_bytes`
    atomic_bool *sent;           // set once that is done
};

// It must not move, and it serves until the process ends.
struct tkl_http_server {
    // On any thread, several at a time.
    void (*serve)(void *context, struct tkl_http_exchange *exchange);
    void *context;
    int port; // 0 picks a free one, and is then set
};

bool tkl_http_start(struct tkl_http_server *server, struct tkl_error *err);

// Whether the request comes from one of this server's own pages, or from no page.
bool tkl_http_is_own(const struct tkl_http_exchange *exchange);

// Replies with a file of web/, if there is one at that path.
void tkl_http_send_asset(struct tkl_http_exchange *exchange, struct tkl_str path);
void tkl_http_send_text(struct tkl_http_exchange *exchange, int status, const char *text);

// For an address: 128 bits, in hex.
struct tkl_password {
    char text[33];
};

bool tkl_password_init(struct tkl_password *token, struct tkl_error *err);
// Takes as long wherever the two differ.
bool tkl_password_is(const struct tkl_password *token, struct tkl_str text);
