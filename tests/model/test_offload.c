/* What waits on the host, and what the host does, against hand arithmetic. */
#include "tests/support/hand.h"

#define DENSE TOY_DENSE "cards=1 "
#define ZERO1 TOY_DENSE "cards=8 fsdp=1 framework=megatron chip=nvidia "

/* The MLP's four inner tensors, and its normed input. */
#define MLP_GIB GIB_OF(34)

static void a_tensor_leaves_when_all_that_need_it_offload(void **state)
{
    (void)state;
    const value_case cases[] = {
        {"all", DENSE "offload_modules=all", SP_COL_HOST_USED_GIB, 8 * GIB_OF(DENSE_SAVED_MIB)},
        {"mlp", DENSE "offload_modules=mlp", SP_COL_HOST_USED_GIB, 8 * MLP_GIB},
        {"the activation's inputs", DENSE "offload_modules=activation", SP_COL_HOST_USED_GIB, 8 * GIB_OF(24)},
        {"qkv's normed input", DENSE "offload_modules=qkv", SP_COL_HOST_USED_GIB, 8 * GIB_OF(2)},
        {"the residual, but not the layer's input", DENSE "offload_modules=norm", SP_COL_HOST_USED_GIB,
         8 * GIB_OF(2)},
        {"the next product needs attention's output", DENSE "offload_modules=attention", SP_COL_HOST_USED_GIB,
         8 * GIB_OF(4 + LOG_SUM_MIB)},
        {"with that product it goes too", DENSE "offload_modules=attention+attention_out",
         SP_COL_HOST_USED_GIB, 8 * GIB_OF(6 + LOG_SUM_MIB)},
        {"the received tokens", TOY_MOE "cards=1 offload_modules=dispatch", SP_COL_HOST_USED_GIB,
         8 * GIB_OF(4)},
        {"not what recompute drops", DENSE "offload_modules=mlp recompute_modules=activation",
         SP_COL_HOST_USED_GIB, 8 * GIB_OF(34 - 16)},
        {"five layers", DENSE "offload_modules=mlp offload_layers=5", SP_COL_HOST_USED_GIB, 5 * MLP_GIB},
        {"those that full recompute leaves", DENSE "offload_modules=mlp offload_layers=7 recompute_layers=5",
         SP_COL_HOST_USED_GIB, 3 * MLP_GIB},
        {"272 MiB do not fit in 256", DENSE "offload_modules=mlp host_gib=0.25", SP_COL_FITS, 0},
        {"seven layers' do", DENSE "offload_modules=mlp host_gib=0.25 offload_layers=7", SP_COL_FITS, 1},
    };
    check_values(cases, SP_COUNT_OF(cases));
}

static void only_the_last_layers_tensors_are_on_the_card_at_the_loss(void **state)
{
    (void)state;
    const change_case cases[] = {
        {"of eight", DENSE PEAK_IN_LOSS, "offload_modules=mlp", SP_COL_ACTIVATION_GIB, -7 * MLP_GIB},
        {"of five", DENSE PEAK_IN_LOSS, "offload_modules=mlp offload_layers=5", SP_COL_ACTIVATION_GIB,
         -5 * MLP_GIB},
        {"of two", DENSE PEAK_IN_LOSS, "offload_modules=mlp offload_layers=2", SP_COL_ACTIVATION_GIB,
         -2 * MLP_GIB},
        {"the layers' inputs all stay", DENSE PEAK_IN_LOSS, "offload_modules=all", SP_COL_LAYER_INPUT_GIB, 0},
    };
    check_changes(cases, SP_COUNT_OF(cases));
}

/* Of 8 layers' transfers, 7 run beside a layer and one beside the head. */
#define HIDING_S (7 * (TOY_FORWARD_S + TOY_BACKWARD_S) + 3 * TOY_PRODUCT_S(1024, 4096))

static void the_link_limits_what_is_hidden(void **state)
{
    (void)state;
    const value_case cases[] = {
        {"out and back at 1 GiB/s", DENSE "offload_modules=mlp overlap_efficiency=0", SP_COL_EXPOSED_SWAP_S,
         16 * MLP_GIB},
        {"a link that reaches half its rate",
         DENSE "offload_modules=mlp overlap_efficiency=0 host_efficiency=0.5", SP_COL_EXPOSED_SWAP_S,
         32 * MLP_GIB},
        {"a slow link outlasts compute", DENSE "offload_modules=mlp", SP_COL_EXPOSED_SWAP_S,
         16 * MLP_GIB - HIDING_S},
        {"a fast one does not", DENSE "offload_modules=mlp host_gib_per_s=1000", SP_COL_EXPOSED_SWAP_S, 0},
        {"five layers", DENSE "offload_modules=mlp offload_layers=5 overlap_efficiency=0",
         SP_COL_EXPOSED_SWAP_S, 10 * MLP_GIB},
        {"the layers' inputs share it", DENSE "offload_modules=mlp swap_activation=true",
         SP_COL_EXPOSED_SWAP_S, 16 * (MLP_GIB + GIB_OF(2)) - HIDING_S},
    };
    check_values(cases, SP_COUNT_OF(cases));
}

static void offload_needs_a_link(void **state)
{
    (void)state;
    check_refused(DENSE "offload_modules=mlp host_gib_per_s=0", "host_gib_per_s");
}

/* A card has an eighth of the state: 12 bytes a weight, which an update reads and writes beside the
 * gradient's 4. */
static void the_optimizer_is_updated_where_the_trainer_does_it(void **state)
{
    (void)state;
    const value_case cases[] = {
        {"on the host: gradients out, weights back", ZERO1 "swap_optimizer=true host_update_gib_per_s=2",
         SP_COL_EXPOSED_SWAP_S, DENSE_PARAMS / 8 * ((4 + 4) + (2 * 12 + 4) / 2.0) / SP_GIB},
        {"on the card: the state in and out",
         ZERO1 "framework=mindspeed swap_optimizer=true host_update_gib_per_s=2", SP_COL_EXPOSED_SWAP_S,
         DENSE_PARAMS / 8 * 2 * 12 / SP_GIB},
        {"its bytes", ZERO1 "swap_optimizer=true", SP_COL_HOST_USED_GIB, DENSE_PARAMS / 8 * 12 / SP_GIB},
    };
    check_values(cases, SP_COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tensor_leaves_when_all_that_need_it_offload),
        cmocka_unit_test(only_the_last_layers_tensors_are_on_the_card_at_the_loss),
        cmocka_unit_test(the_link_limits_what_is_hidden),
        cmocka_unit_test(offload_needs_a_link),
        cmocka_unit_test(the_optimizer_is_updated_where_the_trainer_does_it),
    };
    return RUN_TESTS(tests);
}
