/* torchtitan 0.2.2, and torchtitan-npu, which extends it. Options: torchtitan/config/job_config.py and
 * torchtitan_npu/config/custom_config.py. It derives efsdp, as dp_shard x cp x tp / ep. */
#include "engine/launch/trainers/torchtitan_model.h"
#include "engine/launch/trainers/trainer.h"

#include <string.h>

enum { SWAP_SLICES = 16 }; /* torchtitan-npu's default */

static bool is_npu(const sp_launch *launch)
{
    return launch->job->framework == &sp_frameworks[SP_FRAMEWORK_TORCHTITAN_NPU];
}

static bool overlaps_tp(const sp_launch *launch)
{
    return launch->job->impl.async_tp && launch->plan.frame.tp > 1;
}

static bool compiles(const sp_launch *launch)
{
    return launch->job->impl.compile || overlaps_tp(launch);
}

static void write_switch(sp_sink *script, const char *section, const char *name, bool on)
{
    sp_argument(script, "--%s.%s%s", section, on ? "" : "no_", name);
}

static void write_model(sp_sink *script, const sp_launch *launch, sp_definition definition)
{
    if (definition == SP_OWN_DEFINITION) {
        sp_argument(script,
                    "--model.name \"${MODEL_NAME:?set it to the name of the planned model in torchtitan}\"");
        sp_argument(script,
                    "--model.flavor \"${MODEL_FLAVOR:?set it to the flavor that has the planned shape}\"");
    } else {
        sp_argument(script, "--experimental.custom_import planned_model");
        sp_argument(script, "--model.name %s", sp_definition_name(definition));
        sp_argument(script, "--model.flavor " SP_TITAN_FLAVOR);
    }
    if (launch->options.tokenizer)
        sp_text_argument(script, "--model.hf_assets_path", launch->options.tokenizer);
    sp_argument(script, "--training.dataset %s", launch->options.data ? "c4" : "c4_test");
    if (launch->options.data)
        sp_text_argument(script, "--training.dataset_path", launch->options.data);
    if (!launch->options.tokenizer || !launch->options.data)
        sp_note(launch->notes, SP_ASSUMPTION,
                "without --tokenizer and --data the job uses torchtitan's test tokenizer and test data");
}

/* A pipeline cuts the local batch into micro-batches; otherwise the global batch sets the accumulation. */
static void write_training(sp_sink *script, const sp_launch *launch)
{
    const sp_impl *impl = &launch->job->impl;
    const long long in_local_batch = launch->plan.frame.pp > 1 ? launch->micro_batches : 1;
    sp_element_sizes sizes =
        sp_nearest_sizes(impl, impl->param_bytes > SP_BF16_BYTES ? SP_FP32_BYTES : SP_BF16_BYTES);
    sizes.reduce_scatter = SP_FP32_BYTES;
    if (is_npu(launch))
        sizes.allgather = sp_max(sizes.allgather, SP_BF16_BYTES);
    sp_compare_sizes(launch, sizes);
    sp_compare_kernels(launch, false, impl->compile); /* compile covers the loss by default */
    sp_argument(script, "--training.seq_len %d", launch->job->seq_len);
    sp_argument(script, "--training.local_batch_size %lld", in_local_batch * launch->plan.option.micro_batch);
    sp_argument(script, "--training.global_batch_size %lld", launch->global_batch);
    sp_argument(script, "--training.steps %lld", launch->steps);
    sp_argument(script, "--training.dtype %s", sizes.param == SP_FP32_BYTES ? "float32" : "bfloat16");
    sp_argument(script, "--training.mixed_precision_param %s",
                sizes.allgather == SP_FP32_BYTES ? "float32" : "bfloat16");
    sp_argument(script, "--training.mixed_precision_reduce float32");
    write_switch(script, "training", "enable_cpu_offload", false);
    sp_argument(script, "--optimizer.name %s", impl->muon ? "Muon" : "AdamW");
    sp_argument(script, "--optimizer.implementation %s", impl->foreach_optimizer ? "foreach" : "fused");
    if (is_npu(launch)) {
        write_switch(script, "optimizer", "swap_optimizer", launch->plan.option.swap_optimizer);
        sp_argument(script, "--optimizer.swap_optimizer_times %d", SWAP_SLICES);
    }
}

