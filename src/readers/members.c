#include "readers/members.h"

#include "os/folder.h"

void tkl_members_deinit(struct tkl_members *members)
{
    free(members->files.items);
    tkl_arena_deinit(&members->paths);
    tkl_file_close(&members->copies);
}

static bool add(struct tkl_members *members, struct tkl_member member, size_t name_size,
                struct tkl_error *err)
{
    struct tkl_str path = tkl_str_of(member.path);
    member.path = tkl_arena_copy(&members->paths, path);
    if (!member.path)
        return tkl_fail_memory(err);
    member.name = member.path + path.size - name_size;
    return tkl_array_push(&members->files, member) || tkl_fail_memory(err);
}

static bool add_file(void *members, const char *path, const char *name, struct tkl_error *err)
{
    return add(members, (struct tkl_member){path}, strlen(name), err);
}

bool tkl_members_add_folder(struct tkl_members *members, const char *path, struct tkl_error *err)
{
    return tkl_folder_walk(path, add_file, members, err);
}

bool tkl_members_add_copy(struct tkl_members *members, const char *path, size_t name_size,
                          struct tkl_error *err)
{
    if (!members->copies.path && !tkl_file_create_scratch(&members->copies, err))
        return false;
    struct tkl_member copy = {path, .is_copy = true, .start = members->copies.size_bytes};
    return add(members, copy, name_size, err);
}

bool tkl_members_append(struct tkl_members *members, struct tkl_str bytes, struct tkl_error *err)
{
    struct tkl_file *copies = &members->copies;
    if (!tkl_file_write_at(copies, copies->size_bytes, bytes.data, bytes.size, err))
        return false;
    copies->size_bytes += (int64_t)bytes.size;
    members->files.items[members->files.count - 1].size_bytes += (int64_t)bytes.size;
    return true;
}

static bool read_part(const struct tkl_file *file, int64_t start, int64_t size_bytes,
                      struct tkl_member_read *read, struct tkl_error *err)
{
    read->total_bytes = size_bytes;
    read->got = 0;
    return read->offset >= size_bytes ||
           tkl_file_read_at(file, start + read->offset, read->data,
                            TKL_MIN(read->size, (size_t)(size_bytes - read->offset)), &read->got,
                            err);
}

bool tkl_member_read(const struct tkl_members *members, const struct tkl_member *member,
                     struct tkl_member_read *read, struct tkl_error *err)
{
    if (member->is_copy)
        return read_part(&members->copies, member->start, member->size_bytes, read, err);
    struct tkl_file file;
    bool ok =
        tkl_file_open(&file, member->path, err) && read_part(&file, 0, file.size_bytes, read, err);
    tkl_file_close(&file);
    return ok;
}
