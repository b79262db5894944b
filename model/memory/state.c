/* A side's ledger: weights and optimizer state, and then what FSDP or a distributed optimizer adds. */
#include "model/arch/matrices.h"
#include "model/memory/fsdp.h"
#include "model/mesh/groups.h"

/* Swapped state passes through the card in 16 slices (the default of swap_optimizer_times in torchtitan-npu
 * and MindSpeed). One is updated while the next arrives. */
static const double swap_window_frac = 2.0 / 16;

/* Newton-Schulz holds a whole bf16 matrix, its next iterate and a Gram matrix that is no larger. */
enum { MUON_MATRICES = 3 };

static void size_units(sp_shard *shard)
{
    const sp_job *job = shard->job;
    const int *count = shard->stage->count;
    const bool is_dense = shard->side == SP_DENSE_SIDE;
    const bool shares_matrix = is_dense && job->arch.tied_embeddings && count[SP_EMBEDDING] && count[SP_HEAD];
    for (sp_unit unit = 0; unit < SP_N_UNITS; unit++) {
        if (count[unit] == 0)
            continue;
        double params = sp_local_params(job, shard->frame, shard->side, unit);
        /* Megatron shards flat buffers, which need no padding. */
        if (unit == SP_HEAD && shares_matrix)
            params -= job->params.tied_params / shard->frame->tp;
        else if (is_dense && !sp_is_megatron(job))
            params += sp_padding_params(&job->arch, unit, shard->frame->tp, shard->degree);
        shard->params[unit] = params;
        shard->stage_params += count[unit] * params;
    }
}

static void hold_always(const sp_job *job, sp_ledger *ledger, sp_term term, double bytes)
{
    const int n_moments = sp_moment_count(job);
    for (int moment = 0; moment < n_moments; moment++)
        sp_hold(ledger, moment, term, bytes);
}

static double layers_params(const sp_shard *shard)
{
    return shard->stage_params - shard->params[SP_EMBEDDING] - shard->params[SP_HEAD];
}

static double largest_layer_params(const sp_shard *shard)
{
    return sp_max(shard->params[SP_DENSE_LAYER], shard->params[SP_MOE_LAYER]);
}

/* Megatron computes with bf16 weights, and keeps wider ones as part of the optimizer's state. */
static double master_bytes_per_param(const sp_job *job)
{
    return sp_is_megatron(job) && job->impl.param_bytes > SP_BF16_BYTES ? job->impl.param_bytes : 0;
}

double sp_optimizer_state_bytes(const sp_job *job, double params, double matrix_params)
{
    if (job->accounting == SP_SHEET)
        return params * job->impl.optimizer_bytes;
    const double moments_params = params - (job->impl.muon ? matrix_params / 2 : 0);
    return moments_params * job->impl.optimizer_bytes + params * master_bytes_per_param(job);
}

static double update_temporary_bytes(const sp_shard *shard, double n_sharers)
{
    const sp_impl *impl = &shard->job->impl;
    const double foreach_bytes =
        impl->foreach_optimizer ? shard->stage_params / n_sharers * impl->param_bytes : 0;
    const double matrix_params = largest_layer_params(shard) / sp_mlp_matrices(&shard->job->arch);
    return foreach_bytes + (impl->muon ? MUON_MATRICES * matrix_params * SP_BF16_BYTES : 0);
}

static void hold_optimizer(const sp_shard *shard, double n_sharers, sp_ledger *ledger)
{
    const sp_job *job = shard->job;
    const double state_bytes =
        sp_optimizer_state_bytes(job, shard->stage_params, layers_params(shard)) / n_sharers;
    sp_hold(ledger, SP_AT_OPTIMIZER, SP_TERM_TEMPORARY, update_temporary_bytes(shard, n_sharers));
    if (!shard->mode.swap_optimizer) {
        hold_always(job, ledger, SP_TERM_OPTIMIZER, state_bytes);
        return;
    }
    /* The resident part is one figure for the card, so the dense side carries it. */
    hold_always(job, ledger, SP_TERM_OPTIMIZER,
                shard->side == SP_DENSE_SIDE ? job->impl.swap_optimizer_resident_bytes : 0);
    sp_hold(ledger, SP_AT_OPTIMIZER, SP_TERM_OPTIMIZER, state_bytes * swap_window_frac);
    ledger->host_bytes += state_bytes;
}

/* fp8 products need each weight as it is and transposed, a byte each. Transformer Engine keeps both for every
 * layer over a step's micro-batches; with FSDP they are cast for one layer at a time. */
static double fp8_copies_bytes(const sp_shard *shard)
{
    const double params = shard->frame->zero1 ? layers_params(shard) : largest_layer_params(shard);
    return shard->job->impl.fp8 ? 2 * params : 0;
}

/* The distributed optimizer (ZeRO-1; Rajbhandari et al., 2020) reduces and gathers in place, in standing
 * buffers. Transformer Engine gives autograd a placeholder for each gradient that it adds there, and keeps
 * one of each shape. The embedding's gradient is made whole before it is added. */
static void hold_zero1(const sp_shard *shard, sp_ledger *ledger)
{
    const sp_job *job = shard->job;
    const double local_experts = sp_max((double)job->arch.experts / shard->frame->ep, 1);
    const double placeholder_params =
        largest_layer_params(shard) / (shard->side == SP_EXPERT_SIDE ? local_experts : 1);
    hold_always(job, ledger, SP_TERM_GRADS, shard->stage_params * job->impl.grad_bytes);
    hold_always(job, ledger, SP_TERM_TEMP_GRAD, placeholder_params * SP_BF16_BYTES);
    /* Its block stays in the allocator's cache for the next micro-batch. */
    const double embedding_bytes = shard->params[SP_EMBEDDING] * SP_BF16_BYTES;
    sp_hold(ledger, SP_AT_EMBEDDING, SP_TERM_TEMP_GRAD, embedding_bytes);
    for (int moment = 0; moment < sp_moment_count(job); moment++)
        ledger->bytes[moment] += moment == SP_AT_EMBEDDING ? 0 : embedding_bytes;
}

void sp_phases_side_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                           int degree, sp_state_mode mode, sp_ledger *ledger)
{
    sp_shard shard = {
        .job = job, .frame = frame, .stage = stage, .side = side, .degree = degree, .mode = mode};
    size_units(&shard);
    if (shard.stage_params == 0)
        return;
    const double weight_bytes = master_bytes_per_param(job) > 0 ? SP_BF16_BYTES : job->impl.param_bytes;
    hold_always(job, ledger, SP_TERM_WEIGHTS, shard.stage_params / degree * weight_bytes);
    hold_always(job, ledger, SP_TERM_PREFETCH, fp8_copies_bytes(&shard));
    hold_optimizer(&shard, frame->zero1 ? sp_copy_group(job, frame, side, degree).size : degree, ledger);
    if (frame->zero1)
        hold_zero1(&shard, ledger);
    else
        sp_fsdp_ledger(&shard, ledger);
}
