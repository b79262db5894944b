#include "model/time/shape.h"

#include "model/time/time.h"

void sp_layer_shape_of(const sp_job *job, sp_unit kind, sp_layer_shape *shape)
{
    const sp_arch *arch = &job->arch;
    const double hidden = arch->hidden;
    const bool routes = kind == SP_MOE_LAYER;
    if (!job->has_arch) {
        *shape = (sp_layer_shape){
            .query_width = hidden,
            .key_width = hidden,
            .value_width = hidden,
            .output_width = hidden,
            .mlp_width = job->totals.dense_params / (3 * hidden),
            .expert_width = routes ? job->totals.one_expert_params / (3.0 * arch->dispatch_hidden) : 0,
        };
        sp_add_mlp_matrices(hidden, shape->mlp_width, true, &shape->common);
        sp_add_mlp_matrices(arch->dispatch_hidden, shape->expert_width, true, &shape->expert);
        return;
    }
    *shape = (sp_layer_shape){
        .router = {routes ? arch->experts : 0, hidden, SP_UNSPLIT},
        .query_width = (double)arch->heads * arch->qk_width,
        .key_width = (double)arch->kv_heads * arch->qk_width,
        .value_width = (double)arch->kv_heads * arch->v_width,
        .output_width = (double)arch->heads * arch->v_width,
        .mlp_width = sp_common_mlp_width(arch, kind),
        .expert_width = routes ? arch->expert_hidden : 0,
    };
    sp_layer_matrices(arch, kind, &shape->common);
    sp_add_mlp_matrices(hidden, shape->expert_width, arch->gated_mlp, &shape->expert);
}

double sp_mean_keys(const sp_job *job)
{
    const sp_arch *arch = &job->arch;
    const double seq_len = job->seq_len, window = arch->sliding_window;
    if (!sp_window_matters(job))
        return seq_len / 2;
    const double windowed_keys = arch->window_chunked ? window / 2 : window - window * window / (2 * seq_len);
    const double windowed_frac = sp_min((double)arch->window_layers / arch->layers, 1);
    return windowed_frac * windowed_keys + (1 - windowed_frac) * seq_len / 2;
}

static double all_params(const sp_matrices *matrices)
{
    double params = 0;
    for (int i = 0; i < matrices->count; i++)
        params += sp_matrix_params(&matrices->items[i], 1);
    return params;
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
        const double active_params = all_params(&shape.common) + sp_matrix_params(&shape.router, 1) +
                                     arch->topk * all_params(&shape.expert);
        const double layer_flops = 2 * active_params + sp_mean_keys(job) * sp_score_flops(&shape);
        forward_flops += job->params.n_layers[kind] * layer_flops;
    }
    return 3 * forward_flops;
}
