#include "model/estimate.h"

#include "model/cost.h"
#include "model/memory/sheet.h"
#include "model/mesh/rules.h"
#include "model/time/collective.h"

typedef struct {
    const sp_job *job;
    const sp_plan *plan;
    const sp_stages *stages;
    unsigned groups;
    double n_micro_batches;
    sp_footprint footprint;
    double *values;
} context;

static bool wanted(const context *c, sp_column_group group)
{
    return (c->groups >> group) & 1;
}

/* The ledgers of a stage: the two sides, and then the load. */
static void fill_ledgers(const context *c, const sp_stage *stage, sp_ledger ledgers[SP_N_SIDES + 1])
{
    const sp_plan *plan = c->plan;
    const sp_state_mode mode = {.reshard = plan->option.reshard,
                                .swap_optimizer = plan->option.swap_optimizer,
                                .accumulates = c->n_micro_batches > 1};
    sp_side_ledger(c->job, &plan->frame, stage, SP_DENSE_SIDE, plan->fsdp, mode, &ledgers[SP_DENSE_SIDE]);
    sp_side_ledger(c->job, &plan->frame, stage, SP_EXPERT_SIDE, plan->efsdp, mode, &ledgers[SP_EXPERT_SIDE]);
    sp_load_ledger(c->job, &plan->frame, stage, &plan->option, &c->footprint, c->n_micro_batches,
                   &ledgers[SP_N_SIDES]);
}

/* Live tensors can peak at another moment than the allocator does. */
static void itemise_memory(const context *c)
{
    double *values = c->values;
    for (int i = 0; i < c->stages->count; i++) {
        double terms[SP_N_MOMENTS][SP_N_TERMS] = {0};
        sp_ledger ledgers[] = {{.terms = terms}, {.terms = terms}, {.terms = terms}};
        fill_ledgers(c, &c->stages->items[i], ledgers);
        for (int moment = 0; moment < sp_moment_count(c->job); moment++) {
            double tensor_gib = 0;
            for (int term = 0; term < SP_N_TERMS; term++)
                tensor_gib += terms[moment][term] / SP_GIB;
            if (tensor_gib <= values[SP_COL_TENSOR_GIB])
                continue;
            for (int term = 0; term < SP_N_TERMS; term++)
                values[SP_COL_WEIGHTS_GIB + term] = terms[moment][term] / SP_GIB;
            values[SP_COL_TENSOR_GIB] = tensor_gib;
            values[SP_COL_PEAK_PHASE] = moment;
            values[SP_COL_PEAK_STAGE] = c->stages->items[i].index;
        }
    }
    /* Without slack the two are the same bytes, added in another order. */
    if (c->job->accounting == SP_SHEET || values[SP_COL_TENSOR_GIB] > values[SP_COL_RESERVED_GIB])
        values[SP_COL_TENSOR_GIB] = values[SP_COL_RESERVED_GIB];
}

static void estimate_memory(const context *c)
{
    const sp_job *job = c->job;
    const sp_plan *plan = c->plan;
    double reserved_bytes = 0, host_bytes = 0;
    for (int i = 0; i < c->stages->count; i++) {
        sp_ledger ledgers[SP_N_SIDES + 1] = {0};
        fill_ledgers(c, &c->stages->items[i], ledgers);
        host_bytes = sp_max(
            host_bytes, sp_held_bytes(ledgers[0].host_bytes, ledgers[1].host_bytes, ledgers[2].host_bytes));
        for (int moment = 0; moment < sp_moment_count(job); moment++) {
            const double bytes =
                sp_held_bytes(ledgers[0].bytes[moment], ledgers[1].bytes[moment], ledgers[2].bytes[moment]);
            reserved_bytes = sp_max(reserved_bytes, bytes);
        }
    }
    const double frame_buffer_bytes = sp_frame_buffer_bytes(job, &plan->frame);
    const double sides_buffer_bytes = sp_side_buffer_bytes(job, &plan->frame, SP_DENSE_SIDE, plan->fsdp) +
                                      sp_side_buffer_bytes(job, &plan->frame, SP_EXPERT_SIDE, plan->efsdp);
    const double peak_bytes = sp_peak_bytes(job, reserved_bytes, frame_buffer_bytes, sides_buffer_bytes);
    const double margin_bytes = sp_margin_bytes(job, peak_bytes);
    const bool fits = sp_fits(job, peak_bytes, host_bytes);

    double *values = c->values;
    values[SP_COL_FITS] = fits;
    values[SP_COL_PEAK_GIB] = peak_bytes / SP_GIB;
    values[SP_COL_HBM_PCT] = sp_hbm_pct(job, peak_bytes);
    values[SP_COL_MARGIN_GIB] = margin_bytes / SP_GIB;
    values[SP_COL_TIGHT] = fits && margin_bytes < job->constants.memory_error_frac * job->cluster.hbm_bytes;
    values[SP_COL_HOST_USED_GIB] = host_bytes / SP_GIB;
    values[SP_COL_RESERVED_GIB] = reserved_bytes / SP_GIB;
    values[SP_COL_DEVICE_CONTEXT_GIB] = job->cluster.context_bytes / SP_GIB;
    values[SP_COL_COMM_BUFFER_GIB] = (frame_buffer_bytes + sides_buffer_bytes) / SP_GIB;
    if (wanted(c, SP_COLUMNS_MEMORY))
        itemise_memory(c);
}

