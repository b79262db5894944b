/* A plan in the flags of Megatron-LM, or of MindSpeed-LLM's backend on it. Both derive the data-parallel
 * sizes from the world. */
#include "engine/launch/trainers/megatron/model.h"
#include "engine/launch/trainers/megatron/tables.h"
#include "engine/launch/trainers/plan_terms.h"
#include "engine/launch/trainers/trainer.h"
#include "model/mesh/tokens.h"
#include "model/trainers/megatron_class.h"

enum { SECONDS_A_MINUTE = 60 };

static bool is_mindspeed(const sp_launch *launch)
{
    return launch->job->framework == &sp_frameworks[SP_FRAMEWORK_MINDSPEED];
}

/* The trainers pass over the flag of a module that the model lacks, or refuse it. */
static unsigned in_model(const sp_stack *stack, unsigned modules)
{
    unsigned present = modules & SP_MODULE_EXPERTS && stack->experts > 0 ? SP_MODULE_SHARED : 0;
    for (int i = 0; i < stack->pools.n_ops; i++)
        present |= stack->pools.ops[i].modules;
    return modules & present;
}

static void set_modules(sp_terms *terms, const char *name, unsigned modules)
{
    sp_term_set_value(terms, SP_SET_OFFLOAD_MODULES, modules);
    sp_term_set(terms, name, sp_term_text(terms, "offload_modules"));
}

static void set_recompute(const sp_launch *launch, sp_terms *terms)
{
    const sp_job *job = launch->job;
    const sp_option *option = &launch->plan.option;
    const bool is_selective = option->recompute == SP_RECOMPUTE_SELECTIVE;
    unsigned modules =
        in_model(&job->stack, is_selective && !option->recompute_modules ? job->framework->selective
                                                                         : option->recompute_modules);
    if (option->recompute_layers == SP_ALL) {
        sp_terms_assume(terms, "granularity=full method=uniform repeated_layers=1", NULL);
    } else if (option->recompute_layers > 0) {
        /* Megatron counts them in each chunk of a stage. */
        const int chunks = is_mindspeed(launch) && launch->plan.frame.pp_schedule == SP_1F1B
                               ? 1
                               : launch->plan.frame.pp_chunks;
        sp_terms_assume(terms, "granularity=full method=block", NULL);
        sp_term_set_flag(terms, "counts_by_stage", chunks < launch->plan.frame.pp_chunks);
        sp_term_set_whole(terms, "repeated_layers", option->recompute_layers / chunks);
    } else if (is_selective && !modules) {
        sp_note(launch->notes, SP_WARNING,
                "recompute selective repeats nothing in this model, so no flag is written for it");
    } else if (is_selective && (!is_mindspeed(launch) || (modules & SP_MODULE_ATTENTION))) {
        sp_term_set(terms, "granularity", "selective");
    }
    if (is_mindspeed(launch) && sp_repeats_feed(option)) { /* --swap-attention does that for so many layers */
        sp_term_set_whole(terms, "repeated_layers", job->stack.layers);
        modules &= ~(unsigned)SP_FEED_MODULES;
    }
    set_modules(terms, "repeated", modules);
}

static void set_offload(const sp_launch *launch, sp_terms *terms)
{
    const sp_option *option = &launch->plan.option;
    const unsigned modules = in_model(&launch->job->stack, option->offload_modules);
    if (is_mindspeed(launch)) {
        if (modules & SP_MODULE_QKV) {
            sp_term_set_flag(terms, "swaps_attention", true);
            sp_term_set(terms, "swapped",
                        modules & SP_MODULE_NORM ? "input_layernorm,self_attention,pre_mlp_layernorm"
                                                 : "self_attention");
        }
    } else if (option->offload_modules == SP_ALL_MODULES) {
        sp_term_set_whole(terms, "offloaded_layers", option->offload_layers);
        return;
    } else if (modules || option->swap_activation) {
        sp_term_set_flag(terms, "offloads", true);
        sp_term_set_flag(terms, "offloads_input",
                         option->swap_activation ||
                             ((modules & SP_MODULE_NORM) && sp_terms_hold(terms, "latent=true")));
    }
    set_modules(terms, "offloaded", modules);
}

