#include "model/memory/state.h"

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
    const bool shares_matrix = is_dense && job->stack.tied_embeddings && shard->frame->pp == 1;
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        if (count[unit] == 0)
            continue;
        double params = sp_local_params(job, shard->frame, shard->side, unit);
        if (unit == SP_HEAD && shares_matrix)
            params -= job->stack.tied_params / shard->frame->tp;
        else if (is_dense && !sp_has_trait(job, SP_FLAT_BUFFERS))
            params += sp_padding_params(&job->stack, unit, shard->frame->tp, shard->degree);
        const double unsharded_params = is_dense ? job->stack.units[unit].unsharded_params : 0;
        params -= unsharded_params;
        shard->unsharded_params += count[unit] * unsharded_params;
        shard->params[unit] = params;
        shard->stage_params += count[unit] * params;
        if (unit >= SP_FIRST_KIND)
            shard->largest_layer_params = sp_max(shard->largest_layer_params, params);
    }
}

static void hold_always(const sp_shard *shard, sp_ledger *ledger, sp_term term, double bytes)
{
    sp_hold_always(ledger, shard->stage->n_moments, term, bytes);
}

static double layers_params(const sp_shard *shard)
{
    return shard->stage_params - shard->params[SP_EMBEDDING] - shard->params[SP_HEAD];
}

static double largest_matrix_params(const sp_shard *shard)
{
    const sp_stack *stack = &shard->job->stack;
    double largest = 0;
    for (int index = SP_FIRST_KIND; index < stack->n_units; index++) {
        const sp_op *ops = sp_unit_ops(stack, &stack->units[index]);
        for (int i = 0; shard->stage->count[index] > 0 && i < stack->units[index].n_ops; i++)
            largest = sp_max(
                largest, sp_side_params(sp_op_weights(&ops[i], stack->experts), shard->frame, shard->side));
    }
    return largest;
}

static double master_bytes_per_param(const sp_job *job)
{
    return sp_has_trait(job, SP_MASTER_WEIGHTS) && job->impl.param_bytes > SP_BF16_BYTES
               ? job->impl.param_bytes
               : 0;
}

double sp_optimizer_state_bytes(const sp_job *job, double params, double matrix_params)
{
    const double moments_params = params - (job->impl.muon ? matrix_params / 2 : 0);
    return moments_params * job->impl.optimizer_bytes + params * master_bytes_per_param(job);
}

/* A bf16 weight is the upper half of its fp32 one, so only the lower half need be kept beside it. */
static double reused_bytes(const sp_shard *shard)
{
    const bool reuses = shard->frame->reuse_fp32_params && master_bytes_per_param(shard->job) > 0;
    return reuses ? shard->stage_params * SP_BF16_BYTES : 0;
}

/* The weights that compute reads. Under fp8_params the layers' are the narrow copies, which ZeRO-1 holds
 * anyway. */
static double working_weights_bytes(const sp_shard *shard)
{
    const sp_job *job = shard->job;
    if (master_bytes_per_param(job) == 0)
        return shard->stage_params / shard->degree * job->impl.param_bytes;
    const double narrow_params = shard->frame->fp8_params ? layers_params(shard) : 0;
    const double narrow_bytes =
        shard->frame->zero1 ? 0 : sp_gathered_bytes_per_param(job, shard->frame, SP_FIRST_KIND);
    return ((shard->stage_params - narrow_params) * SP_BF16_BYTES + narrow_params * narrow_bytes) /
           shard->degree;
}

static double update_temporary_bytes(const sp_shard *shard, double n_sharers)
{
    const sp_impl *impl = &shard->job->impl;
    const double foreach_bytes =
        impl->foreach_optimizer ? shard->stage_params / n_sharers * impl->param_bytes : 0;
    const double matrix_params = impl->muon ? largest_matrix_params(shard) : 0;
    return foreach_bytes + MUON_MATRICES * matrix_params * SP_BF16_BYTES;
}

static double optimizer_bytes(const sp_shard *shard, double n_sharers)
{
    return (sp_optimizer_state_bytes(shard->job, shard->stage_params, layers_params(shard)) -
            reused_bytes(shard)) /
           n_sharers;
}

static void hold_optimizer(const sp_shard *shard, double n_sharers, sp_ledger *ledger)
{
    const sp_job *job = shard->job;
    const double state_bytes = optimizer_bytes(shard, n_sharers);
    sp_hold(ledger, SP_AT_OPTIMIZER, SP_TERM_TEMPORARY, update_temporary_bytes(shard, n_sharers));
    if (!shard->mode.swap_optimizer) {
        hold_always(shard, ledger, SP_TERM_OPTIMIZER, state_bytes);
        return;
    }
    /* The resident part is one figure for the card, so the dense side carries it. */
    hold_always(shard, ledger, SP_TERM_OPTIMIZER,
                shard->side == SP_DENSE_SIDE ? job->impl.swap_optimizer_resident_bytes : 0);
    sp_hold(ledger, SP_AT_OPTIMIZER, SP_TERM_OPTIMIZER, state_bytes * swap_window_frac);
    ledger->host_bytes += state_bytes;
}

/* Narrow products need each weight as it is and transposed. Transformer Engine keeps both for every
 * layer over a step's micro-batches; with FSDP they are cast for one layer at a time. */
static double fp8_copies_bytes(const sp_shard *shard)
{
    const double params = shard->frame->zero1 ? layers_params(shard) : shard->largest_layer_params;
    return sp_is_narrow(shard->job) ? 2 * sp_value_bytes(shard->job->impl.precision) * params : 0;
}

