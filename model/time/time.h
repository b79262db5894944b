/* The parts of a step's time. A stage's load (compute and the exchange of activations) does not depend on the
 * shard degrees, and a side's traffic (weights and gradients) does not depend on the option; model/cost.h
 * overlaps the two. */
#ifndef SP_MODEL_TIME_TIME_H
#define SP_MODEL_TIME_TIME_H

#include "model/memory/memory.h"

typedef enum { SP_FORWARD, SP_BACKWARD, SP_N_PASSES } sp_pass;

/* One micro-batch in one unit. */
typedef struct {
    double forward_s, backward_s;
    double selective_s;             /* what selective recompute repeats; full repeats forward_s */
    double attention_s;             /* the part of forward_s that a ring's transfers can hide behind */
    double projection_s, experts_s; /* the parts in tp's matrix products and in the routed experts */
    double idle_s[SP_N_PASSES];     /* the part of each pass in which the device waits for launches */
} sp_unit_compute;

typedef struct {
    sp_unit_compute units[SP_N_UNITS];
} sp_compute;

/* Reads tp, cp and ep of the frame, and micro_batch, loss_chunks, cp_style and dispatcher of the option. */
void sp_compute_of(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_compute *compute);

/* Forward and backward FLOPs for one token, with causal attention and without recompute. */
double sp_model_flops_per_token(const sp_job *job);

typedef enum {
    SP_EXCHANGE_EP,
    SP_EXCHANGE_TP,
    SP_EXCHANGE_CP,
    SP_EXCHANGE_PP,
    SP_N_EXCHANGES
} sp_exchange_id;

/* Activations that one micro-batch exchanges in one unit, and at one chunk's boundary. */
typedef struct {
    double exposed_s[SP_N_UNITS][SP_N_PASSES][SP_N_EXCHANGES];
    double hidden_s[SP_N_UNITS][SP_N_PASSES]; /* the links' time beside compute, which nothing else can use */
    double dispatch_s;                        /* one dispatch or combine, hidden or not */
    double send_s;                            /* exposed time of one transfer between stages */
    double received_bytes[SP_N_UNITS][SP_N_PASSES][SP_N_TIERS], send_bytes[SP_N_TIERS];
} sp_exchange;

/* Reads what sp_compute_of does, and cards and pp, which place the groups. */
void sp_exchange_of(const sp_job *job, const sp_frame *frame, const sp_option *option,
                    const sp_compute *compute, sp_exchange *exchange);

/* A stage's step, before weights and gradients move. */
typedef struct {
    double compute_s, recompute_s, exchange_s[SP_N_EXCHANGES], swap_s, bubble_s;
    double busy_s; /* the sum of those */
    double count[SP_N_UNITS];
    double window_s[SP_N_UNITS][SP_N_PASSES]; /* the transfer time that one unit's pass can hide */
    double leak_frac;                         /* the share of a transfer that is never hidden */
} sp_load;

/* Does not read option->reshard or option->swap_optimizer. swapped_bytes is sp_footprint's. */
void sp_load_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, const sp_option *option,
                const sp_compute *compute, const sp_exchange *exchange, double swapped_bytes,
                double n_micro_batches, sp_load *load);

/* When weights and gradients move. Every step gathers in its first forward, and reduces and all-reduces in
 * its last backward. The fields are 0 or 1, so that formulas can multiply by them. */
typedef struct {
    double regathers; /* backward gathers again */
    double repeats;   /* every micro-batch gathers in forward and reduces in backward */
} sp_schedule;

/* A pipeline keeps gradients unreduced until its last micro-batch, and without resharding it keeps the
 * weights gathered too. ZeRO-1 always does both. */
static inline sp_schedule sp_schedule_of(const sp_frame *frame, bool reshard)
{
    const bool regathers = reshard && !frame->zero1;
    return (sp_schedule){.regathers = regathers, .repeats = frame->pp == 1 && !frame->zero1};
}

/* One side's collectives for one unit. */
typedef struct {
    double gather_s[SP_N_UNITS], scatter_s[SP_N_UNITS], allreduce_s[SP_N_UNITS];
} sp_traffic;

/* This and sp_update_of read no more of the frame than sp_side_ledger may. */
void sp_traffic_of(const sp_job *job, const sp_frame *frame, sp_side side, int degree, sp_traffic *traffic);

/* One side's optimizer step on one stage. */
typedef struct {
    double update_s;
    double swap_s; /* added under swap_optimizer */
} sp_update;

sp_update sp_update_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                       int degree);

/* Adds what a card of the stage receives on each tier in one step. */
void sp_add_step_bytes(const sp_job *job, const sp_plan *plan, const sp_stage *stage,
                       const sp_exchange *exchange, double n_micro_batches, double bytes[SP_N_TIERS]);

/* The part of a transfer that compute does not hide: all that outlasts the window, and never less than the
 * leak. */
SP_INLINE double sp_exposed_s(double transfer_s, double window_s, double leak_frac)
{
    return sp_max(transfer_s - window_s, leak_frac * transfer_s);
}

#endif
