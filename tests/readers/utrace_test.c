// The public interface to Unreal traces: protocols, routing, ordering, and damage.
#include <inttypes.h>

#include "base/random.h"
#include "readers/support/utrace_writer.h"
#include "support/test.h"

static const struct utrace_type note = {
    30, "Test", "Note", TKL_UTRACE_HAS_AUX, {{"Index", U32}, {"Text", ANSI}}};
static const struct utrace_type undeclared = {99, "Test", "Undeclared", TKL_UTRACE_NO_SYNC};

// Tells of each event as "INDEX TEXT;" and of each warning as "!KIND*COUNT;".
struct log {
    struct tkl_buffer text;
    struct tkl_utrace *reader;
    int64_t warning_offset;
};

static bool log_event(void *context, const struct tkl_utrace_event *event)
{
    struct log *log = context;
    tkl_buffer_printf(&log->text, "%" PRIu64 "%s%s;",
                      tkl_utrace_uint(tkl_utrace_read(event, event->fields[0])),
                      tkl_utrace_text(event, tkl_utrace_get(event, "Text")),
                      tkl_utrace_text(event, tkl_utrace_attachment(event)));
    return true;
}

static void log_warning(void *context, const struct tkl_utrace_warning *warning)
{
    static const char *const kinds[] = {"cut",         "corrupt",    "damaged", "undeclared",
                                        "declaration", "terminator", "hole",    "late"};
    struct log *log = context;
    tkl_buffer_printf(&log->text, "!%s*%" PRIu64 ";", kinds[warning->kind], warning->count);
    log->warning_offset = warning->offset;
}

static const struct tkl_utrace_route test_route = {"Test", NULL, log_event, {"Index"}};
static const struct tkl_utrace_analyzer logger = {&test_route, 1, .on_warning = log_warning};

static void open_log(struct log *log, const struct tkl_utrace_analyzer *analyzer, size_t patience)
{
    struct tkl_error err;
    *log = (struct log){0};
    assert_ok(log->reader = tkl_utrace_create(&(struct tkl_utrace_options){patience}, &err));
    assert_ok(tkl_utrace_add(log->reader, analyzer, log, &err));
}

// Feeds what has been flushed.
static void feed(struct log *log, struct utrace_writer *w)
{
    struct tkl_error err;
    assert_ok(tkl_utrace_feed(log->reader, w->file.data, w->file.size, &err));
    w->file.size = 0;
}

static void close_log(struct log *log)
{
    tkl_utrace_destroy(log->reader);
    tkl_buffer_deinit(&log->text);
}

// Reads the trace in pieces of several sizes, frees it, and returns the last warning's offset.
static int64_t expect_with(const struct tkl_utrace_analyzer *analyzer, struct utrace_writer *w,
                           const char *expected)
{
    struct tkl_error err;
    struct log log;
    utrace_flush_all(w);
    const size_t pieces[] = {w->file.size, 1, 7};
    for (size_t i = 0; i < TKL_COUNT_OF(pieces); i++) {
        open_log(&log, analyzer, 0);
        for (size_t at = 0; at < w->file.size; at += pieces[i])
            assert_ok(tkl_utrace_feed(log.reader, w->file.data + at,
                                      TKL_MIN(pieces[i], w->file.size - at), &err));
        assert_ok(tkl_utrace_finish(log.reader, &err));
        assert_text(tkl_buffer_str(&log.text), expected);
        close_log(&log);
    }
    utrace_writer_deinit(w);
    return log.warning_offset;
}

static int64_t expect(struct utrace_writer *w, const char *expected)
{
    return expect_with(&logger, w, expected);
}

static void start(struct utrace_writer *w, unsigned protocol)
{
    utrace_start(w, protocol, 10000000);
    utrace_declare(w, &note);
}

// In a packet of its own.
static void send_serial(struct utrace_writer *w, unsigned thread, uint32_t serial)
{
    w->serial = serial;
    UTRACE_EVENT(w, thread, &utrace_order, {serial});
    utrace_flush(w, thread);
}

TEST(every_protocol_is_put_in_order)
{
    for (unsigned protocol = 1; protocol <= 7; protocol++) {
        struct utrace_writer w;
        start(&w, protocol);
        UTRACE_EVENT(&w, 4, &utrace_order, {1});
        UTRACE_EVENT(&w, 3, &note, {2}, {.bytes = TKL_STR("caf\xe9")});
        UTRACE_EVENT(&w, 2, &note, {3});
        UTRACE_EVENT(&w, 4, &utrace_order, {4});
        expect(&w, "1;2café;3;4;");
    }
}

