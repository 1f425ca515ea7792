// A note, in the user's state folder, of a recording that may outlive this process: what another
// would need to stop it, save it and clear it away. Whoever is at work on a recording holds its
// ticket, so one that nobody holds is either waiting for `--stop` or left over.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "os/file.h"

// A zeroed one is closed.
struct tkl_ticket {
    struct tkl_file file;
    struct tkl_buffer facts; // keys and values, each with a terminator
    bool held;
};

struct tkl_ticket_name {
    char text[48]; // letters, digits and hyphens
};

// One that no other recording on this machine has.
struct tkl_ticket_name tkl_ticket_new_name(void);
const char *tkl_ticket_name(const struct tkl_ticket *ticket);

// Makes it, and holds it.
bool tkl_ticket_create(struct tkl_ticket *ticket, const char *name, struct tkl_error *err);
// Only looks at it.
bool tkl_ticket_open(struct tkl_ticket *ticket, const char *name, struct tkl_error *err);
void tkl_ticket_close(struct tkl_ticket *ticket);
// Closes it too.
void tkl_ticket_remove(struct tkl_ticket *ticket);

// Also reads it again. False if another holds it and we are not to wait, or if it has been removed.
bool tkl_ticket_hold(struct tkl_ticket *ticket, bool wait);
bool tkl_ticket_reread(struct tkl_ticket *ticket, struct tkl_error *err);

// For its holder. The fact is in the file when this returns.
bool tkl_ticket_put(struct tkl_ticket *ticket, const char *key, const char *value,
                    struct tkl_error *err);
// The key's latest value, or NULL. Valid until the ticket next changes.
const char *tkl_ticket_get(const struct tkl_ticket *ticket, const char *key);
// Walks all of the key's values from `*at` on, which starts at 0.
const char *tkl_ticket_next(const struct tkl_ticket *ticket, const char *key, size_t *at);

bool tkl_ticket_ask_to_stop(const struct tkl_ticket *ticket, struct tkl_error *err);
bool tkl_ticket_is_asked_to_stop(const struct tkl_ticket *ticket);

typedef TKL_ARRAY(struct tkl_ticket) tkl_tickets;

// Opens those whose "kind" is this, or with NULL has any, oldest first.
tkl_tickets tkl_tickets_find(const char *kind);
void tkl_tickets_close(tkl_tickets *tickets);
