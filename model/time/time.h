/* The parts of a step's time. A stage's load (compute and the exchange of activations) does not depend on the
 * shard degrees, and a side's traffic (weights and gradients) does not depend on the option; model/cost.h
 * overlaps the two. */
#ifndef SP_MODEL_TIME_TIME_H
#define SP_MODEL_TIME_TIME_H

#include "model/memory/memory.h"

/* Exchanges have a third: what selective recompute repeats of forward's. */
typedef enum {
    SP_FORWARD,
    SP_BACKWARD,
    SP_N_PASSES,
    SP_REPEATED = SP_N_PASSES,
    SP_N_EXCHANGE_PASSES
} sp_pass;

/* One micro-batch in one unit. */
typedef struct {
    double forward_s, backward_s;
    double weight_s; /* the part of backward_s that makes the weights' gradients, and can be put off */
    double n_weight_repeats; /* how often that repeats a recomputed layer's forward, if it is put off */
    double selective_s;      /* what selective recompute repeats; full repeats forward_s */
    double repeated_s;       /* what backward repeats under any recompute: a chunked loss */
    double exchanging_s[SP_MAX_LAYER_BLOCKS]; /* the part of forward_s that a block's ring can hide behind */
    double beside_dispatch_s;                 /* the part that does not wait for the experts */
    double projection_s, experts_s,
        shared_s;    /* the parts in tp's matrix products, in the routed experts and in the shared */
    double launch_s; /* all the waiting for the host in both passes: idle_s, and routing's stalls */
    /* The collectives that selective recompute repeats; and a bit for each block whose exchange it does. */
    int n_repeated_dispatches, n_repeated_gathers;
    unsigned repeated_blocks;
    double idle_s[SP_N_PASSES]; /* the part of each pass in which the device waits for launches */
} sp_unit_compute;

typedef struct {
    sp_unit_compute units[SP_MAX_UNITS];
} sp_compute;

/* Reads the axes with the key FOLD. */
void sp_compute_of(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_compute *compute);

/* Time of a memory-bound operator. */
static inline double sp_memory_s(const sp_job *job, double bytes)
{
    return bytes / (job->cluster.hbm_bytes_per_s * job->constants.hbm_efficiency);
}

typedef enum {
    SP_EXCHANGE_EP,
    SP_EXCHANGE_TP,
    SP_EXCHANGE_CP,
    SP_EXCHANGE_PP,
    SP_N_EXCHANGES
} sp_exchange_id;

/* Activations that one micro-batch exchanges in one pass of one unit. */
typedef struct {
    double exposed_s[SP_EXCHANGE_PP];
    double
        paired_s; /* what another micro-batch's pass hides of the exposed dispatch, under ep_overlap batch */
    double hidden_s; /* the links' time beside compute, which nothing else can use */
    double spare_s;  /* in backward: how much more a pair would hide, if the layer had more to compute */
    double idle_s;   /* what they leave of the card's wait for launches */
    double received_bytes[SP_N_TIERS];
} sp_pass_exchange;

SP_INLINE double sp_pass_exposed_s(const sp_pass_exchange *pass)
{
    return pass->exposed_s[SP_EXCHANGE_EP] + pass->exposed_s[SP_EXCHANGE_TP] +
           pass->exposed_s[SP_EXCHANGE_CP];
}

typedef struct {
    double dispatch_s;   /* one dispatch or combine of the main unit, hidden or not */
    double send_s;       /* exposed time of one transfer between stages */
    double whole_send_s; /* hidden or not */
    double send_bytes[SP_N_TIERS];
    sp_pass_exchange passes[SP_MAX_UNITS][SP_N_EXCHANGE_PASSES];
} sp_exchange;

/* Reads what sp_compute_of does, route_nodes, and all of the frame, which places the groups. */
void sp_exchange_of(const sp_job *job, const sp_frame *frame, const sp_option *option,
                    const sp_compute *compute, sp_exchange *exchange);

/* One transfer between stages, and the share of it that a stage waits for. */
double sp_whole_send_s(const sp_job *job, const sp_frame *frame, const sp_option *option);

static inline double sp_exposed_send_frac(const sp_job *job, const sp_frame *frame)
{
    return sp_runs_ahead(frame) ? 1 - job->constants.overlap_efficiency : 1;
}

/* Of a chunk's passes under `reshard`, those whose gathers the step waits for. */
void sp_regathering_fracs(const sp_frame *frame, const sp_option *option, double n_micro_batches,
                          double fracs[SP_N_PASSES]);

