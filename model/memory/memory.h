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

/* The values of `peak_phase`. */
typedef enum {
    SP_PHASE_SHEET,
    SP_PHASE_LOSS,
    SP_PHASE_HEAD,
    SP_PHASE_LAST_LAYER,
    SP_PHASE_FIRST_LAYER,
    SP_PHASE_EMBEDDING,
    SP_PHASE_OPTIMIZER
} sp_phase;

/* Ledgers are added to: the caller zeroes the stage's moments. */
typedef struct {
    double bytes[SP_MAX_MOMENTS]; /* what the allocator reserves: live tensors and slack */
    double host_bytes;
    double (*terms)[SP_N_TERMS]; /* NULL, or a row for each moment that the live tensors are itemised into */
} sp_ledger;

SP_INLINE void sp_clear_ledger(sp_ledger *ledger, int n_moments)
{
    /* In fixed steps: a loop of any length compiles to a call, which is slow to start. */
    for (int first = 0; first < n_moments; first += SP_MOMENT_STEP)
        for (int moment = first; moment < first + SP_MOMENT_STEP; moment++)
            ledger->bytes[moment] = 0;
    ledger->host_bytes = 0;
    ledger->terms = NULL;
}

SP_INLINE void sp_hold(sp_ledger *ledger, int moment, sp_term term, double bytes)
{
    ledger->bytes[moment] += bytes;
    if (ledger->terms)
        ledger->terms[moment][term] += bytes;
}

SP_INLINE void sp_hold_always(sp_ledger *ledger, int n_moments, sp_term term, double bytes)
{
    for (int moment = 0; moment < n_moments; moment++)
        ledger->bytes[moment] += bytes;
    for (int moment = 0; ledger->terms && moment < n_moments; moment++)
        ledger->terms[moment][term] += bytes;
}

/* All that a side's ledger knows of the option. */
typedef struct {
    bool reshard, swap_optimizer;
    bool accumulates; /* the step has more than one micro-batch */
} sp_state_mode;

/* What a layer holds at a point of its own backward, beyond its input and its weights. */
typedef struct {
    double saved_bytes, weight_grad_bytes, temporary_bytes;
} sp_working_set;

SP_INLINE double sp_working_bytes(sp_working_set set)
{
    return set.saved_bytes + set.weight_grad_bytes + set.temporary_bytes;
}

enum { SP_N_RECOMPUTES = SP_RECOMPUTE_FULL + 1 };

/* One micro-batch's tensors in one layer of a kind. */
typedef struct {
    double saved_bytes, selective_bytes; /* beyond the input: without recompute, and with selective */
    double offloaded_bytes;              /* of what the option's layers keep, where they offload */
    sp_working_set working[SP_N_RECOMPUTES][SP_N_POINTS];
    double deferred_bytes;                    /* sp_liveness's */
    double repeats_bytes, more_repeats_bytes; /* the same, and 0 but under SP_RETAINS_GRAPH */
    double repeat_bytes;                      /* the most that recompute adds to a working set */
} sp_layer_footprint;

/* The least that it holds at a point, under any recompute and without its weights' gradients. */
static inline double sp_least_point_bytes(const sp_layer_footprint *layer, int point)
{
    double least_bytes = INFINITY;
    for (int recompute = 0; recompute < SP_N_RECOMPUTES; recompute++) {
        const sp_working_set set = layer->working[recompute][point];
        least_bytes = sp_min(least_bytes, set.saved_bytes + set.temporary_bytes);
    }
    return least_bytes;
}

typedef struct {
    double input_bytes;      /* of a layer */
    double lent_bytes;       /* a further input of the mean layer, which recompute cannot drop */
    double head_saved_bytes; /* the final norm's input and output */
    /* Logits and their gradients at the height of the loss's backward, and of the head's. */
    double loss_bytes, head_logits_bytes;
    sp_working_set head;         /* the rest of what the head's backward holds */
    double kept_logits_bytes;    /* what keep_logits holds until the end of backward */
    double waiting_logits_bytes; /* what the loss saves for a backward that does not follow at once */
    double head_deferred_bytes;  /* all that the head's input pass leaves for its weight pass */
    double standing_bytes;       /* a fused dispatcher's buffer, and the pool of captured graphs */
    double most_working_bytes;   /* of any layer's points */
    double swapped_bytes;        /* what swap_activation moves for one layer, each way */
    sp_layer_footprint layers[SP_MAX_UNITS];
} sp_footprint;

