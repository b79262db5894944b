#include "model/job.h"

#include "model/resolve.h"
#include "model/time/time.h"

/* How far a batch may lie from a single global_batch_tokens. */
static const double batch_tolerance_frac = 0.1;

static double gib(const sp_inputs *in, sp_setting_id id)
{
    return sp_inputs_number(in, id) * SP_GIB;
}

static double microseconds(const sp_inputs *in, sp_setting_id id)
{
    return sp_inputs_number(in, id) * 1e-6;
}

static bool flag(const sp_inputs *in, sp_setting_id id)
{
    return sp_inputs_number(in, id) != 0;
}

static sp_cluster read_cluster(const sp_inputs *in)
{
    const int node_size = (int)sp_inputs_number(in, SP_SET_NODE_SIZE);
    const int supernode_size = (int)sp_inputs_number(in, SP_SET_SUPERNODE_SIZE);
    const sp_setting_id middle =
        sp_inputs_has(in, SP_SET_SUPERNODE_GIB_PER_S) ? SP_SET_SUPERNODE_GIB_PER_S : SP_SET_NODE_GIB_PER_S;
    return (sp_cluster){
        .chip = (sp_chip)sp_inputs_number(in, SP_SET_CHIP),
        .cards_per_package = (int)sp_inputs_number(in, SP_SET_CARDS_PER_PACKAGE),
        .node_size = node_size,
        .supernode_size = supernode_size ? supernode_size : node_size,
        .hbm_bytes = gib(in, SP_SET_HBM_GIB),
        .headroom_bytes = gib(in, SP_SET_HEADROOM_GIB),
        .hbm_bytes_per_s = gib(in, SP_SET_HBM_GIB_PER_S),
        .host_bytes = gib(in, SP_SET_HOST_GIB),
        .host_bytes_per_s = gib(in, SP_SET_HOST_GIB_PER_S),
        .peak_flops_per_s = sp_inputs_number(in, SP_SET_PEAK_TFLOPS) * 1e12,
        .fp8_speedup = sp_inputs_number(in, SP_SET_FP8_SPEEDUP),
        .tier_bytes_per_s = {gib(in, SP_SET_NODE_GIB_PER_S), gib(in, middle),
                             gib(in, SP_SET_INTER_GIB_PER_S)},
        .bandwidth_util = sp_inputs_number(in, SP_SET_BANDWIDTH_UTIL),
        .full_mesh = flag(in, SP_SET_FULL_MESH),
        .shared_ports = flag(in, SP_SET_SHARED_PORTS),
        .context_bytes = gib(in, SP_SET_CONTEXT_GIB),
        .comm_buffer_bytes = sp_inputs_number(in, SP_SET_COMM_BUFFER_MIB) * SP_MIB,
        .p2p_buffer_bytes = sp_inputs_number(in, SP_SET_P2P_BUFFER_MIB) * SP_MIB,
    };
}

static sp_constants read_constants(const sp_inputs *in)
{
    return (sp_constants){
        .matmul_efficiency = sp_inputs_number(in, SP_SET_MATMUL_EFFICIENCY),
        .expert_efficiency = sp_inputs_number(in, SP_SET_EXPERT_EFFICIENCY),
        .fp8_efficiency = sp_inputs_number(in, SP_SET_FP8_EFFICIENCY),
        .operand_exposure = sp_inputs_number(in, SP_SET_OPERAND_EXPOSURE),
        .attention_efficiency = sp_inputs_number(in, SP_SET_ATTENTION_EFFICIENCY),
        .vendor_attention_efficiency = sp_inputs_number(in, SP_SET_VENDOR_ATTENTION_EFFICIENCY),
        .hbm_efficiency = sp_inputs_number(in, SP_SET_HBM_EFFICIENCY),
        .eager_traffic = sp_inputs_number(in, SP_SET_EAGER_TRAFFIC),
        .overlap_efficiency = sp_inputs_number(in, SP_SET_OVERLAP_EFFICIENCY),
        .alltoall_efficiency = sp_inputs_number(in, SP_SET_ALLTOALL_EFFICIENCY),
        .launch_s = microseconds(in, SP_SET_LAUNCH_US),
        .collective_latency_s = microseconds(in, SP_SET_COLLECTIVE_LATENCY_US),
        .tier_latency_s = {microseconds(in, SP_SET_NODE_LATENCY_US),
                           microseconds(in, SP_SET_SUPERNODE_LATENCY_US),
                           microseconds(in, SP_SET_INTER_LATENCY_US)},
        .allocator_slack_frac = sp_inputs_number(in, SP_SET_ALLOCATOR_SLACK),
        .memory_error_frac = sp_inputs_number(in, SP_SET_MEMORY_ERROR_PCT) / 100,
        .time_error_frac = sp_inputs_number(in, SP_SET_TIME_ERROR_PCT) / 100,
    };
}

