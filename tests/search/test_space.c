#include "search/space/region.h"
#include "tests/support/check.h"
#include "tests/support/sweeps.h"

#include <stdlib.h>

typedef struct {
    const sp_job *job;
    const sp_sweep *sweep; /* with its rows in the order of sp_plan_compare */
    uint64_t n_valid;
} census;

static int compare_rows(const void *a, const void *b)
{
    return sp_plan_compare(&((const sp_row *)a)->plan, &((const sp_row *)b)->plan);
}

static void expect_if_valid(census *all, const sp_plan *plan)
{
    if (sp_check_plan(all->job, all->job->framework, plan) != SP_VALID)
        return;
    all->n_valid++;
    const sp_row row = {.plan = *plan};
    if (!bsearch(&row, all->sweep->rows, all->sweep->n_rows, sizeof row, compare_rows)) {
        char id[SP_PLAN_ID_SIZE];
        sp_plan_id(plan, id);
        fail_msg("%s: %s is valid and was not tried", all->job->framework->name, id);
    }
}

/* Micro-batches of 1 and 3; no, selective, two layers' and full recompute; each flag. */
static void try_every_option(census *all, sp_plan plan)
{
    const sp_frame *frame = &plan.frame;
    const bool two_is_all = sp_most_stage_layers(all->job, frame) <= 2;
    for (int choice = 0; choice < 64; choice++) {
        const int recompute = choice / 16;
        plan.option = (sp_option){
            .micro_batch = choice & 1 ? 3 : 1,
            .loss_chunks = 1,
            .offload_layers = SP_ALL,
            .recompute = recompute < 2 ? (sp_recompute)recompute : SP_RECOMPUTE_FULL,
            .recompute_layers = (int[]){0, 0, 2, SP_ALL}[recompute],
            .cp_style = all->job->first_cp_style,
            .dispatcher = all->job->first_dispatcher,
            .reshard = choice & 2,
            .swap_optimizer = choice & 4,
            .swap_activation = choice & 8,
        };
        const bool repeats = (recompute == 2 && two_is_all) ||
                             (frame->zero1 && plan.option.reshard != sp_default_reshard(frame));
        const bool is_listed = recompute != 2 || (all->job->framework->features & SP_HAS(PARTIAL_RECOMPUTE));
        if (!repeats && is_listed)
            expect_if_valid(all, &plan);
    }
}

static void try_every_degree(census *all, sp_frame frame)
{
    const sp_job *job = all->job;
    if (sp_check_frame(job, job->framework, &frame) != SP_VALID)
        return;
    for (int fsdp = 1; fsdp <= frame.cards; fsdp++) {
        frame.zero1 = sp_is_zero1(job->framework, fsdp);
        for (int efsdp = 1; efsdp <= frame.cards; efsdp++)
            try_every_option(all, (sp_plan){.frame = frame, .fsdp = fsdp, .efsdp = efsdp});
    }
}

static void try_every_frame(census *all, int cards)
{
    for (int tp = 1; tp <= cards; tp++)
        for (int pp = 1; pp <= cards; pp++)
            for (int chunks = 1; chunks <= 8; chunks++)
                for (int cp = 1; cp <= cards; cp++)
                    for (int ep = 1; ep <= cards; ep++)
                        try_every_degree(all, (sp_frame){.cards = cards,
                                                         .tp = tp,
                                                         .pp = (uint16_t)pp,
                                                         .pp_chunks = (uint16_t)chunks,
                                                         .cp = cp,
                                                         .ep = ep,
                                                         .etp = 1,
                                                         .supernode_use = SP_ALL,
                                                         .sequence_parallel = true});
}

static void check_census(const sp_framework *framework, int cards, const char *model)
{
    char settings[SP_MESSAGE_SIZE];
    sp_format(settings, sizeof settings,
              "%s framework=%s cards=%d tp=auto pp=auto pp_chunks=auto reshard=auto micro_batch=1,3 "
              "recompute_layers=%s global_batch=1260 fronts=all include_unfit=true objectives=min:cards",
              model, framework->name, cards,
              framework->features & SP_HAS(PARTIAL_RECOMPUTE) ? "2,all" : "all");
    sp_sweep sweep = sweep_of(small_moe, settings, 2);
    qsort(sweep.rows, sweep.n_rows, sizeof *sweep.rows, compare_rows);
    census all = {&scenario_of(small_moe, settings)->job, &sweep, 0};
    try_every_frame(&all, cards);
    assert_true(all.n_valid > 0);
    assert_int_equal(sweep.counts.plans, all.n_valid);
    assert_int_equal(sweep.n_rows, all.n_valid);
    sp_sweep_free(&sweep);
}

