#include "export/export.h"

#include "export/flame.h"
#include "export/json.h"
#include "export/perfetto/perfetto.h"
#include "model/tkl_file.h"
#include "sql/save.h"

static bool write_tkl(struct tkl_export *export, struct tkl_error *err)
{
    return tkl_trace_save(export->trace, export->file, err);
}

static bool write_sqlite(struct tkl_export *export, struct tkl_error *err)
{
    return tkl_sql_save(export->trace, export->file, err);
}

static const struct tkl_exporter exporters[] = {
    {"tkl", {".tkl"}, .needs_file = true, .write = write_tkl},
    {"json", {".json"}, .write = tkl_write_json},
    {"perfetto", {".pftrace", ".perfetto-trace"}, .write = tkl_write_perfetto},
    {"folded", {".folded"}, .takes_filter = true, .write = tkl_write_folded},
    {"svg", {".svg"}, .takes_filter = true, .write = tkl_write_flame_graph},
    {"sqlite", {".sqlite", ".sqlite3", ".db"}, .needs_file = true, .write = write_sqlite},
};

static bool is_for(const struct tkl_exporter *exporter, const char *name, const char *path)
{
    for (const char *const *ending = exporter->endings; *ending; ending++)
        if (name ? strcmp(name, *ending + 1) == 0
                 : tkl_str_ends(tkl_str_of(path), tkl_str_of(*ending)))
            return true;
    return name && strcmp(name, exporter->name) == 0;
}

const struct tkl_exporter *tkl_exporter_find(const char *name, const char *path,
                                             struct tkl_error *err)
{
    char known[128] = "";
    for (size_t i = 0, size = 0; i < TKL_COUNT_OF(exporters); i++) {
        if (is_for(&exporters[i], name, path))
            return &exporters[i];
        size += (size_t)snprintf(known + size, sizeof known - size, "%s%s", i ? ", " : "",
                                 name ? exporters[i].name : exporters[i].endings[0]);
    }
    if (name)
        tkl_error_set(err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "--format takes one of %s; not \"%s\"",
                      known, name);
    else
        tkl_error_set(err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                      "give --format, or a name that ends in one of %s; not \"%s\"", known, path);
    return NULL;
}

bool tkl_export_send(struct tkl_export *export, struct tkl_buffer *out, struct tkl_error *err)
{
    if (out->failed)
        return tkl_fail_memory(err);
    struct tkl_str bytes = tkl_buffer_str(out);
    int64_t offset = export->sent_bytes;
    export->sent_bytes += (int64_t)bytes.size;
    out->size = 0;
    if (export->file)
        return tkl_file_write_at(export->file, offset, bytes.data, bytes.size, err);
    return fwrite(bytes.data, 1, bytes.size, export->stream) == bytes.size ||
           tkl_fail_errno(err, "standard output", "cannot write");
}

void tkl_export_omit(struct tkl_export *export, const char *what, int64_t count)
{
    if (count && export->omitted)
        export->omitted(export->context, what, count);
}

void tkl_export_omit_table(struct tkl_export *export, enum tkl_kind kind)
{
    char what[64];
    snprintf(what, sizeof what, "rows of %s",
             kind == TKL_KIND_ZONES ? "slice" : tkl_schema_of(kind)->name);
    tkl_export_omit(export, what, tkl_trace_row_count(export->trace, kind));
}