typedef struct {
    const sp_stage *stage;
    sp_load load;
    double sharding_s, update_s, optimizer_swap_s, step_s;
} stage_time;

static stage_time time_stage(const context *c, const sp_stage *stage, const sp_compute *compute,
                             const sp_exchange *exchange, const sp_traffic *dense, const sp_traffic *expert)
{
    const sp_plan *plan = c->plan;
    stage_time time = {.stage = stage};
    sp_load_of(c->job, &plan->frame, stage, &plan->option, compute, exchange, c->footprint.swapped_bytes,
               c->n_micro_batches, &time.load);
    const sp_schedule schedule = sp_schedule_of(&plan->frame, plan->option.reshard);
    for (int unit = 0; unit < SP_N_UNITS; unit++)
        time.sharding_s += sp_sharding_s(&time.load, (sp_unit)unit, schedule, c->n_micro_batches,
                                         dense->gather_s[unit] + expert->gather_s[unit],
                                         dense->scatter_s[unit] + expert->scatter_s[unit],
                                         dense->allreduce_s[unit] + expert->allreduce_s[unit]);
    const sp_update dense_update = sp_update_of(c->job, &plan->frame, stage, SP_DENSE_SIDE, plan->fsdp);
    const sp_update expert_update = sp_update_of(c->job, &plan->frame, stage, SP_EXPERT_SIDE, plan->efsdp);
    time.update_s = dense_update.update_s + expert_update.update_s;
    time.optimizer_swap_s = plan->option.swap_optimizer ? dense_update.swap_s + expert_update.swap_s : 0;
    time.step_s = sp_stage_step_s(&time.load, time.sharding_s, time.update_s, time.optimizer_swap_s);
    return time;
}

static void itemise_time(const stage_time *time, double *values)
{
    const sp_load *load = &time->load;
    values[SP_COL_STEP_S] = time->step_s;
    values[SP_COL_COMPUTE_S] = load->compute_s;
    values[SP_COL_RECOMPUTE_S] = load->recompute_s;
    values[SP_COL_EXPOSED_SWAP_S] = load->swap_s + time->optimizer_swap_s;
    values[SP_COL_OPTIMIZER_S] = time->update_s;
    values[SP_COL_BUBBLE_S] = load->bubble_s;
    values[SP_COL_EXPOSED_COMM_S] = values[SP_COL_EXPOSED_SHARDING_S] = time->sharding_s;
    for (int id = 0; id < SP_N_EXCHANGES; id++) {
        values[SP_COL_EXPOSED_EP_S + id] = load->exchange_s[id];
        values[SP_COL_EXPOSED_COMM_S] += load->exchange_s[id];
    }
    int largest = SP_COL_COMPUTE_S;
    for (int column = SP_COL_COMPUTE_S; column <= SP_COL_BUBBLE_S; column++)
        if (values[column] > values[largest])
            largest = column;
    values[SP_COL_BOTTLENECK] = largest - SP_COL_COMPUTE_S;
}

static void itemise_traffic(const context *c, const sp_stage *stage, const sp_exchange *exchange)
{
    double bytes[SP_N_TIERS] = {0};
    sp_add_step_bytes(c->job, c->plan, stage, exchange, c->n_micro_batches, bytes);
    for (int tier = 0; tier < SP_N_TIERS; tier++)
        c->values[SP_COL_NODE_TRAFFIC_GIB + tier] = bytes[tier] / SP_GIB;

    const sp_frame *frame = &c->plan->frame;
    static const sp_axis axes[] = {SP_AXIS_TP, SP_AXIS_CP, SP_AXIS_PP};
    for (size_t i = 0; i < SP_COUNT_OF(axes); i++)
        c->values[SP_COL_TP_TIER + i] =
            sp_outermost_tier(sp_spread_of(&c->job->cluster, frame->cards, sp_frame_group(frame, axes[i])));
}