static void set_mesh(const sp_launch *launch, sp_terms *terms)
{
    const sp_plan *plan = &launch->plan;
    const sp_dispatcher dispatcher = plan->frame.ep > 1 ? plan->option.dispatcher : SP_ALLTOALL;
    sp_term_set_flag(terms, "shards_optimizer", true);
    if (!is_mindspeed(launch) ||
        (plan->option.ep_overlap != SP_BATCH_OVERLAP && plan->frame.pp_schedule == SP_1F1B))
        sp_term_set_flag(terms, "overlaps_gradients", true);
    if (!plan->frame.zero1) {
        sp_term_set_flag(terms, "shards_weights", true);
        sp_term_set(terms, "strategy", plan->option.reshard ? "optim_grads_params" : "optim_grads");
    }
    sp_term_set_value(terms, SP_SET_DISPATCHER, dispatcher);
    if (dispatcher == SP_DEEPEP || dispatcher == SP_HYBRIDEP) {
        sp_term_set(terms, "flex_backend", sp_term_text(terms, "dispatcher"));
        sp_term_set(terms, "dispatcher", "flex");
    }
    if (plan->frame.cp > 1 && plan->option.cp_style == SP_HYBRID_CP) {
        const int ulysses = sp_head_ranks(launch->job, &plan->frame, &plan->option);
        char sizes[SP_NUMBER_SIZE];
        sp_format(sizes, sizeof sizes, "%d %d", ulysses, plan->frame.cp / ulysses);
        sp_term_set(terms, "cp_sizes", sizes);
        /* MindSpeed refuses a hybrid with one level. */
        if (sp_is_ascend(&launch->job->cluster) && (ulysses == 1 || ulysses == plan->frame.cp))
            sp_term_set_value(terms, SP_SET_CP_STYLE, ulysses == 1 ? SP_RING : SP_ULYSSES);
        else
            sp_term_set_whole(terms, "ulysses_ranks", ulysses);
    }
    /* MC2 is not for that chip, and needs sequence parallelism. */
    if (is_mindspeed(launch) && (launch->job->cluster.chip == SP_ASCEND_A3 || !plan->frame.sequence_parallel))
        sp_term_set_flag(terms, "uses_coc", true);
}

static void set_numerics(const sp_launch *launch, sp_terms *terms)
{
    const sp_impl *impl = &launch->job->impl;
    const bool offloads = launch->plan.option.swap_optimizer && !sp_is_ascend(&launch->job->cluster);
    sp_element_sizes sizes = sp_nearest_sizes(impl, SP_FP32_BYTES);
    sizes.grad = sizes.reduce_scatter;
    sizes.allgather = sp_min(sizes.allgather, SP_BF16_BYTES);
    if (impl->optimizer_bytes <= 2 * SP_BF16_BYTES && !impl->muon)
        sizes.optimizer = 2 * SP_BF16_BYTES;
    sp_compare_sizes(launch, sizes);
    sp_term_set_value(terms, SP_SET_GRAD_BYTES, sizes.grad);
    sp_term_set_value(terms, SP_SET_REDUCE_SCATTER_BYTES, sizes.reduce_scatter);
    sp_term_set_value(terms, SP_SET_OPTIMIZER_BYTES, sizes.optimizer);
    sp_term_set_flag(terms, "is_half", true);
    if (sp_terms_hold(terms, "optimizer_bytes=4"))
        sp_terms_assume(terms, "sizes_optimizer=true first_moment=bf16 second_moment=bf16", NULL);
    if (offloads)
        sp_terms_assume(terms, "sizes_optimizer=true offload_fraction=1.0", NULL);
    if (sizes.allgather == 1)
        sp_term_set_flag(terms, "fp8_params", true);
    static const char *const recipes[SP_N_PRECISIONS] = {[SP_FP8] = "fp8_format=hybrid fp8_recipe=tensorwise",
                                                         [SP_MXFP8] = "fp8_format=e4m3 fp8_recipe=mxfp8",
                                                         [SP_HIF8] = "fp8_format=hif8 fp8_recipe=tensorwise"};
    sp_terms_assume(terms, recipes[impl->precision], NULL);
    if (offloads && sp_terms_hold(terms, "precision=fp8 fp8_params=true"))
        sp_term_set(terms, "fp8_recipe", "delayed");
}

/* Megatron sizes these by the mean rank's tokens. */
static void set_capacity(const sp_launch *launch, const char *name, double spare_ratio, sp_terms *terms)
{
    const double ratio = spare_ratio * sp_min(launch->job->impl.expert_imbalance, launch->plan.frame.ep);
    const int hundredths = (int)ceil(100 * ratio - 1e-6);
    char text[32] = "";
    sp_append(text, sizeof text, "%d.%d%d", hundredths / 100, hundredths / 10 % 10, hundredths % 10);
    sp_term_set(terms, name, text);
}

