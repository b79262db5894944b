#include "engine/launch/mc2_tiling.h"
#include "tests/support/check.h"

#include <stdbool.h>
#include <string.h>

#define ALL_TO_ALL "AlltoAll=level0:fullmesh;level1:pairwise"

/* The documented example, laid out by hand: AlltoAllV on an EP and on a TP group. */
static void documented_bytes(unsigned char bytes[SP_MC2_MAX_BYTES])
{
    memset(bytes, 0, SP_MC2_MAX_BYTES);
    bytes[0] = 2;
    bytes[4] = 2;
    memcpy(bytes + 40, "ep_group", sizeof "ep_group");
    memcpy(bytes + 168, ALL_TO_ALL, sizeof ALL_TO_ALL);
    bytes[296] = 8;
    bytes[300] = 4;
    memcpy(bytes + 320, "tp_group", sizeof "tp_group");
    memcpy(bytes + 448, ALL_TO_ALL, sizeof ALL_TO_ALL);
    bytes[576] = 8;
    bytes[580] = 4;
}

static void the_documented_example_is_byte_exact(void **state)
{
    (void)state;
    sp_error err;
    sp_mc2_tiling tiling = {.count = 2}, decoded;
    unsigned char got[SP_MC2_MAX_BYTES], want[SP_MC2_MAX_BYTES];
    assert_int_equal(sp_mc2_task_init(&tiling.tasks[0], SP_MC2_ALL_TO_ALL_V, "ep_group", &err), SP_OK);
    assert_int_equal(sp_mc2_task_init(&tiling.tasks[1], SP_MC2_ALL_TO_ALL_V, "tp_group", &err), SP_OK);
    sp_mc2_tiling_encode(&tiling, got);
    documented_bytes(want);
    assert_int_equal(sp_mc2_tiling_bytes(&tiling), 584);
    assert_memory_equal(got, want, sizeof want);

    assert_int_equal(sp_mc2_tiling_decode(want, 584, &decoded, &err), SP_OK);
    assert_int_equal(decoded.count, 2);
    assert_string_equal(decoded.tasks[1].group_name, "tp_group");
    assert_int_equal(decoded.tasks[1].op_type, 8);
    assert_int_equal(decoded.tasks[1].reduce_type, 4);
    assert_int_equal(sp_mc2_api_reduce_type(&decoded.tasks[1]), 0);
}

static void each_damaged_field_is_named(void **state)
{
    (void)state;
    static const struct {
        size_t at, run, length;
        unsigned char value;
        const char *want;
    } cases[] = {
        {0, 1, 584, 3, "version: must be 2, got 3"},
        {0, 1, 584, 100, "Mc2InitTiling"},
        {4, 1, 584, 0, "mc2HcommCnt: must be 1 to 3, got 0"},
        {4, 1, 584, 4, "mc2HcommCnt: must be 1 to 3, got 4"},
        {4, 1, 584, 3, "has 584 bytes, and mc2HcommCnt 3 takes 864"},
        {0, 0, 23, 0, "has 23 bytes"},
        {12, 1, 584, 1, "byte 12 is reserved"},
        {319, 1, 584, 1, "task 2: byte 319 is reserved"},
        {319, 1, 600, 1, "288-byte"},
        {24, 1, 584, 2, "task 1: skipLocalRankCopy"},
        {25, 1, 584, 3, "task 1: skipBufferWindowCopy"},
        {40, 128, 584, 'a', "groupName: does not end within its 128 bytes"},
        {40, 1, 584, 0, "groupName: is empty"},
        {40, 1, 584, 0xFF, "groupName: must be printable"},
        {296, 1, 584, 19, "opType"},
        {296, 1, 584, 6, "algConfig: AllGather takes"},
        {296, 1, 584, 7, "reduceType: ReduceScatter needs"},
        {300, 1, 584, 5, "reduceType: must be"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        unsigned char bytes[SP_MC2_MAX_BYTES];
        sp_mc2_tiling tiling;
        sp_error err;
        documented_bytes(bytes);
        memset(bytes + cases[i].at, cases[i].value, cases[i].run);
        assert_int_equal(sp_mc2_tiling_decode(bytes, cases[i].length, &tiling, &err), SP_BAD_INPUT);
        check_contains(err.message, cases[i].want);
    }
}

static void a_name_leaves_room_for_its_nul(void **state)
{
    (void)state;
    char name[129] = {0};
    sp_mc2_task task;
    sp_error err;
    memset(name, 'g', 127);
    assert_int_equal(sp_mc2_task_init(&task, SP_MC2_ALL_GATHER, name, &err), SP_OK);
    name[127] = 'g';
    assert_int_equal(sp_mc2_task_init(&task, SP_MC2_ALL_GATHER, name, &err), SP_BAD_INPUT);
}

static void chips_take_the_documented_operations(void **state)
{
    (void)state;
    static const struct {
        sp_mc2_op op;
        bool on[3]; /* A2, A3, 950 */
    } cases[] = {
        {2, {1, 1, 1}},  {6, {1, 1, 1}},  {7, {1, 1, 1}},  {8, {0, 1, 1}},
        {10, {1, 1, 1}}, {18, {1, 1, 0}}, {20, {0, 0, 1}},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_mc2_task task;
        sp_error err;
        assert_int_equal(sp_mc2_task_init(&task, cases[i].op, "group", &err), SP_OK);
        for (sp_mc2_chip chip = SP_MC2_A2; chip <= SP_MC2_950; chip++)
            assert_int_equal(sp_mc2_task_check_chip(&task, chip, &err) == SP_OK, cases[i].on[chip]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_documented_example_is_byte_exact),
        cmocka_unit_test(each_damaged_field_is_named),
        cmocka_unit_test(a_name_leaves_room_for_its_nul),
        cmocka_unit_test(chips_take_the_documented_operations),
    };
    return RUN_TESTS(tests);
}