TEST(old_protocols_have_attachments)
{
    for (unsigned protocol = 0; protocol <= 4; protocol++) {
        struct utrace_writer w;
        start(&w, protocol);
        UTRACE_EVENT(&w, 2, &utrace_order, {7}, {.bytes = TKL_STR("attached")});
        expect(&w, "7attached;");
    }
}

TEST(a_batch_of_packets_is_read_backwards)
{
    struct utrace_writer w;
    start(&w, 0);
    struct tkl_buffer raw = w.file;
    w.file = (struct tkl_buffer){0};
    tkl_buffer_put_str(&w.file, TKL_STR("ECRT\2\0"));
    tkl_buffer_put_uint(&w.file, 9 | (raw.size - 2) << 16, 4);
    tkl_buffer_put(&w.file, raw.data + 6, raw.size - 6);
    tkl_buffer_deinit(&raw);
    for (unsigned i = 0; i < 5; i++) {
        tkl_buffer_put_uint(&w.file, i % 3 | 12 << 16, 4);
        send_serial(&w, 0, i);
    }
    expect(&w, "2;1;0;4;3;");
}

TEST(the_header_gives_its_port_and_guids_and_skips_other_entries)
{
    struct tkl_str header = TKL_STR("2CRT\x2d\0"
                                    "\x10\2the trace's guid"
                                    "\3\x09new"
                                    "\2\0\xc1\x07"
                                    "\x10\1the session guid"
                                    "\4\7");
    struct log log;
    struct tkl_error err;
    open_log(&log, &logger, 0);
    for (size_t i = 0; i < header.size; i++)
        assert_ok(tkl_utrace_feed(log.reader, header.data + i, 1, &err));
    struct tkl_utrace_info info = tkl_utrace_get_info(log.reader);
    assert_int_equal(info.control_port, 1985);
    assert_memory_equal(info.session_guid, "the session guid", 16);
    assert_memory_equal(info.trace_guid, "the trace's guid", 16);
    assert_int_equal(info.transport, 4);
    assert_int_equal(info.protocol, 7);
    close_log(&log);
}

TEST(bad_headers_are_named)
{
    const struct {
        struct tkl_str bytes;
        const char *message;
    } cases[] = {
        {TKL_STR("ECRT\4\x08"), "byte 5: unknown Unreal trace protocol 8"},
        {TKL_STR("2CRT\0\0\5\7"), "byte 6: unknown Unreal trace transport 5"},
        {TKL_STR("ECRT\1\7"), "byte 4: Unreal trace transport 1 cannot carry protocol 7"},
        {TKL_STR("TRC2\0\0\4\7"), "byte 0: this Unreal trace is big-endian"},
        {TKL_STR("hello"), "byte 0: not an Unreal trace"},
        {TKL_STR("2CRT\x28\0ab"), "byte 8: the input ends before the header"},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(cases); i++) {
        struct log log;
        struct tkl_error err;
        char text[600];
        open_log(&log, &logger, 0);
        assert_false(tkl_utrace_feed(log.reader, cases[i].bytes.data, cases[i].bytes.size, &err) &&
                     tkl_utrace_finish(log.reader, &err));
        tkl_error_format(&err, text, sizeof text);
        assert_memory_equal(text, cases[i].message, strlen(cases[i].message));
        close_log(&log);
    }
}

TEST(aux_data_is_joined_unnested_and_skipped_when_orphaned)
{
    struct utrace_writer w;
    start(&w, 7);
    utrace_aux(&w, 2, 1, TKL_STR("orphan"));
    utrace_terminate(&w, 2);
    utrace_open_event(&w, 2, &note, UTRACE_VALUES({1}, {.bytes = TKL_STR("out")}));
    utrace_flush(&w, 2);
    UTRACE_EVENT(&w, 3, &utrace_order, {2});
    utrace_open_event(&w, 2, &note, UTRACE_VALUES({3}));
    UTRACE_EVENT(&w, 2, &note, {4}, {.bytes = TKL_STR("inner")});
    utrace_aux(&w, 2, 1, TKL_STR("middle"));
    utrace_terminate(&w, 2);
    utrace_aux(&w, 2, 1, TKL_STR("er"));
    utrace_terminate(&w, 2);
    expect(&w, "1outer;2;3middle;4inner;");
}

