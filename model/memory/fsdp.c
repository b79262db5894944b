#include "model/memory/fsdp.h"

#include "model/mesh/groups.h"

/* What differs from one moment to the next. */
typedef struct {
    double reduced_params;  /* whose backward is over */
    double gathered_bytes;  /* weights that can be computed with */
    double buffer_bytes;    /* all-gather outputs */
    double cut_bytes;       /* a further copy of weights on their way out of those */
    double temp_grad_bytes; /* gradients before their reduction, and its buffers */
} holding;

/* A shard, with what follows from it for every moment. */
typedef struct {
    const sp_shard *shard;
    const sp_impl *impl;
    sp_ledger *ledger;
    double gathered_bytes[SP_MAX_UNITS];
    double layers_bytes, largest_layer_bytes; /* gathered */
    double root_params; /* the embedding and the head, where they stay in the root unit */
    double pool_bytes;  /* the most that the all-gather stream ever holds */
    double replica_bytes_per_param;
    double shard_frac; /* 1 / degree */
    bool defers_reduction;
} sharding;

/* Whether the embedding and the head form one unit, which stays gathered throughout. */
static bool has_root_unit(const sp_job *job, const sp_frame *frame)
{
    return (job->impl.root_unit || job->stack.tied_embeddings) && frame->pp == 1;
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

/* Multi-token prediction looks tokens up a second time, above the layers. FSDP gathers the embedding for that
 * backward, and neither frees it nor reduces its gradient until the first lookup's is over too. */
static bool looks_up_twice(const sharding *fsdp)
{
    const sp_job *job = fsdp->shard->job;
    return job->stack.mtp_layers > 0 && !fsdp->defers_reduction && !job->stack.tied_embeddings &&
           !sp_has_trait(job, SP_MAIN_GRADS);
}

/* Beyond the next unit, each is taken to be the largest layer. */
static double prefetch_bytes(const sharding *fsdp, int next_unit)
{
    const double n_units = fsdp->impl->prefetch_units;
    if (!fsdp->shard->mode.reshard || next_unit == SP_NO_UNIT ||
        (next_unit == SP_EMBEDDING && (fsdp->root_params > 0 || looks_up_twice(fsdp))))
        return 0;
    return buffer_bytes(fsdp, sp_min(n_units, 1) * fsdp->gathered_bytes[next_unit] +
                                  sp_max(n_units - 1, 0) * fsdp->largest_layer_bytes);
}

/* A unit's reduce-scatter input stays alive until the next unit's backward ends. */
static double held_input_bytes(const sharding *fsdp, double params)
{
    return fsdp->defers_reduction ? 0 : params * fsdp->impl->reduce_scatter_bytes;
}

/* Experts are cut on their second dimension when their count does not divide, which takes a copy. */
static bool cuts_second_dimension(const sp_shard *shard)
{
    return shard->side == SP_EXPERT_SIDE && !sp_has_trait(shard->job, SP_FLAT_BUFFERS) &&
           shard->job->stack.experts / shard->frame->ep % shard->degree != 0;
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
    const double output_bytes = params * fsdp->shard_frac * (impl->reduce_scatter_bytes + cast_bytes);
    return params * impl->reduce_scatter_bytes + sp_max(copying_bytes, last_bytes + output_bytes);
}

/* The allocator keeps a pool for each stream. Sharded gradients come from the reduce-scatter stream's and
 * buffers from the all-gather stream's, so what they have freed stays reserved and is of no use to
 * activations. */
static void post(const sharding *fsdp, int moment, holding held)
{
    const sp_shard *shard = fsdp->shard;
    const double all_grads_bytes = shard->stage_params * fsdp->shard_frac * fsdp->impl->grad_bytes;
    const double reduced_shard_params = held.reduced_params * fsdp->shard_frac;
    const bool grads_stand =
        sp_has_trait(shard->job, SP_MAIN_GRADS) || (shard->mode.accumulates && !fsdp->defers_reduction);
    const double grads_bytes = grads_stand ? all_grads_bytes : reduced_shard_params * fsdp->impl->grad_bytes;
    const double replica_bytes =
        moment == SP_AT_OPTIMIZER ? 0 : reduced_shard_params * fsdp->replica_bytes_per_param;

    sp_hold(fsdp->ledger, moment, SP_TERM_GRADS, grads_bytes);
    sp_hold(fsdp->ledger, moment, SP_TERM_PREFETCH, held.gathered_bytes + held.cut_bytes + held.buffer_bytes);
    sp_hold(fsdp->ledger, moment, SP_TERM_TEMP_GRAD, held.temp_grad_bytes + replica_bytes);
    const double all_replica_bytes = shard->stage_params * fsdp->shard_frac * fsdp->replica_bytes_per_param;
    fsdp->ledger->bytes[moment] += (all_grads_bytes - grads_bytes) + (all_replica_bytes - replica_bytes) +
                                   sp_max(fsdp->pool_bytes - held.buffer_bytes, 0);
}

/* A pipeline reduces once, after its last micro-batch. Until then every gradient is whole, and weights are
 * not freed after backward, whatever `reshard` says. */
static holding whole_stage(const sharding *fsdp)
{
    return (holding){
        .gathered_bytes = fsdp->layers_bytes + ends_bytes(fsdp),
        .temp_grad_bytes = fsdp->shard->stage_params * fsdp->impl->reduce_scatter_bytes,
    };
}

/* In a pipeline `reshard` frees only what a forward has passed and no backward has since. Chunks take several
 * backwards in a row, and none is sure to be free then. */
static void post_backward(const sharding *fsdp, int moment, double waiting_layers_bytes, holding held)
{
    if (fsdp->defers_reduction) {
        const bool frees_embedding = !fsdp->impl->root_unit && !fsdp->shard->job->stack.tied_embeddings;
        const double freed_bytes =
            fsdp->shard->frame->pp_chunks > 1
                ? 0
                : waiting_layers_bytes + (frees_embedding ? fsdp->gathered_bytes[SP_EMBEDDING] : 0);
        const holding whole = whole_stage(fsdp);
        held.reduced_params = 0;
        held.gathered_bytes = whole.gathered_bytes - (fsdp->shard->mode.reshard ? freed_bytes : 0);
        held.temp_grad_bytes += whole.temp_grad_bytes;
        /* The first layer also bounds a backward that follows another, and finds everything gathered. */
        if (waiting_layers_bytes == 0)
            fsdp->ledger->bytes[moment] += whole.gathered_bytes - held.gathered_bytes;
    }
    post(fsdp, moment, held);
}

/* Gathered weights of the units whose backward has not begun. */
static double waiting_bytes(const sharding *fsdp, double waiting_layers_bytes)
{
    const bool reshard = fsdp->shard->mode.reshard;
    const double embedding_bytes = reshard ? 0 : fsdp->gathered_bytes[SP_EMBEDDING];
    return (reshard ? 0 : waiting_layers_bytes) +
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

/* The largest of the units whose backward may have just ended. The root unit's has not. */
static double previous_params(const sharding *fsdp, const sp_site *site)
{
    double params = 0;
    for (int unit = fsdp->root_params > 0 ? SP_FIRST_KIND : SP_HEAD; site->later_units >> unit; unit++)
        if (site->later_units >> unit & 1)
            params = sp_max(params, fsdp->shard->params[unit]);
    return params;
}

/* The side's part of the unit's last operator that has any. */
static double last_matrix_params(const sp_shard *shard, int index)
{
    const sp_stack *stack = &shard->job->stack;
    const sp_unit *unit = &stack->units[index];
    const sp_op *ops = sp_unit_ops(stack, unit);
    int i = shard->side == SP_EXPERT_SIDE ? unit->last_expert_op : unit->n_ops - 1;
    while (shard->side == SP_DENSE_SIDE && i > 0 && ops[i].kind != SP_OP_PRODUCT)
        i--;
    return sp_side_params(sp_op_weights(&ops[i], stack->experts), shard->frame, shard->side);
}

static double own_reduction_bytes(const sharding *fsdp, int unit)
{
    return reduction_bytes(fsdp, fsdp->shard->params[unit], last_matrix_params(fsdp->shard, unit));
}

/* Products that add into a whole gradient of the unit, where FSDP2's load has bf16 ones. */
static double main_grad_bytes(const sharding *fsdp, int unit)
{
    return sp_has_trait(fsdp->shard->job, SP_MAIN_GRADS) ? held_input_bytes(fsdp, fsdp->shard->params[unit])
                                                         : 0;
}

/* Implicit prefetch looks one unit ahead: a layer prefetches its experts, and they prefetch the next layer.
 * Their reduction frees the input of the one before. */
static void add_dense_point(const sharding *fsdp, const sp_site *site, sp_point point, holding *held)
{
    if (point >= SP_IN_EXPERTS || fsdp->impl->explicit_prefetch)
        held->buffer_bytes += prefetch_bytes(fsdp, site->earlier_unit);
    if (point == SP_IN_REDUCE) {
        held->temp_grad_bytes += own_reduction_bytes(fsdp, site->unit);
        return;
    }
    held->gathered_bytes += fsdp->gathered_bytes[site->unit];
    held->temp_grad_bytes += main_grad_bytes(fsdp, site->unit);
    if (point < SP_IN_EXPERT_REDUCE || site->first_point == SP_IN_COMPUTE)
        held->temp_grad_bytes += held_input_bytes(fsdp, previous_params(fsdp, site));
}

static void add_expert_point(const sharding *fsdp, const sp_site *site, sp_point point, holding *held)
{
    const sp_shard *shard = fsdp->shard;
    const double params = shard->params[site->unit], gathered_bytes = fsdp->gathered_bytes[site->unit];
    if (fsdp->impl->explicit_prefetch)
        held->buffer_bytes += prefetch_bytes(fsdp, site->earlier_unit);
    if (point > SP_IN_EXPERT_REDUCE) {
        held->reduced_params += params;
        held->temp_grad_bytes += point == SP_IN_COMPUTE ? held_input_bytes(fsdp, params) : 0;
    } else if (point == SP_IN_EXPERT_REDUCE) {
        held->temp_grad_bytes += own_reduction_bytes(fsdp, site->unit);
    } else {
        held->gathered_bytes += gathered_bytes;
        held->temp_grad_bytes += main_grad_bytes(fsdp, site->unit);
    }
    if (point == SP_IN_GATHER && shard->mode.reshard) {
        held->buffer_bytes += buffer_bytes(fsdp, gathered_bytes);
        held->cut_bytes = cuts_second_dimension(shard) ? gathered_bytes : 0;
    }
}

static void post_site(const sharding *fsdp, const sp_site *site)
{
    const sp_shard *shard = fsdp->shard;
    double passed_params = 0, earlier_bytes = 0;
    for (int unit = SP_FIRST_KIND; unit < shard->job->stack.n_units; unit++) {
        passed_params += site->above[unit] * shard->params[unit];
        earlier_bytes += (shard->stage->count[unit] - site->above[unit] - (unit == site->unit)) *
                         fsdp->gathered_bytes[unit];
    }
    holding common = {
        .reduced_params = passed_params + (fsdp->root_params > 0 ? 0 : shard->params[SP_HEAD]),
        .gathered_bytes = waiting_bytes(fsdp, earlier_bytes),
        .temp_grad_bytes = root_grad_bytes(fsdp),
    };
    if (looks_up_twice(fsdp)) {
        const bool is_gathered = fsdp->root_params > 0 || !shard->mode.reshard;
        common.gathered_bytes += is_gathered ? 0 : fsdp->gathered_bytes[SP_EMBEDDING];
        common.temp_grad_bytes += SP_BF16_BYTES * shard->params[SP_EMBEDDING];
    }
    for (int point = site->first_point; point < SP_N_POINTS; point++) {
        holding held = common;
        if (shard->side == SP_DENSE_SIDE)
            add_dense_point(fsdp, site, point, &held);
        else
            add_expert_point(fsdp, site, point, &held);
        post_backward(fsdp, sp_moment_at(site, point), earlier_bytes, held);
    }
}

/* The head is not freed after forward, since its backward follows at once. */
static void post_head(const sharding *fsdp)
{
    const sp_shard *shard = fsdp->shard;
    const sp_stage *stage = shard->stage;
    const bool is_root = fsdp->root_params > 0;
    const double waiting = waiting_bytes(fsdp, fsdp->layers_bytes);
    holding held = {.gathered_bytes = waiting + (is_root ? 0 : fsdp->gathered_bytes[SP_HEAD])};
    post_backward(fsdp, SP_AT_LOSS, fsdp->layers_bytes, held);

    if (shard->side == SP_DENSE_SIDE || fsdp->impl->explicit_prefetch)
        held.buffer_bytes = prefetch_bytes(fsdp, sp_unit_before(stage, stage->n_layers));
    post_backward(fsdp, SP_AT_HEAD_COMPUTE, fsdp->layers_bytes, held);

    const double params = shard->params[SP_HEAD];
    held.gathered_bytes = waiting;
    held.temp_grad_bytes = is_root ? root_grad_bytes(fsdp) : reduction_bytes(fsdp, params, params);
    post_backward(fsdp, SP_AT_HEAD_REDUCE, fsdp->layers_bytes, held);
}

/* The larger of two: the embedding's gradient beside the first layer's reduce-scatter input, and its
 * reduction. Two gradients of the matrix are summed out of place. */
static void post_embedding(const sharding *fsdp)
{
    const sp_shard *shard = fsdp->shard;
    const bool is_root = fsdp->root_params > 0;
    const double params = is_root ? fsdp->root_params : shard->params[SP_EMBEDDING];
    const int n_grads = looks_up_twice(fsdp) ? 3 : is_root && shard->job->stack.tied_embeddings ? 2 : 1;
    const double first_params = shard->side == SP_DENSE_SIDE ? shard->params[shard->stage->order[0]] : 0;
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
    const sp_shard *shard = fsdp->shard;
    const double params =
        sp_max(shard->largest_layer_params, sp_max(shard->params[SP_EMBEDDING], shard->params[SP_HEAD]));
    const double buffers_bytes_per_param = fsdp->impl->reduce_scatter_bytes * (1 + fsdp->shard_frac);
    holding held = whole_stage(fsdp);
    held.temp_grad_bytes += params * sp_max(buffers_bytes_per_param - SP_BF16_BYTES, SP_BF16_BYTES);
    post(fsdp, SP_AT_EMBEDDING, held);
}

/* Forward holds a unit's buffer until the next one's is copied out. */
double sp_fsdp_pool_bytes(const sp_shard *shard, double layer_bytes, double end_bytes)
{
    const sp_impl *impl = &shard->job->impl;
    if (shard->degree == 1)
        return 0;
    return shard->side == SP_DENSE_SIDE || impl->explicit_prefetch
               ? sp_max(impl->prefetch_units, 1) * layer_bytes + sp_max(end_bytes, layer_bytes)
               : layer_bytes;
}

static void size_gathered(sharding *fsdp)
{
    const sp_shard *shard = fsdp->shard;
    for (int unit = 0; unit < shard->job->stack.n_units; unit++) {
        fsdp->gathered_bytes[unit] =
            shard->params[unit] * sp_gathered_bytes_per_param(shard->job, shard->frame, unit);
        if (unit >= SP_FIRST_KIND)
            fsdp->layers_bytes += shard->stage->count[unit] * fsdp->gathered_bytes[unit];
    }
    fsdp->largest_layer_bytes =
        shard->largest_layer_params * sp_gathered_bytes_per_param(shard->job, shard->frame, SP_FIRST_KIND);
    const double *bytes = fsdp->gathered_bytes;
    const double end_bytes =
        fsdp->root_params > 0 ? ends_bytes(fsdp) : sp_max(bytes[SP_EMBEDDING], bytes[SP_HEAD]);
    fsdp->pool_bytes = sp_fsdp_pool_bytes(shard, fsdp->largest_layer_bytes, end_bytes);
}

static sharding sharding_of(const sp_shard *shard, sp_ledger *ledger)
{
    const sp_job *job = shard->job;
    const sp_impl *impl = &job->impl;
    sharding fsdp = {
        .shard = shard,
        .impl = impl,
        .ledger = ledger,
        .root_params =
            has_root_unit(job, shard->frame) ? shard->params[SP_EMBEDDING] + shard->params[SP_HEAD] : 0,
        .shard_frac = 1.0 / shard->degree,
        .defers_reduction = shard->frame->pp > 1,
    };
    size_gathered(&fsdp);
    /* Replicas all-reduce each shard before it is cast, and the wide copy stays until backward ends. */
    if (impl->grad_bytes < impl->reduce_scatter_bytes &&
        sp_copy_group(job, shard->frame, shard->side, shard->degree).size > 1)
        fsdp.replica_bytes_per_param = impl->reduce_scatter_bytes;
    return fsdp;
}

void sp_fsdp_ledger(const sp_shard *shard, sp_ledger *ledger)
{
    const sharding fsdp = sharding_of(shard, ledger);
    if (shard->stage->count[SP_HEAD])
        post_head(&fsdp);
    for (int i = 0; i < shard->stage->n_sites; i++)
        post_site(&fsdp, &shard->stage->sites[i]);
    (fsdp.defers_reduction ? post_deferred_reduction : post_embedding)(&fsdp);
    post(&fsdp, SP_AT_OPTIMIZER, (holding){.reduced_params = shard->stage_params});
}

sp_fsdp_sizes sp_fsdp_sizes_of(const sp_shard *shard)
{
    const sharding fsdp = sharding_of(shard, NULL);
    sp_fsdp_sizes sizes = {
        .shard_grads_bytes =
            shard->stage_params * fsdp.shard_frac * (fsdp.impl->grad_bytes + fsdp.replica_bytes_per_param),
        .has_root = fsdp.root_params > 0,
        .looks_up_twice = looks_up_twice(&fsdp),
        .root_reducing_bytes = reduction_bytes(&fsdp, fsdp.root_params, shard->params[SP_HEAD]),
    };
    for (int unit = 0; unit < shard->job->stack.n_units; unit++) {
        const double params = shard->params[unit], whole_bytes = params * fsdp.impl->reduce_scatter_bytes;
        if (params == 0)
            continue;
        const bool is_layer = unit >= SP_FIRST_KIND;
        const double last_params = is_layer ? last_matrix_params(shard, unit) : params;
        sizes.units[unit] = (sp_fsdp_unit){
            .gathered_bytes = fsdp.gathered_bytes[unit],
            .buffer_bytes = buffer_bytes(&fsdp, fsdp.gathered_bytes[unit]),
            .cut_bytes = cuts_second_dimension(shard) ? fsdp.gathered_bytes[unit] : 0,
            .computed_grad_bytes = params * SP_BF16_BYTES,
            .main_grad_bytes = is_layer ? main_grad_bytes(&fsdp, unit) : 0,
            .whole_grad_bytes = whole_bytes,
            .reducing_bytes =
                fsdp.defers_reduction ? whole_bytes : reduction_bytes(&fsdp, params, last_params),
        };
    }
    return sizes;
}
