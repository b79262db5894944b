#include "model/scenario/build.h"

#include "model/memory/phases.h"
#include "model/scenario/axis_inputs.h"
#include "model/scenario/dimensions.h"
#include "model/scenario/options.h"
#include "model/scenario/resolve.h"
#include "model/sheet/ledgers.h"
#include "model/sheet/totals.h"
#include "model/trainers/definition.h"
#include "model/trainers/kernels.h"
#include "model/trainers/limits.h"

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
        .matrix_cores = (int)sp_inputs_number(in, SP_SET_MATRIX_CORES),
        .node_size = node_size,
        .supernode_size = supernode_size ? supernode_size : node_size,
        .hbm_bytes = gib(in, SP_SET_HBM_GIB),
        .headroom_bytes = gib(in, SP_SET_HEADROOM_GIB),
        .hbm_bytes_per_s = gib(in, SP_SET_HBM_GIB_PER_S),
        .host_bytes = gib(in, SP_SET_HOST_GIB),
        .host_bytes_per_s = gib(in, SP_SET_HOST_GIB_PER_S) * sp_inputs_number(in, SP_SET_HOST_EFFICIENCY),
        .host_update_bytes_per_s = gib(in, SP_SET_HOST_UPDATE_GIB_PER_S),
        .peak_flops_per_s = sp_inputs_number(in, SP_SET_PEAK_TFLOPS) * 1e12,
        .speedup = {1, sp_inputs_number(in, SP_SET_FP8_SPEEDUP), sp_inputs_number(in, SP_SET_MXFP8_SPEEDUP),
                    sp_inputs_number(in, SP_SET_FP4_SPEEDUP), sp_inputs_number(in, SP_SET_HIF8_SPEEDUP)},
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
        .softmax_frac = sp_inputs_number(in, SP_SET_SOFTMAX_SHARE),
        .exchange_efficiency = sp_inputs_number(in, SP_SET_EXCHANGE_EFFICIENCY),
        .deepep_gain = sp_inputs_number(in, SP_SET_DEEPEP_GAIN),
        .step_overhead_s = sp_inputs_number(in, SP_SET_STEP_OVERHEAD_MS) / 1000,
        .ring_stall_s = microseconds(in, SP_SET_RING_STALL_US),
        .launch_s = microseconds(in, SP_SET_LAUNCH_US),
        .collective_latency_s = microseconds(in, SP_SET_COLLECTIVE_LATENCY_US),
        .tier_latency_s = {microseconds(in, SP_SET_NODE_LATENCY_US),
                           microseconds(in, SP_SET_SUPERNODE_LATENCY_US),
                           microseconds(in, SP_SET_INTER_LATENCY_US)},
        .allocator_slack_frac = sp_inputs_number(in, SP_SET_ALLOCATOR_SLACK),
        .memory_error_frac = sp_inputs_number(in, SP_SET_MEMORY_ERROR_PCT) / 100,
    };
}

double sp_model_error_frac(const sp_inputs *in, const sp_job *job)
{
    const bool has_own = sp_has_experts(job) && in->values[SP_SET_MOE_TIME_ERROR_PCT].origin >=
                                                    in->values[SP_SET_TIME_ERROR_PCT].origin;
    return sp_inputs_number(in, has_own ? SP_SET_MOE_TIME_ERROR_PCT : SP_SET_TIME_ERROR_PCT) / 100;
}

