// The etw back end: each event is a TraceLogging event of the provider `tickline`.
// docs/probe/etw.md lists them, and readers/etl/probe.c knows them by these names.
#include "probe/backend.h"
#include "probe/windows/tracelogging.h"

#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

// One for all events: a session that chose among them would pair the wrong ones.
#define ETW_LEVEL 4
#define ETW_KEYWORD 1
// Of an event's 64 KiB, the rest is for headers, metadata and a stack that a session may ask for.
#define ETW_TEXT_BYTES 60000
#define ETW_ZONE_END TKL_WIRE_KIND_COUNT // which has a form of its own

// The hash of the provider's name, so that tools find it as *tickline.
static const GUID etw_guid = {
    0xcbb48f2b, 0xe334, 0x5bb9, {0x54, 0xab, 0xda, 0x6c, 0x72, 0xaa, 0x3f, 0xcd}};

enum {
    ETW_NAME = 1,
    ETW_PLACE = 2,
    ETW_SITE = ETW_NAME | ETW_PLACE,
    ETW_TEXT = 4,
    ETW_TIMES = 8
};

static const struct etw_form {
    const char *name;
    uint8_t opcode, parts;
    uint8_t value_type;
    const char *value_name;
} etw_forms[] = {
    [TKL_WIRE_ZONE] = {"Zone", TKL_TLG_START, ETW_SITE},
    [ETW_ZONE_END] = {"Zone", TKL_TLG_STOP},
    [TKL_WIRE_INSTANT] = {"Instant", TKL_TLG_INFO, ETW_SITE},
    [TKL_WIRE_FRAME] = {"Frame", TKL_TLG_INFO, ETW_NAME},
    [TKL_WIRE_COUNTER] = {"Counter", TKL_TLG_INFO, ETW_NAME, TKL_TLG_DOUBLE, "Value"},
    [TKL_WIRE_THREAD_NAME] = {"ThreadName", TKL_TLG_INFO, ETW_TEXT},
    [TKL_WIRE_SPAN] = {"Span", TKL_TLG_INFO, ETW_NAME | ETW_TEXT | ETW_TIMES, TKL_TLG_I64,
                       "StartNs"},
    [TKL_WIRE_ARG_INT] = {"ArgInt", TKL_TLG_INFO, ETW_SITE, TKL_TLG_I64, "Value"},
    [TKL_WIRE_ARG_REAL] = {"ArgReal", TKL_TLG_INFO, ETW_SITE, TKL_TLG_DOUBLE, "Value"},
    [TKL_WIRE_ARG_TEXT] = {"ArgText", TKL_TLG_INFO, ETW_SITE | ETW_TEXT},
    [TKL_WIRE_LOG] = {"Log", TKL_TLG_INFO, ETW_TEXT, TKL_TLG_I64, "Level"},
    [TKL_WIRE_ASYNC_BEGIN] = {"Async", TKL_TLG_START, ETW_SITE, TKL_TLG_HEX64, "Id"},
    [TKL_WIRE_ASYNC_END] = {"Async", TKL_TLG_STOP, ETW_NAME, TKL_TLG_HEX64, "Id"},
    [TKL_WIRE_FLOW_OUT] = {"FlowOut", TKL_TLG_INFO, 0, TKL_TLG_HEX64, "Id"},
    [TKL_WIRE_FLOW_IN] = {"FlowIn", TKL_TLG_INFO, 0, TKL_TLG_HEX64, "Id"},
    [TKL_WIRE_WAIT_BEGIN] = {"Wait", TKL_TLG_START, ETW_SITE, TKL_TLG_HEX64, "Object"},
    [TKL_WIRE_WAIT_END] = {"Wait", TKL_TLG_STOP},
    [TKL_WIRE_SIGNAL] = {"Signal", TKL_TLG_INFO, 0, TKL_TLG_HEX64, "Object"},
    [TKL_WIRE_FIBER_ENTER] = {"Fiber", TKL_TLG_START, 0, TKL_TLG_HEX64, "Id"},
    [TKL_WIRE_FIBER_LEAVE] = {"Fiber", TKL_TLG_STOP},
};