TEST(a_lost_terminator_costs_no_event)
{
    struct utrace_writer w;
    start(&w, 7);
    utrace_open_event(&w, 2, &note, UTRACE_VALUES({1}, {.bytes = TKL_STR("open")}));
    UTRACE_EVENT(&w, 2, &utrace_order, {2});
    expect(&w, "!terminator*1;1open;2;");
}

TEST(an_event_waits_for_its_declaration)
{
    struct utrace_writer w;
    utrace_start(&w, 7, 1);
    UTRACE_EVENT(&w, 2, &note, {1});
    UTRACE_EVENT(&w, 3, &utrace_order, {2});
    utrace_flush_all(&w);
    utrace_declare(&w, &note);
    expect(&w, "1;2;");
}

TEST(serials_wrap_and_holes_are_told_of)
{
    struct utrace_writer w;
    start(&w, 7);
    send_serial(&w, 2, 0xffffff);
    send_serial(&w, 3, 0xfffffe);
    send_serial(&w, 4, 3);
    send_serial(&w, 3, 0);
    expect(&w, "16777214;16777215;0;!hole*2;3;");
}

TEST(a_late_connection_flows_from_its_second_sync_packet)
{
    struct utrace_writer w;
    struct log log;
    start(&w, 7);
    open_log(&log, &logger, 0);
    send_serial(&w, 2, 50);
    send_serial(&w, 2, 54);
    utrace_packet(&w, UTRACE_SYNC_THREAD, TKL_STR(""));
    send_serial(&w, 3, 53);
    send_serial(&w, 3, 56); // 55 may be in flight
    utrace_packet(&w, UTRACE_SYNC_THREAD, TKL_STR(""));
    feed(&log, &w);
    assert_text(tkl_buffer_str(&log.text), "50;!hole*2;53;54;");
    close_log(&log);
    utrace_writer_deinit(&w);
}

static bool count_event(void *context, const struct tkl_utrace_event *event)
{
    (void)event;
    tkl_buffer_put_u8(&((struct log *)context)->text, 0);
    return true;
}

TEST(no_fault_holds_events_back_for_long)
{
    enum {
        HOLES,
        UNDECLARED,
        UNTERMINATED,
        GARBAGE,
        FAULTS,
        PATIENCE = 8192,
        EVENTS = 60000
    };
    const struct tkl_utrace_route route = {"Test", "Order", count_event};
    const struct tkl_utrace_analyzer counter = {&route, 1};
    uint64_t seed = 1;
    for (unsigned fault = 0; fault < FAULTS; fault++) {
        struct utrace_writer w;
        struct log log;
        start(&w, 7);
        open_log(&log, &counter, PATIENCE);
        for (unsigned i = 0; i < EVENTS; i++) {
            UTRACE_EVENT(&w, 3 + i % 3, &utrace_order, {i});
            if (i % 100)
                continue;
            w.serial += fault == HOLES;
            if (fault == UNDECLARED)
                UTRACE_EVENT(&w, 2, &undeclared, {0});
            if (fault == GARBAGE)
                tkl_buffer_put_uint(&w.threads[2], tkl_random(&seed), 8);
            utrace_open_event(&w, 2, &note, UTRACE_VALUES({0}));
            if (fault != UNTERMINATED)
                utrace_terminate(&w, 2);
            utrace_flush_all(&w);
            feed(&log, &w);
            require(log.text.size + PATIENCE > i);
        }
        close_log(&log);
        utrace_writer_deinit(&w);
    }
}

TEST(a_damaged_thread_resumes_with_its_next_packet)
{
    struct utrace_writer w;
    start(&w, 7);
    UTRACE_EVENT(&w, 2, &utrace_order, {0});
    UTRACE_EVENT(&w, 2, &undeclared, {0});
    send_serial(&w, 2, 1);
    send_serial(&w, 3, 2);
    send_serial(&w, 2, 3);
    expect(&w, "0;!damaged*11;!hole*1;2;3;");
}