/* Transformer Engine gives autograd a placeholder for each gradient that it adds in place, and keeps one of
 * each shape. */
static double placeholder_bytes(const sp_shard *shard)
{
    const double local_experts = sp_max((double)shard->job->stack.experts / shard->frame->ep, 1);
    return shard->largest_layer_params / (shard->side == SP_EXPERT_SIDE ? local_experts : 1) * SP_BF16_BYTES;
}

/* The distributed optimizer (ZeRO-1; Rajbhandari et al., 2020) reduces and gathers in place, in standing
 * buffers. The embedding's gradient is made whole before it is added. */
static void hold_zero1(const sp_shard *shard, sp_ledger *ledger)
{
    hold_always(shard, ledger, SP_TERM_GRADS, shard->stage_params * shard->job->impl.grad_bytes);
    hold_always(shard, ledger, SP_TERM_TEMP_GRAD, placeholder_bytes(shard));
    /* Its block stays in the allocator's cache for the next micro-batch. */
    const double embedding_bytes = shard->params[SP_EMBEDDING] * SP_BF16_BYTES;
    sp_hold(ledger, SP_AT_EMBEDDING, SP_TERM_TEMP_GRAD, embedding_bytes);
    for (int moment = 0; moment < shard->stage->n_moments; moment++)
        ledger->bytes[moment] += moment == SP_AT_EMBEDDING ? 0 : embedding_bytes;
}

/* Weights that FSDP leaves alone are small, so their gradients and state are counted throughout. */
static void hold_unsharded(const sp_shard *shard, sp_ledger *ledger)
{
    const sp_job *job = shard->job;
    const double params = shard->unsharded_params;
    const double state_bytes = sp_optimizer_state_bytes(job, params, params);
    hold_always(shard, ledger, SP_TERM_WEIGHTS, params * job->impl.param_bytes);
    hold_always(shard, ledger, SP_TERM_GRADS, params * job->impl.grad_bytes);
    if (shard->mode.swap_optimizer)
        ledger->host_bytes += state_bytes;
    else
        hold_always(shard, ledger, SP_TERM_OPTIMIZER, state_bytes);
}

/* All but what FSDP2 adds. */
static void hold_standing(const sp_shard *shard, sp_ledger *ledger)
{
    const sp_job *job = shard->job;
    const sp_frame *frame = shard->frame;
    const int degree = shard->degree;
    hold_always(shard, ledger, SP_TERM_WEIGHTS, working_weights_bytes(shard));
    hold_always(shard, ledger, SP_TERM_PREFETCH, fp8_copies_bytes(shard));
    hold_optimizer(shard, sp_state_sharers(job, frame, shard->side, degree), ledger);
    if (shard->unsharded_params > 0)
        hold_unsharded(shard, ledger);
    if (frame->zero1)
        hold_zero1(shard, ledger);
}

void sp_state_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                     int degree, sp_state_mode mode, sp_ledger *ledger)
{
    sp_shard shard = {
        .job = job, .frame = frame, .stage = stage, .side = side, .degree = degree, .mode = mode};
    size_units(&shard);
    if (shard.stage_params == 0)
        return;
    hold_standing(&shard, ledger);
    if (!frame->zero1)
        sp_fsdp_ledger(&shard, ledger);
}

sp_unit_state sp_least_unit_state(const sp_job *job, const sp_frame *frame, sp_side side, int degree,
                                  sp_state_mode mode, int unit)
{
    sp_shard shard = {.job = job, .frame = frame, .side = side, .degree = degree};
    const double params = shard.stage_params = shard.params[unit] =
        sp_local_params(job, frame, side, unit) -
        (side == SP_DENSE_SIDE ? job->stack.units[unit].unsharded_params : 0);
    shard.largest_layer_params = layers_params(&shard);
    const double state_bytes = optimizer_bytes(&shard, sp_state_sharers(job, frame, side, degree));
    sp_unit_state state = {.bytes = working_weights_bytes(&shard) + params / degree * job->impl.grad_bytes +
                                    (mode.swap_optimizer ? 0 : state_bytes),
                           .host_bytes = mode.swap_optimizer ? state_bytes : 0};
    if (frame->zero1) {
        state.bytes += fp8_copies_bytes(&shard) + (unit == SP_EMBEDDING ? params * SP_BF16_BYTES : 0);
        state.largest_bytes = placeholder_bytes(&shard);
        return state;
    }
    state.gathered_bytes = params * sp_gathered_bytes_per_param(job, frame, unit);
    state.whole_grad_bytes = params * job->impl.reduce_scatter_bytes;
    state.bytes += state.gathered_bytes + state.whole_grad_bytes;
    state.largest_bytes = fp8_copies_bytes(&shard) + sp_fsdp_pool_bytes(&shard, state.gathered_bytes, 0);
    return state;
}

sp_side_sizes sp_side_sizes_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                               int degree, sp_state_mode mode)
{
    sp_shard shard = {job, frame, stage, side, degree, .mode = mode};
    size_units(&shard);
    if (shard.stage_params == 0)
        return (sp_side_sizes){0};
    sp_ledger ledger = {0};
    hold_standing(&shard, &ledger);
    sp_side_sizes sizes = {.standing_bytes = ledger.bytes[SP_AT_EMBEDDING],
                           .updating_bytes = ledger.bytes[SP_AT_OPTIMIZER] - ledger.bytes[SP_AT_EMBEDDING]};
    if (!frame->zero1)
        sizes.fsdp = sp_fsdp_sizes_of(&shard);
    return sizes;
}
