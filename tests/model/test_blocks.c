/* Each block's saved tensors, arithmetic and exchanges against hand arithmetic, in a model of one layer. */
#include "tests/support/hand.h"

#define LAYER "layers=1 hidden=64 vocab=128 seq_len=1024 "
#define INDEXER "index_heads=2 index_head_dim=16 index_topk=64 "
#define COMPRESSED                                                                                           \
    LAYER "heads=4 head_dim=32 q_lora_rank=16 qk_rope_dim=8 o_groups=2 o_lora_rank=8 sliding_window=128 "
#define SWA COMPRESSED "layer_pattern=swa "
#define HCA COMPRESSED "layer_pattern=hca "
#define CSA COMPRESSED INDEXER "layer_pattern=csa "
#define SPARSE                                                                                               \
    LAYER INDEXER "heads=4 q_lora_rank=16 kv_lora_rank=24 qk_nope_dim=16 qk_rope_dim=8 v_head_dim=12 "       \
                  "layer_pattern=sparse "
#define DELTANET                                                                                             \
    LAYER "linear_heads=4 linear_head_dim=32 linear_key_heads=2 linear_key_dim=16 layer_pattern=deltanet "
#define KDA LAYER "linear_heads=4 linear_head_dim=16 layer_pattern=kda "
#define MAMBA                                                                                                \
    LAYER "mamba_heads=8 mamba_head_dim=16 mamba_state=16 mamba_groups=2 mamba_chunk=64 "                    \
          "layer_pattern=mamba2 "
#define HYPER LAYER "ffn_hidden=32 hc_mult=2 layer_pattern=mlp "
#define GQA LAYER "heads=4 kv_heads=2 layer_pattern=gqa "
#define EXPERTS LAYER "experts=4 expert_hidden=8 "

typedef struct {
    const char *name, *settings;
    double want;
} hand_case;

static const sp_job *job_of(const char *settings)
{
    static sp_inputs in;
    static sp_job job;
    sp_error err;
    if (toy_job(settings, &in, &job, &err) != SP_OK)
        fail_msg("%s: %s", settings, err.message);
    return &job;
}

/* Without recompute, for each of the 1,024 tokens on a card, beyond the layer's input. */
static double saved_bytes(const char *settings, int tp)
{
    const double *bytes = job_of(settings)->liveness.saved[SP_FIRST_KIND].all.bytes;
    return bytes[SP_WHOLE] + (bytes[SP_SPLIT] + bytes[SP_ROUTED]) / tp;
}

/* In bf16: the normed input; the query latent before and after its norm; the queries before their norm and
 * rotated; the key likewise; the output, and rotated back; its narrow form. In fp32, a number a head. */
#define SWA_BYTES (2 * (64 + 2 * 16 + 2 * 128 + 2 * 32 + 2 * 128 + 16) + 4 * 4)
/* In fp32 the input, the values and their shares; in bf16 the key before its norm and rotated. */
#define COMPRESSOR_BYTES(projected, key) (4 * (64 + 2 * (projected)) + 2 * 2 * (key))
/* Its queries, an fp32 weight a head, and the picks. */
#define INDEXER_BYTES (2 * 32 + 4 * 2 + 4 * 64)
#define CSA_BYTES (SWA_BYTES + COMPRESSOR_BYTES(64, 8) + COMPRESSOR_BYTES(32, 4) + INDEXER_BYTES)
/* The normed input, the query latent twice, the queries before and after they absorb the keys' matrix, the
 * key before and after its norm, the output as latents and as values. */
#define SPARSE_BYTES (2 * (64 + 2 * 16 + 96 + 128 + 2 * 32 + 96 + 48) + 4 * 4)
#define GQA_BYTES (2 * (64 + 64 + 32 + 32 + 64) + 4 * 4)