// Ends every event. Windows says how many events a session lost, but not whose or when, and nothing
// of those that a circular session overwrote. With this the reader knows both.
struct etw_stamp {
    uint32_t sequence; // of the thread's events through this copy of the probe, from 1
    uint16_t copy;
    uint16_t period; // how often the last session has left, after which events went uncounted
};

static REGHANDLE etw_provider;
static struct tkl_tlg_description etw_traits, etw_metadata[ETW_ZONE_END + 1];
// The slot holds the number itself: mingw's thread-local variables would call malloc. No two copies
// of the probe have the same slot, so it also tells them apart.
static DWORD etw_sequence_slot;
static atomic_uint etw_period;

// In the order of etw_put.
static void etw_describe(struct tkl_tlg_description *out, const struct etw_form *form)
{
    tkl_tlg_describe_event(out, form->name);
    if (form->parts & ETW_NAME)
        tkl_tlg_describe_field(out, "Name", TKL_TLG_COUNTED_UTF8);
    if (form->parts & ETW_TEXT)
        tkl_tlg_describe_field(out, "Text", TKL_TLG_COUNTED_UTF8);
    if (form->value_type)
        tkl_tlg_describe_field(out, form->value_name, form->value_type);
    if (form->parts & ETW_TIMES) {
        tkl_tlg_describe_field(out, "DurationNs", TKL_TLG_I64);
        tkl_tlg_describe_field(out, "NowNs", TKL_TLG_I64);
    }
    if (form->parts & ETW_PLACE) {
        tkl_tlg_describe_field(out, "Category", TKL_TLG_COUNTED_UTF8);
        tkl_tlg_describe_field(out, "File", TKL_TLG_COUNTED_UTF8);
        tkl_tlg_describe_field(out, "Line", TKL_TLG_U32);
    }
    if (form->parts)
        tkl_tlg_describe_field(out, "Cut", TKL_TLG_U16);
    tkl_tlg_describe_field(out, "Sequence", TKL_TLG_U32);
    tkl_tlg_describe_field(out, "Copy", TKL_TLG_U16);
    tkl_tlg_describe_field(out, "Period", TKL_TLG_U16);
}

// What an event's texts share.
struct etw_room {
    size_t left_bytes;
    uint16_t texts_cut;
};

static TKL_PROBE_INLINE void etw_put_text(struct tkl_tlg_event *out, struct etw_room *room,
                                          const char *text, size_t size)
{
    if (size > room->left_bytes) {
        size = room->left_bytes;
        for (int i = 0; i < 3 && size && (text[size] & 0xc0) == 0x80; i++) // between characters
            size--;
        room->texts_cut++;
    }
    room->left_bytes -= size;
    tkl_tlg_put_value(out, &(uint16_t){(uint16_t)size}, sizeof(uint16_t));
    tkl_tlg_put_bytes(out, text, size);
}

static TKL_PROBE_INLINE size_t etw_length(const char *text)
{
    return text && *text ? strlen(text) : 0;
}

static TKL_PROBE_INLINE struct etw_stamp etw_next_stamp(void)
{
    uintptr_t sequence = (uintptr_t)TlsGetValue(etw_sequence_slot) + 1;
    TlsSetValue(etw_sequence_slot, (void *)sequence);
    return (struct etw_stamp){(uint32_t)sequence, (uint16_t)etw_sequence_slot,
                              (uint16_t)atomic_load_explicit(&etw_period, memory_order_relaxed)};
}

