// Any bytes as each of the small texts that people write or that tickline keeps; and as a name from
// a trace, which must come out of every escape as harmless text.
#include "base/text.h"

#include "base/units.h"
#include "fleet/paths.h"
#include "os/escape.h"
#include "record/android/config.h"
#include "record/ticket.h"
#include "support/exercise.h"

static bool take_path(void *unused, const char *path, struct tkl_error *err)
{
    (void)unused, (void)err;
    fuzz_require(*path && !strchr(path, '\n') && strcmp(path, "-") != 0);
    return true;
}

static void read_files(const char *path)
{
    struct tkl_error err;
    struct tkl_ticket ticket = {0};
    fuzz_require(tkl_file_open(&ticket.file, path, &err) && tkl_ticket_reread(&ticket, &err));
    tkl_str_hash(
        tkl_str_of(tkl_ticket_get(&ticket, "kind") ? tkl_ticket_get(&ticket, "kind") : ""));
    fuzz_require(tkl_paths_in_list(&ticket.file, take_path, NULL, &err) || err.offset >= 0);
    tkl_ticket_close(&ticket);

    struct tkl_buffer config = {0};
    fuzz_require(tkl_android_config_read(&config, path, &err) || err.file[0]);
    tkl_buffer_deinit(&config);
}

static void read_option(struct tkl_str line)
{
    char *text = strndup(line.data, line.size);
    int64_t value;
    tkl_parse_duration(text, &value);
    tkl_parse_size(text, &value);
    fuzz_require(!tkl_parse_integer(text, &value) || value == strtoll(text, NULL, 10));
    fuzz_require(!tkl_android_apps_are_valid(text) || !strpbrk(text, "\"\\"));
    free(text);
}

// Empties `out`, which must be UTF-8 with no C0 control and none of `banned`.
static void require_plain(struct tkl_buffer *out, const char *banned)
{
    for (struct tkl_str rest = tkl_buffer_str(out); rest.size;) {
        int32_t character = tkl_text_take(&rest);
        fuzz_require(character >= ' ' && (character > 0x7f || !strchr(banned, character)));
    }
    out->size = 0;
}

static void escape(struct tkl_str name)
{
    struct tkl_buffer printable = {0}, out = {0};
    fuzz_require(tkl_escape_terminal(&out, name, 20) <= 20);
    require_plain(&out, "\x7f");
    tkl_escape_terminal(&printable, name, SIZE_MAX);
    tkl_escape_xml(&out, tkl_buffer_str(&printable));
    require_plain(&out, "\x7f<\"");
    tkl_escape_json(&out, name);
    require_plain(&out, "");
    tkl_escape_tsv(&out, name);
    fuzz_require(tkl_str_until(tkl_str_until(tkl_buffer_str(&out), '\t'), '\n').size == out.size);
    tkl_escape_csv(&out, name);
    tkl_buffer_deinit(&printable);
    tkl_buffer_deinit(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_str text = {(const char *)data, size};
    read_files(fuzz_file(data, size));
    escape(text);
    while (text.size)
        read_option(tkl_str_take(&text, '\n'));
    return 0;
}
