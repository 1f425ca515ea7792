#include "record/android/adb.h"

#include <stdio.h>

#include "base/scan.h"
#include "os/clock.h"

#define SECOND_NS INT64_C(1000000000)
#define ANSWER_NS (45 * SECOND_NS) // Perfetto alone may take 30 s to start
#define RETURN_NS (20 * SECOND_NS)
#define NUDGE_NS (2 * SECOND_NS)
#define NAP_NS (SECOND_NS / 10)
// Some versions of adb exit with 0 when the device goes away under a script.
#define SUCCESS_WORD "tickline-ok"

#define fail(err, ...) tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, __VA_ARGS__)

static struct tkl_str take_line(struct tkl_str *text)
{
    return tkl_str_trim(tkl_str_take(text, '\n'));
}

struct tkl_str tkl_adb_output(const struct tkl_adb *adb)
{
    return tkl_str_trim(tkl_buffer_str(&adb->last.output));
}

int64_t tkl_adb_number(const struct tkl_adb *adb)
{
    int64_t last = -1, number;
    for (struct tkl_str rest = tkl_adb_output(adb); rest.size;) {
        struct tkl_str line = take_line(&rest);
        if (tkl_scan_int(&line, &number) && !line.size)
            last = number;
    }
    return last;
}

void tkl_adb_deinit(struct tkl_adb *adb)
{
    tkl_tool_result_deinit(&adb->last);
}

static bool call(const struct tkl_tool *tool, struct tkl_tool_result *result, struct tkl_error *err)
{
    tkl_tool_result_deinit(result);
    if (tkl_tool_run(tool, result, err))
        return true;
    return result->ending == TKL_TOOL_NOT_INSTALLED &&
           fail(err, "adb is not on PATH; it comes with Android's platform tools");
}

// With what adb said, on one line.
static bool fail_as_told(const struct tkl_tool_result *result, const char *purpose,
                         struct tkl_error *err)
{
    struct tkl_buffer said = {0};
    struct tkl_str rest =
        tkl_buffer_str(result->messages.size ? &result->messages : &result->output);
    while (rest.size) {
        struct tkl_str line = take_line(&rest);
        if (line.size)
            tkl_buffer_printf(&said, "%s%.*s", said.size ? " " : ": ", TKL_STR_ARGS(line));
    }
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "cannot %s%.*s", purpose,
                  TKL_STR_ARGS(tkl_buffer_str(&said)));
    tkl_buffer_deinit(&said);
    return false;
}

// Which device

static bool list_devices(struct tkl_tool_result *list, struct tkl_error *err)
{
    struct tkl_tool tool = {(const char *[]){"adb", "devices", NULL}, .limit_ns = ANSWER_NS};
    return call(&tool, list, err) && (!list->status || fail_as_told(list, "list devices", err));
}

struct listed {
    struct tkl_str serial, state;
};

static bool take_device(struct tkl_str *list, struct listed *device)
{
    while (list->size) {
        device->state = take_line(list);
        if (tkl_scan_through(&device->state, TKL_STR("\t"), &device->serial))
            return true;
    }
    return false;
}

// Empty if it is not there.
static struct tkl_str state_of(const char *serial, const struct tkl_tool_result *list)
{
    struct tkl_str rest = tkl_buffer_str(&list->output);
    for (struct listed device; take_device(&rest, &device);)
        if (tkl_str_is(device.serial, serial))
            return device.state;
    return TKL_STR("");
}

// `absence` says how it is not there.
static bool check_state(const char *serial, struct tkl_str state, const char *absence,
                        struct tkl_error *err)
{
    if (!state.size)
        return fail(err, "the device %s %s", serial, absence);
    if (tkl_str_is(state, "unauthorized"))
        return fail(
            err,
            "the device %s has not authorised this computer; unlock it and allow USB debugging",
            serial);
    if (tkl_str_is(state, "offline"))
        return fail(err, "the device %s is offline; connect it again, or restart it", serial);
    return tkl_str_is(state, "device") ||
           fail(err, "the device %s is not ready: %.*s", serial, TKL_STR_ARGS(state));
}

static bool take_serial(struct tkl_adb *adb, struct tkl_str serial, struct tkl_error *err)
{
    snprintf(adb->serial, sizeof adb->serial, "%.*s", TKL_STR_ARGS(serial));
    return serial.size < sizeof adb->serial || fail(err, "the device's serial number is too long");
}

