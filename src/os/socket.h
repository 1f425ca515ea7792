// The listening side of TCP, over IPv4 and IPv6. Nothing here blocks for longer than it is told to.
#pragma once

#include "base/error.h"

struct tkl_socket {
    int descriptor;
    uint16_t port;
    char address[80]; // with the port: a listener's own, or the other end of a connection
};

// `host` is numeric, and port 0 picks a free one. An address that this machine does not have is
// TKL_ERROR_UNSUPPORTED.
bool tkl_socket_listen(struct tkl_socket *listener, const char *host, uint16_t port,
                       struct tkl_error *err);
// `accepted` is false when nobody is waiting.
bool tkl_socket_accept(const struct tkl_socket *listener, struct tkl_socket *connection,
                       bool *accepted, struct tkl_error *err);
void tkl_socket_close(struct tkl_socket *socket);

// Takes what has arrived, which may be nothing. False once the other end has closed or dropped.
bool tkl_socket_receive(const struct tkl_socket *connection, void *data, size_t size, size_t *got);

#define TKL_MAX_WAITED_SOCKETS 4

// Returns when one of them has something to accept or receive, or else after the timeout.
void tkl_socket_wait(const struct tkl_socket *sockets, size_t count, int timeout_ms);
