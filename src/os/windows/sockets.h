// Where the two systems' sockets differ. Those made here never block, and no child inherits them.
#pragma once

#include <winsock2.h>
#include <ws2tcpip.h>

#define FAILED_WITH(cause) (WSAGetLastError() == WSA##cause)
#define close_socket closesocket

static inline void start_sockets(void)
{
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
}

// No SO_REUSEADDR: here it would take a port that another program is listening on.
static inline int open_socket(int family)
{
    SOCKET made = WSASocketW(family, SOCK_STREAM, 0, NULL, 0,
                             WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (made != INVALID_SOCKET)
        ioctlsocket(made, (long)FIONBIO, &(u_long){1});
    return (int)made;
}

// A connection takes after its listener.
static inline int accept_socket(int listener, struct sockaddr *peer, socklen_t *size)
{
    return (int)accept(listener, peer, size);
}

static inline void poll_sockets(struct pollfd *sockets, size_t count, int timeout_ms)
{
    if (WSAPoll(sockets, (ULONG)count, timeout_ms) < 0) // as it is when there are none
        Sleep((DWORD)timeout_ms);
}