/* Which of a pipeline's gathers and reductions hold up the step. The counts are of each unit. */
typedef struct {
    double round; /* micro-batches that a chunk takes before the next; 0 without a pipeline */
    double round_leak_frac;
    double n_opening[SP_MAX_UNITS];     /* gathered as the first forward goes */
    double n_closing[SP_MAX_UNITS];     /* in the first chunk, whose backward is the last */
    double reduces_beside;              /* 1 if a chunk is reduced during its last backward, 0 if after it */
    double n_regathering[SP_MAX_UNITS]; /* freed after forward under `reshard` */
    double regathering_frac[SP_N_PASSES];   /* sp_regathering_fracs() */
    double regather_window_s[SP_MAX_UNITS]; /* in the backward that follows any other */
} sp_pipeline_load;

/* A stage's step, before weights and gradients move. */
typedef struct {
    double compute_s, recompute_s, exchange_s[SP_N_EXCHANGES], swap_s;
    double busy_s;   /* the sum of those */
    double span_s;   /* that and the pipeline's bubble */
    double slack_s;  /* what it works less than the busiest stage */
    double launch_s; /* the part of compute_s in which the device waits for the host */
    double count[SP_MAX_UNITS];
    double window_s[SP_MAX_UNITS][SP_N_PASSES]; /* the transfer time that one unit's pass can hide */
    double leak_frac;                           /* the share of a transfer that is never hidden */
    double late_frac;                           /* the share of a gather that no prefetch starts early */
    sp_pipeline_load piped;
} sp_load;

/* Whether a unit's gathers or reductions count towards the stage's step. */
SP_INLINE bool sp_moves_unit(const sp_load *load, int unit)
{
    return load->count[unit] > 0 || (load->piped.round > 0 && load->piped.n_opening[unit] > 0);
}

/* Does not read option->reshard or option->swap_optimizer. There is no bubble until sp_add_bubble(). */
void sp_load_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, const sp_option *option,
                const sp_compute *compute, const sp_exchange *exchange, const sp_footprint *footprint,
                double n_micro_batches, sp_load *load);

/* When weights and gradients move. Every step gathers in its first forward, and reduces and all-reduces in
 * its last backward. The fields are 0 or 1, so that formulas can multiply by them. */
typedef struct {
    double regathers; /* backward gathers again */
    double repeats;   /* every micro-batch gathers in forward and reduces in backward */
} sp_regathering;

/* A pipeline keeps gradients unreduced until its last micro-batch, and without resharding it keeps the
 * weights gathered too. ZeRO-1 always does both. */
static inline sp_regathering sp_regathering_of(const sp_frame *frame, bool reshard)
{
    const bool regathers = reshard && !frame->zero1;
    return (sp_regathering){.regathers = regathers, .repeats = frame->pp == 1 && !frame->zero1};
}

/* One side's collectives for one unit. */
typedef struct {
    double gather_s[SP_MAX_UNITS], scatter_s[SP_MAX_UNITS], allreduce_s[SP_MAX_UNITS];
} sp_traffic;

/* This and sp_update_of read no more of the frame than a side's ledger may. */
void sp_traffic_of(const sp_job *job, const sp_frame *frame, sp_side side, int degree, sp_traffic *traffic);

/* One side's optimizer step on one stage. */
typedef struct {
    double update_s;
    double swap_s; /* added under swap_optimizer */
} sp_update;

sp_update sp_update_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                       int degree);

/* These add what a card of the stage receives on each tier in one step: one side's weights and gradients,
 * which read only `reshard` of the option, and the activations. */
void sp_add_side_bytes(const sp_job *job, const sp_plan *plan, const sp_stage *stage, sp_side side,
                       double n_step_micro_batches, double bytes[SP_N_TIERS]);
void sp_add_load_bytes(const sp_job *job, const sp_plan *plan, const sp_stage *stage,
                       const sp_exchange *exchange, double n_micro_batches, double bytes[SP_N_TIERS]);

/* The share of a pass that can hide a transfer of weights or to the host. They run one layer ahead, so the
 * first has nothing to hide behind. */
SP_INLINE double sp_hidden_frac(const sp_job *job, const sp_frame *frame, int n_stage_layers)
{
    return job->constants.overlap_efficiency *
           (1 - frame->pp_chunks / sp_max(n_stage_layers, frame->pp_chunks));
}

/* What the head's passes hide of that, for the model's last layer at this position on its stage. */
void sp_hidden_by_head(const sp_job *job, const sp_option *option, const sp_compute *compute,
                       const sp_footprint *footprint, int position, double hidden_s[SP_N_PASSES]);

/* The part of a transfer that compute does not hide: all that outlasts the window, and never less than the
 * leak. */
SP_INLINE double sp_exposed_s(double transfer_s, double window_s, double leak_frac)
{
    return sp_max(transfer_s - window_s, leak_frac * transfer_s);
}

#endif
