/* What must hold for every valid plan, over seeded random scenarios. */
#include "tests/support/check.h"
#include "tests/support/toy.h"

#include <string.h>

enum { N_PLANS = 1500, SETTINGS_SIZE = 2048 };

/* One of the values of each line is drawn. */
static const char *const usual[] = {
    "cards 8 24 64 96 768 4096",
    "seq_len 96 4096 131072",
    "layers 1 5 8 61",
    "hidden 64 7168",
    "node_size 1 6 8 16",
    "supernode_size 0 48 768",
    "chip ascend-a3 nvidia",
    "full_mesh true false",
    "shared_ports true false",
    "hbm_gib 1e-3 64 1e9",
    "hbm_gib_per_s 1e-9 2000 1e9",
    "peak_tflops 1e-9 400 1e9",
    "host_gib_per_s 1e-9 30 1e9",
    "launch_us 0 34",
    "collective_latency_us 0 30",
    "node_latency_us 0 3",
    "inter_latency_us 0 14",
    "overlap_efficiency 0 0.7 1",
    "global_batch 0 12288",
    "micro_batch 1 1 3",
    "cp 1 1 2 4",
    "cp_style ring ulysses",
    "fsdp 1 4 8 24",
    "swap_optimizer true false",
    "swap_activation true false",
    "precision bf16 fp8",
    "optimizer adamw muon",
    "compile true false",
    "expert_imbalance 1 1.3 1024",
    "param_bytes 2 4",
    "train_tokens 1 1e18",
    NULL,
};
static const char *const totals[] = {
    "attn_params_b 0 0.3 1e9",
    "expert_params_b 0 0.07 1e9",
    "layer_activation_gib 0 5 1e9",
    "experts 16 2048",
    "topk 1 8",
    "ep 1 4",
    "efsdp 1 2",
    "recompute none full",
    NULL,
};
static const char *const architecture[] = {
    "heads 8 32",
    "kv_heads 4 8",
    "vocab 1 150000",
    "ffn_hidden 8 18432",
    "tied_embeddings true false",
    "mtp_layers 0 0 1",
    "sliding_window 0 64",
    "tp 1 1 2 4",
    "pp 1 1 2 3 4 8",
    "pp_chunks 1 1 2 3",
    "recompute none selective full",
    "recompute_layers all all 1 2",
    "reshard true false",
    "loss_chunks 1 8",
    "async_tp true false",
    "framework generic generic generic megatron",
    NULL,
};
static const char *const experts[] = {
    "experts 16 256",
    "topk 1 8",
    "expert_hidden 8 2048",
    "shared_experts 0 1",
    "dense_layers 0 3",
    "moe_layer_step 1 1 2",
    "ep 1 4 8",
    "efsdp 1 2",
    "dispatcher alltoall deepep mc2",
    NULL,
};

static void draw(uint64_t *seed, const char *const *lines, char *settings)
{
    for (; *lines; lines++) {
        const int name_length = (int)strcspn(*lines, " ");
        const char *value = NULL;
        uint64_t n_seen = 0;
        for (const char *at = strchr(*lines, ' '); at; at = strchr(at + 1, ' '))
            if (random_below(seed, ++n_seen) == 0)
                value = at + 1;
        sp_append(settings, SETTINGS_SIZE, "%.*s=%.*s ", name_length, *lines, (int)strcspn(value, " "),
                  value);
    }
}

static void for_valid_plans(uint64_t seed, void (*check)(const char *settings, const sp_job *job,
                                                         const sp_estimate *estimate))
{
    for (int n_valid = 0; n_valid < N_PLANS;) {
        char settings[SETTINGS_SIZE] = "";
        const uint64_t form = random_below(&seed, 40);
        draw(&seed, usual, settings);
        draw(&seed, form == 0 ? totals : architecture, settings);
        if (form > 8)
            draw(&seed, experts, settings);
        sp_job job;
        sp_plan plan;
        sp_error err;
        if (toy_plan(settings, &job, &plan, &err) != SP_OK)
            continue;
        sp_estimate estimate;
        sp_estimate_plan(&job, &plan, &estimate);
        check(settings, &job, &estimate);
        n_valid++;
    }
}

