#include "model/memory/fsdp.h"

#include "model/memory/sites.h"
#include "model/mesh/groups.h"

/* What differs from one moment to the next. */
typedef struct {
    double reduced_params;  /* whose backward is over */
    double gathered_bytes;  /* weights that can be computed with */
    double buffer_bytes;    /* all-gather outputs */
    double temp_grad_bytes; /* gradients before their reduction, and its buffers */
} holding;

/* A shard, with what follows from it for every moment. */
typedef struct {
    const sp_shard *shard;
    const sp_impl *impl;
    sp_ledger *ledger;
    double gathered_bytes[SP_N_UNITS];
    double root_params; /* the embedding and the head, where they stay in the root unit */
    double pool_bytes;  /* the most that the all-gather stream ever holds */
    double replica_bytes_per_param;
    bool defers_reduction;
} sharding;

static double layers_sum(const double by_unit[SP_N_UNITS], const int count[SP_N_KINDS])
{
    return count[SP_DENSE_LAYER] * by_unit[SP_DENSE_LAYER] + count[SP_MOE_LAYER] * by_unit[SP_MOE_LAYER];
}

static double ends_bytes(const sharding *fsdp)
{
    return fsdp->gathered_bytes[SP_EMBEDDING] + fsdp->gathered_bytes[SP_HEAD];
}

/* A group of one casts its own weights, and needs no buffer. */
static double buffer_bytes(const sharding *fsdp, double gathered_bytes)
{
    return fsdp->shard->degree > 1 ? gathered_bytes : 0;
}

static double prefetch_bytes(const sharding *fsdp, double gathered_bytes)
{
    return fsdp->shard->mode.reshard ? fsdp->impl->prefetch_units * buffer_bytes(fsdp, gathered_bytes) : 0;
}

/* A unit's reduce-scatter input stays alive until the next unit's backward ends. */
static double held_input_bytes(const sharding *fsdp, double params)
{
    return fsdp->defers_reduction ? 0 : params * fsdp->impl->reduce_scatter_bytes;
}

/* Experts are cut on their second dimension when their count does not divide, which takes a copy. */
static bool cuts_second_dimension(const sp_shard *shard)
{
    return shard->side == SP_EXPERT_SIDE && !sp_is_megatron(shard->job) &&
           shard->job->arch.experts / shard->frame->ep % shard->degree != 0;
}

/* A unit's reduction: the input, first beside the gradients that are copied into it, then beside the output
 * and the last matrix's gradient, which outlives the others. */
static double reduction_bytes(const sharding *fsdp, double params, double last_params)
{
    const sp_impl *impl = fsdp->impl;
    if (fsdp->defers_reduction)
        return params * SP_BF16_BYTES;
    const double last_bytes = last_params * SP_BF16_BYTES;
    const double copying_bytes =
        params * SP_BF16_BYTES + (cuts_second_dimension(fsdp->shard) ? last_bytes : 0);
    const double cast_bytes = impl->grad_bytes == impl->reduce_scatter_bytes ? 0 : impl->grad_bytes;
    const double output_bytes = params / fsdp->shard->degree * (impl->reduce_scatter_bytes + cast_bytes);
    return params * impl->reduce_scatter_bytes + sp_max(copying_bytes, last_bytes + output_bytes);
}

/* The allocator keeps a pool for each stream. Sharded gradients come from the reduce-scatter stream's and
 * buffers from the all-gather stream's, so what they have freed stays reserved and is of no use to
 * activations. */
static void post(const sharding *fsdp, sp_moment moment, holding held)
{
    const sp_shard *shard = fsdp->shard;
    const double all_grads_bytes = shard->stage_params / shard->degree * fsdp->impl->grad_bytes;
    const double reduced_shard_params = held.reduced_params / shard->degree;
    const bool grads_stand =
        sp_is_megatron(shard->job) || (shard->mode.accumulates && !fsdp->defers_reduction);
    const double grads_bytes = grads_stand ? all_grads_bytes : reduced_shard_params * fsdp->impl->grad_bytes;
    const double replica_bytes =
        moment == SP_AT_OPTIMIZER ? 0 : reduced_shard_params * fsdp->replica_bytes_per_param;

    sp_hold(fsdp->ledger, moment, SP_TERM_GRADS, grads_bytes);
    sp_hold(fsdp->ledger, moment, SP_TERM_PREFETCH, held.gathered_bytes + held.buffer_bytes);
    sp_hold(fsdp->ledger, moment, SP_TERM_TEMP_GRAD, held.temp_grad_bytes + replica_bytes);
    const double all_replica_bytes = shard->stage_params / shard->degree * fsdp->replica_bytes_per_param;
    fsdp->ledger->bytes[moment] += (all_grads_bytes - grads_bytes) + (all_replica_bytes - replica_bytes) +
                                   sp_max(fsdp->pool_bytes - held.buffer_bytes, 0);
}

