/* MindSpeed-LLM's FSDP2 backend. Keys: mindspeed_llm/fsdp2/utils/arguments.py and examples/fsdp2/. */
#include "engine/launch/trainers/hf_model.h"
#include "engine/launch/trainers/trainer.h"

static void write_model(sp_yaml_trainer *trainer, const sp_launch *launch, sp_definition definition)
{
    sp_yaml *yaml = &trainer->yaml;
    const sp_job *job = launch->job;
    /* Without a model_id the class comes from transformers, which has no chunked loss. */
    if (definition == SP_HF_QWEN3 || definition == SP_HF_QWEN3_MOE || definition == SP_HF_GPT_OSS)
        sp_yaml_text(yaml, "model.model_id", sp_definition_name(definition));
    else if (launch->plan.option.loss_chunks > 1 || launch->plan.frame.ep > 1 || launch->plan.frame.cp > 1)
        sp_note(
            launch->notes, SP_WARNING,
            "no model_id is set, so mindspeed-llm takes transformers' class; ep, cp and a chunked loss may "
            "need one from its own model_registry.py");
    sp_yaml_text(yaml, "model.model_name_or_path", trainer->model_folder);
    sp_yaml_text(yaml, "model.tokenizer_name_or_path", trainer->tokenizer);
    sp_yaml_bool(yaml, "model.trust_remote_code", false);
    sp_yaml_bool(yaml, "model.train_from_scratch", true);
    sp_yaml_bool(yaml, "model.init_model_with_meta_device", true);
    if (job->impl.fp8) {
        sp_yaml_text(yaml, "model.quant_recipe_name", "mxfp8");
        SP_YAML_LIST(yaml, "model.quant_converters", "quantize.linear.mx",
                     sp_has_experts(job) ? "quantize.moe.mx" : NULL);
        sp_yaml_bool(yaml, "model.enable_fsdp_low_precision_all_gather", job->impl.allgather_bytes == 1);
    }
}

static void write_experts(sp_yaml *yaml, const sp_launch *launch, sp_definition definition)
{
    const sp_plan *plan = &launch->plan;
    sp_yaml_integer(yaml, "parallel.ep_size", plan->frame.ep);
    sp_yaml_integer(yaml, "parallel.ep_fsdp_size", plan->efsdp);
    if (!sp_has_experts(launch->job))
        return;
    const bool whole_experts = plan->frame.ep * plan->efsdp <= launch->job->arch.experts;
    SP_YAML_LIST(yaml, "parallel.ep_modules", sp_hf_experts_pattern(definition));
    SP_YAML_LIST(yaml, "parallel.ep_fsdp_modules", sp_hf_experts_pattern(definition));
    sp_yaml_text(yaml, "parallel.efsdp_shard_placement_fn",
                 whole_experts ? "shard_by_dim_0" : "shard_by_dim_1");
    sp_yaml_text(yaml, "parallel.ep_dispatcher", plan->option.dispatcher == SP_MC2 ? "mc2" : "eager");
}

static void write_parallel(sp_yaml *yaml, const sp_launch *launch, sp_definition definition)
{
    const sp_plan *plan = &launch->plan;
    const sp_element_sizes sizes = sp_nearest_sizes(&launch->job->impl, SP_FP32_BYTES);
    char recomputed[SP_PATTERN_SIZE];
    sp_recompute_pattern(launch, recomputed);
    sp_compare_sizes(launch, sizes);
    sp_compare_kernels(launch, false, false);
    sp_yaml_integer(yaml, "parallel.fsdp_size", plan->fsdp);
    SP_YAML_LIST(yaml, "parallel.fsdp_modules", "model.layers.{*}",
                 launch->job->arch.tied_embeddings ? NULL : "model.embed_tokens",
                 launch->job->arch.tied_embeddings ? NULL : "lm_head");
    sp_yaml_bool(yaml, "parallel.reshard_after_forward", plan->option.reshard);
    sp_yaml_integer(yaml, "parallel.num_to_forward_prefetch", (long long)launch->job->impl.prefetch_units);
    sp_yaml_integer(yaml, "parallel.num_to_backward_prefetch", (long long)launch->job->impl.prefetch_units);
    sp_yaml_text(yaml, "parallel.param_dtype", sizes.allgather == SP_FP32_BYTES ? "fp32" : "bf16");
    sp_yaml_text(yaml, "parallel.reduce_dtype", sizes.reduce_scatter == SP_FP32_BYTES ? "fp32" : "bf16");
    sp_yaml_integer(yaml, "parallel.tp_size", 1);
    sp_yaml_integer(yaml, "parallel.cp_size", plan->frame.cp);
    sp_yaml_text(yaml, "parallel.cp_type",
                 plan->frame.cp > 1 && plan->option.cp_style == SP_RING ? "ring" : "ulysses");
    write_experts(yaml, launch, definition);
    sp_yaml_bool(yaml, "parallel.recompute", plan->option.recompute_layers > 0);
    SP_YAML_LIST(yaml, "parallel.recompute_modules", recomputed);
}

sp_status sp_write_mindspeed_llm(const sp_launch *launch, sp_definition definition, sp_launch_files *files,
                                 sp_error *err)
{
    const sp_job *job = launch->job;
    sp_yaml_trainer trainer;
    sp_yaml *yaml = &trainer.yaml;
    sp_write_text(sp_launch_draft(files, SP_FILE_LAUNCH_SH), "export TRAINING_BACKEND=mindspeed_fsdp\n");
    SP_TRY(sp_begin_yaml_trainer(launch, definition, "train_fsdp2.py", files, &trainer, err));
    write_model(&trainer, launch, definition);

    sp_yaml_text(yaml, "data.dataset.file_name", trainer.data);
    sp_yaml_text(yaml, "data.data_manager_type", "mg");
    sp_yaml_integer(yaml, "data.cutoff_len", job->seq_len);
    write_parallel(yaml, launch, definition);

    sp_yaml_text(yaml, "training.stage", "pt");
    sp_yaml_integer(yaml, "training.per_device_train_batch_size", launch->plan.option.micro_batch);
    sp_yaml_integer(yaml, "training.gradient_accumulation_steps", launch->micro_batches);
    sp_yaml_integer(yaml, "training.max_steps", launch->steps);
    sp_yaml_text(yaml, "training.optimizer", job->impl.muon ? "muon" : "adamw");
    sp_yaml_bool(yaml, "training.dataloader_drop_last", true);
    sp_yaml_text(yaml, "training.output_dir", "./output");

    sp_yaml_bool(yaml, "optimization.use_flash_attn", true);
    sp_yaml_bool(yaml, "optimization.use_fused_rmsnorm", job->impl.fused_norm);
    sp_yaml_bool(yaml, "optimization.use_fused_rotary_pos_emb", true);
    sp_yaml_bool(yaml, "optimization.moe_grouped_gemm", sp_has_experts(job));
    if (launch->plan.option.loss_chunks > 1)
        sp_yaml_integer(yaml, "optimization.chunk_loss_size", sp_loss_chunk_length(launch));
    return SP_OK;
}
