// Serves a viewer and its page, to whoever has the address.
#pragma once

#include "view/http.h"
#include "view/viewer.h"

// It must not move, and it serves until the process ends.
struct tkl_service {
    struct tkl_viewer *viewer;
    char address[80];
    // Leads to that, once. It is for a browser's command line, which other users can read.
    char invitation[80];

    struct tkl_http_server server;
    struct tkl_password token, once;
    atomic_bool invited;
};

// A port of 0 picks a free one.
bool tkl_service_start(struct tkl_service *service, int port, struct tkl_error *err);