static void etw_put(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    static const struct tkl_probe_site no_site = {0};
    bool ends_zone = event->kind == TKL_WIRE_ZONE && event->argument == TKL_WIRE_END;
    size_t index = ends_zone ? ETW_ZONE_END : event->kind;
    const struct etw_form form = etw_forms[index];
    if (!TKL_PROBE_LOAD(tkl_probe_on) || !form.name)
        return;
    DWORD error = GetLastError();
    const struct tkl_probe_site *at = site ? site : &no_site;
    struct etw_room room = {ETW_TEXT_BYTES};
    struct tkl_tlg_event out;
    tkl_tlg_begin(&out, &etw_traits, &etw_metadata[index]);
    if (form.parts & ETW_NAME)
        etw_put_text(&out, &room, site ? site->name : event->text,
                     site ? etw_length(site->name) : event->text_size);
    if (form.parts & ETW_TEXT)
        etw_put_text(&out, &room, event->text, event->text_size);
    if (form.value_type)
        tkl_tlg_put_value(&out, &event->value, sizeof event->value);
    if (form.parts & ETW_TIMES) {
        tkl_tlg_put_value(&out, &event->dur_ns, sizeof event->dur_ns);
        tkl_tlg_put_value(&out, &(uint64_t){tkl_system_clock_ns()}, sizeof(uint64_t));
    }
    if (form.parts & ETW_PLACE) {
        etw_put_text(&out, &room, at->category, etw_length(at->category));
        etw_put_text(&out, &room, at->file, etw_length(at->file));
        tkl_tlg_put_value(&out, &at->line, sizeof(uint32_t));
    }
    if (form.parts)
        tkl_tlg_put_value(&out, &room.texts_cut, sizeof room.texts_cut);
    struct etw_stamp stamp = etw_next_stamp();
    tkl_tlg_put_value(&out, &stamp, sizeof stamp);
    tkl_tlg_write(&out, etw_provider,
                  &(EVENT_DESCRIPTOR){.Channel = TKL_TLG_CHANNEL,
                                      .Level = ETW_LEVEL,
                                      .Opcode = form.opcode,
                                      .Keyword = ETW_KEYWORD});
    SetLastError(error);
}

// Windows calls this on any thread, and from EventRegister if a session is waiting. Which session
// wants which level and keywords is left to Windows.
static void NTAPI etw_sessions_changed(const GUID *session, ULONG change, UCHAR level,
                                       ULONGLONG any_keywords, ULONGLONG all_keywords,
                                       EVENT_FILTER_DESCRIPTOR *filter, void *context)
{
    (void)session, (void)level, (void)any_keywords, (void)all_keywords, (void)filter, (void)context;
    enum {
        NONE_LISTENS,
        SOME_LISTEN
    }; // any other is a request, for a state that we do not keep
    if (change == NONE_LISTENS) {
        TKL_PROBE_STORE(tkl_probe_on, 0);
        etw_period++;
    } else if (change == SOME_LISTEN) {
        TKL_PROBE_STORE(tkl_probe_on,
                        1); // pairs with the load in etw_put, before that of the period
    }
}

// Else Windows would call into a DLL that is gone.
static void etw_close(void)
{
    EventUnregister(etw_provider);
    TKL_PROBE_STORE(tkl_probe_on, 0);
    TlsFree(etw_sequence_slot);
}

static const char *etw_open(void)
{
    tkl_tlg_describe_provider(&etw_traits, "tickline");
    for (size_t i = 0; i <= ETW_ZONE_END; i++)
        if (etw_forms[i].name)
            etw_describe(&etw_metadata[i], &etw_forms[i]);
    etw_sequence_slot = TlsAlloc();
    if (etw_sequence_slot == TLS_OUT_OF_INDEXES)
        return "the process has no thread-local slot left";
    TKL_PROBE_STORE(tkl_probe_on, 0); // so that no macro even calls, until a session listens
    if (EventRegister(&etw_guid, etw_sessions_changed, NULL, &etw_provider) != ERROR_SUCCESS) {
        TlsFree(etw_sequence_slot);
        return "Windows refused to register the provider";
    }
    if (EventSetInformation(etw_provider, TKL_TLG_SET_TRAITS, &etw_traits, etw_traits.size) ==
        ERROR_SUCCESS)
        return NULL;
    etw_close();
    return "this Windows has no TraceLogging";
}

const struct tkl_backend tkl_backend_etw = {etw_open, etw_put, etw_close};