static void blocks_save_what_their_kernels_do(void **state)
{
    (void)state;
    static const hand_case cases[] = {
        {"swa", SWA, SWA_BYTES},
        {"hca", HCA, SWA_BYTES + COMPRESSOR_BYTES(32, 0.25)},
        {"csa", CSA, CSA_BYTES},
        {"sparse", SPARSE, SPARSE_BYTES + INDEXER_BYTES + 2 * 2 * 16},
        {"sparse without an indexer", SPARSE "index_heads=0", SPARSE_BYTES},
        /* Queries, keys and values before and after the convolution; the gate; two rates; the output before
         * and after its norm; 64 scores a head. In fp32 two lengths a key head, and three numbers a head. */
        {"deltanet", DELTANET, 2 * (64 + 2 * 192 + 128 + 8 + 2 * 128 + 256) + 4 * (4 + 12)},
        {"deltanet on Megatron", DELTANET "framework=megatron",
         2 * (64 + 192 + 256 + 128 + 8 + 2 * 128 + 256) + 4 * (4 + 12)},
        /* The decay and the gate each have a latent too, and the scores come twice. */
        {"kda", KDA, 2 * (64 + 2 * 192 + 2 * (16 + 64) + 4 + 2 * 64 + 2 * 256) + 4 * (8 + 8)},
        /* The projection of 128 + 192 + 8, the scan's output, and a length for each group. */
        {"mamba2", MAMBA, 2 * (64 + 328 + 128) + 4 * 2},
        {"mamba2 on Megatron", MAMBA "framework=megatron", 2 * (64 + 328 + 3 * 128) + 4 * 2},
        /* The mean, its norm, the MLP's four and its output. In fp32 the 6 weights that write, those at each
         * of 40 steps, 2 that read, all 8 before their activation, and a length. */
        {"hyper-connections", HYPER, 2 * (64 + 64 + 4 * 32 + 64) + 4 * (41 * 6 + 2 + 8 + 1)},
        /* In fp32 the stream twice and its norm, and the output; no step of Sinkhorn's. */
        {"hyper-connections on torchtitan-npu", HYPER "framework=torchtitan-npu",
         2 * (64 + 64 + 4 * 32) + 4 * (3 * 128 + 64 + 6 + 2 + 8 + 1)},
        {"a gate by channel", GQA "attention_gate=channel", GQA_BYTES + 2 * (64 + 64)},
        {"a gate by head", GQA "attention_gate=head", GQA_BYTES + 2 * (4 + 64)},
        /* The norm of the queries keeps the gate's half of their projection alive too. */
        {"a gate from the queries", GQA "attention_gate=query qk_norm=true",
         GQA_BYTES + 2 * (128 + 32 + 64 + 64)},
        {"a norm after", GQA "post_norm=true", GQA_BYTES + 2 * 64},
        /* Two visits of 16 there and back, with four inner tensors; their sum and weights; the router's. */
        {"latent experts", EXPERTS "topk=2 dispatch_hidden=16 layer_pattern=moe",
         2 * (64 + 2 * (2 * 16 + 4 * 8) + 16 + 2) + 4 * 4 + 2 * 3 * 8},
        /* Two of four choices are real visits. The MLP shares the normed input. */
        {"a shortcut", EXPERTS "topk=4 zero_experts=4 ffn_hidden=32 layer_pattern=shortcut",
         2 * (64 + 2 * (2 * 64 + 4 * 8) + 4 + 4 * 32) + 4 * 8 + 4 * 3 * 8},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++)
        check_within(cases[i].name, saved_bytes(cases[i].settings, 1), cases[i].want, 0);
}

static void tp_divides_neither_shared_keys_nor_the_indexer(void **state)
{
    (void)state;
    /* The gathered input and query latent; the window's key, the compressed one and the indexer's. */
    const double whole_bytes = 2 * (64 + 16) + 2 * (32 + 8 + 4) + INDEXER_BYTES;
    check_within("csa", saved_bytes(CSA, 2), whole_bytes + (CSA_BYTES - whole_bytes) / 2, 0);
}