TEST(a_corrupt_packet_is_named_with_its_offset)
{
    struct utrace_writer w;
    start(&w, 7);
    send_serial(&w, 2, 0);
    int64_t offset = (int64_t)w.file.size;
    tkl_buffer_put_str(&w.file, TKL_STR("\x09\0\2\x80\x40\0bad"));
    send_serial(&w, 2, 1);
    assert_int_equal(expect(&w, "0;!corrupt*9;1;"), offset);

    start(&w, 7);
    send_serial(&w, 2, 0);
    tkl_buffer_put_str(&w.file, TKL_STR("\3\0\2\0rest"));
    assert_int_equal(expect(&w, "0;!corrupt*8;"), offset);
}

TEST(reading_resumes_at_a_compressed_packet_after_noise)
{
    static const char zeroes[500];
    const struct tkl_str noises[] = {TKL_STR("\1\0\0\0 noise"), TKL_STR("\x0c\0\x77\x80 noise")};
    for (size_t i = 0; i < TKL_COUNT_OF(noises); i++) {
        struct utrace_writer w;
        start(&w, 7);
        send_serial(&w, 2, 0);
        int64_t offset = (int64_t)w.file.size;
        tkl_buffer_put_str(&w.file, noises[i]);
        UTRACE_EVENT(&w, 2, &note, {1}, {.bytes = {zeroes, sizeof zeroes}});
        utrace_flush(&w, 2);
        send_serial(&w, 3, 2);
        assert_int_equal(expect(&w, "0;!corrupt*10;!corrupt*0;!corrupt*0;!corrupt*0;1;2;"), offset);
    }
}

TEST(a_cut_at_any_byte_keeps_the_whole_packets)
{
    for (unsigned protocol = 0; protocol <= 7; protocol++) {
        struct utrace_writer w;
        start(&w, protocol);
        size_t ends[4] = {w.file.size};
        for (unsigned i = 1; i < 4; i++) {
            UTRACE_EVENT(&w, 2 + i % 2, &utrace_order, {i});
            utrace_flush_all(&w);
            ends[i] = w.file.size;
        }
        for (size_t size = 0, whole = 0; size <= w.file.size; size++) {
            struct log log;
            struct tkl_error err;
            open_log(&log, &logger, 0);
            assert_ok(tkl_utrace_feed(log.reader, w.file.data, size, &err));
            assert_int_equal(tkl_utrace_finish(log.reader, &err), size >= (protocol < 5 ? 6 : 12));
            whole += size == ends[whole + 1];
            struct tkl_buffer expected = {0};
            tkl_buffer_printf(&expected, size > ends[whole] ? "%.*s!cut*%zu;" : "%.*s",
                              2 * (int)whole, "1;2;3;", size - ends[whole]);
            if (size >= ends[0])
                assert_text(tkl_buffer_str(&log.text), (const char *)expected.data);
            tkl_buffer_deinit(&expected);
            close_log(&log);
        }
        utrace_writer_deinit(&w);
    }
}

static bool log_route(void *context, const struct tkl_utrace_event *event)
{
    tkl_buffer_printf(&((struct log *)context)->text, "%d%c%s@%" PRId64 ";", event->route,
                      ".<>"[event->style], event -> type -> name,
                      event -> cycle ? tkl_utrace_time_ns(event->reader, event->cycle) : 0);
    return tkl_utrace_uint(tkl_utrace_get(event, "Index")) != 99;
}

static void log_end(void *context, struct tkl_utrace *reader)
{
    assert_false(tkl_utrace_wants_more(reader));
    tkl_buffer_printf(&((struct log *)context)->text, "end");
}

TEST(routes_go_from_the_most_specific_until_the_analyzer_retires)
{
    const struct tkl_utrace_route routes[] = {
        {NULL, NULL, log_route, .id = 1, .flags = TKL_UTRACE_UNCLAIMED},
        {"Test", NULL, log_route, .id = 2},
        {"Test", "Order", log_route, .id = 3},
        {"Test", NULL, log_route, .id = 4, .flags = TKL_UTRACE_SCOPED},
    };
    struct utrace_writer w;
    start(&w, 7);
    utrace_scope(&w, 2, false, 1);
    utrace_scope(&w, 2, true, 2);
    UTRACE_EVENT(&w, 2, &note, {0});
    UTRACE_EVENT(&w, 2, &utrace_order, {0});
    utrace_scope(&w, 2, false, 3);
    UTRACE_EVENT(&w, 2, &utrace_order, {99});
    UTRACE_EVENT(&w, 2, &utrace_order, {0});
    expect_with(&(struct tkl_utrace_analyzer){routes, TKL_COUNT_OF(routes), .on_end = log_end}, &w,
                "1.NewTrace@0;4<Note@200;3.Order@0;2.Order@0;4>Note@300;3.Order@0;end");
}