void sp_job_set_cluster(sp_job *job, const sp_inputs *in)
{
    job->cluster = read_cluster(in);
    job->constants = read_constants(in);
    if (job->accounting == SP_SHEET) {
        job->constants.allocator_slack_frac = 0;
        job->cluster.context_bytes = job->cluster.comm_buffer_bytes = job->cluster.p2p_buffer_bytes = 0;
    }
}

static sp_impl read_impl(const sp_inputs *in)
{
    return (sp_impl){
        .param_bytes = sp_inputs_number(in, SP_SET_PARAM_BYTES),
        .grad_bytes = sp_inputs_number(in, SP_SET_GRAD_BYTES),
        .optimizer_bytes = sp_inputs_number(in, SP_SET_OPTIMIZER_BYTES),
        .allgather_bytes = sp_inputs_number(in, SP_SET_ALLGATHER_BYTES),
        .reduce_scatter_bytes = sp_inputs_number(in, SP_SET_REDUCE_SCATTER_BYTES),
        .fp8 = flag(in, SP_SET_PRECISION),
        .muon = flag(in, SP_SET_OPTIMIZER),
        .foreach_optimizer = flag(in, SP_SET_OPTIMIZER_KERNEL),
        .compile = flag(in, SP_SET_COMPILE),
        .vendor_kernels = flag(in, SP_SET_VENDOR_KERNELS),
        .async_tp = flag(in, SP_SET_ASYNC_TP),
        .fused_norm = flag(in, SP_SET_FUSED_NORM),
        .fused_mlp = flag(in, SP_SET_FUSED_MLP),
        .fused_loss = flag(in, SP_SET_FUSED_LOSS),
        .root_unit = flag(in, SP_SET_ROOT_UNIT),
        .keep_logits = flag(in, SP_SET_KEEP_LOGITS),
        .explicit_prefetch = flag(in, SP_SET_EXPLICIT_PREFETCH),
        .expert_imbalance = sp_inputs_number(in, SP_SET_EXPERT_IMBALANCE),
        .prefetch_units = sp_inputs_number(in, SP_SET_PREFETCH_UNITS),
        .swap_optimizer_resident_bytes = gib(in, SP_SET_SWAP_OPTIMIZER_RESIDENT_GIB),
        .swap_activation_resident_bytes = gib(in, SP_SET_SWAP_ACTIVATION_RESIDENT_GIB),
        .workspace_bytes = gib(in, SP_SET_WORKSPACE_GIB),
    };
}

static sp_status read_batch(const sp_inputs *in, sp_job *job, sp_notes *notes, sp_error *err)
{
    job->least_batch = job->most_batch = job->aimed_batch = sp_inputs_number(in, SP_SET_GLOBAL_BATCH);
    int count = 0;
    const sp_span *tokens = sp_inputs_spans(in, SP_SET_GLOBAL_BATCH_TOKENS, &count);
    if (count == 0 || tokens->last == 0)
        return SP_OK;

    const double slack_frac = tokens->is_range ? 0 : batch_tolerance_frac;
    job->least_batch = sp_max(ceil(tokens->first * (1 - slack_frac) / job->seq_len), 1);
    job->most_batch = floor(tokens->last * (1 + slack_frac) / job->seq_len);
    job->aimed_batch = (tokens->first + tokens->last) / 2 / job->seq_len;
    if (job->least_batch > job->most_batch)
        return SP_REFUSE(err, "global_batch_tokens: %g..%g holds no whole number of sequences of %d tokens",
                         tokens->first * (1 - slack_frac), tokens->last * (1 + slack_frac), job->seq_len);
    if (!tokens->is_range)
        sp_note(notes, SP_ASSUMPTION, "each plan takes its valid batch nearest %g tokens, within %g%%",
                tokens->first, 100 * slack_frac);
    return SP_OK;
}

