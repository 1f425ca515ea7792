#include "support/test.h"

#include "model/identity.h"
#include "model/support/sample.h"

TEST(a_thread_learns_its_process_but_never_changes_it)
{
    struct tkl_builder *builder = new_builder();
    int64_t utid = tkl_identify_thread(builder, TKL_NONE, 7);
    assert_int_equal(tkl_identify_thread(builder, 5, 7), utid);
    assert_int_not_equal(tkl_identify_thread(builder, 6, 7), utid);
    assert_int_equal(tkl_identify_thread(builder, 5, 7), utid);
    assert_int_equal(tkl_identify_thread(builder, TKL_NONE, 0), TKL_IDLE);
    assert_int_not_equal(tkl_identify_thread(builder, 5, 0), TKL_IDLE);
    tkl_builder_destroy(builder);
}

TEST(a_reused_id_is_a_new_thread_or_process)
{
    struct tkl_builder *builder = new_builder();
    int64_t leader = tkl_identify_thread(builder, 5, 5),
            worker = tkl_identify_thread(builder, 5, 6);
    int64_t upid = tkl_identify_process(builder, 5);
    int64_t next = tkl_thread_started(builder, 100, 5, 6);
    assert_int_not_equal(next, worker);
    tkl_thread_ended(builder, 101, worker);
    assert_int_equal(tkl_identify_thread(builder, TKL_NONE, 6), next);
    tkl_thread_ended(builder, 200, leader);
    assert_int_equal(tkl_builder_process(builder, upid)->end_ts, 200);
    assert_int_not_equal(tkl_identify_process(builder, 5), upid);
    assert_int_not_equal(tkl_identify_thread(builder, 5, 6), next);
    tkl_builder_destroy(builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_learns_its_process_but_never_changes_it),
        cmocka_unit_test(a_reused_id_is_a_new_thread_or_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