TEST(a_route_can_take_only_the_types_that_have_one_of_its_fields)
{
    const struct tkl_utrace_route routes[] = {
        {"Test", NULL, log_route, {"Absent", "Text"}, 1, TKL_UTRACE_WITH_FIELD},
        {NULL, NULL, log_route, {"Index"}, 2, TKL_UTRACE_WITH_FIELD | TKL_UTRACE_UNCLAIMED},
        {"Test", "Order", log_route, .id = 3, .flags = TKL_UTRACE_WITH_FIELD},
    };
    struct utrace_writer w;
    start(&w, 7);
    UTRACE_EVENT(&w, 2, &note, {0});
    UTRACE_EVENT(&w, 2, &utrace_order, {0});
    expect_with(&(struct tkl_utrace_analyzer){routes, TKL_COUNT_OF(routes)}, &w,
                "1.Note@0;2.Order@0;");
}

static bool log_type(void *context, const struct tkl_utrace_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        tkl_buffer_printf(&((struct log *)context)->text, "%s ", type->fields[i].name);
    return true;
}

static bool log_cbor(void *context, const struct tkl_utrace_event *event)
{
    struct tkl_utrace_value cbor = tkl_utrace_cbor(event);
    for (size_t i = 0; i < cbor.size_bytes; i++)
        tkl_buffer_printf(&((struct log *)context)->text, "%02x", cbor.data[i]);
    assert_int_equal(event->size_bytes, 2 + 4 + 8 + (4 + 1) + (4 + 2) + (4 + 4) + 1);
    return true;
}

TEST(fields_are_listed_and_encoded_as_cbor)
{
    const struct utrace_type all = {
        31,
        "Test",
        "All",
        UTRACE_QUIET,
        {{"i", I32}, {"f", F64}, {"a", ANSI}, {"w", WIDE}, {"v", BYTES | U16}, {"e", BYTES}}};
    struct utrace_writer w;
    start(&w, 7);
    utrace_declare(&w, &all);
    UTRACE_EVENT(&w, 2, &all, {(uint64_t)-2}, {(uint64_t)tkl_real_bits(1.5)},
                 {.bytes = TKL_STR("x")}, {.bytes = TKL_STR("\xb1\x03")},
                 {.bytes = TKL_STR("\1\0\0\1")});
    const struct tkl_utrace_route route = {"Test", "All", log_cbor};
    expect_with(&(struct tkl_utrace_analyzer){&route, 1, .on_type = log_type}, &w,
                "i f a w v e a6416921"
                "4166fb3ff8000000000000"
                "41614178"
                "417762ceb1"
                "41768201190100"
                "4165f6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_protocol_is_put_in_order),
        cmocka_unit_test(old_protocols_have_attachments),
        cmocka_unit_test(a_batch_of_packets_is_read_backwards),
        cmocka_unit_test(the_header_gives_its_port_and_guids_and_skips_other_entries),
        cmocka_unit_test(bad_headers_are_named),
        cmocka_unit_test(aux_data_is_joined_unnested_and_skipped_when_orphaned),
        cmocka_unit_test(a_lost_terminator_costs_no_event),
        cmocka_unit_test(an_event_waits_for_its_declaration),
        cmocka_unit_test(serials_wrap_and_holes_are_told_of),
        cmocka_unit_test(a_late_connection_flows_from_its_second_sync_packet),
        cmocka_unit_test(no_fault_holds_events_back_for_long),
        cmocka_unit_test(a_damaged_thread_resumes_with_its_next_packet),
        cmocka_unit_test(a_corrupt_packet_is_named_with_its_offset),
        cmocka_unit_test(reading_resumes_at_a_compressed_packet_after_noise),
        cmocka_unit_test(a_cut_at_any_byte_keeps_the_whole_packets),
        cmocka_unit_test(routes_go_from_the_most_specific_until_the_analyzer_retires),
        cmocka_unit_test(a_route_can_take_only_the_types_that_have_one_of_its_fields),
        cmocka_unit_test(fields_are_listed_and_encoded_as_cbor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