static void estimate_time(const context *c)
{
    const sp_plan *plan = c->plan;
    sp_compute compute;
    sp_exchange exchange;
    sp_traffic dense, expert;
    sp_compute_of(c->job, &plan->frame, &plan->option, &compute);
    sp_exchange_of(c->job, &plan->frame, &plan->option, &compute, &exchange);
    sp_traffic_of(c->job, &plan->frame, SP_DENSE_SIDE, plan->fsdp, &dense);
    sp_traffic_of(c->job, &plan->frame, SP_EXPERT_SIDE, plan->efsdp, &expert);

    stage_time slowest = time_stage(c, &c->stages->items[0], &compute, &exchange, &dense, &expert);
    for (int i = 1; i < c->stages->count; i++) {
        const stage_time time = time_stage(c, &c->stages->items[i], &compute, &exchange, &dense, &expert);
        if (time.step_s > slowest.step_s)
            slowest = time;
    }
    itemise_time(&slowest, c->values);
    if (!wanted(c, SP_COLUMNS_COMM))
        return;
    itemise_traffic(c, slowest.stage, &exchange);
    const sp_unit kind = sp_main_kind(c->job);
    c->values[SP_COL_LAYER_GATHER_MS] = 1000 * (dense.gather_s[kind] + expert.gather_s[kind]);
    c->values[SP_COL_LAYER_SCATTER_MS] = 1000 * (dense.scatter_s[kind] + expert.scatter_s[kind]);
    c->values[SP_COL_LAYER_ALLREDUCE_MS] = 1000 * (dense.allreduce_s[kind] + expert.allreduce_s[kind]);
    c->values[SP_COL_LAYER_DISPATCH_MS] = 1000 * exchange.dispatch_s;
}

static void estimate_throughput(const context *c)
{
    const sp_job *job = c->job;
    const sp_frame *frame = &c->plan->frame;
    double *values = c->values;
    values[SP_COL_TOKENS_PER_STEP] =
        sp_tokens_per_step(job, frame, c->plan->option.micro_batch, c->n_micro_batches);
    const double tokens_per_s = sp_tokens_per_s(values[SP_COL_TOKENS_PER_STEP], values[SP_COL_STEP_S]);
    values[SP_COL_TOKENS_PER_S] = tokens_per_s;
    values[SP_COL_TOKENS_PER_S_LOW] = tokens_per_s / (1 + job->constants.time_error_frac);
    values[SP_COL_TOKENS_PER_S_HIGH] = tokens_per_s * (1 + job->constants.time_error_frac);
    values[SP_COL_TOKENS_PER_S_PER_CARD] = sp_tokens_per_s_per_card(tokens_per_s, frame->cards);
    values[SP_COL_MFU_PCT] = sp_mfu_pct(job, tokens_per_s, frame->cards);
    values[SP_COL_TRAIN_DAYS] = sp_train_days(job, tokens_per_s);
    values[SP_COL_CARD_HOURS] = sp_card_hours(job, tokens_per_s, frame->cards);
}

static void describe_plan(const context *c)
{
    const sp_plan *plan = c->plan;
    const sp_frame *frame = &plan->frame;
    const sp_option *option = &plan->option;
    double *values = c->values;
    values[SP_COL_CARDS] = frame->cards;
    values[SP_COL_FSDP] = plan->fsdp;
    values[SP_COL_EP] = frame->ep;
    values[SP_COL_EFSDP] = plan->efsdp;
    values[SP_COL_CP] = frame->cp;
    values[SP_COL_TP] = frame->tp;
    values[SP_COL_PP] = frame->pp;
    values[SP_COL_PP_CHUNKS] = frame->pp_chunks;
    values[SP_COL_MICRO_BATCH] = option->micro_batch;
    values[SP_COL_RECOMPUTE] = option->recompute;
    values[SP_COL_RECOMPUTE_LAYERS] = sp_min(option->recompute_layers, c->stages->most_layers);
    values[SP_COL_RESHARD] = option->reshard;
    values[SP_COL_SWAP_OPTIMIZER] = option->swap_optimizer;
    values[SP_COL_SWAP_ACTIVATION] = option->swap_activation;
    values[SP_COL_LOSS_CHUNKS] = option->loss_chunks;
    values[SP_COL_CP_STYLE] = option->cp_style;
    values[SP_COL_DISPATCHER] = option->dispatcher;
    values[SP_COL_DOMAIN_CARDS] = sp_domain_cards(c->job, plan);
    values[SP_COL_REPLICAS] = frame->cards / values[SP_COL_DOMAIN_CARDS];
    values[SP_COL_GLOBAL_BATCH] = sp_global_batch(frame, option->micro_batch, c->n_micro_batches);
    values[SP_COL_ACCUMULATION_STEPS] = c->n_micro_batches;
    values[SP_COL_RUNS_ON] = sp_runs_on(c->job, plan);
}