static inline double sp_layer_input_bytes(const sp_footprint *footprint, const sp_option *option)
{
    return footprint->input_bytes + (option->recompute == SP_RECOMPUTE_NONE ? 0 : footprint->lent_bytes);
}

/* What a layer that full recompute does not cover saves beyond that. */
static inline double sp_uncovered_bytes(const sp_layer_footprint *layer, const sp_option *option)
{
    return sp_uncovered_recompute(option) == SP_RECOMPUTE_SELECTIVE ? layer->selective_bytes
                                                                    : layer->saved_bytes;
}

/* What a layer sends to the host, and gets back. */
static inline double sp_host_link_bytes(const sp_footprint *footprint, const sp_option *option, int unit,
                                        sp_treatment treatment)
{
    return (option->swap_activation ? footprint->swapped_bytes : 0) +
           (treatment == SP_LAYER_OFFLOADED ? footprint->layers[unit].offloaded_bytes : 0);
}

/* All that a layer's input pass leaves for its weight pass, if it kept so much, with its input, since
 * forward. */
static inline double sp_deferred_bytes(const sp_job *job, const sp_layer_footprint *layer, double kept_bytes)
{
    return layer->deferred_bytes + (sp_has_trait(job, SP_RETAINS_GRAPH) ? kept_bytes : 0);
}

/* A point of an input pass. What is left for the weight pass builds up in place
 * of what was saved, or beside it where the graph is retained; the gradients among it were temporaries.
 * kept_bytes is without the input. */
static inline sp_working_set sp_split_working_set(const sp_job *job, const sp_layer_footprint *layer,
                                                  double kept_bytes, sp_working_set whole)
{
    if (!sp_has_trait(job, SP_RETAINS_GRAPH)) {
        whole.saved_bytes = sp_max(whole.saved_bytes, layer->deferred_bytes);
        return whole;
    }
    return (sp_working_set){.saved_bytes = sp_max(whole.saved_bytes, kept_bytes),
                            .temporary_bytes = sp_max(whole.temporary_bytes, layer->deferred_bytes)};
}

typedef struct {
    double bytes, host_bytes;
} sp_load_bound;

/* A way to count memory. */
typedef struct sp_accounting {
    /* Without phases everything is live at one moment, and a card holds nothing but tensors. The dense side
     * then does not read frame->ep. */
    bool has_phases;
    /* No byte count of a side grows with its degree. Of the mode it reads only swap_optimizer, and it has no
     * buffers. */
    bool falls_with_degree;
    sp_features uncosted; /* those that it has no formula for */

    /* Weights, gradients, optimizer state and their gathered copies, for one side sharded `degree` ways. Does
     * not read frame->cp: a search shares it across those. */
    void (*side_ledger)(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                        int degree, sp_state_mode mode, sp_ledger *ledger);

    /* Reads the axes with the key FOLD. */
    void (*footprint)(const sp_job *job, const sp_frame *frame, const sp_option *option,
                      sp_footprint *footprint);

    /* Activations, logits and temporaries of a stage. Does not read frame->cards, option->reshard or
     * option->swap_optimizer. A search calls it for every option, so it is kept to a few multiplications. */
    void (*load_ledger)(const sp_job *job, const sp_frame *frame, const sp_stage *stage,
                        const sp_option *option, const sp_footprint *footprint, double n_micro_batches,
                        sp_ledger *ledger);

    /* No less than that ledger's bytes at any moment, and on the host, in far less time. May be NULL. */
    sp_load_bound (*load_bound)(const sp_job *job, const sp_frame *frame, const sp_stage *stage,
                                const sp_option *option, const sp_footprint *footprint,
                                double n_micro_batches);

    /* The optimizer's state for so many weights, of which matrix_params are the layers': all that a swap
     * moves. */
    double (*state_bytes)(const sp_job *job, double params, double matrix_params);
} sp_accounting;

static inline int sp_moment_count(const sp_job *job, const sp_stage *stage)
{
    return job->accounting->has_phases ? stage->n_moments : 1;
}

#endif