/* A pipeline reduces once, after its last micro-batch. Until then every gradient is whole, and weights are
 * not freed after backward, whatever `reshard` says. */
static holding whole_stage(const sharding *fsdp)
{
    return (holding){
        .gathered_bytes = layers_sum(fsdp->gathered_bytes, fsdp->shard->stage->count) + ends_bytes(fsdp),
        .temp_grad_bytes = fsdp->shard->stage_params * fsdp->impl->reduce_scatter_bytes,
    };
}

/* In a pipeline `reshard` frees only what the running chunk's forward has passed and its backward has not. */
static void post_backward(const sharding *fsdp, sp_moment moment, const int waiting[SP_N_KINDS], holding held)
{
    if (fsdp->defers_reduction) {
        const int n_chunks = fsdp->shard->frame->pp_chunks;
        const bool frees_embedding =
            n_chunks == 1 && !fsdp->impl->root_unit && !fsdp->shard->job->arch.tied_embeddings;
        const double freed_bytes = layers_sum(fsdp->gathered_bytes, waiting) / n_chunks +
                                   (frees_embedding ? fsdp->gathered_bytes[SP_EMBEDDING] : 0);
        const holding whole = whole_stage(fsdp);
        held.reduced_params = 0;
        held.gathered_bytes = whole.gathered_bytes - (fsdp->shard->mode.reshard ? freed_bytes : 0);
        held.temp_grad_bytes += whole.temp_grad_bytes;
    }
    post(fsdp, moment, held);
}

/* Gathered weights of the units whose backward has not begun. */
static double waiting_bytes(const sharding *fsdp, const int waiting[SP_N_KINDS])
{
    const bool reshard = fsdp->shard->mode.reshard;
    const double embedding_bytes = reshard ? 0 : fsdp->gathered_bytes[SP_EMBEDDING];
    return (reshard ? 0 : layers_sum(fsdp->gathered_bytes, waiting)) +
           (fsdp->root_params > 0 ? ends_bytes(fsdp) : embedding_bytes);
}

/* The root unit's head keeps its gradient until the embedding has its own. */
static double root_grad_bytes(const sharding *fsdp)
{
    const sp_shard *shard = fsdp->shard;
    return fsdp->root_params > 0
               ? SP_BF16_BYTES * sp_local_params(shard->job, shard->frame, shard->side, SP_HEAD)
               : 0;
}

/* A site stands for its neighbour of the same kind too, which may follow or precede a larger unit than it
 * does. */
static double previous_params(const sharding *fsdp, const sp_site *site)
{
    const sp_shard *shard = fsdp->shard;
    const double own_kind = shard->stage->count[site->kind] > 1 ? shard->params[site->kind] : 0;
    if (site->above[site->kind] > 0)
        return own_kind;
    const double head_params = fsdp->root_params > 0 ? 0 : shard->params[SP_HEAD];
    return sp_max(own_kind, site->above[SP_MOE_LAYER] > 0 ? shard->params[SP_MOE_LAYER] : head_params);
}

/* Both sides must pick the same neighbour, so this weighs the whole prefetch and not the side's part. */
static double next_bytes(const sharding *fsdp, const sp_site *site)
{
    const sp_job *job = fsdp->shard->job;
    const sp_frame *frame = fsdp->shard->frame;
    const sp_unit kind = site->kind;
    if (site->below[kind] > 0)
        return fsdp->gathered_bytes[kind];
    const sp_unit lower = site->below[SP_DENSE_LAYER] > 0 ? SP_DENSE_LAYER : SP_EMBEDDING;
    const bool gathers_lower = fsdp->shard->stage->count[lower] > 0 &&
                               !(lower == SP_EMBEDDING && sp_has_root_unit(job, fsdp->shard->stage));
    const double lower_params = gathers_lower ? sp_local_params(job, frame, SP_DENSE_SIDE, lower) : 0;
    const double own_params =
        sp_local_params(job, frame, SP_DENSE_SIDE, kind) +
        (job->impl.explicit_prefetch ? sp_local_params(job, frame, SP_EXPERT_SIDE, kind) : 0);
    if (site->above[kind] > 0 && own_params > lower_params)
        return fsdp->gathered_bytes[kind];
    return gathers_lower ? fsdp->gathered_bytes[lower] : 0;
}

/* Implicit prefetch looks one unit ahead: a layer prefetches its experts, and they prefetch the next layer.
 */
