/* Fields: torchtitan/models/NAME/model/args.py, and MoEArgs in torchtitan/models/moe/moe.py. */
#include "engine/launch/trainers/torchtitan_model.h"

#include <string.h>

static void field(sp_sink *sink, const char *name, int value)
{
    sp_print(sink, "    %s=%d,\n", name, value);
}

static void code_field(sp_sink *sink, const char *name, const char *code)
{
    sp_print(sink, "    %s=%s,\n", name, code);
}

/* The flavor whose RoPE, norm and router constants are kept. */
static const char *stock_flavor(const sp_arch *arch, sp_definition definition, const char *family)
{
    switch (definition) {
    case SP_TITAN_QWEN3:
        return arch->experts > 0 ? "30B-A3B" : "8B";
    case SP_TITAN_DEEPSEEK_V3:
        return strcmp(family, "deepseek_v2") != 0 && sp_routes_in_groups(arch) ? "671B" : "16B";
    case SP_TITAN_GPT_OSS:
        return "20b";
    case SP_TITAN_LLAMA4:
        return "17bx16e_irope";
    default:
        return "8B";
    }
}

/* The Llamas have no field for the MLP's width: they take 8/3 x dim x ffn_dim_multiplier and round it up to a
 * multiple. Aiming half a multiple short keeps that exact. */
static void write_llama_width(sp_sink *sink, const sp_arch *arch, int multiple, int multiples)
{
    sp_print(sink,
             "    # The width is 8/3 x dim x ffn_dim_multiplier, rounded up to a multiple of multiple_of.\n"
             "    ffn_dim_multiplier=%d.5 * %d * 3 / (8 * %d),\n",
             multiples - 1, multiple, arch->hidden);
    field(sink, "multiple_of", multiple);
}

static void write_llama4(sp_sink *sink, const sp_arch *arch)
{
    const int full_layers = arch->layers - arch->window_layers;
    write_llama_width(sink, arch, arch->expert_hidden, arch->topk + 1);
    code_field(sink, "auto_scale_hidden_dim", "True");
    field(sink, "interleave_moe_layer_step", sp_leading_dense_layers(arch) + 1);
    if (arch->sliding_window == 0) {
        code_field(sink, "every_n_layers_nope", "None");
        return;
    }
    field(sink, "every_n_layers_nope", full_layers > 0 ? arch->layers / full_layers : arch->layers + 1);
    field(sink, "fixed_attn_block_size", arch->sliding_window);
}

static void write_deepseek(sp_sink *sink, const sp_arch *arch)
{
    field(sink, "inter_dim", arch->ffn_hidden);
    field(sink, "n_dense_layers", sp_leading_dense_layers(arch));
    field(sink, "q_lora_rank", arch->q_lora_rank);
    field(sink, "kv_lora_rank", arch->kv_lora_rank);
    field(sink, "qk_nope_head_dim", arch->qk_nope_dim);
    field(sink, "qk_rope_head_dim", arch->qk_rope_dim);
    field(sink, "v_head_dim", arch->v_width);
}

static void write_qwen3(sp_sink *sink, const sp_arch *arch)
{
    field(sink, "head_dim", arch->head_dim);
    field(sink, "hidden_dim", arch->ffn_hidden);
    code_field(sink, "qk_norm", arch->qk_norm ? "True" : "False");
    code_field(sink, "enable_weight_tying", arch->tied_embeddings ? "True" : "False");
    code_field(sink, "moe_enabled", arch->experts > 0 ? "True" : "False");
}

static void write_fields(sp_sink *sink, const sp_job *job, sp_definition definition)
{
    const sp_arch *arch = &job->arch;
    field(sink, "n_layers", arch->layers);
    field(sink, "dim", arch->hidden);
    field(sink, "vocab_size", arch->vocab);
    field(sink, "max_seq_len", job->seq_len);
    field(sink, "n_heads", arch->heads);
    if (definition == SP_TITAN_DEEPSEEK_V3)
        write_deepseek(sink, arch);
    else
        field(sink, "n_kv_heads", arch->kv_heads);
    if (definition == SP_TITAN_LLAMA3)
        write_llama_width(sink, arch, arch->ffn_hidden, 1);
    if (definition == SP_TITAN_QWEN3)
        write_qwen3(sink, arch);
    if (definition == SP_TITAN_LLAMA4)
        write_llama4(sink, arch);
    if (definition == SP_TITAN_GPT_OSS) {
        field(sink, "head_dim", arch->head_dim);
        field(sink, "sliding_window_size", arch->sliding_window > 0 ? arch->sliding_window : job->seq_len);
    } else if (definition != SP_TITAN_LLAMA4 || arch->sliding_window == 0) {
        /* Context parallelism needs these; windows need the stock flavor's FlexAttention. */
        code_field(sink, "attn_type", "\"sdpa\"");
        code_field(sink, "attn_mask_type", "\"causal\"");
    }
    if (arch->experts == 0)
        return;
    if (definition != SP_TITAN_LLAMA4)
        field(sink, "moe_inter_dim", arch->expert_hidden);
    sp_print(sink, "    moe_args=replace(stock.moe_args, num_experts=%d, top_k=%d, num_shared_experts=%d),\n",
             arch->experts, arch->topk, sp_shared_width(arch) / arch->expert_hidden);
}

void sp_write_torchtitan_model(sp_sink *sink, const sp_job *job, sp_definition definition, const char *family)
{
    const char *name = sp_definition_name(definition);
    sp_print(sink,
             "\"\"\"The planned model, of %.0f parameters, for torchtitan 0.2.2.\n\n"
             "Every dimension is set here. RoPE, norm and router constants are the stock flavor's.\n"
             "\"\"\"\n"
             "from dataclasses import replace\n\n"
             "from torchtitan.distributed.pipeline_parallel import pipeline_llm\n"
             "from torchtitan.protocols.train_spec import get_train_spec, register_train_spec\n\n"
             "spec = get_train_spec(\"%s\")\n"
             "stock = spec.model_args[\"%s\"]\n"
             "planned = replace(\n"
             "    stock,\n",
             job->params.total_params, name, stock_flavor(&job->arch, definition, family));
    write_fields(sink, job, definition);
    sp_print(sink,
             ")\n"
             "register_train_spec(\n"
             "    \"%s\",\n"
             "    replace(spec, model_args={\"" SP_TITAN_FLAVOR "\": planned}, "
             "pipelining_fn=spec.pipelining_fn or pipeline_llm),\n"
             ")\n",
             name);
}
