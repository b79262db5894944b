#include "engine/launch/hccl_create.h"
#include "tests/support/check.h"

#include "model/base/units.h"

static const sp_hccl_request world = {.of_world = true};
static const sp_hccl_request world_pair = {.of_world = true, .is_pair = true};
static const sp_hccl_request subgroup = {0};
static const sp_hccl_request subgroup_pair = {.is_pair = true};

enum { NO, YES, ANY };

static bool admits(int condition, bool value)
{
    return condition == ANY || condition == value;
}

/* The outcomes of createHCCLComm in torch_npu, read from its source. Every state falls in exactly one row. */
static void each_row_of_the_decision_table_holds(void **state)
{
    (void)state;
    const struct {
        int table;
        sp_hccl_request request;
        int subcomm, world_exists;
        const char *want;
    } rows[] = {
        {YES, world, ANY, ANY, "HcclCommInitClusterInfoConfig"},
        {YES, subgroup, ANY, ANY, "HcclCreateSubCommConfig"},
        {YES, subgroup_pair, ANY, ANY, "HcclCreateSubCommConfig"},
        {YES, world_pair, ANY, ANY, "HcclCreateSubCommConfig"},
        {NO, world, ANY, ANY, "HcclCommInitRootInfoConfig"},
        {NO, world_pair, ANY, ANY, "HcclCommInitRootInfoConfig"},
        {NO, subgroup, NO, ANY, "HcclCommInitRootInfoConfig"},
        {NO, subgroup_pair, NO, ANY, "HcclCommInitRootInfoConfig"},
        {NO, subgroup, YES, NO, "HcclCommInitRootInfoConfig"},
        {NO, subgroup_pair, YES, NO, "HcclCommInitRootInfoConfig"},
        {NO, subgroup, YES, YES, "HcclCreateSubCommConfig"},
        {NO, subgroup_pair, YES, YES, "HcclCreateSubCommConfig"},
    };
    int states = 0;
    for (size_t i = 0; i < SP_COUNT_OF(rows); i++) {
        for (int bits = 0; bits < 4; bits++) {
            sp_hccl_process process = {
                .table_usable = rows[i].table, .subcomm_enabled = bits & 1, .world_exists = bits & 2};
            if (!admits(rows[i].subcomm, process.subcomm_enabled) ||
                !admits(rows[i].world_exists, process.world_exists))
                continue;
            assert_string_equal(sp_hccl_call_names[sp_hccl_create(&process, rows[i].request)], rows[i].want);
            states++;
        }
    }
    assert_int_equal(states, 2 * 4 * 2 * 2);
}

static void only_a_table_creates_the_world_on_demand(void **state)
{
    (void)state;
    sp_hccl_process with_table = sp_hccl_process_for(SP_INIT_RANKTABLE);
    sp_hccl_create(&with_table, subgroup);
    assert_true(with_table.world_exists);

    sp_hccl_process without = sp_hccl_process_for(SP_INIT_ROOTINFO_SUB);
    assert_int_equal(sp_hccl_create(&without, subgroup), SP_HCCL_NEGOTIATE);
    assert_int_equal(sp_hccl_create(&without, world_pair), SP_HCCL_NEGOTIATE);
    assert_int_equal(sp_hccl_create(&without, subgroup), SP_HCCL_NEGOTIATE);
    assert_int_equal(sp_hccl_create(&without, world), SP_HCCL_NEGOTIATE);
    assert_int_equal(sp_hccl_create(&without, subgroup), SP_HCCL_DERIVE);
}

static void failures_fall_back_to_negotiation(void **state)
{
    (void)state;
    sp_hccl_process bad_table = {.table_usable = true, .table_rejected = true};
    assert_int_equal(sp_hccl_create(&bad_table, world), SP_HCCL_NEGOTIATE);
    assert_int_equal(sp_hccl_create(&bad_table, subgroup), SP_HCCL_NEGOTIATE);

    sp_hccl_process old_library = {.table_usable = true, .subcomm_enabled = true, .cannot_derive = true};
    assert_int_equal(sp_hccl_create(&old_library, world), SP_HCCL_FROM_TABLE);
    assert_int_equal(sp_hccl_create(&old_library, subgroup), SP_HCCL_NEGOTIATE);
}

static void negotiation_is_hierarchical_above_32768_ranks(void **state)
{
    (void)state;
    assert_false(sp_hccl_is_hierarchical(32768));
    assert_true(sp_hccl_is_hierarchical(32769));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_of_the_decision_table_holds),
        cmocka_unit_test(only_a_table_creates_the_world_on_demand),
        cmocka_unit_test(failures_fall_back_to_negotiation),
        cmocka_unit_test(negotiation_is_hierarchical_above_32768_ranks),
    };
    return RUN_TESTS(tests);
}
