// Bookmarks, as instants on a track of the process.
#include "model/zones.h"
#include "readers/utrace/analyzers/messages.h"

struct bookmarks {
    struct tkl_utrace_import *import;
    struct tkl_utrace_messages messages;
};

static void on_begin(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct bookmarks *bookmarks = context;
    bookmarks->messages.waiting.builder = bookmarks->import->builder;
}

static bool on_spec(void *context, const struct tkl_utrace_event *event)
{
    struct bookmarks *bookmarks = context;
    return tkl_utrace_messages_define(&bookmarks->messages, event) != NULL;
}

static bool on_bookmark(void *context, const struct tkl_utrace_event *event)
{
    struct bookmarks *bookmarks = context;
    tkl_utrace_messages_add(&bookmarks->messages, event, TKL_NONE);
    return true;
}

static void write_all(struct tkl_utrace_import *import, struct tkl_utrace_messages *messages)
{
    struct tkl_builder *builder = import->builder;
    struct tkl_zone_writer *zones =
        tkl_builder_zones(builder, tkl_utrace_add_track(import, "bookmark", "Bookmarks"));
    tkl_name_id category = tkl_utrace_intern(import, "bookmark");
    for (struct tkl_utrace_message message;
         zones && tkl_utrace_messages_next(messages, &message);) {
        struct tkl_site site = {tkl_builder_intern(builder, message.text), category};
        if (message.spec) {
            site.file = message.spec->file;
            site.line = message.spec->line;
        }
        tkl_zones_instant(zones, message.ts, tkl_builder_site(builder, site), TKL_STR(""));
    }
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct bookmarks *bookmarks = context;
    if (bookmarks->messages.waiting.count)
        write_all(bookmarks->import, &bookmarks->messages);
    tkl_utrace_messages_deinit(&bookmarks->messages);
}

static const struct tkl_utrace_route routes[] = {
    {"Misc", "BookmarkSpec", on_spec, {TKL_UTRACE_MESSAGE_SPEC_FIELDS("BookmarkPoint")}},
    {"Misc", "Bookmark", on_bookmark, {TKL_UTRACE_MESSAGE_FIELDS("BookmarkPoint")}},
};

const struct tkl_utrace_importer tkl_utrace_bookmarks_importer = {
    sizeof(struct bookmarks),
    {TKL_UTRACE_ROUTES(routes), .on_begin = on_begin, .on_end = on_end},
};