static void divisors_give_what_nested_loops_give(void **state)
{
    (void)state;
    static const int counts[] = {1, 7, 12, 15};
    for (int id = 0; id < SP_N_FRAMEWORKS; id++) {
        for (size_t i = 0; i < SP_COUNT_OF(counts); i++)
            check_census(&sp_frameworks[id], counts[i], "");
        check_census(&sp_frameworks[id], 18, "experts=0 topk=0 expert_hidden=0 dense_layers=0");
    }
}

/* An axis as a scenario opens it, and every value that it can then take on 4 cards. */
typedef struct {
    sp_dim dim;
    const char *settings;
    int count, values[4];
} open_axis;

static const open_axis open_axes[] = {
    {SP_DIM_ETP, "etp=auto", 4, {1, 2, 3, 4}},
    {SP_DIM_SEQUENCE_PARALLEL, "sequence_parallel=auto", 2, {false, true}},
    {SP_DIM_SUPERNODE_USE, "supernode_use=6,8,all", 3, {6, 8, SP_ALL}},
    {SP_DIM_FP8_PARAMS, "fp8_params=auto", 2, {false, true}},
    {SP_DIM_REUSE_FP32_PARAMS, "reuse_fp32_params=auto", 2, {false, true}},
    {SP_DIM_FP8_DISPATCH, "fp8_dispatch=auto", 2, {false, true}},
    {SP_DIM_CP_STYLE, "cp_style=ring,allgather,hybrid", 3, {SP_RING, SP_GATHERED_CP, SP_HYBRID_CP}},
    {SP_DIM_DISPATCHER,
     "dispatcher=alltoall,allgather,hybridep",
     3,
     {SP_ALLTOALL, SP_GATHERED_EP, SP_HYBRIDEP}},
    {SP_DIM_ROUTE_NODES, "route_nodes=0,2", 2, {0, 2}},
    {SP_DIM_GRAPHS, "graphs=auto", 3, {SP_NO_GRAPHS, SP_PARTIAL_GRAPHS, SP_FULL_GRAPHS}},
    {SP_DIM_EP_OVERLAP, "ep_overlap=auto", 3, {SP_NO_OVERLAP, SP_LAYER_OVERLAP, SP_BATCH_OVERLAP}},
    {SP_DIM_RECOMPUTE_MODULES,
     "recompute_modules=default,norm,attention",
     3,
     {0, SP_MODULE_NORM, SP_MODULE_ATTENTION}},
    {SP_DIM_OFFLOAD_MODULES, "offload_modules=none,mixer", 2, {0, SP_MIXER_MODULES}},
    {SP_DIM_OFFLOAD_LAYERS, "offload_layers=2,5,all", 2, {2, SP_ALL}}, /* the model has 5 */
};

static const open_axis mesh_axes[] = {
    {SP_DIM_TP, "tp=1,2", 2, {1, 2}},
    {SP_DIM_CP, "cp=1,2", 2, {1, 2}},
    {SP_DIM_EP, "ep=1,2", 2, {1, 2}},
    {SP_DIM_FSDP, "fsdp=auto", 4, {1, 2, 3, 4}},
    {SP_DIM_EFSDP, "efsdp=auto", 4, {1, 2, 3, 4}},
    {SP_DIM_RECOMPUTE, "recompute=none,selective", 2, {SP_RECOMPUTE_NONE, SP_RECOMPUTE_SELECTIVE}},
};

/* A plan counts once, as it stands when the axes without effect have their usual values. */
static void try_every_value(census *all, const open_axis *axes, int n_axes, sp_plan plan)
{
    for (int i = 0; n_axes > 0 && i < axes->count; i++) {
        sp_set_dim(&plan, axes->dim, axes->values[i]);
        try_every_value(all, axes + 1, n_axes - 1, plan);
    }
    if (n_axes > 0)
        return;
    plan.frame.zero1 = sp_is_zero1(all->job->framework, plan.fsdp);
    sp_plan settled = plan;
    sp_settle_plan(all->job, &settled);
    if (sp_plan_compare(&plan, &settled) == 0)
        expect_if_valid(all, &plan);
}

static void open_axes_give_what_nested_loops_give(void **state)
{
    (void)state;
    static const char *const frameworks[] = {"generic", "megatron", "mindspeed"};
    static scenario built;
    uint64_t seed = 6;
    int n_checked = 0;
    for (int trial = 0; trial < 120; trial++) {
        char settings[SP_MESSAGE_SIZE];
        sp_format(
            settings, sizeof settings,
            "framework=%s cards=4 micro_batch=1 global_batch=8 precision=fp8 fp8_speedup=2 "
            "swap_optimizer=false swap_activation=false fronts=all include_unfit=true objectives=min:cards",
            frameworks[trial % 3]);
        open_axis axes[SP_N_DIMS];
        int n_axes = 0;
        for (size_t i = 0; i < SP_COUNT_OF(mesh_axes); i++)
            axes[n_axes++] = mesh_axes[i];
        for (size_t i = 0; i < SP_COUNT_OF(open_axes); i++)
            if (random_below(&seed, 3) == 0)
                axes[n_axes++] = open_axes[i];
        for (int i = 0; i < n_axes; i++)
            sp_append(settings, sizeof settings, " %s", axes[i].settings);
        if (try_scenario(small_moe, settings, &built) != SP_OK)
            continue;
        sp_sweep sweep = sweep_of(small_moe, settings, 2);
        qsort(sweep.rows, sweep.n_rows, sizeof *sweep.rows, compare_rows);
        census all = {&built.job, &sweep, 0};
        try_every_value(&all, axes, n_axes, sp_usual_plan(4));
        check_within(settings, (double)sweep.n_rows, (double)all.n_valid, 0);
        n_checked += all.n_valid > 0;
        sp_sweep_free(&sweep);
    }
    assert_true(n_checked >= 80);
}