static void selective_recompute_keeps_only_what_it_has_a_name_for(void **state)
{
    (void)state;
    static const hand_case cases[] = {
        /* The first and third product, and the kernel's output. The grouped product is not counted. */
        {"swa", SWA, 2 * (16 + 32 + 128) + 4 * 4},
        {"swa on torchtitan-npu", SWA "framework=torchtitan-npu", 2 * (16 + 32)},
        /* The first, third and fifth product, and nothing of the scan. */
        {"deltanet", DELTANET, 2 * (192 + 4 + 64)},
        {"mamba2", MAMBA, 2 * 328},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        const double *bytes = job_of(cases[i].settings)->repetition.kept[SP_FIRST_KIND].always.all.bytes;
        check_within(cases[i].name, bytes[SP_SPLIT] + bytes[SP_WHOLE], cases[i].want, 0);
    }
}

/* One set of picks, of 256 bytes a token, serves each run of layers without an indexer. */
static void recompute_keeps_the_picks_that_later_layers_borrow(void **state)
{
    (void)state;
    static const hand_case cases[] = {
        {"none", SPARSE "layers=4", 0},
        {"one run", SPARSE "layers=4 layer_pattern=sparse,(sparse:index_heads=0)*3", 256},
        {"two runs", SPARSE "layers=4 layer_pattern=sparse,sparse:index_heads=0", 2 * 256},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        char settings[512];
        sp_format(settings, sizeof settings, "%s cards=1 recompute=full vocab=65536", cases[i].settings);
        const sp_estimate estimate = toy_estimate(settings);
        check_close(cases[i].name, estimate.values[SP_COL_LAYER_INPUT_GIB] * SP_GIB,
                    1024 * (4 * 128 + cases[i].want), 1e-12);
    }
}

/* The MLP's three matrices, its norm and the last; the embedding and the head; then the mixing weights. */
static void mindspeed_leaves_hyper_connections_unsharded(void **state)
{
    (void)state;
    const double sharded_params = 3 * 64 * 32 + 2 * 64 + 2 * 128 * 64,
                 mixing_params = (8 * 129 + 3) + (2 * 129 + 1);
    const sp_estimate estimate = toy_estimate(HYPER "framework=mindspeed-llm cards=8 fsdp=8");
    check_close("weights", estimate.values[SP_COL_WEIGHTS_GIB] * SP_GIB,
                4 * (sharded_params / 8 + mixing_params), 1e-12);
}

/* With 1,024 tokens the peak is in a layer's backward, where the embedding's 128 x 64 weights and their
 * gradient are held in bf16. */
static void prediction_keeps_the_embedding_gathered(void **state)
{
    (void)state;
#define WIDE_MLPS LAYER "ffn_hidden=4096 layer_pattern=mlp cards=1 recompute=full "
    const sp_estimate plain = toy_estimate(WIDE_MLPS "layers=4"),
                      predicting = toy_estimate(WIDE_MLPS "layers=3 mtp_layers=1");
    static const sp_column_id columns[] = {SP_COL_PREFETCH_GIB, SP_COL_TEMP_GRAD_GIB};
    for (size_t i = 0; i < SP_COUNT_OF(columns); i++)
        check_close(sp_columns[columns[i]].name,
                    (predicting.values[columns[i]] - plain.values[columns[i]]) * SP_GIB, 2 * 128 * 64, 1e-9);
}

typedef struct {
    double forward_flops, backward_flops; /* of the kernels */
    double moved_bytes;
} token_work;

static token_work work_of(const char *settings)
{
    const sp_stack *stack = &job_of(settings)->stack;
    const sp_unit *unit = &stack->units[SP_FIRST_KIND];
    token_work work = {0};
    for (const sp_op *op = sp_unit_ops(stack, unit), *end = op + unit->n_ops; op < end; op++) {
        work.forward_flops += op->flops;
        work.backward_flops += op->flops * op->backward_ratio;
        work.moved_bytes += op->moved_bytes;
    }
    return work;
}

