// Hands a trace to the Perfetto UI, which runs in the browser and fetches it from us.
#pragma once

#include "export/export.h"
#include "view/http.h"

// It must not move, and it serves until the process ends.
struct tkl_handover {
    char address[256]; // to open
    atomic_bool sent;

    struct tkl_file file;
    char name[80];
    struct tkl_password token;
    struct tkl_http_server server;
};

// The UI may fetch from one port alone. On any other, a page of ours passes the file on to it. A
// port of TKL_NONE tries that one and then any. `export` has the trace that was read from `path`.
bool tkl_handover_start(struct tkl_handover *handover, struct tkl_export export, const char *path,
                        const char *title, int port, struct tkl_error *err);
