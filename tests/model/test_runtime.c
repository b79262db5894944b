/* Launches, captured graphs and the allocator, against hand arithmetic. */
#include "tests/support/hand.h"

#define DENSE TOY_DENSE "cards=1 "

/* 10 layers of 40 launches in forward, and 80 in backward. */
#define TOTALS "layers=10 hidden=1024 seq_len=1024 attn_params_b=0.5 layer_activation_gib=1 cards=1 "
#define TOTALS_BUSY_S (3 * 2 * 0.5e9 * 1024 / 1e14 + 3.5 * TOY_ATTENTION_S)

static void check_bottleneck(const char *settings, const char *want)
{
    sp_job job;
    sp_plan plan;
    sp_error err;
    char text[SP_COLUMN_TEXT_SIZE];
    assert_int_equal(toy_plan(settings, &job, &plan, &err), SP_OK);
    const sp_estimate estimate = toy_estimate(settings);
    sp_column_text(&job, &estimate, SP_COL_BOTTLENECK, text);
    assert_string_equal(text, want);
}

static void the_card_waits_when_the_host_is_slower(void **state)
{
    (void)state;
    const value_case cases[] = {
        {"launches of 1 ms", TOTALS "launch_us=1000", SP_COL_LAUNCH_S, 10 * (0.12 - TOTALS_BUSY_S)},
        {"are a part of compute", TOTALS "launch_us=1000", SP_COL_COMPUTE_S, 10 * 0.12},
        {"in every micro-batch", TOTALS "launch_us=1000 global_batch=3", SP_COL_LAUNCH_S,
         30 * (0.12 - TOTALS_BUSY_S)},
        {"a host that stays ahead", TOTALS "launch_us=10", SP_COL_LAUNCH_S, 0},
        {"a partial graph is one launch, and two in backward", DENSE "launch_us=1000 graphs=partial",
         SP_COL_LAUNCH_S, 8 * (0.003 - TOY_FORWARD_S - TOY_BACKWARD_S)},
        {"a full graph has none", TOY_MOE "cards=1 launch_us=1000 graphs=full", SP_COL_LAUNCH_S, 0},
    };
    check_values(cases, SP_COUNT_OF(cases));
}

/* Two tp ranks gather or scatter four times in each pass, and each time 1 MiB arrives. The host goes on
 * launching meanwhile. */