static void describe_model(const context *c)
{
    const sp_job *job = c->job;
    const double params = job->params.total_params;
    double *values = c->values;
    values[SP_COL_TOTAL_PARAMS] = params;
    values[SP_COL_ACTIVE_PARAMS] = job->params.active_params;
    values[SP_COL_TOTAL_WEIGHTS_GIB] = params * job->impl.param_bytes / SP_GIB;
    values[SP_COL_TOTAL_GRADS_GIB] = params * job->impl.grad_bytes / SP_GIB;
    values[SP_COL_TOTAL_OPTIMIZER_GIB] = params * job->impl.optimizer_bytes / SP_GIB;
    values[SP_COL_TOTAL_STATIC_GIB] = values[SP_COL_TOTAL_WEIGHTS_GIB] + values[SP_COL_TOTAL_GRADS_GIB] +
                                      values[SP_COL_TOTAL_OPTIMIZER_GIB];
    values[SP_COL_TOTAL_ACTIVATION_GIB] =
        sp_sheet_activation_bytes(job, &c->plan->frame, &c->plan->option) * job->arch.layers / SP_GIB;
    values[SP_COL_TOTAL_GIB] = values[SP_COL_TOTAL_STATIC_GIB] + values[SP_COL_TOTAL_ACTIVATION_GIB];
}

/* The three collectives have the same columns, so each is addressed as ep's are, from its first. */
static void describe_collective(const context *c, sp_axis axis, sp_column_id first)
{
    const sp_collective collective = sp_layer_collective(c->job, c->plan, axis);
    double *values = c->values + (first - SP_COL_EP_RECV_MIB);
    values[SP_COL_EP_RECV_MIB] = collective.received_bytes / SP_MIB;
    values[SP_COL_EP_PIECE_MIB] = collective.piece_bytes / SP_MIB;
    for (int tier = 0; tier < SP_N_TIERS; tier++) {
        values[SP_COL_EP_NODE_FLOWS + tier] = collective.flows[tier];
        values[SP_COL_EP_NODE_PCT + tier] = 100 * collective.flows_frac[tier];
    }
    values[SP_COL_EP_GIB_PER_S] = collective.bytes_per_s / SP_GIB;
    values[SP_COL_EP_COMM_MS] = collective.time_s * 1000;
    values[SP_COL_EP_BOTTLENECK] = collective.bottleneck;
}

void sp_estimate_groups(const sp_job *job, const sp_plan *plan, const sp_stages *stages, unsigned groups,
                        sp_estimate *estimate)
{
    *estimate = (sp_estimate){.plan = *plan};
    context c = {
        .job = job, .plan = &estimate->plan, .stages = stages, .groups = groups, .values = estimate->values};
    /* The sheet also takes plans that break the batch rule. They run the next whole number of micro-batches.
     */
    c.n_micro_batches = sp_micro_batches(job, &c.plan->frame, c.plan->option.micro_batch);
    if (c.n_micro_batches == 0)
        c.n_micro_batches =
            ceil(job->aimed_batch / sp_global_batch(&c.plan->frame, c.plan->option.micro_batch, 1));
    sp_footprint_of(job, &c.plan->frame, &c.plan->option, &c.footprint);

    estimate_memory(&c);
    estimate_time(&c);
    estimate_throughput(&c);
    if (wanted(&c, SP_COLUMNS_PLAN))
        describe_plan(&c);
    if (wanted(&c, SP_COLUMNS_TOTALS) || wanted(&c, SP_COLUMNS_MODEL))
        describe_model(&c);
    if (wanted(&c, SP_COLUMNS_EP))
        describe_collective(&c, SP_AXIS_EP, SP_COL_EP_RECV_MIB);
    if (wanted(&c, SP_COLUMNS_FSDP))
        describe_collective(&c, SP_AXIS_FSDP, SP_COL_FSDP_RECV_MIB);
    if (wanted(&c, SP_COLUMNS_EFSDP))
        describe_collective(&c, SP_AXIS_EFSDP, SP_COL_EFSDP_RECV_MIB);
}

void sp_estimate_plan(const sp_job *job, const sp_plan *plan, sp_estimate *estimate)
{
    sp_stages stages;
    sp_stages_of(job, plan->frame.pp, plan->frame.pp_chunks, &stages);
    sp_estimate_groups(job, plan, &stages, SP_EVERY_GROUP, estimate);
}

void sp_estimate_stage(const sp_job *job, const sp_plan *plan, int stage, sp_estimate *estimate)
{
    const sp_frame *frame = &plan->frame;
    sp_stages alone = {.count = 1, .most_layers = sp_most_stage_layers(job, frame->pp, frame->pp_chunks)};
    sp_stage_at(job, frame->pp, frame->pp_chunks, stage, &alone.items[0]);
    sp_estimate_groups(job, plan, &alone, SP_EVERY_GROUP, estimate);
}
