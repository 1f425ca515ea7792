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

TEST(a_replayed_start_takes_up_the_listed_thread_once)
{
    struct tkl_builder *builder = new_builder();
    int64_t first = tkl_identify_thread(builder, 5, 7), second = tkl_identify_thread(builder, 6, 7);
    tkl_identity_rewind(builder);
    struct tkl_tid_cache *tids = tkl_builder_tid_cache(builder);
    assert_int_equal(tkl_identify_tid(tids, 7), first);
    assert_int_equal(tkl_thread_started(builder, 100, 6, 7), second);
    assert_int_equal(tkl_identify_tid(tids, 7), second);
    int64_t third = tkl_thread_started(builder, 200, 6, 7);
    assert_true(third > second);
    assert_int_equal(tkl_identify_tid(tids, 7), third);
    assert_true(tkl_identify_tid(tids, 7 + TKL_CACHED_TIDS) > third);
    assert_int_equal(tkl_identify_tid(tids, TKL_NONE), TKL_NONE);
    tkl_builder_destroy(builder);
}

TEST(a_thread_that_is_listed_early_is_taken_up_unless_it_has_run)
{
    struct tkl_builder *builder = new_builder();
    int64_t unborn = tkl_thread_listed(builder, 5, 6), running = tkl_thread_listed(builder, 5, 7);
    assert_int_equal(tkl_identify_tid(tkl_builder_tid_cache(builder), 7), running);
    assert_int_equal(tkl_thread_listed(builder, 5, 7), running);
    assert_int_equal(tkl_thread_started(builder, 100, 5, 6), unborn);
    assert_int_not_equal(tkl_thread_started(builder, 100, 5, 7), running);
    tkl_builder_destroy(builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_learns_its_process_but_never_changes_it),
        cmocka_unit_test(a_reused_id_is_a_new_thread_or_process),
        cmocka_unit_test(a_replayed_start_takes_up_the_listed_thread_once),
        cmocka_unit_test(a_thread_that_is_listed_early_is_taken_up_unless_it_has_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