static double sum(const sp_estimate *estimate, sp_column_id first, sp_column_id last)
{
    double total = 0;
    for (int column = first; column <= (int)last; column++)
        total += estimate->values[column];
    return total;
}

static void check_sums(const char *settings, const sp_job *job, const sp_estimate *estimate)
{
    (void)job;
    const double *values = estimate->values;
    for (int column = 0; column < SP_N_COLUMNS; column++)
        if (!isfinite(values[column]) || (values[column] < 0 && column != SP_COL_MARGIN_GIB))
            fail_msg("%s is %g with %s", sp_columns[column].name, values[column], settings);
    check_close(settings, sum(estimate, SP_COL_COMPUTE_S, SP_COL_BUBBLE_S), values[SP_COL_STEP_S], 1e-12);
    check_close(settings, sum(estimate, SP_COL_EXPOSED_SHARDING_S, SP_COL_EXPOSED_PP_S),
                values[SP_COL_EXPOSED_COMM_S], 1e-12);
    check_close(settings, sum(estimate, SP_COL_WEIGHTS_GIB, SP_COL_TEMPORARY_GIB), values[SP_COL_TENSOR_GIB],
                1e-12);
    check_close(settings, sum(estimate, SP_COL_RESERVED_GIB, SP_COL_COMM_BUFFER_GIB), values[SP_COL_PEAK_GIB],
                1e-12);
    assert_true(values[SP_COL_TENSOR_GIB] <= values[SP_COL_RESERVED_GIB]);
}

static void columns_are_finite_and_parts_add_up(void **state)
{
    (void)state;
    for_valid_plans(1, check_sums);
}

static void check_better_hardware(const char *settings, const sp_job *job, const sp_estimate *estimate)
{
    sp_job better;
    sp_cluster *cluster = &better.cluster;
    double *const figures[] = {&cluster->tier_bytes_per_s[SP_TIER_NODE],
                               &cluster->tier_bytes_per_s[SP_TIER_SUPERNODE],
                               &cluster->tier_bytes_per_s[SP_TIER_INTER],
                               &cluster->host_bytes_per_s,
                               &cluster->hbm_bytes_per_s,
                               &cluster->peak_flops_per_s,
                               &cluster->hbm_bytes};
    for (size_t i = 0; i < SP_COUNT_OF(figures); i++) {
        better = *job;
        *figures[i] *= 1.5;
        sp_estimate there;
        sp_estimate_plan(&better, &estimate->plan, &there);
        if (there.values[SP_COL_STEP_S] > estimate->values[SP_COL_STEP_S] * (1 + 1e-12) ||
            there.values[SP_COL_FITS] < estimate->values[SP_COL_FITS])
            fail_msg("more of figure %zu is worse with %s", i, settings);
    }
}

static void better_hardware_is_never_worse(void **state)
{
    (void)state;
    for_valid_plans(2, check_better_hardware);
}

/* The plain twin of sp_stages_of, which leaves stages out. */
static void check_every_stage(const char *settings, const sp_job *job, const sp_estimate *estimate)
{
    static const sp_column_id columns[] = {SP_COL_PEAK_GIB, SP_COL_HOST_USED_GIB, SP_COL_STEP_S};
    double most[SP_COUNT_OF(columns)] = {0};
    for (int index = 0; index < estimate->plan.frame.pp; index++) {
        sp_estimate stage;
        sp_estimate_stage(job, &estimate->plan, index, &stage);
        for (size_t i = 0; i < SP_COUNT_OF(columns); i++)
            most[i] = sp_max(most[i], stage.values[columns[i]]);
    }
    for (size_t i = 0; i < SP_COUNT_OF(columns); i++)
        if (!(fabs(most[i] - estimate->values[columns[i]]) <= 1e-12 * most[i]))
            fail_msg("%s is %g, but a stage has %g, with %s", sp_columns[columns[i]].name,
                     estimate->values[columns[i]], most[i], settings);
}

static void a_plan_is_its_fullest_and_slowest_stage(void **state)
{
    (void)state;
    for_valid_plans(3, check_every_stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_are_finite_and_parts_add_up),
        cmocka_unit_test(better_hardware_is_never_worse),
        cmocka_unit_test(a_plan_is_its_fullest_and_slowest_stage),
    };
    return RUN_TESTS(tests);
}
