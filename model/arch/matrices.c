#include "model/arch/matrices.h"

#include <math.h>

static void add(sp_matrices *matrices, sp_matrix matrix)
{
    matrices->items[matrices->count++] = matrix;
}

static void add_attention(const sp_arch *arch, sp_matrices *matrices)
{
    const double hidden = arch->hidden, heads = arch->heads;
    const bool low_rank_queries = arch->kv_lora_rank && arch->q_lora_rank;
    if (low_rank_queries)
        add(matrices, (sp_matrix){arch->q_lora_rank, hidden, SP_UNSPLIT});
    add(matrices,
        (sp_matrix){heads * arch->qk_width, low_rank_queries ? arch->q_lora_rank : hidden, SP_SPLIT_OUTPUTS});
    if (arch->kv_lora_rank) {
        add(matrices, (sp_matrix){arch->kv_lora_rank + arch->qk_rope_dim, hidden, SP_UNSPLIT});
        add(matrices,
            (sp_matrix){heads * (arch->qk_nope_dim + arch->v_width), arch->kv_lora_rank, SP_SPLIT_OUTPUTS});
    } else {
        add(matrices, (sp_matrix){(double)arch->kv_heads * arch->qk_width, hidden, SP_SPLIT_OUTPUTS});
        add(matrices, (sp_matrix){(double)arch->kv_heads * arch->v_width, hidden, SP_SPLIT_OUTPUTS});
    }
    add(matrices, (sp_matrix){hidden, heads * arch->v_width, SP_SPLIT_INPUTS});
}

void sp_add_mlp_matrices(double token_width, double inner_width, bool gated, sp_matrices *matrices)
{
    if (inner_width == 0)
        return;
    if (gated)
        add(matrices, (sp_matrix){inner_width, token_width, SP_SPLIT_OUTPUTS});
    add(matrices, (sp_matrix){inner_width, token_width, SP_SPLIT_OUTPUTS});
    add(matrices, (sp_matrix){token_width, inner_width, SP_SPLIT_INPUTS});
}

void sp_layer_matrices(const sp_arch *arch, sp_unit kind, sp_matrices *matrices)
{
    matrices->count = 0;
    add_attention(arch, matrices);
    matrices->n_attention = matrices->count;
    sp_add_mlp_matrices(arch->hidden, sp_common_mlp_width(arch, kind), arch->gated_mlp, matrices);
}

double sp_matrix_params(const sp_matrix *matrix, int tp)
{
    return matrix->outputs * matrix->inputs / (matrix->tp_split == SP_UNSPLIT ? 1 : tp);
}

static double padding_params(sp_matrix matrix, int tp, int fsdp)
{
    const double rows = matrix.outputs / (matrix.tp_split == SP_SPLIT_OUTPUTS ? tp : 1);
    const double columns = matrix.inputs / (matrix.tp_split == SP_SPLIT_INPUTS ? tp : 1);
    return (ceil(rows / fsdp) * fsdp - rows) * columns;
}

double sp_padding_params(const sp_arch *arch, sp_unit unit, int tp, int fsdp)
{
    if (unit >= SP_N_KINDS)
        return padding_params((sp_matrix){arch->vocab, arch->hidden, SP_SPLIT_OUTPUTS}, tp, fsdp);
    sp_matrices matrices;
    sp_layer_matrices(arch, unit, &matrices);
    const sp_matrix router = {unit == SP_MOE_LAYER ? arch->experts : 0, arch->hidden, SP_UNSPLIT};
    double params = padding_params(router, tp, fsdp);
    for (int i = 0; i < matrices.count; i++)
        params += padding_params(matrices.items[i], tp, fsdp);
    return params;
}
