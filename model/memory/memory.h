/* What a card holds. The peak is the largest sum, over the moments of a step, of three ledgers: the dense
 * side's, the expert side's and the load's. Each depends on only a part of the plan, so a search computes it
 * once for many plans. */
#ifndef SP_MODEL_MEMORY_MEMORY_H
#define SP_MODEL_MEMORY_MEMORY_H

#include "model/mesh/stages.h"

/* In the order of their columns. */
typedef enum {
    SP_TERM_WEIGHTS,
    SP_TERM_GRADS,
    SP_TERM_OPTIMIZER,
    SP_TERM_ACTIVATION,
    SP_TERM_LAYER_INPUT,
    SP_TERM_PREFETCH,
    SP_TERM_TEMP_GRAD,
    SP_TERM_LOGITS,
    SP_TERM_TEMPORARY,
    SP_N_TERMS
} sp_term;

/* Where a layer's backward can be at its height, in the order in which it passes them. A dense layer has only
 * the last two. */
typedef enum {
    SP_IN_COMBINE, /* routed tokens' gradients, before the experts are needed */
    SP_IN_GATHER,  /* the experts are copied out of their all-gather buffer */
    SP_IN_COMPUTE, /* the MLP or the experts compute gradients, while the next layer is prefetched */
    SP_IN_REDUCE,  /* those gradients are copied into their reduce-scatter buffer */
    SP_N_POINTS
} sp_point;

/* The moments at which the peak can fall. What is held changes by the same amount from one layer to the next
 * of its kind, so only the ends of a run of layers matter. The sheet has only the first moment. */
typedef enum {
    SP_AT_LOSS,
    SP_AT_HEAD_COMPUTE,
    SP_AT_HEAD_REDUCE,
    SP_AT_EMBEDDING,
    SP_AT_OPTIMIZER,
    SP_AT_LAST_COMPUTE,
    SP_AT_LAST_REDUCE,
    SP_AT_FIRST_DENSE_COMPUTE,
    SP_AT_FIRST_DENSE_REDUCE,
    SP_N_DENSE_MOMENTS,
    SP_AT_LAST_COMBINE = SP_N_DENSE_MOMENTS,
    SP_AT_LAST_GATHER,
    SP_AT_FIRST_MOE_COMBINE,
    SP_AT_FIRST_MOE_GATHER,
    SP_AT_FIRST_MOE_COMPUTE,
    SP_AT_FIRST_MOE_REDUCE,
    SP_N_MOMENTS
} sp_moment;

static inline int sp_moment_count(const sp_job *job)
{
    return job->accounting == SP_SHEET ? 1 : sp_has_experts(job) ? SP_N_MOMENTS : SP_N_DENSE_MOMENTS;
}

/* The value of `peak_phase`. */
const char *sp_moment_name(const sp_job *job, sp_moment moment);

/* Ledgers are added to: the caller zeroes them. */
typedef struct {
    double bytes[SP_N_MOMENTS]; /* what the allocator reserves: live tensors and slack */
    double host_bytes;
    double (*terms)[SP_N_TERMS]; /* NULL, or a row for each moment that the live tensors are itemised into */
} sp_ledger;

SP_INLINE void sp_hold(sp_ledger *ledger, sp_moment moment, sp_term term, double bytes)
{
    ledger->bytes[moment] += bytes;
    if (ledger->terms)
        ledger->terms[moment][term] += bytes;
}

/* All that a side's ledger knows of the option. */
typedef struct {
    bool reshard, swap_optimizer;
    bool accumulates; /* the step has more than one micro-batch */
} sp_state_mode;

/* The optimizer's state for so many weights, of which matrix_params are the layers': all that a swap moves.
 */
double sp_optimizer_state_bytes(const sp_job *job, double params, double matrix_params);

/* Weights, gradients, optimizer state and their gathered copies, for one side sharded `degree` ways. Does not
 * read frame->cp, nor frame->ep for the sheet's dense side: a search shares it across those. */
void sp_side_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side, int degree,
                    sp_state_mode mode, sp_ledger *ledger);

/* What a layer holds at a point of its own backward, beyond its input and its weights. */
typedef struct {
    double saved_bytes, weight_grad_bytes, temporary_bytes;
} sp_working_set;

enum { SP_N_RECOMPUTES = SP_RECOMPUTE_FULL + 1 };

/* One micro-batch's tensors in one layer of a kind. */
typedef struct {
    double input_bytes;
    double saved_bytes, selective_bytes; /* beyond the input: without recompute, and with selective */
    sp_working_set working[SP_N_RECOMPUTES][SP_N_POINTS];
} sp_layer_footprint;

typedef struct {
    sp_layer_footprint layers[SP_N_KINDS];
    double head_saved_bytes; /* the final norm's input and output */
    /* Logits and their gradients at the height of the loss's backward, and of the head's. */
    double loss_bytes, head_logits_bytes;
    sp_working_set head;      /* the rest of what the head's backward holds */
    double kept_logits_bytes; /* what keep_logits holds until the end of backward */
    double dispatcher_bytes;  /* a fused dispatcher's standing buffer */
    double swapped_bytes;     /* what swap_activation moves for one layer, each way */
} sp_footprint;

/* Reads tp, cp and ep of the frame, and micro_batch, loss_chunks, cp_style and dispatcher of the option. */
void sp_footprint_of(const sp_job *job, const sp_frame *frame, const sp_option *option,
                     sp_footprint *footprint);

/* Activations, logits and temporaries of a stage. Does not read frame->cards, option->reshard or
 * option->swap_optimizer. A search calls it for every option, so it is kept to a few multiplications. */
void sp_load_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, const sp_option *option,
                    const sp_footprint *footprint, double n_micro_batches, sp_ledger *ledger);

/* What a layer saves for one whole sequence without recompute, beyond its input: the sheet's activation
 * figure for an architecture. */
double sp_sequence_activation_bytes(const sp_job *job, sp_unit kind);

#endif