static void set_kernels(const sp_launch *launch, sp_terms *terms)
{
    const sp_option *option = &launch->plan.option;
    const bool is_local = is_mindspeed(launch) && !sp_is_narrow(launch->job) &&
                          (sp_term_text(terms, "sparse") || !sp_terms_hold(terms, "cp>1 cp_style=allgather"));
    sp_term_set(terms, "impl", is_local ? "local" : "transformer_engine");
    sp_term_set_flag(terms, "has_flash_attention", true);
    if (sp_terms_hold(terms, "vendor_kernels=false"))
        sp_terms_assume(terms, "attention_backend=flash fuses_rotation=false", NULL);
    if (sp_term_text(terms, "sparse"))
        sp_term_set_flag(terms, "fuses_rotation", false);
    if (sp_terms_hold(terms, "latent=true !compressed_window") &&
        (sp_term_text(terms, "sparse") || (option->recompute_modules & SP_MODULE_MLA_UP)))
        sp_term_set_flag(terms, "splits_latents", true);
    if (sp_stashes_experts(&launch->plan.frame, option)) {
        set_capacity(launch, "rank_capacity", SP_RANK_CAPACITY_RATIO, terms);
        set_capacity(launch, "stash_capacity", SP_STASH_RATIO, terms);
    }
    if (option->loss_chunks > 1) {
        sp_term_set_flag(terms, "chunks_loss", true);
        sp_term_set_whole(terms, "loss_positions",
                          (launch->job->seq_len + option->loss_chunks - 1) / option->loss_chunks);
    }
}

static void set_run(const sp_launch *launch, sp_terms *terms)
{
    const sp_launch_options *options = &launch->options;
    sp_terms_assume(terms, "attention_dropout=0.0 hidden_dropout=0.0", NULL);
    sp_term_set_whole(terms, "timeout_minutes",
                      (options->connect_timeout_s + SECONDS_A_MINUTE - 1) / SECONDS_A_MINUTE);
    sp_term_set(terms, "tokenizer_type",
                !options->tokenizer    ? "NullTokenizer"
                : is_mindspeed(launch) ? "PretrainedFromHF"
                                       : "HuggingFaceTokenizer");
    if (!options->tokenizer || !options->data)
        sp_note(launch->notes, SP_ASSUMPTION,
                "without --tokenizer and --data the job uses Megatron's mock data and null tokenizer");
}

static void write_environment(const sp_launch *launch, const sp_terms *terms, sp_sink *script)
{
    const sp_plan *plan = &launch->plan;
    const bool is_ascend = sp_is_ascend(&launch->job->cluster);
    /* One queue keeps the collectives of tp and cp ahead of their kernels. It stalls FSDP's prefetch, and a
     * dispatch beside another micro-batch. */
    sp_write_text(script, plan->frame.zero1 && (is_ascend || plan->option.ep_overlap != SP_BATCH_OVERLAP)
                              ? "export CUDA_DEVICE_MAX_CONNECTIONS=1\n"
                          : plan->frame.zero1 ? "export CUDA_DEVICE_MAX_CONNECTIONS=32\n"
                                              : "unset CUDA_DEVICE_MAX_CONNECTIONS\n");
    if (sp_term_text(terms, "offloads"))
        sp_write_text(script, "export NVTE_CPU_OFFLOAD_V1=1\n");
    if (plan->option.graphs != SP_NO_GRAPHS)
        sp_write_text(script, "export NCCL_GRAPH_REGISTER=0\n");
    if (sp_stashes_experts(&plan->frame, &plan->option))
        sp_write_text(script, "export NVTE_CUTEDSL_FUSED_GROUPED_MLP=1\n");
    if (is_ascend && !is_mindspeed(launch))
        sp_note(launch->notes, SP_WARNING,
                "on Ascend, these options need MindSpeed's branch core_r0.18.0; for its master, use "
                "--framework mindspeed");
}

sp_status sp_write_megatron(const sp_launch *launch, sp_definition definition, sp_launch_files *files,
                            sp_error *err)
{
    const bool is_own = definition == SP_OWN_DEFINITION;
    const sp_job *job = launch->job;
    sp_terms terms = {0};
    sp_built_layers built;
    sp_plan_terms(launch, &terms);
    sp_layout_to_terms(launch, is_own, &terms, &built);
    sp_model_to_terms(job, launch->plan.frame.tp, is_own, &built, &terms);
    set_mesh(launch, &terms);
    set_numerics(launch, &terms);
    set_kernels(launch, &terms);
    set_recompute(launch, &terms);
    set_offload(launch, &terms);
    set_run(launch, &terms);
    SP_TRY(sp_terms_status(&terms, err));

    sp_sink *script = sp_launch_draft(files, SP_FILE_LAUNCH_SH);
    write_environment(launch, &terms, script);
    if (is_own)
        sp_write_text(
            script,
            ": \"${1:?give the rest of the planned shape as arguments, such as --num-attention-heads}\"\n");
    sp_begin_arguments(script);
    sp_argument(script, "pretrain_%s.py",
                sp_term_text(&terms, "hybrid")   ? "hybrid"
                : sp_term_text(&terms, "ratios") ? "deepseek4"
                                                 : "gpt");
    sp_write_flags(sp_megatron_table(sp_framework_of(job)), &terms, script);
    sp_argument(script,
                "# Megatron requires these. They are no part of the plan, and later arguments replace them.");
    sp_argument(script, "--lr 1e-4 --split '100,0,0' --eval-iters 0 --eval-interval 1000");
    sp_end_arguments(script);
    return SP_OK;
}