static void a_transfer_fills_the_wait_for_launches_once(void **state)
{
    (void)state;
#define GRAPHED_PAIR TOY_DENSE "cards=2 tp=2 graphs=partial overlap_efficiency=0 "
    const change_case cases[] = {
        {"a slow link outlasts it", GRAPHED_PAIR "node_gib_per_s=1", "launch_us=1000", SP_COL_EXPOSED_TP_S,
         -8 * (0.003 - (TOY_FORWARD_S + TOY_BACKWARD_S) / 2)},
        {"a fast one is hidden whole", GRAPHED_PAIR, "launch_us=1000", SP_COL_EXPOSED_TP_S,
         -8 * 2 * 4 * GIB_OF(1) / 100},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

/* A layer computes for 31 ms, and its 120 launches take 120 ms or 48. */
static void launches_are_the_bottleneck_when_they_outlast_compute(void **state)
{
    (void)state;
    check_bottleneck(TOTALS "launch_us=1000", "launch");
    check_bottleneck(TOTALS "launch_us=400", "compute");
}

static void a_partial_graph_has_a_fixed_copy_of_its_input(void **state)
{
    (void)state;
    const change_case cases[] = {
        {"2 MiB a layer", DENSE PEAK_IN_LOSS, "graphs=partial", SP_COL_ACTIVATION_GIB, 8 * GIB_OF(2)},
        {"a full graph has none", DENSE PEAK_IN_LOSS, "graphs=full", SP_COL_ACTIVATION_GIB, 0},
        {"read and written in each pass", DENSE "hbm_gib_per_s=10", "graphs=partial", SP_COL_COMPUTE_S,
         8 * 2 * GIB_OF(4) / 10},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

/* The MLP's backward has at least the gradient of its activation's output. */
static void graphs_have_a_pool_of_their_own(void **state)
{
    (void)state;
    assert_true(toy_footprint(DENSE)->standing_bytes == 0);
    assert_true(toy_footprint(DENSE "graphs=full")->standing_bytes >= 8 * SP_MIB);
}

/* The routed experts of a layer save 12 MiB: the received tokens, and four tensors of their
 * width. The stash has a tenth to spare. Each pass reads and writes what it holds. */
static void a_full_graph_stashes_what_the_experts_save(void **state)
{
    (void)state;
#define ROUTED TOY_MOE "cards=8 ep=8 "
    const change_case cases[] = {
        {"with room to spare", ROUTED PEAK_IN_LOSS, "graphs=full", SP_COL_ACTIVATION_GIB, 8 * GIB_OF(1.2)},
        {"copied in each pass", ROUTED "hbm_gib_per_s=10", "graphs=full", SP_COL_COMPUTE_S,
         8 * 2 * 2 * GIB_OF(12) / 10},
        {"a partial graph has none", ROUTED PEAK_IN_LOSS, "graphs=partial", SP_COL_ACTIVATION_GIB,
         8 * GIB_OF(2)},
    };
    check_changes(cases, SP_COUNT_OF(cases));
    assert_true(toy_footprint(ROUTED "graphs=full")->standing_bytes >= 1.2 * 12 * SP_MIB);
}

static void expandable_segments_waste_less_unless_the_slack_is_stated(void **state)
{
    (void)state;
    const sp_estimate grown = toy_estimate(DENSE), fixed = toy_estimate(DENSE "expandable_segments=false");
    assert_true(grown.values[SP_COL_RESERVED_GIB] < fixed.values[SP_COL_RESERVED_GIB]);
    const change_case cases[] = {
        {"the same tensors", DENSE, "expandable_segments=false", SP_COL_TENSOR_GIB, 0},
        {"the same time", DENSE, "expandable_segments=false", SP_COL_STEP_S, 0},
        {"a stated slack", DENSE "allocator_slack=0.1", "expandable_segments=false", SP_COL_RESERVED_GIB, 0},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

/* 2,048 routed rows: the last product writes 4 MiB, and each of the two inner ones 2. A bias reads and writes
 * them, eager_traffic times over. */
static void experts_biases_are_added_unfused(void **state)
{
    (void)state;
#define MOVING TOY_MOE "cards=1 recompute=full hbm_gib_per_s=1 eager_traffic=3 "
    const change_case cases[] = {
        {"all three", MOVING, "expert_bias=true", SP_COL_RECOMPUTE_S, 8 * 3 * 2 * GIB_OF(8)},
        {"a fused activation adds the inner ones", MOVING "fused_mlp=true", "expert_bias=true",
         SP_COL_RECOMPUTE_S, 8 * 3 * 2 * GIB_OF(4)},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

#define PLAIN_MEGATRON TOY_DENSE "framework=megatron vendor_kernels=false chip=nvidia fsdp=1 "

/* Rings of 64 ranks have 63 hops. With nothing hidden, the embedding, 8 layers and the head each gather and
 * scatter once. */
static void only_plain_megatron_stalls_on_its_weights(void **state)
{
    (void)state;
#define EXPOSED PLAIN_MEGATRON "cards=64 overlap_efficiency=0 "
    const change_case cases[] = {
        {"across the network", EXPOSED, "ring_stall_us=100", SP_COL_STEP_S, 10 * 2 * 63 * 100e-6},
        {"within a supernode", EXPOSED "cards=32", "ring_stall_us=100", SP_COL_STEP_S, 0},
        {"with vendor kernels", EXPOSED "vendor_kernels=true", "ring_stall_us=100", SP_COL_STEP_S, 0},
        {"under FSDP", EXPOSED "fsdp=64", "ring_stall_us=100", SP_COL_STEP_S, 0},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

/* The plan takes its context of 1 GiB and under 4 more, so the headroom leaves it 6 to 10 of 64: 9 to 16%. */
static void plain_megatron_is_tight_sooner(void **state)
{
    (void)state;
#define NEARLY_FULL PLAIN_MEGATRON "cards=1 headroom_gib=53 "
    const value_case cases[] = {
        {"it fits", NEARLY_FULL, SP_COL_FITS, 1},
        {"tightly", NEARLY_FULL, SP_COL_TIGHT, 1},
        {"not with vendor kernels", NEARLY_FULL "vendor_kernels=true", SP_COL_TIGHT, 0},
        {"nor on Ascend", NEARLY_FULL "chip=ascend-a3", SP_COL_TIGHT, 0},
        {"nor under a stated error", NEARLY_FULL "memory_error_pct=5", SP_COL_TIGHT, 0},
    };
    check_values(cases, SP_COUNT_OF(cases));
    const change_case slack = {"its slack", NEARLY_FULL, "allocator_slack=0.25", SP_COL_RESERVED_GIB, 0};
    check_changes(&slack, 1);
}

/* 256 Mi logits: three fp32 tensors, or the bf16 one and its fp32 copy. */
static void plain_megatrons_unfused_loss_is_eager(void **state)
{
    (void)state;
#define UNFUSED PLAIN_MEGATRON PEAK_IN_LOSS "fused_loss=false "
    const value_case cases[] = {
        {"plain", UNFUSED, SP_COL_LOGITS_GIB, 12 / 4.0},
        {"fused", UNFUSED "fused_loss=true", SP_COL_LOGITS_GIB, 6 / 4.0},
        {"with vendor kernels", UNFUSED "vendor_kernels=true", SP_COL_LOGITS_GIB, 6 / 4.0},
    };
    check_values(cases, SP_COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_card_waits_when_the_host_is_slower),
        cmocka_unit_test(a_transfer_fills_the_wait_for_launches_once),
        cmocka_unit_test(launches_are_the_bottleneck_when_they_outlast_compute),
        cmocka_unit_test(a_partial_graph_has_a_fixed_copy_of_its_input),
        cmocka_unit_test(graphs_have_a_pool_of_their_own),
        cmocka_unit_test(a_full_graph_stashes_what_the_experts_save),
        cmocka_unit_test(expandable_segments_waste_less_unless_the_slack_is_stated),
        cmocka_unit_test(experts_biases_are_added_unfused),
        cmocka_unit_test(only_plain_megatron_stalls_on_its_weights),
        cmocka_unit_test(plain_megatron_is_tight_sooner),
        cmocka_unit_test(plain_megatrons_unfused_loss_is_eager),
    };
    return RUN_TESTS(tests);
}
