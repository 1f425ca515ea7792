#include "support/test.h"

#include "model/address_space.h"
#include "model/support/sample.h"

static struct tkl_mapping module(struct tkl_builder *builder, const char *path, uint64_t start,
                                 uint64_t end)
{
    return (struct tkl_mapping){tkl_builder_intern_text(builder, path), .start = (int64_t)start,
                                .end = (int64_t)end};
}

static struct tkl_str frame_name(struct tkl_builder *builder, int64_t frame_id)
{
    const struct tkl_stack_frame *frame = tkl_builder_row(builder, TKL_KIND_STACK_FRAME, frame_id);
    return tkl_builder_text(builder, (tkl_name_id)frame->name);
}

TEST(equal_rows_share_an_id)
{
    struct tkl_builder *builder = new_builder();
    struct tkl_mapping game = module(builder, "/bin/game", 0x1000, 0x2000), moved = game;
    moved.start++;
    int64_t mapping = tkl_builder_mapping(builder, &game);
    assert_int_not_equal(tkl_builder_mapping(builder, &moved), mapping);
    assert_int_equal(tkl_builder_mapping(builder, &game), mapping);

    tkl_name_id name = tkl_builder_intern_text(builder, "main");
    for (int round = 0; round < 2; round++) {
        assert_int_equal(tkl_builder_stack_frame(builder, mapping, 0x10, name), 0);
        assert_int_equal(tkl_builder_stack_frame(builder, mapping, 0x10, 0), 1);
        assert_int_equal(tkl_builder_stack_frame(builder, TKL_NONE, 0x10, 0), 2);
        assert_int_equal(tkl_builder_callsite(builder, TKL_NONE, 0), 0);
        assert_int_equal(tkl_builder_callsite(builder, 0, 0), 1);
        assert_int_equal(tkl_builder_callsite(builder, 1, 2), 2);
    }
    assert_text(frame_name(builder, 0), "main");
    assert_text(frame_name(builder, 1), "game+0x10");
    assert_text(frame_name(builder, 2), "0x10");
    struct tkl_callsite innermost = {.depth = 2, .parent_id = 1, .frame_id = 2};
    assert_memory_equal(tkl_builder_row(builder, TKL_KIND_CALLSITE, 2), &innermost,
                        sizeof innermost);
    tkl_builder_destroy(builder);
}

TEST(a_build_id_is_hex_unless_it_is_blank)
{
    struct tkl_builder *builder = new_builder();
    assert_text(tkl_builder_text(builder, tkl_builder_build_id(builder, TKL_STR("\0\xfe"))),
                "00fe");
    assert_int_equal(tkl_builder_build_id(builder, TKL_STR("\0\0")), 0);
    tkl_builder_destroy(builder);
}

static void load(struct tkl_address_space *space, const char *path, uint64_t start, uint64_t end)
{
    struct tkl_mapping mapping = module(space->builder, path, start, end);
    tkl_address_space_load(space, &mapping);
}

static int64_t frame_at(struct tkl_address_space *space, uint64_t address)
{
    int64_t id = tkl_address_space_callsite(space, (struct tkl_str){(const char *)&address, 8}, 8);
    return ((struct tkl_callsite *)tkl_builder_row(space->builder, TKL_KIND_CALLSITE, id))
        ->frame_id;
}

#define assert_label(space, address, label) \
    assert_text(frame_name((space)->builder, frame_at(space, address)), label)

TEST(an_address_belongs_to_the_module_loaded_at_the_time)
{
    struct tkl_address_space space = {new_builder()};
    load(&space, "a", 0x100, 0x200);
    load(&space, "kernel", UINT64_MAX - 0x10, UINT64_MAX);
    assert_label(&space, 0xff, "0xff");
    assert_label(&space, 0x100, "a+0x0");
    assert_label(&space, 0x1ff, "a+0xff");
    assert_label(&space, 0x200, "0x200");
    assert_label(&space, UINT64_MAX - 1, "kernel+0xf");

    int64_t old = frame_at(&space, 0x1ff);
    load(&space, "overlapped", 0x1f0, 0x200);
    assert_label(&space, 0x1ff, "overlapped+0xf");
    assert_label(&space, 0x100, "a+0x0");
    load(&space, "replacement", 0x100, 0x110);
    assert_label(&space, 0x100, "replacement+0x0");
    tkl_address_space_unload(&space, 0x100);
    assert_label(&space, 0x100, "0x100");
    assert_text(frame_name(space.builder, old), "a+0xff");
    tkl_address_space_deinit(&space);
    tkl_builder_destroy(space.builder);
}

TEST(the_first_module_announced_over_a_bare_frame_takes_it)
{
    struct tkl_address_space space = {new_builder()};
    int64_t inside = frame_at(&space, 0x110), past = frame_at(&space, 0x200);
    load(&space, "late", 0x100, 0x200);
    load(&space, "late", 0x100, 0x200);
    assert_int_equal(frame_at(&space, 0x110), inside);
    tkl_address_space_unload(&space, 0x100);
    load(&space, "later", 0x100, 0x200);
    assert_text(frame_name(space.builder, inside), "late+0x10");
    assert_text(frame_name(space.builder, past), "0x200");
    tkl_address_space_deinit(&space);
    tkl_builder_destroy(space.builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_rows_share_an_id),
        cmocka_unit_test(a_build_id_is_hex_unless_it_is_blank),
        cmocka_unit_test(an_address_belongs_to_the_module_loaded_at_the_time),
        cmocka_unit_test(the_first_module_announced_over_a_bare_frame_takes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
