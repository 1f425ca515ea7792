#include "os/socket.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/native.h"
#ifdef _WIN32
#include "os/windows/sockets.h"
#else
#include "os/linux/sockets.h"
#endif

static void describe(struct tkl_socket *socket, const struct sockaddr *address, socklen_t size)
{
    char host[64] = "", port[8] = "";
    getnameinfo(address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    socket->port = (uint16_t)strtoul(port, NULL, 10);
    snprintf(socket->address, sizeof socket->address,
             address->sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

static void set_option(const struct tkl_socket *socket, int level, int name, int value)
{
    setsockopt(socket->descriptor, level, name, (const char *)&value, sizeof value);
}

static bool listen_at(struct tkl_socket *listener, const struct addrinfo *place)
{
    listener->descriptor = open_socket(place->ai_family);
    if (listener->descriptor < 0)
        return false;
    if (place->ai_family == AF_INET6)
        set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0); // so that :: takes IPv4 too
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    if (bind(listener->descriptor, place->ai_addr, (socklen_t)place->ai_addrlen) != 0 ||
        listen(listener->descriptor, SOMAXCONN) != 0 ||
        getsockname(listener->descriptor, (struct sockaddr *)&bound, &size) != 0)
        return false;
    describe(listener, (struct sockaddr *)&bound, size);
    return true;
}

bool tkl_socket_listen(struct tkl_socket *listener, const char *host, uint16_t port,
                       struct tkl_error *err)
{
    start_sockets();
    char service[8];
    snprintf(service, sizeof service, "%u", port);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *place;
    if (getaddrinfo(host, service, &hints, &place) != 0)
        return tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                        "\"%s\" is not an IP address, such as 0.0.0.0 or ::1", host);
    describe(listener, place->ai_addr, (socklen_t)place->ai_addrlen);
    bool ok = listen_at(listener, place);
    if (!ok) {
        bool absent = FAILED_WITH(EAFNOSUPPORT) || FAILED_WITH(EADDRNOTAVAIL);
        tkl_fail_native(err, listener->address, "cannot listen");
        err->kind = absent ? TKL_ERROR_UNSUPPORTED : TKL_ERROR_IO;
        tkl_socket_close(listener);
    }
    freeaddrinfo(place);
    return ok;
}

bool tkl_socket_accept(const struct tkl_socket *listener, struct tkl_socket *connection,
                       bool *accepted, struct tkl_error *err)
{
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;
    connection->descriptor = accept_socket(listener->descriptor, (struct sockaddr *)&peer, &size);
    *accepted = connection->descriptor >= 0;
    if (!*accepted)
        return FAILED_WITH(EWOULDBLOCK) || FAILED_WITH(ECONNABORTED) || FAILED_WITH(ECONNRESET) ||
               tkl_fail_native(err, listener->address, "cannot accept a connection");
    set_option(connection, SOL_SOCKET, SO_KEEPALIVE, 1); // notices a machine that was switched off
    describe(connection, (struct sockaddr *)&peer, size);
    return true;
}

void tkl_socket_close(struct tkl_socket *socket)
{
    if (socket->descriptor >= 0)
        close_socket(socket->descriptor);
    socket->descriptor = -1;
}

bool tkl_socket_receive(const struct tkl_socket *connection, void *data, size_t size, size_t *got)
{
    int64_t count = recv(connection->descriptor, data, (int)TKL_MIN(size, INT32_MAX), 0);
    *got = count < 0 ? 0 : (size_t)count;
    return count > 0 || (count < 0 && FAILED_WITH(EWOULDBLOCK));
}

void tkl_socket_wait(const struct tkl_socket *sockets, size_t count, int timeout_ms)
{
    assert(count <= TKL_MAX_WAITED_SOCKETS);
    struct pollfd waited[TKL_MAX_WAITED_SOCKETS] = {0};
    for (size_t i = 0; i < count; i++)
        waited[i] = (struct pollfd){sockets[i].descriptor, POLLIN};
    poll_sockets(waited, count, timeout_ms);
}
