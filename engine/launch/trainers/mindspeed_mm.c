/* MindSpeed-MM's FSDP2 backend, on plain text. Keys: mindspeed_mm/fsdp/params/ and examples/qwen3_5/. */
#include "engine/launch/trainers/hf_model.h"
#include "engine/launch/trainers/trainer.h"

/* Its shard size already counts the context-parallel ranks, as fsdp does. */
static void write_parallel(sp_yaml *yaml, const sp_launch *launch, sp_definition definition)
{
    const sp_job *job = launch->job;
    const sp_plan *plan = &launch->plan;
    const sp_element_sizes sizes = sp_nearest_sizes(&job->impl, SP_FP32_BYTES);
    const char *experts = sp_has_experts(job) ? sp_hf_experts_pattern(definition) : NULL;
    const bool ring = plan->option.cp_style == SP_RING, tied = job->arch.tied_embeddings;
    sp_compare_sizes(launch, sizes);
    sp_compare_kernels(launch, false, false);
    sp_yaml_integer(yaml, "parallel.tensor_parallel_size", 1);
    sp_yaml_integer(yaml, "parallel.fully_shard_parallel_size", plan->fsdp);
    SP_YAML_LIST(yaml, "parallel.fsdp_plan.apply_modules", tied ? NULL : "model.embed_tokens",
                 "model.layers.{*}", experts, tied ? NULL : "lm_head");
    sp_yaml_bool(yaml, "parallel.fsdp_plan.reshard_after_forward", plan->option.reshard);
    sp_yaml_integer(yaml, "parallel.fsdp_plan.num_to_forward_prefetch", (long long)job->impl.prefetch_units);
    sp_yaml_integer(yaml, "parallel.fsdp_plan.num_to_backward_prefetch", (long long)job->impl.prefetch_units);
    sp_yaml_text(yaml, "parallel.fsdp_plan.param_dtype", sizes.allgather == SP_FP32_BYTES ? "fp32" : "bf16");
    sp_yaml_text(yaml, "parallel.fsdp_plan.reduce_dtype",
                 sizes.reduce_scatter == SP_FP32_BYTES ? "fp32" : "bf16");
    sp_yaml_bool(yaml, "parallel.fsdp_plan.cpu_offload", false);
    sp_yaml_integer(yaml, "parallel.ulysses_parallel_size", ring ? 1 : plan->frame.cp);
    sp_yaml_integer(yaml, "parallel.ring_attention_size", ring ? plan->frame.cp : 1);
    sp_yaml_integer(yaml, "parallel.expert_parallel_size", plan->frame.ep);
    if (!experts)
        return;
    sp_yaml_integer(yaml, "parallel.expert_fully_shard_parallel_size", plan->efsdp);
    SP_YAML_LIST(yaml, "parallel.ep_plan.apply_modules", experts);
    sp_yaml_text(yaml, "parallel.ep_plan.dispatcher", plan->option.dispatcher == SP_MC2 ? "mc2" : "alltoall");
}

static void write_data(sp_yaml_trainer *trainer, const sp_launch *launch)
{
    sp_yaml *yaml = &trainer->yaml;
    sp_yaml_text(yaml, "data.dataset_param.dataset_type", "huggingface");
    sp_yaml_text(yaml, "data.dataset_param.attr.formatting", "alpaca");
    sp_yaml_bool(yaml, "data.dataset_param.attr.pretrain", true);
    sp_yaml_text(yaml, "data.dataset_param.attr.prompt", "text");
    sp_yaml_text(yaml, "data.dataset_param.preprocess_parameters.model_name_or_path", trainer->tokenizer);
    sp_yaml_integer(yaml, "data.dataset_param.basic_parameters.cutoff_len", launch->job->seq_len);
    sp_yaml_text(yaml, "data.dataset_param.basic_parameters.template", "default");
    sp_yaml_bool(yaml, "data.dataset_param.basic_parameters.packing", true);
    sp_yaml_text(yaml, "data.dataset_param.basic_parameters.dataset", trainer->data);
    sp_yaml_text(yaml, "data.dataloader_param.dataloader_mode", "sampler");
    sp_yaml_text(yaml, "data.dataloader_param.sampler_type", "BaseRandomBatchSampler");
    sp_yaml_bool(yaml, "data.dataloader_param.drop_last", true);
    sp_yaml_text(yaml, "data.dataloader_param.collate_param.model_name", "llm_pretrain");
}