static sp_status read_totals(const sp_inputs *in, sp_job *job, sp_error *err)
{
    const sp_arch *arch = &job->arch;
    static const sp_setting_id totals[] = {SP_SET_ATTN_PARAMS_B, SP_SET_LAYER_ACTIVATION_GIB,
                                           SP_SET_EXPERT_PARAMS_B};
    for (size_t i = 0; i < SP_COUNT_OF(totals); i++)
        if (!sp_inputs_has(in, totals[i]) && (totals[i] != SP_SET_EXPERT_PARAMS_B || arch->experts > 0))
            return SP_REFUSE(err, "%s: is missing; a model given as totals needs it",
                             sp_settings[totals[i]].name);

    job->totals = (sp_totals){
        .dense_params = sp_inputs_number(in, SP_SET_ATTN_PARAMS_B) * 1e9,
        .one_expert_params = sp_inputs_number(in, SP_SET_EXPERT_PARAMS_B) * 1e9,
        .activation_bytes = gib(in, SP_SET_LAYER_ACTIVATION_GIB),
    };
    const sp_unit kind = arch->experts > 0 ? SP_MOE_LAYER : SP_DENSE_LAYER;
    const double dense_params = job->totals.dense_params, expert_params = job->totals.one_expert_params;
    job->params.units[kind] =
        (sp_unit_params){.split_params = dense_params, .expert_params = expert_params * arch->experts};
    job->params.n_layers[kind] = arch->layers;
    job->params.total_params = (dense_params + expert_params * arch->experts) * arch->layers;
    job->params.active_params = (dense_params + expert_params * arch->topk) * arch->layers;
    return SP_OK;
}

/* The sheet knows one kind of layer, so everything is spread evenly over the layers, the embedding and the
 * head too. */
static void derive_totals(const sp_inputs *in, sp_job *job)
{
    const sp_params *params = &job->params;
    const double routed_params = params->n_layers[SP_MOE_LAYER] * params->units[SP_MOE_LAYER].expert_params;
    double activation_bytes = 0;
    for (int kind = 0; kind < SP_N_KINDS; kind++)
        if (params->n_layers[kind] > 0)
            activation_bytes += params->n_layers[kind] * sp_sequence_activation_bytes(job, (sp_unit)kind);

    const double layers = job->arch.layers;
    job->totals = (sp_totals){
        .dense_params = (params->total_params - routed_params) / layers,
        .one_expert_params = routed_params > 0 ? routed_params / layers / job->arch.experts : 0,
        .activation_bytes = sp_inputs_has(in, SP_SET_LAYER_ACTIVATION_GIB)
                                ? gib(in, SP_SET_LAYER_ACTIVATION_GIB)
                                : activation_bytes / layers,
    };
}

static unsigned job_features(const sp_job *job)
{
    const sp_impl *impl = &job->impl;
    return (impl->fp8 ? SP_HAS_FP8 : 0) | (impl->compile ? SP_HAS_COMPILE : 0) |
           (impl->async_tp ? SP_HAS_ASYNC_TP : 0) | (impl->muon ? SP_HAS_MUON : 0) |
           (job->arch.mtp_layers > 0 ? SP_HAS_MTP : 0) |
           (impl->param_bytes < SP_FP32_BYTES ? SP_HAS_BF16_WEIGHTS : 0);
}

sp_status sp_job_build(sp_inputs *in, sp_job *job, sp_notes *notes, sp_error *err)
{
    SP_TRY(sp_resolve_inputs(in, notes, err));
    SP_TRY(sp_arch_settle(in, notes, err));
    *job = (sp_job){
        .accounting = (sp_accounting)sp_inputs_number(in, SP_SET_ACCOUNTING),
        .framework = &sp_frameworks[(int)sp_inputs_number(in, SP_SET_FRAMEWORK)],
        .has_arch = !sp_given_as_totals(in),
        .impl = read_impl(in),
        .first_cp_style = (sp_cp_style)sp_inputs_number(in, SP_SET_CP_STYLE),
        .first_dispatcher = (sp_dispatcher)sp_inputs_number(in, SP_SET_DISPATCHER),
        .seq_len = (int)sp_inputs_number(in, SP_SET_SEQ_LEN),
        .train_tokens = sp_inputs_number(in, SP_SET_TRAIN_TOKENS),
        .goodput_frac = sp_inputs_number(in, SP_SET_GOODPUT_PCT) / 100,
    };
    sp_job_set_cluster(job, in);
    SP_TRY(read_batch(in, job, notes, err));
    SP_TRY(sp_arch_build(in, !job->has_arch, &job->arch, err));
    if (job->has_arch) {
        sp_count_params(&job->arch, &job->params);
        derive_totals(in, job);
    } else {
        SP_TRY(read_totals(in, job, err));
    }
    job->model_flops_per_token = sp_model_flops_per_token(job);
    job->features = job_features(job);
    if (job->train_tokens > 0)
        sp_note(notes, SP_ASSUMPTION, "train_days and card_hours take a goodput_pct of %g",
                100 * job->goodput_frac);
    return sp_check_stated_options(in, job, notes, err);
}

const char *sp_tier_name(sp_tier tier)
{
    static const char *const names[] = {"node", "supernode", "inter", "none"};
    return names[tier];
}