static void kernels_do_the_arithmetic_of_their_papers(void **state)
{
    (void)state;
    /* A query meets at most k of n causal keys, and so k - k x k / 2n on average: 120 in the window, 56 of
     * the 256 compressed keys, and 62 of the 1,024 tokens. */
    static const struct {
        const char *name, *settings;
        double flops, scoring_flops, loss_flops;
    } cases[] = {
        {"swa", SWA, 120 * 4 * 128, 0, 0},
        {"hca", HCA, (120 + 4) * 4 * 128, 0, 0},
        {"csa", CSA, (120 + 56) * 4 * 128, 128 * 2 * 32, 56 * 3 * 2 * 32},
        {"sparse", SPARSE, 62 * 2 * 4 * (32 + 24), 512 * 2 * 32, 62 * (3 * 2 * 32 + 2 * 4 * 32)},
        {"sparse without an indexer", SPARSE "index_heads=0", 62 * 2 * 4 * (32 + 24), 0, 0},
        /* For each head three products with the state; in a chunk of 64, three with keys and two with values.
         */
        {"deltanet", DELTANET, 4 * 2 * (3 * 16 * 32 + 64 * (3 * 16 + 2 * 32)), 0, 0},
        {"kda", KDA, 4 * 2 * (3 * 16 * 16 + 64 * 5 * 16), 0, 0},
        /* Into the state and out of it; in a chunk, each group's scores and each head's values. */
        {"mamba2", MAMBA, 2 * (2 * 128 * 16 + 64 * (2 * 16 + 128)), 0, 0},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        const token_work work = work_of(cases[i].settings);
        check_close(cases[i].name, work.forward_flops, cases[i].flops + cases[i].scoring_flops, 1e-12);
        check_close(cases[i].name, work.backward_flops, 2.5 * cases[i].flops + cases[i].loss_flops, 1e-12);
    }
}

static void memory_bound_operators_move_each_tensor(void **state)
{
    (void)state;
    /* Four norms; three rotations of 8 channels a head, each with the copy that joins them; the residual. */
    enum { SWA_VALUES = 2 * (64 + 16 + 128 + 32) + 2 * (32 + 8 + 32) + 2 * (128 + 32 + 128) + 3 * 64 };
    static const hand_case cases[] = {
        {"swa", SWA, 2 * SWA_VALUES},
        /* The cast; in fp32 the softmax and the mean's two inputs; a 128th of a key, normed and rotated. */
        {"hca", HCA, 2 * SWA_VALUES + (2 + 4) * 64 + 4 * 4 * 32 + 2 * (5 * 32 + 2 * 8) / 128.0},
        /* The stream twice for the mean; the norm; the activation; the stream and the output into the next.
         */
        {"hyper-connections", HYPER, 2 * ((2 * 128 + 64) + 2 * 64 + 3 * 32 + (2 * 128 + 64)) + 4 * 6},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++)
        check_close(cases[i].name, work_of(cases[i].settings).moved_bytes, cases[i].want, 1e-12);
}

/* The bytes that one of four ranks receives in a pass. */
static void cp_exchanges_what_each_block_needs(void **state)
{
    (void)state;
    enum { WINDOW_BYTES = 128 * 2 * 64 };
    static const hand_case cases[] = {
        {"swa", SWA, WINDOW_BYTES},
        {"hca", HCA, WINDOW_BYTES + 768.0 / 128 * 2 * 32},
        {"csa", CSA, WINDOW_BYTES + 768.0 / 4 * 2 * (32 + 16)},
        /* The window's keys too, and in fp32 the values and the weights of both halves of each compressor. */
        {"swa on MindSpeed", SWA "framework=mindspeed cp_style=allgather", 768 * 2 * 32},
        {"csa on MindSpeed", CSA "framework=mindspeed cp_style=allgather",
         768 * (2 * 32 + 2 * 48 / 4.0 + 2 * 2 * 4 * 48)},
        /* The window's keys, the block's input and the queries' latent. */
        {"csa on MindSpeed-LLM", CSA "framework=mindspeed-llm cp_style=allgather", 768 * 2 * (32 + 64 + 16)},
        {"sparse", SPARSE, 768 * 2 * (32 + 16)},
        {"sparse, whatever the style", SPARSE "cp_style=ulysses", 768 * 2 * (32 + 16)},
        {"deltanet", DELTANET, 3 * 4 * 4 * 16 * (32 + 16)},
        {"kda", KDA, 3 * 4 * 4 * 16 * (16 + 16)},
        /* Of its 256 tokens, three quarters of the channels. Two ranks share a key head, or a group. */
        {"deltanet by heads", DELTANET "cp_style=ulysses", 192 * 2 * (2 * 64 + 3 * 128 + 8)},
        {"deltanet on Megatron", DELTANET "framework=megatron linear_key_heads=4",
         192 * 2 * (2 * 64 + 3 * 128 + 8)},
        {"kda by heads", KDA "cp_style=ulysses", 192 * 2 * (6 * 64 + 4)},
        {"mamba2", MAMBA, 192 * 2 * (2 * 64 + 3 * 128 + 8)},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        char settings[512];
        sp_format(settings, sizeof settings, "%s cards=4 cp=4", cases[i].settings);
        check_close(cases[i].name, toy_estimate(settings).values[SP_COL_EXPOSED_CP_S],
                    2 * cases[i].want / (100 * SP_GIB), 1e-9);
    }
}