static void write_parallelism(sp_sink *script, const sp_launch *launch)
{
    const sp_plan *plan = &launch->plan;
    const sp_frame *frame = &plan->frame;
    sp_argument(script, "--parallelism.data_parallel_replicate_degree %d",
                sp_plan_group(launch->job, plan, SP_AXIS_REPLICAS).size);
    sp_argument(script, "--parallelism.data_parallel_shard_degree %d", plan->fsdp / frame->cp);
    sp_argument(script, "--parallelism.context_parallel_degree %d", frame->cp);
    sp_argument(script, "--parallelism.tensor_parallel_degree %d", frame->tp);
    sp_argument(script, "--parallelism.pipeline_parallel_degree %d", frame->pp);
    sp_argument(script, "--parallelism.expert_parallel_degree %d", frame->ep);
    sp_argument(script, "--parallelism.expert_tensor_parallel_degree 1");
    sp_argument(script, "--parallelism.fsdp_reshard_after_forward %s",
                plan->option.reshard ? "always" : "never");
    write_switch(script, "parallelism", "enable_async_tensor_parallel", overlaps_tp(launch));
    if (frame->ep > 1)
        sp_argument(script, "--parallelism.expert_parallel_comm_backend %s",
                    plan->option.dispatcher == SP_DEEPEP ? "deepep" : "standard");
    if (frame->cp > 1 && plan->option.cp_style == SP_RING) {
        sp_argument(script, "--parallelism.context_parallel_rotate_method alltoall");
        sp_argument(script, "--parallelism.context_parallel_load_balancer headtail");
    }
    if (frame->cp > 1 && is_npu(launch))
        write_switch(script, "parallelism", "enable_custom_context_parallel",
                     plan->option.cp_style == SP_ULYSSES);
    if (frame->pp > 1) {
        sp_argument(script, "--parallelism.pipeline_parallel_schedule %s",
                    frame->pp_chunks > 1 ? "Interleaved1F1B" : "1F1B");
        sp_argument(script, "--parallelism.pipeline_parallel_microbatch_size %d", plan->option.micro_batch);
        sp_argument(script, "--job.config_file \"$folder/%s\"", sp_launch_file_name(SP_FILE_TITAN_PIPELINE));
    }
    if (sp_has_experts(launch->job) && frame->ep == 1 && frame->tp > 1)
        sp_note(launch->notes, SP_WARNING,
                "with ep 1, torchtitan splits each expert by tp; the estimate has whole experts on the same "
                "cards");
}

static void write_converters(sp_sink *script, const sp_launch *launch, sp_definition definition)
{
    const sp_impl *impl = &launch->job->impl;
    const bool npu = is_npu(launch), moe = sp_has_experts(launch->job);
    const struct {
        bool wanted;
        const char *name;
    } converters[] = {
        {npu && impl->fused_norm, "npu_rms_norm"},
        {npu && definition == SP_TITAN_DEEPSEEK_V3, "npu_rope"},
        {npu && moe, "npu_permute,npu_gmm"},
        {npu && compiles(launch) && definition != SP_TITAN_DEEPSEEK_V3, "npu_bypass_triton_codegen"},
        {impl->fp8, npu ? "quantize.linear.mx" : "quantize.linear.float8"},
        {impl->fp8 && moe, npu ? "quantize.grouped_mm.mx" : "quantize.grouped_mm.float8"},
    };
    char list[SP_NOTE_SIZE] = "";
    for (size_t i = 0; i < SP_COUNT_OF(converters); i++)
        if (converters[i].wanted)
            sp_append(list, sizeof list, "%s%s", *list ? "," : "", converters[i].name);
    if (*list)
        sp_argument(script, "--model.converters '%s'", list);
}

