#include "readers/wrappers/wrappers.h"

#include "readers/wrappers/streams.h"
#include "readers/wrappers/zip.h"

// An archive can hold itself.
#define MOST_LAYERS 4

static const struct wrapper {
    const char *magic;
    bool (*unwrap)(struct tkl_input *input, struct tkl_error *err);
} wrappers[] = {
    {"\x1f\x8b", tkl_unwrap_gzip},         {"\x28\xb5\x2f\xfd", tkl_unwrap_zstd},
    {"\x50\x2a\x4d\x18", tkl_unwrap_zstd}, // a skippable frame, with which pzstd starts
    {"\xff\xfe", tkl_unwrap_utf16},        {"\xfe\xff", tkl_unwrap_utf16},
};

static bool peel_streams(struct tkl_input *input, struct tkl_error *err)
{
    for (size_t layers = 0, i = 0; i < TKL_COUNT_OF(wrappers);) {
        if (!tkl_str_starts(tkl_input_head(input), tkl_str_of(wrappers[i].magic))) {
            i++;
            continue;
        }
        if (++layers > MOST_LAYERS)
            return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                            "is wrapped more than %d times over", MOST_LAYERS);
        if (!wrappers[i].unwrap(input, err))
            return false;
        i = 0;
    }
    return true;
}

// A member that is damaged keeps its good start.
static bool copy_member(struct tkl_zip *zip, size_t index, struct tkl_members *members,
                        struct tkl_error *err)
{
    struct tkl_input *member = tkl_zip_open_member(zip, index, err);
    bool ok = member && tkl_members_add_copy(members, tkl_input_name(member),
                                             strlen(tkl_zip_file_name(zip, index)), err);
    char piece[64 << 10];
    for (size_t got = 1; ok && got;)
        ok = tkl_input_read(member, piece, sizeof piece, &got, err) &&
             tkl_members_append(members, (struct tkl_str){piece, got}, err);
    if (ok && tkl_input_damage(member) && !members->damage.kind) {
        members->damage = *tkl_input_damage(member);
        tkl_error_name_file(&members->damage, tkl_input_name(member));
    }
    tkl_input_close(member);
    return ok;
}

static struct tkl_input *unpack_folder(struct tkl_zip *zip, const char *name, struct tkl_error *err)
{
    struct tkl_input *folder = tkl_input_open_folder(name, err);
    for (size_t i = 0; folder && i < tkl_zip_count(zip); i++) {
        if (*tkl_zip_file_name(zip, i) && !copy_member(zip, i, tkl_input_members(folder), err)) {
            tkl_input_close(folder);
            return NULL;
        }
    }
    return folder;
}

// Makes the input its archive's one trace. Archives inside it are not searched.
static bool pick_member(struct tkl_input *input, tkl_recognize_fn *is_trace, struct tkl_error *err)
{
    struct tkl_zip *zip = tkl_zip_open(input, err);
    struct tkl_input *found = NULL;
    bool ok = zip != NULL;
    if (ok) // unless a member that cannot be opened gives a better reason
        tkl_error_set(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                      "the archive holds no trace that tickline reads");
    for (size_t i = 0; ok && i < tkl_zip_count(zip); i++) {
        struct tkl_input *member = tkl_zip_open_member(zip, i, err);
        bool is_open = member && peel_streams(member, err);
        bool wanted = is_open && is_trace(tkl_input_head(member));
        ok = is_open || !tkl_error_blames_machine(err);
        if (wanted && !found && strcmp(tkl_zip_file_name(zip, i), "metadata") == 0) {
            tkl_input_close(member); // CTF, whose traces are the whole archive
            found = unpack_folder(zip, tkl_input_name(input), err);
            break;
        }
        if (wanted && found)
            ok = tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                          "holds several traces (%s, %s); extract the one to open",
                          tkl_input_name(found), tkl_input_name(member));
        if (wanted && !found)
            found = member;
        else
            tkl_input_close(member);
    }
    ok = ok && found;
    if (ok)
        tkl_input_swap(input, found);
    tkl_input_close(found);
    tkl_zip_release(zip);
    return ok;
}

bool tkl_input_unwrap(struct tkl_input *input, tkl_recognize_fn *is_trace, struct tkl_error *err)
{
    bool ok =
        peel_streams(input, err) && (!tkl_str_starts(tkl_input_head(input), TKL_STR("PK\3\4")) ||
                                     pick_member(input, is_trace, err));
    if (!ok)
        tkl_error_name_file(err, tkl_input_name(input));
    return ok;
}
