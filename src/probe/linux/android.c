// The functions are looked up, so that one build runs on every version of Android and needs no
// library but libc.
#include "probe/linux/android.h"

#include <errno.h>
#include <math.h>

#include "probe/linux/library.h"

#include "probe/linux/marker_line.h"

static struct {
    bool (*is_enabled)(void);
    void (*begin)(const char *name);
    void (*end)(void);
    // NULL before API level 29.
    void (*begin_async)(const char *name, int32_t cookie);
    void (*end_async)(const char *name, int32_t cookie);
    void (*set_counter)(const char *name, int64_t value);
} android_trace;

static bool android_find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

bool tkl_android_open(void)
{
    tkl_probe_load_fn *load = tkl_probe_loader();
    void *library = load ? load("libandroid.so", RTLD_NOW | RTLD_LOCAL) : NULL;
    bool found = library && android_find(library, "ATrace_isEnabled", &android_trace.is_enabled) &&
                 android_find(library, "ATrace_beginSection", &android_trace.begin) &&
                 android_find(library, "ATrace_endSection", &android_trace.end);
    if (found) {
        android_find(library, "ATrace_beginAsyncSection", &android_trace.begin_async);
        android_find(library, "ATrace_endAsyncSection", &android_trace.end_async);
        android_find(library, "ATrace_setCounter", &android_trace.set_counter);
    }
    dlerror(); // or the program would find our failure there
    return found;
}

static int64_t android_nearest_integer(double value)
{
    if (isnan(value))
        return 0;
    if (value <= -0x1p63 || value >= 0x1p63)
        return value < 0 ? INT64_MIN : INT64_MAX;
    int64_t whole = (int64_t)value;
    return whole + (int64_t)((value - (double)whole) * 2);
}

static void android_put_named(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    struct tkl_line name;
    name.size = 0;
    bool is_note = tkl_line_put_note(&name, site, event);
    if (!is_note)
        tkl_line_put_name(&name, site, event);
    name.text[name.size] = '\0';
    int32_t cookie = (int32_t)(event->value ^ (event->value >> 32) * 0x9e3779b1);
    if (tkl_probe_event_is_begin(*event)) {
        android_trace.begin(name.text);
    } else if (is_note || event->kind == TKL_WIRE_INSTANT) { // an app has no instants
        android_trace.begin(name.text);
        android_trace.end();
    } else if (event->kind == TKL_WIRE_COUNTER && android_trace.set_counter) {
        android_trace.set_counter(name.text, android_nearest_integer(tkl_probe_event_real(event)));
    } else if (event->kind == TKL_WIRE_ASYNC_BEGIN && android_trace.begin_async) {
        android_trace.begin_async(name.text, cookie);
    } else if (event->kind == TKL_WIRE_ASYNC_END && android_trace.end_async) {
        android_trace.end_async(name.text, cookie);
    }
}

// Android's libc has no cancellation.
void tkl_android_put(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    int error = errno;
    if (tkl_probe_event_is_end(*event))
        android_trace.end();
    else if (android_trace.is_enabled())
        android_put_named(site, event);
    errno = error;
}