static void add_dense_point(const sharding *fsdp, const sp_site *site, sp_point point, holding *held)
{
    const sp_shard *shard = fsdp->shard;
    const double params = shard->params[site->kind];
    if (point >= SP_IN_COMPUTE || fsdp->impl->explicit_prefetch)
        held->buffer_bytes += prefetch_bytes(fsdp, next_bytes(fsdp, site));
    if (point != SP_IN_REDUCE || site->kind == SP_MOE_LAYER)
        held->gathered_bytes += fsdp->gathered_bytes[site->kind];
    if (point != SP_IN_REDUCE) {
        held->temp_grad_bytes += held_input_bytes(fsdp, previous_params(fsdp, site));
    } else if (site->kind == SP_DENSE_LAYER) {
        const double down_params =
            (double)shard->job->arch.hidden * shard->job->arch.ffn_hidden / shard->frame->tp;
        held->temp_grad_bytes += reduction_bytes(fsdp, params, down_params);
    }
}

static void add_expert_point(const sharding *fsdp, const sp_site *site, sp_point point, holding *held)
{
    const sp_shard *shard = fsdp->shard;
    if (site->kind != SP_MOE_LAYER)
        return;
    const double params = shard->params[SP_MOE_LAYER], gathered_bytes = fsdp->gathered_bytes[SP_MOE_LAYER];
    if (fsdp->impl->explicit_prefetch)
        held->buffer_bytes += prefetch_bytes(fsdp, next_bytes(fsdp, site));
    if (point == SP_IN_REDUCE) {
        held->temp_grad_bytes += reduction_bytes(fsdp, params, params / sp_mlp_matrices(&shard->job->arch));
        return;
    }
    held->gathered_bytes += gathered_bytes;
    if (point == SP_IN_GATHER && shard->mode.reshard) {
        held->buffer_bytes += buffer_bytes(fsdp, gathered_bytes);
        held->gathered_bytes += cuts_second_dimension(shard) ? gathered_bytes : 0;
    }
}

static void post_site(const sharding *fsdp, sp_site_id id, const sp_site *site)
{
    const sp_shard *shard = fsdp->shard;
    const bool before_last =
        id == SP_LAST_LAYER && sp_surplus_input_bytes(shard->job, shard->frame, shard->stage, site->kind) > 0;
    const holding common = {
        .reduced_params = layers_sum(shard->params, site->above) +
                          (before_last ? shard->params[site->kind] : 0) +
                          (fsdp->root_params > 0 ? 0 : shard->params[SP_HEAD]),
        .gathered_bytes = waiting_bytes(fsdp, site->below),
        .temp_grad_bytes = root_grad_bytes(fsdp),
    };
    for (int point = site->first_point; point < SP_N_POINTS; point++) {
        holding held = common;
        (shard->side == SP_DENSE_SIDE ? add_dense_point : add_expert_point)(fsdp, site, point, &held);
        /* Megatron's products add into a whole gradient of the unit, where FSDP2's load has bf16 ones. */
        if (sp_is_megatron(shard->job) && point != SP_IN_REDUCE)
            held.temp_grad_bytes += held_input_bytes(fsdp, shard->params[site->kind]);
        post_backward(fsdp, site->moments[point], site->below, held);
    }
}

/* The head is not freed after forward, since its backward follows at once. */
static void post_head(const sharding *fsdp)
{
    const sp_shard *shard = fsdp->shard;
    const int *layers = shard->stage->count;
    const bool is_root = fsdp->root_params > 0;
    const double waiting = waiting_bytes(fsdp, layers);
    holding held = {.gathered_bytes = waiting + (is_root ? 0 : fsdp->gathered_bytes[SP_HEAD])};
    post_backward(fsdp, SP_AT_LOSS, layers, held);

    if (shard->side == SP_DENSE_SIDE || fsdp->impl->explicit_prefetch) {
        const sp_unit last_kind = layers[SP_MOE_LAYER] > 0 ? SP_MOE_LAYER : SP_DENSE_LAYER;
        held.buffer_bytes = prefetch_bytes(fsdp, fsdp->gathered_bytes[last_kind]);
    }
    post_backward(fsdp, SP_AT_HEAD_COMPUTE, layers, held);

    const double params = shard->params[SP_HEAD];
    held.gathered_bytes = waiting;
    held.temp_grad_bytes = is_root ? root_grad_bytes(fsdp) : reduction_bytes(fsdp, params, params);
    post_backward(fsdp, SP_AT_HEAD_REDUCE, layers, held);
}

/* The larger of two: the embedding's gradient beside the first layer's reduce-scatter input, and its
 * reduction. A tied matrix's two gradients are summed out of place. */
