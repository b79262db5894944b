#include "model/time/shape.h"

#include "model/time/time.h"

#include <assert.h>

static void add_matrix(sp_layer_shape *shape, double in_width, double out_width, sp_split split)
{
    assert(shape->n_matrices < SP_MAX_MATRICES);
    shape->matrices[shape->n_matrices++] = (sp_matrix){in_width, out_width, split};
}

static void add_mlp(sp_layer_shape *shape, double hidden, double width, bool gated)
{
    shape->mlp_width = width;
    if (width == 0)
        return;
    if (gated)
        add_matrix(shape, hidden, width, SP_BY_COLUMNS);
    add_matrix(shape, hidden, width, SP_BY_COLUMNS);
    add_matrix(shape, width, hidden, SP_BY_ROWS);
}

static void add_experts(sp_layer_shape *shape, double token_width, double width, bool gated)
{
    shape->expert_width = width;
    for (int i = gated ? 0 : 1; i < 2; i++)
        shape->expert_matrices[shape->n_expert_matrices++] = (sp_matrix){token_width, width, SP_BY_TOKENS};
    shape->expert_matrices[shape->n_expert_matrices++] = (sp_matrix){width, token_width, SP_BY_TOKENS};
}

static void add_attention(const sp_arch *arch, sp_layer_shape *shape)
{
    const bool latent = arch->kv_lora_rank > 0;
    const double hidden = arch->hidden, kv_heads = latent ? arch->heads : arch->kv_heads;
    shape->query_width = (double)arch->heads * arch->qk_width;
    shape->key_width = kv_heads * arch->qk_width;
    shape->value_width = kv_heads * arch->v_width;
    shape->output_width = (double)arch->heads * arch->v_width;

    const bool low_rank_query = latent && arch->q_lora_rank > 0;
    if (low_rank_query)
        add_matrix(shape, hidden, arch->q_lora_rank, SP_BY_TOKENS);
    add_matrix(shape, low_rank_query ? arch->q_lora_rank : hidden, shape->query_width, SP_BY_COLUMNS);
    if (latent) {
        add_matrix(shape, hidden, arch->kv_lora_rank + arch->qk_rope_dim, SP_BY_TOKENS);
        add_matrix(shape, arch->kv_lora_rank, kv_heads * (arch->qk_nope_dim + arch->v_width), SP_BY_COLUMNS);
    } else {
        add_matrix(shape, hidden, shape->key_width, SP_BY_COLUMNS);
        add_matrix(shape, hidden, shape->value_width, SP_BY_COLUMNS);
    }
    add_matrix(shape, shape->output_width, hidden, SP_BY_ROWS);
}

void sp_layer_shape_of(const sp_job *job, sp_unit kind, sp_layer_shape *shape)
{
    const sp_arch *arch = &job->arch;
    const double hidden = arch->hidden;
    *shape = (sp_layer_shape){0};
    if (!job->has_arch) {
        shape->query_width = shape->key_width = shape->value_width = shape->output_width = hidden;
        add_mlp(shape, hidden, job->totals.dense_params / (3 * hidden), true);
        if (kind == SP_MOE_LAYER)
            add_experts(shape, arch->dispatch_hidden,
                        job->totals.one_expert_params / (3.0 * arch->dispatch_hidden), true);
        return;
    }
    add_attention(arch, shape);
    if (kind == SP_DENSE_LAYER) {
        add_mlp(shape, hidden, arch->ffn_hidden, arch->gated_mlp);
        return;
    }
    const double shared_width = arch->shared_expert_hidden ? arch->shared_expert_hidden : arch->expert_hidden;
    add_matrix(shape, hidden, arch->experts, SP_BY_TOKENS);
    add_mlp(shape, hidden, arch->shared_experts * shared_width, arch->gated_mlp);
    add_experts(shape, hidden, arch->expert_hidden, arch->gated_mlp);
}

double sp_mean_keys(const sp_job *job)
{
    const sp_arch *arch = &job->arch;
    const double seq_len = job->seq_len, window = arch->sliding_window;
    if (window == 0 || window >= seq_len)
        return seq_len / 2;
    const double windowed_keys = arch->window_chunked ? window / 2 : window - window * window / (2 * seq_len);
    const double windowed_frac = sp_min((double)arch->window_layers / arch->layers, 1);
    return windowed_frac * windowed_keys + (1 - windowed_frac) * seq_len / 2;
}

static double product_flops(const sp_matrix *matrices, int count)
{
    double flops = 0;
    for (int i = 0; i < count; i++)
        flops += 2 * matrices[i].in_width * matrices[i].out_width;
    return flops;
}

double sp_model_flops_per_token(const sp_job *job)
{
    const sp_arch *arch = &job->arch;
    const double hidden = arch->hidden;
    double forward_flops =
        2 * hidden * (arch->vocab * (1.0 + arch->mtp_layers) + 2 * hidden * arch->mtp_layers);
    for (int kind = 0; kind < SP_N_KINDS; kind++) {
        if (job->params.n_layers[kind] == 0)
            continue;
        sp_layer_shape shape;
        sp_layer_shape_of(job, (sp_unit)kind, &shape);
        const double layer_flops =
            product_flops(shape.matrices, shape.n_matrices) +
            arch->topk * product_flops(shape.expert_matrices, shape.n_expert_matrices) +
            sp_mean_keys(job) * sp_score_flops(&shape);
        forward_flops += job->params.n_layers[kind] * layer_flops;
    }
    return 3 * forward_flops;
}
