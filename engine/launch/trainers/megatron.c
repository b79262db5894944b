/* Megatron-LM; on Ascend, under MindSpeed. Options: megatron/training/arguments.py and
 * mindspeed/features_manager/. It derives the data-parallel sizes from the world. */
#include "engine/launch/trainers/megatron_model.h"
#include "engine/launch/trainers/trainer.h"

enum { SECONDS_A_MINUTE = 60 };

static void write_layout(sp_sink *script, const sp_launch *launch)
{
    const int slots = launch->plan.frame.pp * launch->plan.frame.pp_chunks;
    sp_write_text(script, "    --pipeline-model-parallel-layout 'E");
    for (int slot = 0; slot < slots; slot++) {
        const int layers = sp_slot_layers(launch->job, slots, slot);
        if (slot > 0)
            sp_write_char(script, '|');
        if (layers > 0)
            sp_print(script, "t*%d", layers);
    }
    sp_write_repeated(script, "m", (size_t)launch->job->arch.mtp_layers);
    sp_write_text(script, "L'\n");
}

static void write_degrees(sp_sink *script, const sp_launch *launch)
{
    const sp_frame *frame = &launch->plan.frame;
    const bool ascend = sp_is_ascend(&launch->job->cluster), ring = launch->plan.option.cp_style == SP_RING;
    sp_argument(script, "--tensor-model-parallel-size %d", frame->tp);
    sp_argument(script, "--pipeline-model-parallel-size %d", frame->pp);
    sp_argument(script, "--context-parallel-size %d", frame->cp);
    sp_argument(script, "--expert-model-parallel-size %d", frame->ep);
    sp_argument(script, "--expert-tensor-parallel-size 1");
    if (frame->tp > 1)
        sp_argument(script, "--sequence-parallel");
    if (frame->tp > 1 && launch->job->impl.async_tp)
        sp_argument(script, "%s", ascend ? "--use-ascend-mc2" : "--tp-comm-overlap");
    if (frame->pp > 1)
        write_layout(script, launch);
    if (frame->cp > 1 && ascend)
        sp_argument(script, "--context-parallel-algo %s", ring ? "megatron_cp_algo" : "ulysses_cp_algo");
    else if (frame->cp > 1)
        sp_argument(script, "--cp-comm-type %s", ring ? "p2p" : "a2a");
}

static void write_dispatcher(sp_sink *script, const sp_launch *launch)
{
    const sp_dispatcher dispatcher = launch->plan.frame.ep > 1 ? launch->plan.option.dispatcher : SP_ALLTOALL;
    sp_argument(script, "--moe-grouped-gemm --moe-permute-fusion --moe-router-dtype fp32");
    sp_argument(script, "--moe-token-dispatcher-type %s", dispatcher == SP_DEEPEP ? "flex" : "alltoall");
    if (dispatcher == SP_DEEPEP)
        sp_argument(script, "--moe-flex-dispatcher-backend deepep");
}

static void write_sharding(sp_sink *script, const sp_launch *launch)
{
    const sp_plan *plan = &launch->plan;
    sp_argument(script, "--use-distributed-optimizer --overlap-grad-reduce --overlap-param-gather");
    if (plan->frame.zero1)
        return;
    sp_argument(script, "--use-megatron-fsdp");
    sp_argument(script, "--data-parallel-sharding-strategy %s",
                plan->option.reshard ? "optim_grads_params" : "optim_grads");
    sp_argument(script, "--num-distributed-optimizer-instances %d",
                sp_plan_group(launch->job, plan, SP_AXIS_REPLICAS).size);
    sp_argument(script, "--outer-dp-sharding-strategy no_shard");
    sp_argument(script, "--ckpt-format fsdp_dtensor");
    sp_argument(script, "--init-model-with-meta-device --no-gradient-accumulation-fusion");
}

static void write_recompute(sp_sink *script, const sp_launch *launch)
{
    const sp_job *job = launch->job;
    const sp_option *option = &launch->plan.option;
    const int layers = option->recompute_layers;
    if (option->recompute == SP_RECOMPUTE_SELECTIVE) {
        sp_argument(script, "--recompute-granularity selective");
        sp_argument(script, "--recompute-modules layernorm%s", sp_has_experts(job) ? " moe_act" : "");
    } else if (layers == SP_ALL) {
        sp_argument(script,
                    "--recompute-granularity full --recompute-method uniform --recompute-num-layers 1");
    } else if (layers > 0) {
        /* Megatron counts them in each chunk of a stage. */
        const int chunks = launch->plan.frame.pp_chunks, in_a_chunk = (layers + chunks - 1) / chunks;
        sp_argument(script, "--recompute-granularity full --recompute-method block --recompute-num-layers %d",
                    in_a_chunk);
        if (layers % chunks != 0)
            sp_note(launch->notes, SP_WARNING,
                    "megatron recomputes by the chunk: %d layers of a stage, not %d", in_a_chunk * chunks,
                    layers);
    }
}

