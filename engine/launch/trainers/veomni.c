/* VeOmni. Keys: veomni/arguments/arguments_types.py. It derives efsdp, as dp_shard x ulysses / ep. */
#include "engine/launch/trainers/trainer.h"

static void write_kernels(sp_yaml *yaml, const sp_launch *launch)
{
    const sp_job *job = launch->job;
    const bool ascend = sp_is_ascend(&job->cluster), chunked = launch->plan.option.loss_chunks > 1;
    const char *fused = ascend ? "npu" : "liger_kernel";
    sp_yaml_text(yaml, "model.ops_implementation.attn_implementation", "flash_attention_2");
    sp_yaml_text(yaml, "model.ops_implementation.moe_implementation", ascend ? "fused_npu" : "fused_triton");
    sp_yaml_text(yaml, "model.ops_implementation.rms_norm_implementation",
                 job->impl.fused_norm ? fused : "eager");
    sp_yaml_text(yaml, "model.ops_implementation.rotary_pos_emb_implementation", fused);
    sp_yaml_text(yaml, "model.ops_implementation.swiglu_mlp_implementation",
                 job->impl.fused_mlp && !ascend ? fused : "eager");
    sp_yaml_text(yaml, "model.ops_implementation.cross_entropy_loss_implementation",
                 chunked ? "chunk_loss" : "eager");
    sp_compare_kernels(launch, !ascend, false);
}

static void write_accelerator(sp_yaml *yaml, const sp_launch *launch)
{
    const sp_plan *plan = &launch->plan;
    const sp_element_sizes sizes = sp_nearest_sizes(&launch->job->impl, SP_FP32_BYTES);
    sp_compare_sizes(launch, sizes);
    sp_yaml_integer(yaml, "train.accelerator.dp_replicate_size", plan->frame.cards / plan->fsdp);
    sp_yaml_integer(yaml, "train.accelerator.dp_shard_size", plan->fsdp / plan->frame.cp);
    sp_yaml_integer(yaml, "train.accelerator.ulysses_size", plan->frame.cp);
    sp_yaml_integer(yaml, "train.accelerator.ep_size", plan->frame.ep);
    sp_yaml_bool(yaml, "train.accelerator.ep_outside", false);
    sp_yaml_integer(yaml, "train.accelerator.tp_size", 1);
    sp_yaml_integer(yaml, "train.accelerator.pp_size", 1);
    sp_yaml_integer(yaml, "train.accelerator.cp_size", 1);
    sp_yaml_text(yaml, "train.accelerator.fsdp_config.fsdp_mode", "fsdp2");
    sp_yaml_bool(yaml, "train.accelerator.fsdp_config.reshard_after_forward", plan->option.reshard);
    sp_yaml_bool(yaml, "train.accelerator.fsdp_config.forward_prefetch",
                 launch->job->impl.prefetch_units > 0);
    sp_yaml_bool(yaml, "train.accelerator.fsdp_config.offload", false);
    sp_yaml_bool(yaml, "train.accelerator.fsdp_config.mixed_precision.enable", true);
    sp_yaml_text(yaml, "train.accelerator.fsdp_config.mixed_precision.param_dtype",
                 sizes.allgather == SP_FP32_BYTES ? "float32" : "bfloat16");
    sp_yaml_text(yaml, "train.accelerator.fsdp_config.mixed_precision.reduce_dtype",
                 sizes.reduce_scatter == SP_FP32_BYTES ? "float32" : "bfloat16");
    sp_yaml_bool(yaml, "train.accelerator.offload_config.enable_activation", plan->option.swap_activation);
    sp_yaml_integer(yaml, "train.accelerator.offload_config.activation_gpu_limit",
                    (long long)(launch->job->impl.swap_activation_resident_bytes / SP_GIB));
}

sp_status sp_write_veomni(const sp_launch *launch, sp_definition definition, sp_launch_files *files,
                          sp_error *err)
{
    const sp_job *job = launch->job;
    sp_yaml_trainer trainer;
    sp_yaml *yaml = &trainer.yaml;
    SP_TRY(sp_begin_yaml_trainer(launch, definition, "tasks/train_text.py", files, &trainer, err));
    sp_yaml_text(yaml, "model.config_path", trainer.model_folder);
    sp_yaml_text(yaml, "model.tokenizer_path", trainer.tokenizer);
    write_kernels(yaml, launch);
    if (launch->plan.frame.ep > 1 && definition != SP_HF_QWEN3_MOE && definition != SP_HF_DEEPSEEK_V3)
        sp_note(launch->notes, SP_WARNING,
                "ep needs a parallel plan in veomni's own class for this model; "
                "check that it has one");

    sp_yaml_text(yaml, "data.train_path", trainer.data);
    sp_yaml_text(yaml, "data.data_type", "plaintext");
    sp_yaml_text(yaml, "data.text_keys", "text");
    sp_yaml_integer(yaml, "data.max_seq_len", job->seq_len);
    sp_yaml_integer(yaml, "data.train_size", launch->steps * launch->global_batch * job->seq_len);

    sp_yaml_integer(yaml, "train.micro_batch_size", launch->plan.option.micro_batch);
    sp_yaml_integer(yaml, "train.global_batch_size", launch->global_batch);
    /* Together these fill every micro-batch to micro_batch_size x max_seq_len tokens, as planned. */
    sp_yaml_bool(yaml, "train.dyn_bsz", true);
    sp_yaml_bool(yaml, "train.pad_to_length", true);
    sp_yaml_integer(yaml, "train.max_steps", launch->steps);
    sp_yaml_text(yaml, "train.init_device", "meta");
    sp_yaml_text(yaml, "train.optimizer.type", job->impl.muon ? "muon" : "adamw");
    sp_yaml_bool(yaml, "train.gradient_checkpointing.enable", launch->plan.option.recompute_layers > 0);
    sp_yaml_bool(yaml, "train.torch_compile.enable", job->impl.compile);
    write_accelerator(yaml, launch);
    return SP_OK;
}
