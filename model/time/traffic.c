/* Weights and gradients: their collectives, and the optimizer's step. */
#include "model/time/route.h"
#include "model/time/shape.h"
#include "model/time/time.h"

/* Passes over a gradient: its norm reads it, clipping reads and writes it, and the update reads it. */
static const double gradient_passes = 4;

/* A foreach update is a chain of operators that each pass over the state. */
static const double foreach_traffic_ratio = 3;

/* Five Newton-Schulz steps of three products, for each weight and each row of its matrix (Jordan et al.,
 * 2024). */
static const double muon_flops_per_row = 30;

typedef struct {
    sp_route shards, copies;
    double n_shards;
} side_routes;

/* ZeRO-1 gathers and scatters among a weight's copies, and has no all-reduce. */
static side_routes routes_of(const sp_job *job, const sp_frame *frame, sp_side side, int degree)
{
    const sp_group copies = sp_copy_group(job, frame, side, degree);
    const sp_spread spread = sp_spread_of(&job->cluster, frame->cards, copies);
    if (frame->zero1)
        return (side_routes){.shards = sp_gather_route(job, spread), .n_shards = copies.size};
    const sp_spread shards = sp_spread_of(&job->cluster, frame->cards, sp_shard_group(frame, side, degree));
    return (side_routes){.shards = sp_gather_route(job, shards),
                         .copies = sp_allreduce_route(job, spread),
                         .n_shards = degree};
}

/* A tied matrix moves once, with the embedding, unless a pipeline gives it two homes. */
static double moved_params(const sp_job *job, const sp_frame *frame, sp_side side, sp_unit unit)
{
    const bool tied = unit == SP_HEAD && side == SP_DENSE_SIDE && frame->pp == 1;
    return sp_local_params(job, frame, side, unit) - (tied ? job->params.tied_params / frame->tp : 0);
}

void sp_traffic_of(const sp_job *job, const sp_frame *frame, sp_side side, int degree, sp_traffic *traffic)
{
    const side_routes routes = routes_of(job, frame, side, degree);
    *traffic = (sp_traffic){0};
    for (int unit = 0; unit < SP_N_UNITS; unit++) {
        const double params = moved_params(job, frame, side, (sp_unit)unit);
        if (params == 0)
            continue;
        const double gradient_bytes = params * job->impl.reduce_scatter_bytes;
        traffic->gather_s[unit] = sp_route_s(&routes.shards, params * job->impl.allgather_bytes);
        traffic->scatter_s[unit] = sp_route_s(&routes.shards, gradient_bytes);
        traffic->allreduce_s[unit] = 2 * sp_route_s(&routes.copies, gradient_bytes / routes.n_shards);
    }
}

sp_update sp_update_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                       int degree)
{
    const sp_impl *impl = &job->impl;
    const sp_cluster *cluster = &job->cluster;
    const double n_sharers = frame->zero1 ? sp_copy_group(job, frame, side, degree).size : degree;
    const double params = sp_stage_params(job, frame, stage, side) / n_sharers;
    double matrix_params = 0;
    for (int kind = 0; kind < SP_N_KINDS; kind++)
        matrix_params += stage->count[kind] * sp_local_params(job, frame, side, (sp_unit)kind) / n_sharers;
    const double state_bytes = sp_optimizer_state_bytes(job, params, matrix_params);
    const double moved_bytes =
        params * (2 * (impl->param_bytes + impl->optimizer_bytes) + gradient_passes * impl->grad_bytes);
    sp_update update = {
        .update_s = sp_memory_s(job, moved_bytes * (impl->foreach_optimizer ? foreach_traffic_ratio : 1)),
        /* In and out, one after the other, with nothing to hide behind. */
        .swap_s = cluster->host_bytes_per_s > 0 ? 2 * state_bytes / cluster->host_bytes_per_s : 0,
    };
    if (impl->muon) {
        const double rows = side == SP_EXPERT_SIDE && job->has_arch
                                ? sp_min(job->arch.hidden, job->arch.expert_hidden)
                                : job->arch.hidden;
        update.update_s += matrix_params * muon_flops_per_row * rows /
                           (cluster->peak_flops_per_s * job->constants.matmul_efficiency);
    }
    return update;
}

static void add_side_bytes(const sp_job *job, const sp_plan *plan, const sp_stage *stage, sp_side side,
                           double n_micro_batches, double bytes[SP_N_TIERS])
{
    const side_routes routes =
        routes_of(job, &plan->frame, side, side == SP_DENSE_SIDE ? plan->fsdp : plan->efsdp);
    const sp_schedule schedule = sp_schedule_of(&plan->frame, plan->option.reshard);
    const double n_forward_gathers = 1 + (n_micro_batches - 1) * sp_max(schedule.repeats, schedule.regathers);
    const double n_scatters = 1 + (n_micro_batches - 1) * schedule.repeats;
    for (int unit = 0; unit < SP_N_UNITS; unit++) {
        const double params = stage->count[unit] * moved_params(job, &plan->frame, side, (sp_unit)unit);
        const double n_gathers =
            n_forward_gathers + (unit < SP_N_KINDS ? n_micro_batches * schedule.regathers : 0);
        const double gradient_bytes = params * job->impl.reduce_scatter_bytes;
        sp_add_received(&routes.shards,
                        n_gathers * params * job->impl.allgather_bytes + n_scatters * gradient_bytes, bytes);
        sp_add_received(&routes.copies, 2 * gradient_bytes / routes.n_shards, bytes);
    }
}

void sp_add_step_bytes(const sp_job *job, const sp_plan *plan, const sp_stage *stage,
                       const sp_exchange *exchange, double n_micro_batches, double bytes[SP_N_TIERS])
{
    for (int side = 0; side < SP_N_SIDES; side++)
        add_side_bytes(job, plan, stage, (sp_side)side, n_micro_batches, bytes);
    for (int tier = 0; tier < SP_N_TIERS; tier++) {
        double micro_batch_bytes = 2 * plan->frame.pp_chunks * exchange->send_bytes[tier];
        for (int unit = 0; unit < SP_N_UNITS; unit++) {
            const int count = stage->count[unit];
            const int n_again =
                unit < SP_N_KINDS ? sp_recomputed_layers(stage, &plan->option, (sp_unit)unit) : 0;
            micro_batch_bytes += (count + n_again) * exchange->received_bytes[unit][SP_FORWARD][tier] +
                                 count * exchange->received_bytes[unit][SP_BACKWARD][tier];
        }
        bytes[tier] += n_micro_batches * micro_batch_bytes;
    }
}
