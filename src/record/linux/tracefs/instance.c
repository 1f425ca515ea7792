#include "record/linux/tracefs/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "record/linux/tracefs/events.h"
#include "record/linux/tracefs/files.h"
#include "record/linux/tracefs/top_level.h"

// For each CPU: some 40,000 switches with their wakings, or fewer where CPUs are many.
#define MOST_BUFFER_KIB 4096
#define LEAST_BUFFER_KIB 1024
#define ALL_BUFFERS_KIB 65536

// The inodes of the machine's own namespaces: PROC_PID_INIT_INO and PROC_TIME_INIT_INO.
#define FIRST_PID_NAMESPACE 0xeffffffc
#define FIRST_TIME_NAMESPACE 0xeffffffa

struct path {
    char text[NAME_MAX + 32];
};

static bool is_apart(const char *namespace, ino_t first)
{
    struct stat own;
    return stat(namespace, &own) == 0 && own.st_ino != first;
}

int tkl_instance_root(const char **remedy)
{
    // Events have the machine's ids and times, which would be taken for those of other threads.
    *remedy = "record from outside this container";
    if (is_apart("/proc/self/ns/pid", FIRST_PID_NAMESPACE) ||
        is_apart("/proc/self/ns/time", FIRST_TIME_NAMESPACE))
        return -1;
    *remedy = geteuid() ? "run as root" : "run `mount -t tracefs none /sys/kernel/tracing`";
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    for (size_t i = 0; i < TKL_COUNT_OF(places); i++) {
        int root = tkl_tracefs_open(AT_FDCWD, O_RDONLY | O_DIRECTORY, "%s", places[i]);
        if (root < 0)
            continue;
        struct statfs system;
        if (fstatfs(root, &system) == 0 && system.f_type == TRACEFS_MAGIC &&
            faccessat(root, "instances", W_OK, AT_EACCESS) == 0)
            return root;
        close(root);
    }
    return -1;
}

static struct path path_of(const struct tkl_ticket *ticket)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "instances/%s", tkl_ticket_name(ticket));
    return path;
}

static bool open_folder(struct tkl_instance *instance, const struct tkl_ticket *ticket)
{
    instance->folder =
        tkl_tracefs_open(instance->root, O_RDONLY | O_DIRECTORY, "%s", path_of(ticket).text);
    return instance->folder >= 0;
}

static bool enable_events(int folder, bool wants_zones)
{
    for (const struct tkl_tracefs_event *event = tkl_tracefs_events; event->folder; event++) {
        if (!wants_zones && (event->role == TKL_ROLE_WRITER || event->role == TKL_ROLE_DEVICE))
            continue;
        struct path path;
        snprintf(path.text, sizeof path.text, "events/%s/enable", event->folder);
        if (!tkl_tracefs_set(folder, path.text, "1") && event->role == TKL_ROLE_SWITCH)
            return false;
    }
    return true;
}

// If memory is short, the size that it was made with serves.
static void size_buffers(int folder)
{
    long kib = ALL_BUFFERS_KIB / TKL_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    char text[24];
    snprintf(text, sizeof text, "%ld", TKL_MAX(TKL_MIN(kib, MOST_BUFFER_KIB), LEAST_BUFFER_KIB));
    tkl_tracefs_set(folder, "buffer_size_kb", text);
}

// Events come before the size. Older kernels give the top level its full buffer at the first event
// of any instance, and never do once any instance has been resized.
static bool configure(struct tkl_instance *instance, bool wants_zones)
{
    int folder = instance->folder;
    if (!tkl_tracefs_set(folder, "tracing_on", "0") ||
        !tkl_tracefs_set(folder, "trace_clock", "mono") || !enable_events(folder, wants_zones))
        return false;
    size_buffers(folder);
    // An instance starts with the options of the top level.
    tkl_tracefs_set(folder, "options/overwrite", "1");
    tkl_tracefs_set(folder, "options/stacktrace", "0");
    tkl_tracefs_set(folder, "options/userstacktrace", "0");
    if (wants_zones)
        instance->has_markers =
            tkl_tracefs_set(folder, "options/copy_trace_marker", "1") ||
            (instance->has_top_level = tkl_top_level_borrow(instance->root, &instance->ticket));
    return tkl_tracefs_set(folder, "tracing_on", "1");
}

bool tkl_instance_create(struct tkl_instance *instance, int root, bool wants_zones,
                         struct tkl_error *err)
{
    *instance = (struct tkl_instance){root, -1};
    struct tkl_ticket *ticket = &instance->ticket;
    if (!tkl_ticket_create(ticket, tkl_ticket_new_name().text, err))
        return false;
    struct path path = path_of(ticket);
    if (!tkl_ticket_put(ticket, "kind", TKL_TRACEFS_KIND, err) ||
        (mkdirat(root, path.text, 0700) != 0 && !tkl_fail_errno(err, path.text, "cannot make"))) {
        tkl_ticket_remove(ticket);
        return false;
    }
    if (open_folder(instance, ticket) && configure(instance, wants_zones))
        return true;
    tkl_fail_errno(err, path.text, "cannot set up");
    tkl_instance_remove(instance, &(struct tkl_error){0});
    return false;
}

bool tkl_instance_adopt(struct tkl_instance *instance, int root, struct tkl_ticket *ticket)
{
    *instance = (struct tkl_instance){root, -1};
    if (!tkl_ticket_hold(ticket, false))
        return false;
    if (!open_folder(instance, ticket)) {
        if (errno == ENOENT) // as after a reboot, when the settings are no longer ours either
            tkl_ticket_remove(ticket);
        return false;
    }
    instance->has_top_level = tkl_top_level_was_borrowed(ticket);
    if (instance->has_top_level && !tkl_top_level_lock(root)) {
        close(instance->folder);
        return false;
    }
    instance->ticket = *ticket;
    *ticket = (struct tkl_ticket){0};
    return true;
}

void tkl_instance_stop(const struct tkl_instance *instance)
{
    tkl_tracefs_set(instance->folder, "tracing_on", "0");
}

static void release_top_level(struct tkl_instance *instance)
{
    if (instance->has_top_level)
        tkl_top_level_unlock(instance->root);
    instance->has_top_level = false;
}

bool tkl_instance_keeps_top_level(struct tkl_instance *instance)
{
    if (instance->has_top_level && !tkl_top_level_is_ours(instance->root)) {
        tkl_top_level_forget(&instance->ticket);
        release_top_level(instance);
    }
    return instance->has_top_level;
}

bool tkl_instance_remove(struct tkl_instance *instance, struct tkl_error *err)
{
    if (tkl_instance_keeps_top_level(instance)) {
        tkl_top_level_restore(instance->root, &instance->ticket);
        tkl_top_level_forget(&instance->ticket);
    }
    struct path path = path_of(&instance->ticket);
    bool removed = unlinkat(instance->root, path.text, AT_REMOVEDIR) == 0 || errno == ENOENT ||
                   tkl_fail_errno(err, path.text, "cannot remove");
    if (removed)
        tkl_ticket_remove(&instance->ticket);
    tkl_instance_close(instance);
    return removed;
}

void tkl_instance_close(struct tkl_instance *instance)
{
    release_top_level(instance);
    if (instance->folder >= 0)
        close(instance->folder);
    tkl_ticket_close(&instance->ticket);
}
