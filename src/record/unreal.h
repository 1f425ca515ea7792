// Saves what Unreal games started with -tracehost send: each connection, byte for byte, as a file.
//
// A game blocks while its recorder is slow. So each has a thread that only moves bytes from its
// socket to its file, and the calling thread counts frames by reading that file back.
#pragma once

#include "base/error.h"

#define TKL_UNREAL_PORT 1981
#define TKL_UNREAL_OLD_PORT 1980 // UE 4.27

enum tkl_unreal_news_kind {
    TKL_UNREAL_LISTENING, // `address` is ours
    TKL_UNREAL_STARTED,
    TKL_UNREAL_ENDED,    // has a `path` if there is a file; `error` says why that is incomplete
    TKL_UNREAL_WARNING,  // is in `error`
    TKL_UNREAL_PROGRESS, // totals over the games that are connected, ten times a second
};

struct tkl_unreal_news {
    enum tkl_unreal_news_kind kind;
    const char *address, *path;
    const struct tkl_error *error;
    int64_t games, size_bytes;
    int64_t frames; // -1 if they could not all be counted
};

struct tkl_unreal_options {
    const char *host; // NULL for loopback, in both IPv4 and IPv6
    int port;         // -1 for both of Unreal's own; 0 for any that is free
    const char *path; // a file or a folder; NULL for the current folder
    bool replace;
    int64_t duration_ns; // 0 for no limit
    void (*tell)(void *context, const struct tkl_unreal_news *news);
    void *context;
};

// Runs until a signal asks it to stop, or the duration is up, or a file has failed and no game is
// left. Fails only if it cannot start.
bool tkl_record_unreal(const struct tkl_unreal_options *options, struct tkl_error *err);
