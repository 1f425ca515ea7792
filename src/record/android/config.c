#include "record/android/config.h"

#include <inttypes.h>

#include "os/file.h"

#define MOST_CONFIG_BYTES ((size_t)1 << 20)
#define MILLISECOND_NS 1000000

bool tkl_android_apps_are_valid(const char *apps)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:/*";
    for (size_t size; (size = strspn(apps, allowed)); apps += size + 1)
        if (apps[size] != ',')
            return !apps[size];
    return false;
}

static void put_ftrace(struct tkl_buffer *config, const char *apps, int64_t api_level)
{
    static const char *const events[] = {
        "sched/sched_switch",       "sched/sched_waking",
        "sched/sched_wakeup_new",   "sched/sched_process_exit",
        "sched/sched_process_free", "task/task_newtask",
        "task/task_rename",         "ftrace/print",
    };
    tkl_buffer_printf(config, "data_sources { config { name: \"linux.ftrace\" ftrace_config {\n");
    for (size_t i = 0; i < TKL_COUNT_OF(events); i++)
        tkl_buffer_printf(config, "  ftrace_events: \"%s\"\n", events[i]);
    // Android drops the markers of an app that is not named, the probe's among them.
    for (struct tkl_str rest = tkl_str_of(apps ? apps : "*"); rest.size;) {
        struct tkl_str app = tkl_str_take(&rest, ',');
        tkl_buffer_printf(config, "  atrace_apps: \"%.*s\"\n", TKL_STR_ARGS(app));
    }
    if (api_level >= TKL_ANDROID_12)
        tkl_buffer_printf(config, "  compact_sched { enabled: true }\n");
    tkl_buffer_printf(config, "} } }\n");
}

// The buffer is emptied into the file as it goes, or a long recording would lose its start.
void tkl_android_config_make(struct tkl_buffer *config, const char *apps, int64_t api_level,
                             int64_t most_bytes)
{
    tkl_buffer_printf(config,
                      "buffers { size_kb: 65536 fill_policy: RING_BUFFER }\n"
                      "write_into_file: true\n"
                      "file_write_period_ms: 1000\n"
                      "flush_period_ms: 5000\n"
                      "max_file_size_bytes: %" PRId64 "\n"
                      "data_sources { config { name: \"track_event\" } }\n"
                      "data_sources { config { name: \"linux.process_stats\"\n"
                      "  process_stats_config { scan_all_processes_on_start: true } } }\n",
                      most_bytes);
    put_ftrace(config, apps, api_level);
    if (api_level >= TKL_ANDROID_12)
        tkl_buffer_printf(
            config, "data_sources { config { name: \"android.surfaceflinger.frametimeline\" } }\n"
                    "incremental_state_config { clear_period_ms: 5000 }\n");
}

static bool check_text(struct tkl_str text, struct tkl_error *err)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] < ' ' && (!text.data[i] || !strchr("\t\r\n", text.data[i])))
            return tkl_fail(err, TKL_ERROR_MALFORMED, (int64_t)i,
                            "found a control character; --config takes Perfetto's text format");
    return (text.size && text.size <= MOST_CONFIG_BYTES) ||
           tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, "the config is %s",
                    text.size ? "larger than 1 MiB" : "empty");
}

bool tkl_android_config_read(struct tkl_buffer *config, const char *path, struct tkl_error *err)
{
    struct tkl_file file = {0};
    bool ok = tkl_file_open(&file, path, err);
    for (size_t got = 1; ok && got && config->size <= MOST_CONFIG_BYTES;) {
        uint8_t chunk[BUFSIZ];
        ok = tkl_file_read(&file, chunk, sizeof chunk, &got, err);
        tkl_buffer_put(config, chunk, ok ? got : 0);
        ok = ok && (!config->failed || tkl_fail_memory(err));
    }
    tkl_file_close(&file);
    if (ok && check_text(tkl_buffer_str(config), err))
        return true;
    tkl_error_name_file(err, path);
    return false;
}

bool tkl_android_config_add_duration(struct tkl_buffer *config, int64_t ns, struct tkl_error *err)
{
    int64_t ms = (ns - 1) / MILLISECOND_NS + 1; // 0 would mean for ever
    tkl_buffer_printf(config, "\nduration_ms: %" PRId64 "\n", ms);
    return ms <= UINT32_MAX ||
           tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "--duration is too long for Perfetto");
}
