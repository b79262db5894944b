/* A scenario as the formulas read it: checked, with defaults applied, in bytes and seconds. */
#ifndef SP_MODEL_JOB_H
#define SP_MODEL_JOB_H

#include "model/arch/arch.h"
#include "model/schema/frameworks.h"

/* These follow the words of their settings. */
typedef enum { SP_SHEET, SP_PHASES } sp_accounting;
typedef enum { SP_ASCEND_A2, SP_ASCEND_A3, SP_ASCEND_950, SP_NVIDIA, SP_AMD } sp_chip;
typedef enum { SP_RING, SP_ULYSSES } sp_cp_style;
typedef enum { SP_ALLTOALL, SP_DEEPEP, SP_MC2 } sp_dispatcher;

typedef enum {
    SP_TIER_NODE,
    SP_TIER_SUPERNODE,
    SP_TIER_INTER,
    SP_N_TIERS,
    SP_TIER_NONE = SP_N_TIERS
} sp_tier;

typedef struct {
    sp_chip chip;
    int cards_per_package, node_size, supernode_size;
    double hbm_bytes, headroom_bytes, hbm_bytes_per_s, host_bytes, host_bytes_per_s;
    double peak_flops_per_s, fp8_speedup;
    double tier_bytes_per_s[SP_N_TIERS], bandwidth_util;
    bool full_mesh, shared_ports;
    double context_bytes, comm_buffer_bytes, p2p_buffer_bytes;
} sp_cluster;

typedef struct {
    double matmul_efficiency, expert_efficiency, fp8_efficiency, operand_exposure;
    double attention_efficiency, vendor_attention_efficiency, hbm_efficiency, eager_traffic;
    double overlap_efficiency, alltoall_efficiency;
    double launch_s, collective_latency_s, tier_latency_s[SP_N_TIERS];
    double allocator_slack_frac, memory_error_frac, time_error_frac;
} sp_constants;

/* The Implementation settings that are not searched. */
typedef struct {
    double param_bytes, grad_bytes, optimizer_bytes, allgather_bytes, reduce_scatter_bytes;
    bool fp8, muon, foreach_optimizer, compile, vendor_kernels, async_tp;
    bool fused_norm, fused_mlp, fused_loss, root_unit, keep_logits, explicit_prefetch;
    double expert_imbalance, prefetch_units;
    double swap_optimizer_resident_bytes, swap_activation_resident_bytes, workspace_bytes;
} sp_impl;

/* The formula sheet's view of a layer: given, or the mean over an architecture's layers. */
typedef struct {
    double dense_params, one_expert_params, activation_bytes;
} sp_totals;

typedef struct {
    sp_accounting accounting;
    const sp_framework *framework;
    bool has_arch; /* else the model was given as totals: one kind of layer, no embedding and no head */
    sp_arch arch;
    sp_params params;
    sp_totals totals;
    sp_cluster cluster;
    sp_constants constants;
    sp_impl impl;
    /* The first that the scenario lists: a plan takes them where they have no effect. */
    sp_cp_style first_cp_style;
    sp_dispatcher first_dispatcher;
    int seq_len;
    /* Sequences in a step: the least and most allowed, and the aim. All 0 for no accumulation. */
    double least_batch, most_batch, aimed_batch;
    double train_tokens, goodput_frac; /* train_tokens is 0 when not given */
    double model_flops_per_token;      /* forward and backward, as MFU counts them */
    unsigned features;                 /* the sp_feature bits that every plan of this job needs */
} sp_job;

/* Fills in the defaults, those that depend on other settings too, and builds the job. The model and cluster
 * presets must already be in the inputs. Afterwards the inputs hold what a run record stores, and building
 * from them again gives the same job. Axes that were not given stay unset. notes may be NULL. */
sp_status sp_job_build(sp_inputs *in, sp_job *job, sp_notes *notes, sp_error *err);

/* Reads the job's cluster and constants again, from inputs in which they are resolved. Checks nothing. */
void sp_job_set_cluster(sp_job *job, const sp_inputs *in);

static inline bool sp_is_ascend(const sp_cluster *cluster)
{
    return cluster->chip <= SP_ASCEND_950;
}

static inline bool sp_has_experts(const sp_job *job)
{
    return job->params.n_layers[SP_MOE_LAYER] > 0;
}

/* The kind of layer that stands for the model where only one can. */
static inline sp_unit sp_main_kind(const sp_job *job)
{
    return sp_has_experts(job) ? SP_MOE_LAYER : SP_DENSE_LAYER;
}

/* Whether a window is shorter than the sequence, and so changes the attention. */
static inline bool sp_window_matters(const sp_job *job)
{
    return job->arch.sliding_window > 0 && job->arch.sliding_window < job->seq_len;
}

/* The sp_feature bits that a framework offers this job: the sheet's accounting cannot cost them all. */
static inline unsigned sp_offered_features(const sp_job *job, const sp_framework *framework)
{
    return framework->features & ~(job->accounting == SP_SHEET ? (unsigned)SP_BEYOND_THE_SHEET : 0U);
}

/* "node", "supernode", "inter" or "none". */
const char *sp_tier_name(sp_tier tier);

#endif
