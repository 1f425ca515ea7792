#include "readers/etl/images.h"

#include "model/identity.h"

struct tkl_etl_image {
    int64_t upid;
    uint64_t base, size;
    int64_t load_ts, unload_ts; // the ends of time, if they were not seen
    int64_t mentioned_ts;
    uint32_t link_time;
    tkl_name_id path, build_id;
};

struct tkl_etl_image_change {
    int64_t ts;
    size_t image;
    bool is_unload;
};

void tkl_etl_images_deinit(struct tkl_etl_images *images)
{
    for (size_t i = 0; i < images->spaces.count; i++) {
        if (images->spaces.items[i])
            tkl_address_space_deinit(images->spaces.items[i]);
        free(images->spaces.items[i]);
    }
    free(images->spaces.items);
    free(images->changes.items);
    free(images->all.items);
    tkl_map_deinit(&images->latest);
    tkl_map_deinit(&images->identities);
    tkl_builder_allocated(images->builder, !images->text.failed);
    tkl_buffer_deinit(&images->text);
}

// The kernel's images have pid 0.
static int64_t owner_of(struct tkl_etl_images *images, const struct tkl_etl_record *record,
                        const struct tkl_etl_fields *fields)
{
    uint64_t pid = TKL_ETL_HAS(fields, ProcessId) ? TKL_ETL_NUMBER(fields, ProcessId) : record->pid;
    return pid && pid != TKL_ETL_NO_ID ? tkl_identify_process(images->builder, (int64_t)pid)
                                       : TKL_IDLE;
}

static struct tkl_etl_image *latest_at(struct tkl_etl_images *images, int64_t upid, uint64_t base)
{
    size_t number = tkl_map_get(&images->latest, (uint64_t)upid, base);
    return number ? &images->all.items[number - 1] : NULL;
}

// `earlier` is what was at that base before, or NULL.
static struct tkl_etl_image *add(struct tkl_etl_images *images, int64_t upid, int64_t load_ts,
                                 struct tkl_etl_image *earlier, const struct tkl_etl_fields *fields)
{
    struct tkl_etl_image image = {upid, TKL_ETL_NUMBER(fields, ImageBase),
                                  TKL_ETL_NUMBER(fields, ImageSize), load_ts, INT64_MAX};
    if (earlier && load_ts == INT64_MIN)
        image.load_ts = earlier->unload_ts;
    image.path = tkl_builder_intern(
        images->builder, tkl_etl_value_text(TKL_ETL_VALUE(fields, FileName), &images->text));
    bool ok = tkl_array_push(&images->all, image) &&
              tkl_map_set(&images->latest, (uint64_t)upid, image.base, images->all.count);
    return tkl_builder_allocated(images->builder, ok) ? &images->all.items[images->all.count - 1]
                                                      : NULL;
}

void tkl_etl_image_add(struct tkl_etl_images *images, const struct tkl_etl_record *record,
                       const struct tkl_etl_fields *fields)
{
    int64_t upid = owner_of(images, record, fields);
    uint64_t base = TKL_ETL_NUMBER(fields, ImageBase);
    bool is_load = record->opcode == TKL_ETL_LOAD || record->opcode == TKL_ETL_START;
    struct tkl_etl_image *image = latest_at(images, upid, base);
    if (is_load || !image || image->unload_ts != INT64_MAX)
        image = add(images, upid, is_load ? record->ts : INT64_MIN, image, fields);
    if (!image)
        return;
    image->mentioned_ts = record->ts;
    if (TKL_ETL_NUMBER(fields, TimeDateStamp))
        image->link_time = (uint32_t)TKL_ETL_NUMBER(fields, TimeDateStamp);
    if (record->opcode == TKL_ETL_STOP)
        image->unload_ts = record->ts;
    tkl_name_id build_id = (tkl_name_id)tkl_map_get(&images->identities, (uint64_t)upid, base);
    if (build_id) {
        image->build_id = build_id;
        tkl_map_set(&images->identities, (uint64_t)upid, base, 0);
    }
}