static void the_sheet_has_its_published_counts(void **state)
{
    (void)state;
    sp_sweep sweep = sweep_of(worked_sheet, "", 1);
    assert_int_equal(sweep.counts.plans, 26936);
    assert_int_equal(sweep.counts.fitting, 455);
    assert_int_equal(sweep.counts.over_hbm + sweep.counts.over_host, 26936 - 455);
    sp_sweep_free(&sweep);

    /* From scripts/benchmark/sheet_loop.c, which shares no code with the program. */
    sweep = sweep_of(worked_sheet, "cards=16..65536 fronts=1", 2);
    assert_int_equal(sweep.counts.plans, 140208376);
    assert_int_equal(sweep.counts.fitting, 3861373);
    sp_sweep_free(&sweep);
}

static void card_counts_are_whole_nodes(void **state)
{
    (void)state;
    static const struct {
        const char *settings;
        int count, want[8];
    } cases[] = {
        {"cards=1..50", 7, {1, 2, 4, 8, 16, 32, 48}},          {"cards=3..20", 3, {4, 8, 16}},
        {"cards=100,7,17..64,32", 5, {7, 32, 48, 64, 100}},    {"cards=1..35 cards_step=10", 3, {10, 20, 30}},
        {"cards=16777200..16777216", 2, {16777200, 16777216}},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        const scenario *built = scenario_of(worked_sheet, cases[i].settings);
        sp_space space;
        sp_error err;
        assert_int_equal(sp_space_build(&built->in, &built->job, &space, &err), SP_OK);
        assert_int_equal(space.cards.count, cases[i].count);
        assert_memory_equal(space.cards.items, cases[i].want, sizeof(int) * (size_t)cases[i].count);
        sp_space_free(&space);
    }
}

static void each_rejection_has_a_reason(void **state)
{
    (void)state;
    static const struct {
        const char *settings;
        sp_verdict verdict;
        uint64_t count, plans;
    } cases[] = {
        {"cards=96 cp=1 fsdp=96 efsdp=1", SP_REJECT_EXPERTS, 6, 48}, /* ep of 3, 6, 12, 24, 48, 96 */
        {"cards=96 cp=3", SP_REJECT_SEQUENCE, 1, 0},
        {"cards=96 cp=1 ep=64,128", SP_REJECT_CARDS, 2, 0},
        {"cards=96 cp=1 ep=2 efsdp=1 fsdp=3,6", SP_REJECT_NESTING, 1, 8},
        {"cards=96 cp=1 ep=1 global_batch=100", SP_REJECT_BATCH, 1, 0},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_sweep sweep = sweep_of(worked_sheet, cases[i].settings, 1);
        assert_int_equal(sweep.counts.rejected[cases[i].verdict], cases[i].count);
        assert_int_equal(sweep.counts.plans, cases[i].plans);
        sp_sweep_free(&sweep);
    }
}

/* The count with the most divisors, and the two largest. */
static void division_in_floats_agrees_with_the_remainder(void **state)
{
    (void)state;
    static const int counts[] = {14414400, SP_MAX_CARDS - 1, SP_MAX_CARDS};
    for (size_t i = 0; i < SP_COUNT_OF(counts); i++) {
        sp_divisors all;
        sp_divisors_of(counts[i], &all);
        for (const int *a = all.values; a < all.values + all.count; a++)
            for (const int *b = all.values; b < all.values + all.count; b++)
                assert_int_equal(sp_one_divides_other((float)*a, (float)*b), *a % *b == 0 || *b % *a == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divisors_give_what_nested_loops_give),
        cmocka_unit_test(open_axes_give_what_nested_loops_give),
        cmocka_unit_test(division_in_floats_agrees_with_the_remainder),
        cmocka_unit_test(the_sheet_has_its_published_counts),
        cmocka_unit_test(card_counts_are_whole_nodes),
        cmocka_unit_test(each_rejection_has_a_reason),
    };
    return RUN_TESTS(tests);
}
