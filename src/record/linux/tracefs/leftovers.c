#include "record/linux/tracefs/leftovers.h"

#include "model/origin.h"
#include "record/dated_name.h"
#include "record/linux/tracefs/drain.h"

static bool save(struct tkl_instance *instance, const char *path, struct tkl_error *err)
{
    struct tkl_file file = {0};
    if (!tkl_file_create(&file, path, false, err))
        return false;
    struct tkl_builder_options settings = {
        .memory_bytes = (size_t)16 << 20, .output = &file, .live = true};
    struct tkl_builder *builder = tkl_builder_create(&settings, err);
    bool saved = builder != NULL;
    if (saved) {
        tkl_builder_set_metadata(builder, "format", TKL_STR("tickline"));
        tkl_origin_set_here(builder);
        struct tkl_drain drain;
        saved = tkl_drain_init(&drain, instance, builder, err);
        drain.tasks.follows_all = tkl_ticket_get(&instance->ticket, "all");
        tkl_tasks_follow_noted(&drain.tasks, &instance->ticket);
        tkl_drain_finish(&drain);
        saved = saved && tkl_builder_finish(builder, err);
    } else {
        tkl_file_remove(path);
    }
    tkl_builder_destroy(builder);
    tkl_file_close(&file);
    return saved;
}

static bool clear(struct tkl_instance *instance, const struct tkl_record_options *options,
                  struct tkl_error *err)
{
    tkl_instance_stop(instance);
    struct tkl_dated_name name = tkl_dated_name_unused("-leftover.tkl");
    if (!save(instance, name.text, err)) {
        tkl_instance_close(instance);
        return false;
    }
    tkl_record_notify(options, "an earlier recorder was killed; what it left in tracefs is in %s",
                      name.text);
    return tkl_instance_remove(instance, err);
}

void tkl_tracefs_clear_leftovers(int root, const struct tkl_record_options *options)
{
    tkl_tickets tickets = tkl_tickets_find(TKL_TRACEFS_KIND);
    for (size_t i = 0; i < tickets.count; i++) {
        struct tkl_instance instance;
        struct tkl_error err;
        if (tkl_instance_adopt(&instance, root, &tickets.items[i]) &&
            !clear(&instance, options, &err))
            tkl_record_warn(options, "an earlier recorder's instance stays in tracefs", &err);
    }
    tkl_tickets_close(&tickets);
}