static void write_memory_options(sp_sink *script, const sp_launch *launch)
{
    const sp_impl *impl = &launch->job->impl;
    const sp_option *option = &launch->plan.option;
    const bool ascend = sp_is_ascend(&launch->job->cluster);
    sp_element_sizes sizes = sp_nearest_sizes(impl, SP_FP32_BYTES);
    sizes.grad = sp_max(sizes.reduce_scatter, sp_min(impl->grad_bytes, SP_FP32_BYTES));
    sizes.allgather = sp_min(sizes.allgather, SP_BF16_BYTES);
    sp_compare_sizes(launch, sizes);
    sp_argument(script, "--bf16");
    if (sizes.reduce_scatter == SP_BF16_BYTES)
        sp_argument(script, "--grad-reduce-in-bf16");
    if (impl->fp8)
        sp_argument(script, "--fp8-format hybrid --fp8-recipe tensorwise%s",
                    impl->allgather_bytes == 1 ? " --fp8-param-gather" : "");
    if (impl->fused_loss)
        sp_argument(script, "--cross-entropy-loss-fusion");
    sp_argument(script, "--optimizer %s", impl->muon ? "muon" : "adam");
    if (option->swap_optimizer && ascend)
        sp_argument(script, "--swap-optimizer");
    else if (option->swap_optimizer)
        sp_argument(
            script,
            "--optimizer-cpu-offload --optimizer-offload-fraction 1.0 --use-precision-aware-optimizer");
    if (option->swap_activation) /* the input of the first norm is the layer's */
        sp_argument(script, "--fine-grained-activation-offloading --offload-modules attn_norm");
    write_recompute(script, launch);
}

static void write_run(sp_sink *script, const sp_launch *launch)
{
    const sp_launch_options *options = &launch->options;
    sp_argument(script, "--seq-length %d", launch->job->seq_len);
    sp_argument(script, "--micro-batch-size %d", launch->plan.option.micro_batch);
    sp_argument(script, "--global-batch-size %lld", launch->global_batch);
    sp_argument(script, "--train-iters %lld", launch->steps);
    sp_argument(script, "--attention-dropout 0.0 --hidden-dropout 0.0");
    sp_argument(script, "--transformer-impl transformer_engine --use-flash-attn");
    sp_argument(script, "--distributed-timeout-minutes %d",
                (options->connect_timeout_s + SECONDS_A_MINUTE - 1) / SECONDS_A_MINUTE);
    sp_argument(script, "--tokenizer-type %s", options->tokenizer ? "HuggingFaceTokenizer" : "NullTokenizer");
    if (options->tokenizer)
        sp_text_argument(script, "--tokenizer-model", options->tokenizer);
    if (options->data)
        sp_text_argument(script, "--data-path", options->data);
    else
        sp_argument(script, "--mock-data");
    if (!options->tokenizer || !options->data)
        sp_note(launch->notes, SP_ASSUMPTION,
                "without --tokenizer and --data the job uses Megatron's mock data and null tokenizer");
    sp_argument(script,
                "# Megatron requires these. They are no part of the plan, and later arguments replace them.");
    sp_argument(script, "--lr 1e-4 --split '100,0,0' --eval-iters 0 --eval-interval 1000");
}

sp_status sp_write_megatron(const sp_launch *launch, sp_definition definition, sp_launch_files *files,
                            sp_error *err)
{
    (void)err;
    const sp_frame *frame = &launch->plan.frame;
    sp_sink *script = sp_launch_draft(files, SP_FILE_LAUNCH_SH);
    /* One queue keeps the collectives of tp and cp ahead of their kernels, but stalls FSDP's prefetch. */
    sp_write_text(script, frame->zero1 ? "export CUDA_DEVICE_MAX_CONNECTIONS=1\n"
                                       : "unset CUDA_DEVICE_MAX_CONNECTIONS\n");
    if (launch->plan.option.swap_activation)
        sp_write_text(script, "export NVTE_CPU_OFFLOAD_V1=1\n");
    if (definition == SP_OWN_DEFINITION)
        sp_write_text(
            script,
            ": \"${1:?give the rest of the planned shape as arguments, such as --num-attention-heads}\"\n");
    if (sp_is_ascend(&launch->job->cluster))
        sp_note(launch->notes, SP_WARNING,
                "on Ascend, Megatron needs MindSpeed's adaptor, which follows an older release and may lack "
                "some options");
    sp_begin_arguments(script);
    sp_argument(script, "pretrain_gpt.py");
    sp_write_megatron_model(script, launch->job, definition, frame->tp);
    write_degrees(script, launch);
    if (sp_has_experts(launch->job))
        write_dispatcher(script, launch);
    write_sharding(script, launch);
    write_memory_options(script, launch);
    write_run(script, launch);
    sp_end_arguments(script);
    return SP_OK;
}
