#include "record/ticket.h"

#include <inttypes.h>
#include <time.h>

#include "os/disk.h"
#include "os/folder.h"
#include "os/path.h"
#include "os/process.h"
#include "os/state_folder.h"

#define PREFIX "tickline-"
#define CHUNK_BYTES 4096

struct tkl_ticket_name tkl_ticket_new_name(void)
{
    static unsigned made;
    struct tkl_ticket_name name;
    snprintf(name.text, sizeof name.text, PREFIX "%" PRId64 "-%" PRId64 "-%u", (int64_t)time(NULL),
             tkl_own_process_id(), made++);
    return name;
}

const char *tkl_ticket_name(const struct tkl_ticket *ticket)
{
    return tkl_path_name(ticket->file.path);
}

static bool open_named(struct tkl_ticket *ticket, const char *name, bool create,
                       struct tkl_error *err)
{
    *ticket = (struct tkl_ticket){0};
    char *path = tkl_state_path(name);
    bool opened = path ? tkl_file_open_shared(&ticket->file, path, create, err)
                       : tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                                  "found no home folder in which to note the recording; "
                                  "TICKLINE_STATE names another");
    if (!opened && path && create) {
        struct tkl_error cause = *err;
        tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                      "cannot note the recording here (%s); TICKLINE_STATE names another folder",
                      cause.message);
        tkl_error_name_file(err, path);
    }
    free(path);
    return opened;
}

// Until it has a kind nobody else takes notice of it.
bool tkl_ticket_create(struct tkl_ticket *ticket, const char *name, struct tkl_error *err)
{
    if (!open_named(ticket, name, true, err))
        return false;
    if (tkl_ticket_hold(ticket, true))
        return true;
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "cannot lock");
    tkl_error_name_file(err, ticket->file.path);
    tkl_ticket_remove(ticket);
    return false;
}

bool tkl_ticket_open(struct tkl_ticket *ticket, const char *name, struct tkl_error *err)
{
    if (open_named(ticket, name, false, err) && tkl_ticket_reread(ticket, err))
        return true;
    tkl_ticket_close(ticket);
    return false;
}

void tkl_ticket_close(struct tkl_ticket *ticket)
{
    tkl_file_close(&ticket->file);
    tkl_buffer_deinit(&ticket->facts);
    ticket->held = false;
}

// Of the file that asks its holder to stop.
static struct tkl_buffer request_path(const struct tkl_ticket *ticket)
{
    struct tkl_buffer path = {0};
    tkl_buffer_printf(&path, "%s.stop%c", ticket->file.path, 0);
    return path;
}

// Windows may keep the name for as long as another process has the file open.
static bool is_removed(const struct tkl_ticket *ticket)
{
    return tkl_ticket_get(ticket, "removed") != NULL;
}

void tkl_ticket_remove(struct tkl_ticket *ticket)
{
    tkl_ticket_put(ticket, "removed", "", &(struct tkl_error){0});
    struct tkl_buffer request = request_path(ticket);
    tkl_file_remove(ticket->file.path);
    tkl_file_remove(tkl_buffer_str(&request).data);
    tkl_buffer_deinit(&request);
    tkl_ticket_close(ticket);
}

bool tkl_ticket_hold(struct tkl_ticket *ticket, bool wait)
{
    struct tkl_error ignored;
    ticket->held =
        ticket->held || (tkl_file_lock(&ticket->file, wait) && tkl_file_exists(ticket->file.path) &&
                         tkl_ticket_reread(ticket, &ignored) && !is_removed(ticket));
    return ticket->held;
}

bool tkl_ticket_reread(struct tkl_ticket *ticket, struct tkl_error *err)
{
    struct tkl_buffer *facts = &ticket->facts;
    for (size_t got = CHUNK_BYTES; got == CHUNK_BYTES; facts->size += got) {
        uint8_t *room = tkl_buffer_reserve(facts, CHUNK_BYTES);
        if (!room)
            return tkl_fail_memory(err);
        if (!tkl_file_read_at(&ticket->file, (int64_t)facts->size, room, CHUNK_BYTES, &got, err))
            return false;
    }
    return true;
}

bool tkl_ticket_put(struct tkl_ticket *ticket, const char *key, const char *value,
                    struct tkl_error *err)
{
    struct tkl_buffer *facts = &ticket->facts;
    size_t size = facts->size;
    tkl_buffer_printf(facts, "%s%c%s%c", key, 0, value, 0);
    return (!facts->failed || tkl_fail_memory(err)) &&
           tkl_file_write_at(&ticket->file, (int64_t)size, facts->data + size, facts->size - size,
                             err);
}

const char *tkl_ticket_next(const struct tkl_ticket *ticket, const char *key, size_t *at)
{
    for (;;) {
        struct tkl_str rest = tkl_str_skip(tkl_buffer_str(&ticket->facts), *at);
        struct tkl_str found = tkl_str_until(rest, '\0');
        struct tkl_str value = tkl_str_until(tkl_str_skip(rest, found.size + 1), '\0');
        if (found.size + value.size + 2 > rest.size)
            return NULL;
        *at += found.size + value.size + 2;
        if (strcmp(found.data, key) == 0)
            return value.data;
    }
}

const char *tkl_ticket_get(const struct tkl_ticket *ticket, const char *key)
{
    const char *latest = NULL;
    size_t at = 0;
    for (const char *value; (value = tkl_ticket_next(ticket, key, &at));)
        latest = value;
    return latest;
}

bool tkl_ticket_ask_to_stop(const struct tkl_ticket *ticket, struct tkl_error *err)
{
    struct tkl_buffer path = request_path(ticket);
    struct tkl_file request = {0};
    bool made = tkl_file_open_shared(&request, tkl_buffer_str(&path).data, true, err);
    tkl_file_close(&request);
    tkl_buffer_deinit(&path);
    return made;
}

bool tkl_ticket_is_asked_to_stop(const struct tkl_ticket *ticket)
{
    struct tkl_buffer path = request_path(ticket);
    bool asked = tkl_file_exists(tkl_buffer_str(&path).data);
    tkl_buffer_deinit(&path);
    return asked;
}

struct search {
    const char *kind;
    tkl_tickets found;
};

static bool consider(void *context, const char *path, const char *name, struct tkl_error *err)
{
    (void)path;
    struct search *search = context;
    struct tkl_ticket ticket;
    if (!tkl_str_starts(tkl_str_of(name), TKL_STR(PREFIX)) || !tkl_ticket_open(&ticket, name, err))
        return true;
    const char *kind = tkl_ticket_get(&ticket, "kind");
    if (!kind || is_removed(&ticket) || (search->kind && strcmp(kind, search->kind) != 0) ||
        !tkl_array_push(&search->found, ticket))
        tkl_ticket_close(&ticket);
    return true;
}

tkl_tickets tkl_tickets_find(const char *kind)
{
    struct search search = {kind};
    struct tkl_error ignored; // with no folder there are no tickets
    char *folder = tkl_state_path("");
    if (folder)
        tkl_folder_walk(folder, consider, &search, &ignored);
    free(folder);
    return search.found;
}

void tkl_tickets_close(tkl_tickets *tickets)
{
    for (size_t i = 0; i < tickets->count; i++)
        tkl_ticket_close(&tickets->items[i]);
    free(tickets->items);
    *tickets = (tkl_tickets){0};
}