static void write_features(sp_yaml *yaml, const sp_launch *launch)
{
    const sp_option *option = &launch->plan.option;
    char recomputed[SP_PATTERN_SIZE];
    sp_recompute_pattern(launch, recomputed);
    sp_yaml_bool(yaml, "features.recompute", option->recompute_layers > 0);
    SP_YAML_LIST(yaml, "features.recompute_plan.apply_modules", recomputed);
    sp_yaml_bool(yaml, "features.enable_activation_offload", option->swap_activation);
    SP_YAML_LIST(yaml, "features.activation_offload_plan.apply_modules", "model.layers.{*}");
    sp_yaml_text(yaml, "features.loss_cfg.loss_type", option->loss_chunks > 1 ? "default" : "raw");
    sp_yaml_bool(yaml, "features.enable_chunk_loss", option->loss_chunks > 1);
    sp_yaml_text(yaml, "features.chunkloss_plan.apply_module", "lm_head");
    sp_yaml_integer(yaml, "features.chunkloss_plan.chunk_size", sp_loss_chunk_length(launch));
}

static void write_training(sp_yaml *yaml, const sp_launch *launch)
{
    const sp_impl *impl = &launch->job->impl;
    const char *adamw = launch->plan.option.swap_optimizer ? "adamw_swap" : "adamw";
    sp_yaml_integer(yaml, "training.micro_batch_size", launch->plan.option.micro_batch);
    sp_yaml_integer(yaml, "training.gradient_accumulation_steps", launch->micro_batches);
    sp_yaml_integer(yaml, "training.train_iters", launch->steps);
    sp_yaml_bool(yaml, "training.init_model_with_meta_device", true);
    sp_yaml_text(yaml, "training.optimizer", impl->muon ? "muon" : adamw);
    sp_yaml_bool(yaml, "training.adam_fused", !impl->foreach_optimizer);
    SP_YAML_LIST(yaml, "training.plugin", "mindspeed_mm/fsdp/data/datasets/huggingface");
    if (!impl->fp8)
        return;
    sp_yaml_text(yaml, "training.quantization_plan.quant_recipe", "mxfp8");
    sp_yaml_text(yaml, "training.quantization_plan.quant_format", "e4m3");
    SP_YAML_LIST(yaml, "training.quantization_plan.quant_apply_modules", "model.layers.{*}");
    sp_yaml_bool(yaml, "training.quantization_plan.enable_fsdp_low_precision_all_gather",
                 impl->allgather_bytes == 1);
    SP_YAML_LIST(yaml, "training.quantization_plan.converters", "quantize.linear.mx",
                 sp_has_experts(launch->job) ? "quantize.moe.mx" : NULL);
}

sp_status sp_write_mindspeed_mm(const sp_launch *launch, sp_definition definition, sp_launch_files *files,
                                sp_error *err)
{
    const sp_plan *plan = &launch->plan;
    sp_yaml_trainer trainer;
    sp_write_text(sp_launch_draft(files, SP_FILE_LAUNCH_SH), "export NON_MEGATRON=true\n");
    SP_TRY(sp_begin_yaml_trainer(launch, definition, "mindspeed_mm/fsdp/train/trainer.py", files, &trainer,
                                 err));
    write_parallel(&trainer.yaml, launch, definition);
    write_data(&trainer, launch);
    sp_yaml_text(&trainer.yaml, "model.model_name_or_path", trainer.model_folder);
    sp_yaml_bool(&trainer.yaml, "model.trust_remote_code", false);
    sp_yaml_text(&trainer.yaml, "model.attn_implementation", "flash_attention_2");
    write_features(&trainer.yaml, launch);
    write_training(&trainer.yaml, launch);
    if (plan->option.loss_chunks > 1 || plan->frame.ep > 1 || plan->frame.cp > 1)
        sp_note(
            launch->notes, SP_WARNING,
            "no model_id is set, so mindspeed-mm takes transformers' class; ep, cp and a chunked loss may "
            "need a class of its own, named in model.model_id and training.plugin");
    return SP_OK;
}
