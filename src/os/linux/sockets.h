// Where the two systems' sockets differ. Those made here never block, and no child inherits them.
#pragma once

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define FAILED_WITH(cause) (errno == cause)
#define close_socket close
#define poll_sockets poll

static inline void start_sockets(void)
{
}

static inline int open_socket(int family)
{
    int descriptor = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor >= 0) // or the last run would hold the port
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return descriptor;
}

static inline int accept_socket(int listener, struct sockaddr *peer, socklen_t *size)
{
    return accept4(listener, peer, size, SOCK_CLOEXEC | SOCK_NONBLOCK);
}