void sp_job_set_cluster(sp_job *job, const sp_inputs *in)
{
    job->cluster = read_cluster(in);
    job->constants = read_constants(in);
    job->constants.time_error_frac = sp_model_error_frac(in, job);
    if (job->accounting && !job->accounting->has_phases) {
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
        .precision = (sp_precision)sp_inputs_number(in, SP_SET_PRECISION),
        .muon = flag(in, SP_SET_OPTIMIZER),
        .foreach_optimizer = flag(in, SP_SET_OPTIMIZER_KERNEL),
        .async_tp = flag(in, SP_SET_ASYNC_TP),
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

static unsigned read_traits(const sp_inputs *in, const sp_job *job)
{
    static const struct {
        sp_setting_id id;
        unsigned traits;
    } switches[] = {
        {SP_SET_FUSED_NORM, SP_FUSED_NORM},
        {SP_SET_FUSED_MLP, SP_FUSED_ACTIVATION},
        {SP_SET_FUSED_LOSS, SP_FUSED_LOSS},
        {SP_SET_COMPILE, SP_COMPILED | SP_FUSED_NORM | SP_FUSED_ACTIVATION | SP_FUSED_ROTATION},
    };
    /* On Ascend, Megatron swaps through MindSpeed, which updates on the card. */
    unsigned traits = job->framework->traits & ~(sp_is_ascend(&job->cluster) ? SP_UPDATES_ON_HOST : 0U);
    /* A trainer that has none of them is taken to get them all from the user. */
    const unsigned missing = !sp_lacks_vendor_kernels(job) ? sp_missing_kernels(job)
                             : sp_is_ascend(&job->cluster) ? SP_LAUNCHES_EACH_EXPERT
                                                           : 0;
    if (!flag(in, SP_SET_FUSED_LOSS) &&
        sp_is_plain_megatron(job->framework, job->cluster.chip, flag(in, SP_SET_VENDOR_KERNELS)))
        traits &= ~(unsigned)SP_FP32_LOGITS; /* its unfused loss is PyTorch's, which is not in place */
    if (flag(in, SP_SET_TE_LOSS))
        traits = (traits & ~(unsigned)SP_FP32_LOGITS) | SP_FUSED_LOSS;
    if (flag(in, SP_SET_VENDOR_KERNELS))
        traits |= SP_VENDOR_TRAITS & ~missing;
    for (size_t i = 0; i < SP_COUNT_OF(switches); i++)
        traits |= flag(in, switches[i].id) ? switches[i].traits : 0;
    return traits;
}

static sp_status build_stack(const sp_inputs *in, sp_job *job, sp_error *err)
{
    job->traits = read_traits(in, job);
    job->impl.vendor_kernels = flag(in, SP_SET_VENDOR_KERNELS);
    return job->has_arch ? sp_stack_build(in, job->traits, &job->stack, err)
                         : sp_stack_from_totals(in, job, err);
}

static sp_status change_default(sp_inputs *in, sp_setting_id id, bool value, sp_error *err)
{
    return in->values[id].origin > SP_FROM_DEFAULT
               ? SP_OK
               : sp_inputs_set_number(in, id, value, SP_FROM_DEFAULT, err);
}

/* The class follows from the stack, and the kernels from the class; with other kernels the stack is built
 * anew. */
static sp_status take_trainers_class(sp_inputs *in, sp_job *job, sp_error *err)
{
    sp_definition definition;
    sp_error no_class;
    if (job->has_arch && !flag(in, SP_SET_OWN_MODEL) &&
        sp_choose_definition(job, sp_inputs_text(in, SP_SET_MODEL_FAMILY), &definition, &no_class) == SP_OK)
        job->definition = definition;
    sp_list_limits(job);
    if (sp_missing_kernels(job) & SP_FUSED_NORM)
        SP_TRY(change_default(in, SP_SET_FUSED_NORM, false, err));
    if (sp_lacks_vendor_kernels(job))
        SP_TRY(change_default(in, SP_SET_VENDOR_KERNELS, false, err));
    if (job->framework->compiles_async_tp && job->impl.async_tp)
        SP_TRY(change_default(in, SP_SET_COMPILE, true, err));
    return read_traits(in, job) == job->traits ? SP_OK : build_stack(in, job, err);
}

static sp_status build_model(sp_inputs *in, sp_job *job, sp_notes *notes, sp_error *err)
{
    SP_TRY(build_stack(in, job, err));
    if (sp_has_trainer(job))
        SP_TRY(take_trainers_class(in, job, err));
    SP_TRY(sp_liveness_of(&job->stack, job->traits, &job->liveness, err));
    const unsigned modules = job->framework->selective;
    sp_select(&job->stack, job->traits, modules ? modules : SP_BY_OPERATOR, &job->repetition);
    if (job->has_arch)
        sp_derive_totals(in, job);
    sp_warn_of_idle_dimensions(in, &job->stack, notes);
    return SP_OK;
}

sp_status sp_job_describe(sp_inputs *in, sp_job *job, sp_notes *notes, sp_error *err)
{
    SP_TRY(sp_resolve_inputs(in, notes, err));
    sp_settle_dimensions(in);
    SP_TRY(sp_scale_activation(in, notes, err));
    const sp_accounting *accounting =
        sp_inputs_number(in, SP_SET_ACCOUNTING) == SP_SHEET ? &sp_sheet : &sp_phases;
    *job = (sp_job){
        .accounting = accounting,
        .uncosted = accounting->uncosted,
        .framework = &sp_frameworks[(int)sp_inputs_number(in, SP_SET_FRAMEWORK)],
        .definition = SP_OWN_DEFINITION,
        .has_arch = !sp_given_as_totals(in),
        .impl = read_impl(in),
        .first_cp_style = (sp_cp_style)sp_inputs_number(in, SP_SET_CP_STYLE),
        .first_dispatcher = (sp_dispatcher)sp_inputs_number(in, SP_SET_DISPATCHER),
        .searches_all = flag(in, SP_SET_SEARCH),
        .seq_len = (int)sp_inputs_number(in, SP_SET_SEQ_LEN),
        .train_tokens = sp_inputs_number(in, SP_SET_TRAIN_TOKENS),
        .goodput_frac = sp_inputs_number(in, SP_SET_GOODPUT_PCT) / 100,
        .card_hour_price = sp_inputs_number(in, SP_SET_CARD_HOUR_PRICE),
    };
    sp_job_set_cluster(job, in);
    SP_TRY(read_batch(in, job, notes, err));
    SP_TRY(build_model(in, job, notes, err));
    job->constants.time_error_frac = sp_model_error_frac(in, job);
    SP_TRY(sp_read_layout(in, job, err));
    sp_read_features(in, job);
    if (job->train_tokens > 0)
        sp_note(notes, SP_ASSUMPTION, "train_days and card_hours take a goodput_pct of %g",
                100 * job->goodput_frac);
    return SP_OK;
}

sp_status sp_job_build(sp_inputs *in, sp_job *job, sp_notes *notes, sp_error *err)
{
    SP_TRY(sp_job_describe(in, job, notes, err));
    return sp_check_stated_options(in, job, notes, err);
}