static void write_fp8(sp_sink *script, const sp_launch *launch)
{
    const char *kind = is_npu(launch) ? "mx" : "float8";
    sp_argument(script, "--quantize.linear.%s.filter_fqns 'output,router.gate'", kind);
    if (sp_has_experts(launch->job))
        sp_argument(script, "--quantize.grouped_mm.%s.fqns experts", kind);
    if (is_npu(launch))
        sp_argument(script, "--quantize.linear.mx.recipe_name mxfp8");
    else
        write_switch(script, "quantize.linear.float8", "enable_fsdp_float8_all_gather",
                     launch->job->impl.allgather_bytes == 1);
}

/* A list of lists has no flag. */
static void write_stages(sp_sink *sink, const sp_launch *launch)
{
    const int slots = launch->plan.frame.pp * launch->plan.frame.pp_chunks;
    sp_write_text(sink, "# The layers of each stage, as planned. launch.sh has the other options.\n"
                        "[parallelism]\nmodule_fqns_per_model_part = [\n");
    for (int slot = 0, layer = 0; slot < slots; slot++) {
        const char *separator = slot == 0 ? ", " : "";
        sp_write_text(sink, slot == 0 ? "    [\"tok_embeddings\"" : "    [");
        for (int left = sp_slot_layers(launch->job, slots, slot); left > 0; left--, separator = ", ")
            sp_print(sink, "%s\"layers.%d\"", separator, layer++);
        if (slot == slots - 1)
            sp_print(sink, "%s\"norm\", \"output\"", separator);
        sp_write_text(sink, "],\n");
    }
    sp_write_text(sink, "]\n");
}

sp_status sp_write_torchtitan(const sp_launch *launch, sp_definition definition, sp_launch_files *files,
                              sp_error *err)
{
    const sp_option *option = &launch->plan.option;
    sp_sink *script = sp_launch_draft(files, SP_FILE_LAUNCH_SH);
    if (definition != SP_OWN_DEFINITION) {
        if (strchr(launch->options.cluster_folder, ':'))
            return SP_REFUSE(err, "%s: a folder with a colon cannot be on PYTHONPATH",
                             launch->options.cluster_folder);
        sp_write_torchtitan_model(sp_launch_draft(files, SP_FILE_TITAN_MODEL), launch->job, definition,
                                  launch->options.model_family);
        sp_write_text(script, "export PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH}\n");
    }
    if (launch->plan.frame.pp > 1)
        write_stages(sp_launch_draft(files, SP_FILE_TITAN_PIPELINE), launch);
    if (sp_is_ascend(&launch->job->cluster) && !is_npu(launch))
        sp_note(launch->notes, SP_WARNING,
                "on Ascend, torchtitan needs its plug-in: use --framework torchtitan-npu");

    sp_begin_arguments(script);
    sp_argument(script, "-m %s", is_npu(launch) ? "torchtitan_npu.entry" : "torchtitan.train");
    if (is_npu(launch))
        sp_argument(script, "--job.custom_config_module torchtitan_npu.config.custom_config");
    write_model(script, launch, definition);
    write_training(script, launch);
    write_parallelism(script, launch);
    sp_argument(script, "--activation_checkpoint.mode %s",
                option->recompute == SP_RECOMPUTE_SELECTIVE ? "selective"
                : option->recompute_layers > 0              ? "full"
                                                            : "none");
    if (option->recompute == SP_RECOMPUTE_SELECTIVE)
        sp_argument(script, "--activation_checkpoint.selective_ac_option op");
    write_switch(script, "compile", "enable", compiles(launch));
    if (compiles(launch) && !launch->job->impl.compile)
        sp_note(launch->notes, SP_WARNING, "torchtitan has async_tp only with compile, so compile is on too");
    write_converters(script, launch, definition);
    if (launch->job->impl.fp8)
        write_fp8(script, launch);
    sp_argument(script, "--comm.init_timeout_seconds %d", launch->options.connect_timeout_s);
    sp_end_arguments(script);
    return SP_OK;
}
