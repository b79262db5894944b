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

/* The moments at which the peak can fall. The sheet has only the first. */
typedef enum {
    SP_AT_LOSS,
    SP_AT_LAST_LAYER,
    SP_AT_FIRST_LAYER,
    SP_AT_EMBEDDING,
    SP_AT_OPTIMIZER,
    SP_N_MOMENTS
} sp_moment;

static inline int sp_moment_count(const sp_job *job)
{
    return job->accounting == SP_SHEET ? 1 : SP_N_MOMENTS;
}

/* The value of `peak_phase`. */
const char *sp_moment_name(const sp_job *job, sp_moment moment);

/* Ledgers are added to: the caller zeroes them. */
typedef struct {
    double bytes[SP_N_MOMENTS];
    double host_bytes;
    double (*terms)[SP_N_TERMS]; /* NULL, or a row for each moment that the bytes are itemised into as well */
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

/* Weights, gradients, optimizer state and their gathered copies, for one side sharded `degree` ways. Reads
 * frame->cards only under ZeRO-1. */
void sp_side_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side, int degree,
                    sp_state_mode mode, sp_ledger *ledger);

/* One micro-batch's tensors in one layer of a kind. */
typedef struct {
    double input_bytes;
    double saved_bytes, selective_bytes; /* beyond the input: without recompute, and with selective */
    double backward_bytes;               /* temporaries at the height of its backward */
} sp_layer_footprint;

typedef struct {
    sp_layer_footprint layers[SP_N_KINDS];
    double loss_bytes;
    double swapped_bytes; /* what swap_activation moves for one layer, each way */
} sp_footprint;

/* Reads tp, cp and ep of the frame, and micro_batch, loss_chunks, cp_style and dispatcher of the option. */
void sp_footprint_of(const sp_job *job, const sp_frame *frame, const sp_option *option,
                     sp_footprint *footprint);

/* Activations, logits and temporaries of a stage. Does not read frame->cards, option->reshard or
 * option->swap_optimizer. A search calls it for every option, so it is kept to a few multiplications. */
void sp_load_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, const sp_option *option,
                    const sp_footprint *footprint, double n_micro_batches, sp_ledger *ledger);

/* What the allocator reserves for that many live bytes. Never decreases as they grow. */
SP_INLINE double sp_reserved_bytes(const sp_job *job, double tensor_bytes)
{
    return tensor_bytes * (1 + job->constants.allocator_slack_frac);
}

/* What a layer saves for one whole sequence without recompute, beyond its input: the sheet's activation
 * figure for an architecture. */
double sp_sequence_activation_bytes(const sp_job *job, sp_unit kind);

#endif
