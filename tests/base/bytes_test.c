#include "support/test.h"

#include "base/cursor.h"
#include "base/text.h"

TEST(cursor_fails_where_the_bytes_end_and_stays_failed)
{
    struct tkl_cursor in = tkl_cursor_over("\x01\x02\x03\x04\x05", 5, 100);
    struct tkl_cursor record = tkl_cursor_take(&in, 3);
    assert_int_equal(tkl_cursor_u16le(&record), 0x0201);
    assert_int_equal(tkl_cursor_u16le(&record), 0);
    assert_int_equal(tkl_cursor_u8(&record), 0);
    struct tkl_error err;
    assert_false(tkl_cursor_check(&record, "a record", &err));
    assert_int_equal(err.offset, 102);
    assert_int_equal(tkl_cursor_u16le(&in), 0x0504);
}

TEST(varints_round_trip_at_every_width)
{
    for (unsigned bit = 0; bit < 64; bit++) {
        uint8_t bytes[TKL_VARINT_MAX];
        size_t size = (size_t)(tkl_store_varint(bytes, UINT64_C(1) << bit) - bytes);
        struct tkl_cursor whole = tkl_cursor_over(bytes, size, 0);
        assert_true(tkl_cursor_varint(&whole) == UINT64_C(1) << bit);
        struct tkl_cursor cut = tkl_cursor_over(bytes, size - 1, 0);
        tkl_cursor_varint(&cut);
        assert_true(cut.failed);
    }
}

TEST(utf16_pairs_join_and_lone_surrogates_are_replaced)
{
    struct tkl_buffer out = {0};
    tkl_text_put_utf16(&out, TKL_STR("A\0\xe9\0\xe5\x65\x3d\xd8\x00\xde\x3d\xd8z\0"));
    assert_text(tkl_buffer_str(&out), "Aé日😀" TKL_REPLACEMENT_CHARACTER "z");
    tkl_buffer_deinit(&out);
}

TEST(invalid_utf8_is_taken_a_byte_at_a_time)
{
    struct tkl_str text = TKL_STR("😀\xc0\x80\xed\xa0\x80\xe6");
    assert_int_equal(tkl_text_take(&text), 0x1f600);
    for (int i = 0; i < 6; i++)
        assert_int_equal(tkl_text_take(&text), -1);
    assert_int_equal(text.size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cursor_fails_where_the_bytes_end_and_stays_failed),
        cmocka_unit_test(varints_round_trip_at_every_width),
        cmocka_unit_test(utf16_pairs_join_and_lone_surrogates_are_replaced),
        cmocka_unit_test(invalid_utf8_is_taken_a_byte_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
