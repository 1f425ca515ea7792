// Writes, with the back end's encoder, an event from each of two files that Windows recorded.
#include "probe/windows/tracelogging.h"
#include "recorder.h"

enum {
    UTF16 = 1,
    TEXT,
    U8 = 4,
    I16,
    I32 = 7,
    U64 = 10,
    UUID_ = 15,
    FILE_TIME = 17,
    SYSTEM_TIME
};
enum {
    STRUCT = 24,
    AS_CHARACTER = 2 << 8,
    AS_BOOL = 3 << 8
};

#define PUT(type, ...) tkl_tlg_put_value(&event, &(type){__VA_ARGS__}, sizeof(type))

static const EVENT_DESCRIPTOR descriptor = {.Channel = TKL_TLG_CHANNEL};

static void primitive_types(REGHANDLE provider)
{
    struct tkl_tlg_description traits, metadata;
    struct tkl_tlg_event event;
    tkl_tlg_describe_provider(&traits, "solar_system");
    tkl_tlg_describe_event(&metadata, "PrimitiveTypesTest");
    tkl_tlg_describe_field(&metadata, "string_type", TEXT);
    tkl_tlg_describe_field(&metadata, "boolean_type", U8 | AS_BOOL);
    tkl_tlg_describe_field(&metadata, "char_type", U8 | AS_CHARACTER);
    tkl_tlg_describe_field(&metadata, "int16_type", I16);
    tkl_tlg_describe_field(&metadata, "int32_type", I32);
    tkl_tlg_describe_field(&metadata, "uint16_type", TKL_TLG_U16);
    tkl_tlg_describe_field(&metadata, "uint32_type", TKL_TLG_U32);
    tkl_tlg_describe_field(&metadata, "int64_type", U64);
    tkl_tlg_describe_field(&metadata, "uint64_type", U64);
    tkl_tlg_describe_field(&metadata, "guid_type", UUID_);
    tkl_tlg_describe_field(&metadata, "file_time_type", FILE_TIME);
    tkl_tlg_describe_field(&metadata, "system_time_type", SYSTEM_TIME);

    SYSTEMTIME when = {2021, 9, 4, 9, 14, 59, 35, 799};
    FILETIME file_time;
    SystemTimeToFileTime(&when, &file_time);
    tkl_tlg_begin(&event, &traits, &metadata);
    tkl_tlg_put_bytes(&event, "Mercury", sizeof "Mercury");
    PUT(bool, false);
    PUT(char, 'M');
    PUT(int16_t, -51);
    PUT(int32_t, -102);
    PUT(uint16_t, 51);
    PUT(uint32_t, 102);
    PUT(int64_t, -204);
    PUT(uint64_t, 204);
    PUT(GUID, 0x0ad614c4, 0x0ef4, 0x4225, {0x80, 0x13, 0xf4, 0x4f, 0x37, 0xcb, 0x03, 0x97});
    tkl_tlg_put_bytes(&event, &file_time, sizeof file_time);
    tkl_tlg_put_value(&event, &when, sizeof when);
    tkl_tlg_write(&event, provider, &descriptor);
}

static void self_describing(REGHANDLE provider)
{
    struct tkl_tlg_description traits, metadata;
    struct tkl_tlg_event event;
    tkl_tlg_describe_provider(&traits, "MySource");
    tkl_tlg_describe_event(&metadata, "TestEvent");
    tkl_tlg_describe_field(&metadata, "a", STRUCT | 2 << 8);
    tkl_tlg_describe_field(&metadata, "b", UTF16);
    tkl_tlg_describe_field(&metadata, "c", UTF16);
    tkl_tlg_begin(&event, &traits, &metadata);
    tkl_tlg_put_bytes(&event, L"Hello", sizeof L"Hello");
    tkl_tlg_put_bytes(&event, L"World!", sizeof L"World!");
    tkl_tlg_write(&event, provider, &descriptor);
}

void write_corpus_samples(void)
{
    primitive_types(RECORDER_HANDLE);
    self_describing(RECORDER_HANDLE);
}
