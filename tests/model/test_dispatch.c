/* How tokens reach their experts, against hand arithmetic. */
#include "model/mesh/groups.h"
#include "tests/support/hand.h"

#define NODE TOY_MOE "cards=8 ep=8 "
#define TWO_SUPERNODES TOY_MOE "experts=64 cards=64 ep=64 "

/* 1,024 tokens to 2 experts each is 4 MiB, and 7/8 of it leaves the card. */
#define SENT_GIB GIB_OF(3.5)

/* Forward: a shared expert; and two routed ones, each on 1,024 rows and 64 empty ones. */
#define SHARED_S (3 * TOY_PRODUCT_S(1024, 512))
#define ROUTED_S (2 * SHARED_S * 1088 / 1024)

static void within_a_layer_shared_experts_and_weight_gradients_hide_it(void **state)
{
    (void)state;
    const change_case cases[] = {
        {"on a slow link", NODE "shared_experts=1 node_gib_per_s=1", "ep_overlap=layer", SP_COL_EXPOSED_EP_S,
         -8 * (3 * SHARED_S + ROUTED_S)},
        {"at half the efficiency", NODE "shared_experts=1 node_gib_per_s=1 overlap_efficiency=0.5",
         "ep_overlap=layer", SP_COL_EXPOSED_EP_S, -4 * (3 * SHARED_S + ROUTED_S)},
        {"on a fast link", NODE "shared_experts=1 node_gib_per_s=1000", "ep_overlap=layer",
         SP_COL_EXPOSED_EP_S, -8 * 4 * SENT_GIB / 1000},
        {"only in backward without shared experts", NODE "node_gib_per_s=1000", "ep_overlap=layer",
         SP_COL_EXPOSED_EP_S, -8 * 2 * SENT_GIB / 1000},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

static void waiting_weight_gradients_hold_the_routed_tokens(void **state)
{
    (void)state;
    const double plain_bytes = sp_working_bytes(
        toy_footprint(NODE)->layers[SP_FIRST_KIND].working[SP_RECOMPUTE_NONE][SP_IN_EXPERTS]);
    const sp_layer_footprint *layer = &toy_footprint(NODE "ep_overlap=layer")->layers[SP_FIRST_KIND];
    check_close("4 MiB more", sp_working_bytes(layer->working[SP_RECOMPUTE_NONE][SP_IN_EXPERTS]),
                plain_bytes + 4 * SP_MIB, 1e-12);
}

/* Of four micro-batches, the first forward and the last backward run alone. */
static void another_micro_batch_hides_it(void **state)
{
    (void)state;
    const change_case cases[] = {
        {"three pairs", NODE "global_batch=32 node_gib_per_s=1000", "ep_overlap=batch", SP_COL_EXPOSED_EP_S,
         -3 * 8 * 4 * SENT_GIB / 1000},
        {"at half the efficiency", NODE "global_batch=32 node_gib_per_s=1000 overlap_efficiency=0.5",
         "ep_overlap=batch", SP_COL_EXPOSED_EP_S, -1.5 * 8 * 4 * SENT_GIB / 1000},
        {"no more than both passes' compute", NODE "global_batch=32 node_gib_per_s=1", "ep_overlap=batch",
         SP_COL_EXPOSED_EP_S,
         -3 * 8 * (3 * (TOY_PRODUCT_S(1024, 3072 + 16) + ROUTED_S) + 3.5 * TOY_ATTENTION_S)},
        {"one micro-batch has no partner", NODE, "ep_overlap=batch", SP_COL_EXPOSED_EP_S, 0},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

static void etp_trades_experts_for_tokens(void **state)
{
    (void)state;
    const change_case cases[] = {
        {"the same weights", NODE, "ep=4 etp=2", SP_COL_WEIGHTS_GIB, 0},
        {"the same arithmetic", NODE, "ep=4 etp=2", SP_COL_COMPUTE_S, 0},
        {"both ranks' received tokens", NODE PEAK_IN_LOSS, "ep=4 etp=2", SP_COL_ACTIVATION_GIB,
         8 * GIB_OF(4)},
        {"3 MiB dispatched, and the partner's 4", NODE, "ep=4 etp=2", SP_COL_EXPOSED_EP_S,
         8 * 4 * (GIB_OF(3 + 4) - SENT_GIB) / 100},
        {"one more communicator", NODE, "ep=4 etp=2", SP_COL_COMM_BUFFER_GIB, 0.25},
        {"the all-gather dispatcher has them already", NODE "dispatcher=allgather", "ep=4 etp=2",
         SP_COL_EXPOSED_EP_S, 0},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

static void etp_is_the_innermost_of_the_experts_groups(void **state)
{
    (void)state;
    static const struct {
        sp_axis axis;
        sp_group want;
    } cases[] = {{SP_AXIS_ETP, {2, 1}},
                 {SP_AXIS_EP, {4, 2}},
                 {SP_AXIS_EFSDP, {2, 8}},
                 {SP_AXIS_EXPERT_REPLICAS, {3, 16}}};
    sp_job job;
    sp_plan plan;
    sp_error err;
    assert_int_equal(toy_plan(TOY_MOE "cards=48 etp=2 ep=4 efsdp=2", &job, &plan, &err), SP_OK);
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        const sp_group group = sp_plan_group(&job, &plan, cases[i].axis);
        assert_int_equal(group.size, cases[i].want.size);
        assert_int_equal(group.stride, cases[i].want.stride);
    }
    check_refused(NODE "etp=2", "etp");
    check_refused(TOY_MOE "cards=3 etp=3", "etp");
}

static void each_dispatcher_sends_its_own_bytes(void **state)
{
    (void)state;
    const value_case cases[] = {
        {"allgather: all of 7 ranks' tokens", NODE "dispatcher=allgather", SP_COL_EXPOSED_EP_S,
         8 * 4 * GIB_OF(7 * 2) / 100},
        {"whatever topk is", NODE "dispatcher=allgather topk=8", SP_COL_EXPOSED_EP_S,
         8 * 4 * GIB_OF(7 * 2) / 100},
        {"hybridep: 3/4 of the tokens cross, once", TWO_SUPERNODES "dispatcher=hybridep", SP_COL_EXPOSED_EP_S,
         8 * 4 * GIB_OF(1.5) / 10},
        {"a token's one node is across for half", TWO_SUPERNODES "dispatcher=hybridep route_nodes=1",
         SP_COL_EXPOSED_EP_S, 8 * 4 * GIB_OF(1) / 10},
        {"a limit of all 8 nodes is none", TWO_SUPERNODES "dispatcher=deepep route_nodes=8",
         SP_COL_EXPOSED_EP_S, 8 * 4 * GIB_OF(1.5) / 10},
        {"an all-to-all sends each visit anyway", TWO_SUPERNODES "route_nodes=1", SP_COL_EXPOSED_EP_S,
         8 * 4 * GIB_OF(2) / 10},
        {"fp8: 132 bytes for 256, one way", NODE "precision=fp8 fp8_dispatch=true", SP_COL_EXPOSED_EP_S,
         8 * 2 * (1 + 132.0 / 256) * SENT_GIB / 100},
    };
    check_values(cases, SP_COUNT_OF(cases));
}

/* Each pass reads the card's 2 MiB of tokens, and writes 1. */
static void narrow_tokens_are_cast_first(void **state)
{
    (void)state;
    const change_case cast = {"at 10 GiB/s", NODE "precision=fp8 hbm_gib_per_s=10", "fp8_dispatch=true",
                              SP_COL_COMPUTE_S, 8 * 2 * GIB_OF(3) / 10};
    check_changes(&cast, 1);
}

static void a_fused_dispatcher_holds_a_buffer(void **state)
{
    (void)state;
    const change_case cases[] = {
        {"hybridep: the routed tokens", NODE PEAK_IN_LOSS, "dispatcher=hybridep", SP_COL_TEMPORARY_GIB,
         GIB_OF(4)},
        {"allgather: 8 ranks' tokens and outputs", NODE PEAK_IN_LOSS, "dispatcher=allgather",
         SP_COL_TEMPORARY_GIB, GIB_OF(2 * 8 * 2)},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(within_a_layer_shared_experts_and_weight_gradients_hide_it),
        cmocka_unit_test(waiting_weight_gradients_hold_the_routed_tokens),
        cmocka_unit_test(another_micro_batch_hides_it),
        cmocka_unit_test(etp_trades_experts_for_tokens),
        cmocka_unit_test(etp_is_the_innermost_of_the_experts_groups),
        cmocka_unit_test(each_dispatcher_sends_its_own_bytes),
        cmocka_unit_test(narrow_tokens_are_cast_first),
        cmocka_unit_test(a_fused_dispatcher_holds_a_buffer),
    };
    return RUN_TESTS(tests);
}