static bool pick_only(struct tkl_adb *adb, struct tkl_error *err)
{
    struct tkl_buffer all = {0};
    size_t count = 0;
    struct tkl_str rest = tkl_adb_output(adb);
    for (struct listed device; take_device(&rest, &device); count++)
        tkl_buffer_printf(&all, "%s%.*s", count ? ", " : "", TKL_STR_ARGS(device.serial));
    bool picked =
        count == 1 ? take_serial(adb, tkl_buffer_str(&all), err)
        : count    ? fail(err, "several devices are connected; pick one with --serial: %.*s",
                          TKL_STR_ARGS(tkl_buffer_str(&all)))
                : fail(err, "no Android device is connected; plug one in, with USB debugging on");
    tkl_buffer_deinit(&all);
    return picked;
}

bool tkl_adb_choose(struct tkl_adb *adb, const char *serial, struct tkl_error *err)
{
    if (!list_devices(&adb->last, err) ||
        !(serial ? take_serial(adb, tkl_str_of(serial), err) : pick_only(adb, err)))
        return false;
    adb->dropped =
        !check_state(adb->serial, state_of(adb->serial, &adb->last), "is not connected", err);
    return !adb->dropped;
}

// One on USB comes back by itself, unless it is stuck offline. One on the network must be called.
static void nudge(struct tkl_adb *adb, bool is_listed)
{
    const char *connect[] = {"adb", "connect", adb->serial, NULL};
    const char *reconnect[] = {"adb", "-s", adb->serial, "reconnect", NULL};
    if (is_listed || strchr(adb->serial, ':'))
        call(&(struct tkl_tool){is_listed ? reconnect : connect, .limit_ns = RETURN_NS}, &adb->last,
             &(struct tkl_error){0});
}

bool tkl_adb_reconnect(struct tkl_adb *adb, struct tkl_error *err)
{
    int64_t start_ns = tkl_monotonic_ns(), nudge_at_ns = start_ns + NUDGE_NS / 4;
    for (; list_devices(&adb->last, err); tkl_sleep(NAP_NS)) {
        struct tkl_str state = state_of(adb->serial, &adb->last);
        adb->dropped = !check_state(adb->serial, state, "did not come back", err);
        int64_t now_ns = tkl_monotonic_ns();
        if (!adb->dropped || now_ns - start_ns > RETURN_NS)
            return !adb->dropped;
        if (now_ns >= nudge_at_ns && (!state.size || tkl_str_is(state, "offline"))) {
            nudge(adb, state.size);
            nudge_at_ns = now_ns + NUDGE_NS;
        }
    }
    return false;
}

// Commands

// Puts the device's state in place of the error, if that is the cause.
static bool blame_device(struct tkl_adb *adb, struct tkl_error *err)
{
    struct tkl_tool_result list = {0};
    adb->dropped = list_devices(&list, &(struct tkl_error){0}) &&
                   !check_state(adb->serial, state_of(adb->serial, &list), "was unplugged", err);
    tkl_tool_result_deinit(&list);
    return false;
}

bool tkl_adb_run(struct tkl_adb *adb, const char *const *words, int64_t limit_ns,
                 struct tkl_error *err)
{
    const char *arguments[7] = {"adb", "-s", adb->serial};
    for (size_t i = 0; words[i]; i++)
        arguments[3 + i] = words[i];
    adb->dropped = false;
    return (call(&(struct tkl_tool){arguments, .limit_ns = limit_ns}, &adb->last, err) &&
            (!adb->last.status || fail_as_told(&adb->last, words[0], err))) ||
           blame_device(adb, err);
}

static bool take_success_word(struct tkl_adb *adb)
{
    struct tkl_str output = tkl_adb_output(adb), word = TKL_STR(SUCCESS_WORD);
    if (!tkl_str_ends(output, word))
        return false;
    adb->last.output.size =
        (size_t)(output.data + output.size - word.size - (const char *)adb->last.output.data);
    return true;
}

bool tkl_adb_shell(struct tkl_adb *adb, const char *purpose, struct tkl_str input,
                   struct tkl_error *err, const char *script, ...)
{
    struct tkl_buffer text = {0};
    va_list args;
    va_start(args, script);
    tkl_buffer_printf(&text, "{ ");
    tkl_buffer_vprintf(&text, script, args);
    tkl_buffer_printf(&text, "; } && echo " SUCCESS_WORD "%c", 0);
    va_end(args);
    const char *arguments[] = {"adb", "-s", adb->serial, "shell", tkl_buffer_str(&text).data, NULL};
    adb->dropped = false;
    bool done = (!text.failed || tkl_fail_memory(err)) &&
                call(&(struct tkl_tool){arguments, input, ANSWER_NS}, &adb->last, err) &&
                (take_success_word(adb) || fail_as_told(&adb->last, purpose, err));
    tkl_buffer_deinit(&text);
    return done || blame_device(adb, err);
}