static void post_embedding(const sharding *fsdp)
{
    const sp_shard *shard = fsdp->shard;
    const bool is_root = fsdp->root_params > 0;
    const double params = is_root ? fsdp->root_params : shard->params[SP_EMBEDDING];
    const int n_grads = is_root && shard->job->arch.tied_embeddings ? 2 : 1;
    const sp_unit first_kind = shard->stage->count[SP_DENSE_LAYER] > 0 ? SP_DENSE_LAYER : SP_MOE_LAYER;
    const double first_params = shard->side == SP_DENSE_SIDE ? shard->params[first_kind] : 0;
    const holding computing = {
        .reduced_params = shard->stage_params - params,
        .gathered_bytes = is_root ? ends_bytes(fsdp) : fsdp->gathered_bytes[SP_EMBEDDING],
        .temp_grad_bytes = n_grads * SP_BF16_BYTES * shard->params[SP_EMBEDDING] + root_grad_bytes(fsdp) +
                           held_input_bytes(fsdp, first_params),
    };
    const holding reducing = {
        .reduced_params = computing.reduced_params,
        .temp_grad_bytes = reduction_bytes(fsdp, params, shard->params[is_root ? SP_HEAD : SP_EMBEDDING]),
    };
    const bool is_computing = computing.gathered_bytes + computing.temp_grad_bytes > reducing.temp_grad_bytes;
    post(fsdp, SP_AT_EMBEDDING, is_computing ? computing : reducing);
}

/* After a pipeline's last backward the units are reduced in turn. The largest may be the first: its gathered
 * weights give way to its reduce-scatter input and output. Before that the embedding's bf16 gradient is
 * added. */
static void post_deferred_reduction(const sharding *fsdp)
{
    double params = 0;
    for (int unit = 0; unit < SP_N_UNITS; unit++)
        params = sp_max(params, fsdp->shard->params[unit]);
    const double buffers_bytes_per_param = fsdp->impl->reduce_scatter_bytes * (1 + 1.0 / fsdp->shard->degree);
    holding held = whole_stage(fsdp);
    held.temp_grad_bytes += params * sp_max(buffers_bytes_per_param - SP_BF16_BYTES, SP_BF16_BYTES);
    post(fsdp, SP_AT_EMBEDDING, held);
}

static void size_gathered(sharding *fsdp)
{
    const sp_shard *shard = fsdp->shard;
    const sp_impl *impl = fsdp->impl;
    /* Only the layers' weights can travel in fp8. */
    for (int unit = 0; unit < SP_N_UNITS; unit++)
        fsdp->gathered_bytes[unit] =
            shard->params[unit] *
            (unit < SP_N_KINDS ? impl->allgather_bytes : sp_max(impl->allgather_bytes, SP_BF16_BYTES));
    /* Forward holds a unit's buffer until the next one's is copied out. */
    const double *bytes = fsdp->gathered_bytes;
    const double layer_bytes = sp_max(bytes[SP_DENSE_LAYER], bytes[SP_MOE_LAYER]);
    const double end_bytes =
        fsdp->root_params > 0 ? ends_bytes(fsdp) : sp_max(bytes[SP_EMBEDDING], bytes[SP_HEAD]);
    const bool two_layers = shard->side == SP_DENSE_SIDE || impl->explicit_prefetch;
    fsdp->pool_bytes = buffer_bytes(fsdp, layer_bytes + sp_max(end_bytes, two_layers ? layer_bytes : 0));
}

void sp_fsdp_ledger(const sp_shard *shard, sp_ledger *ledger)
{
    const sp_job *job = shard->job;
    const sp_impl *impl = &job->impl;
    const int *count = shard->stage->count;

    sharding fsdp = {
        .shard = shard,
        .impl = impl,
        .ledger = ledger,
        .root_params =
            sp_has_root_unit(job, shard->stage) ? shard->params[SP_EMBEDDING] + shard->params[SP_HEAD] : 0,
        .defers_reduction = shard->frame->pp > 1,
    };
    size_gathered(&fsdp);
    /* Replicas all-reduce each shard before it is cast, and the wide copy stays until backward ends. */
    if (impl->grad_bytes < impl->reduce_scatter_bytes &&
        sp_copy_group(job, shard->frame, shard->side, shard->degree).size > 1)
        fsdp.replica_bytes_per_param = impl->reduce_scatter_bytes;

    if (count[SP_HEAD])
        post_head(&fsdp);
    for (sp_site_id id = 0; id < SP_N_SITES; id++) {
        sp_site site;
        if (sp_site_of(shard->stage, id, &site))
            post_site(&fsdp, id, &site);
    }
    (fsdp.defers_reduction ? post_deferred_reduction : post_embedding)(&fsdp);
    post(&fsdp, SP_AT_OPTIMIZER, (holding){.reduced_params = shard->stage_params});
}