void tkl_etl_image_identify(struct tkl_etl_images *images, const struct tkl_etl_record *record,
                            const struct tkl_etl_fields *fields)
{
    int64_t upid = owner_of(images, record, fields);
    uint64_t base = TKL_ETL_NUMBER(fields, ImageBase);
    struct tkl_str guid_and_age = {TKL_ETL_VALUE(fields, Guid)->bytes.data, TKL_ETL_GUID_BYTES + 4};
    tkl_name_id build_id = tkl_builder_build_id(images->builder, guid_and_age);
    struct tkl_etl_image *image = latest_at(images, upid, base);
    if (image && image->mentioned_ts == record->ts)
        image->build_id = build_id;
    else
        tkl_builder_allocated(images->builder,
                              tkl_map_set(&images->identities, (uint64_t)upid, base, build_id));
}

static struct tkl_address_space *space_of(const struct tkl_etl_images *images, int64_t upid)
{
    return (uint64_t)upid < images->spaces.count ? images->spaces.items[upid] : NULL;
}

void tkl_etl_images_watch(struct tkl_etl_images *images, int64_t upid)
{
    if (space_of(images, upid))
        return;
    struct tkl_address_space *space =
        tkl_array_extend(&images->spaces, (size_t)upid + 1) ? malloc(sizeof *space) : NULL;
    if (space) {
        *space = (struct tkl_address_space){images->builder};
        images->spaces.items[upid] = space;
    }
    tkl_builder_allocated(images->builder, space != NULL);
}

static struct tkl_mapping mapping_of(const struct tkl_etl_image *image)
{
    return (struct tkl_mapping){image->path, image->build_id, (int64_t)image->base,
                                (int64_t)(image->base + image->size)};
}

// What identifies the binary in a file that was not merged: see os/pe.h.
static tkl_name_id code_id(struct tkl_builder *builder, const struct tkl_etl_image *image)
{
    uint32_t id[] = {image->link_time, (uint32_t)image->size};
    return tkl_builder_build_id(builder, (struct tkl_str){(const char *)id, sizeof id});
}

static int compare_changes(const void *first, const void *second)
{
    const struct tkl_etl_image_change *a = first, *b = second;
    return a->ts != b->ts         ? TKL_ORDER(a->ts, b->ts)
           : a->image != b->image ? TKL_ORDER(a->image, b->image)
                                  : TKL_ORDER(a->is_unload, b->is_unload);
}

void tkl_etl_images_start_replay(struct tkl_etl_images *images)
{
    bool ok = true;
    for (size_t i = 0; ok && i < images->all.count; i++) {
        struct tkl_etl_image *image = &images->all.items[i];
        if (!image->build_id && image->link_time)
            image->build_id = code_id(images->builder, image);
        struct tkl_mapping mapping = mapping_of(image);
        tkl_builder_mapping(images->builder, &mapping);
        struct tkl_etl_image_change load = {image->load_ts, i},
                                    unload = {image->unload_ts, i, true};
        if (space_of(images, image->upid))
            ok = tkl_array_push(&images->changes, load) &&
                 (unload.ts == INT64_MAX || tkl_array_push(&images->changes, unload));
    }
    tkl_builder_allocated(images->builder, ok);
    tkl_array_sort(&images->changes, compare_changes);
}

struct tkl_address_space *tkl_etl_images_at(struct tkl_etl_images *images, int64_t ts, int64_t upid)
{
    while (images->next_change < images->changes.count &&
           images->changes.items[images->next_change].ts <= ts) {
        struct tkl_etl_image_change change = images->changes.items[images->next_change++];
        const struct tkl_etl_image *image = &images->all.items[change.image];
        struct tkl_mapping mapping = mapping_of(image);
        if (change.is_unload)
            tkl_address_space_unload(space_of(images, image->upid), image->base);
        else
            tkl_address_space_load(space_of(images, image->upid), &mapping);
    }
    return space_of(images, upid);
}