/* Of the 768 tokens that are not its own, it saves the window's key and all that the compressor does. */
static void every_rank_of_mindspeed_llm_compresses_the_whole_sequence(void **state)
{
    (void)state;
#define GATHERING HCA "framework=mindspeed-llm cp_style=allgather "
    const double alone_bytes = toy_footprint(GATHERING "cards=1")->layers[SP_FIRST_KIND].saved_bytes;
    check_close("hca", toy_footprint(GATHERING "cards=4 cp=4")->layers[SP_FIRST_KIND].saved_bytes,
                alone_bytes / 4 + 768 * (2 * 32 + COMPRESSOR_BYTES(32, 0.25)), 1e-12);
}

/* The sequence has 8 compressed keys. A query sees 4 of them on average, and one of the last quarter 7. */
static void the_last_of_ranks_in_order_sets_the_pace(void **state)
{
    (void)state;
#define QUARTERS HCA "cards=4 cp=4 cp_style=allgather vendor_kernels=true vendor_attention_efficiency=1 "
    const change_case last = {"hca", QUARTERS, "framework=torchtitan-npu", SP_COL_COMPUTE_S,
                              3.5 * 256 * 3 * 4 * 128 / 1e14};
    check_changes(&last, 1);
}

static void a_mesh_that_cuts_a_head_or_a_key_is_refused(void **state)
{
    (void)state;
    static const struct {
        const char *settings, *message;
    } cases[] = {
        {CSA "cards=4 tp=4", "tp: 4 must divide heads 4 and o_groups 2"},
        {HCA "cards=16 cp=16", "cp: 16 x the 128 tokens that make a compressed key"},
        {DELTANET "cards=4 tp=4", "linear_key_heads 2"},
        {DELTANET "cards=8 cp=8 cp_style=ulysses", "cp 8 x tp 1 must divide linear_heads 4"},
        {MAMBA "cards=4 tp=4", "mamba_groups 2"},
        {MAMBA "cards=16 cp=16 cp_style=ring", "with a scan, cp 16 x tp 1 must divide mamba_heads 8"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        static sp_job job;
        sp_plan plan;
        sp_error err;
        assert_int_not_equal(toy_plan(cases[i].settings, &job, &plan, &err), SP_OK);
        check_contains(err.message, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_save_what_their_kernels_do),
        cmocka_unit_test(tp_divides_neither_shared_keys_nor_the_indexer),
        cmocka_unit_test(selective_recompute_keeps_only_what_it_has_a_name_for),
        cmocka_unit_test(recompute_keeps_the_picks_that_later_layers_borrow),
        cmocka_unit_test(mindspeed_leaves_hyper_connections_unsharded),
        cmocka_unit_test(prediction_keeps_the_embedding_gathered),
        cmocka_unit_test(kernels_do_the_arithmetic_of_their_papers),
        cmocka_unit_test(memory_bound_operators_move_each_tensor),
        cmocka_unit_test(cp_exchanges_what_each_block_needs),
        cmocka_unit_test(every_rank_of_mindspeed_llm_compresses_the_whole_sequence),
        cmocka_unit_test(the_last_of_ranks_in_order_sets_the_pace),
        cmocka_unit_test(a_mesh_that_cuts_a_head_or_a_key_is_refused),
    };
    return RUN_TESTS(tests);
}
