/* The tensors of one layer for one micro-batch on one card, in bytes. Activations are bf16. */
#ifndef SP_MODEL_MEMORY_TENSORS_H
#define SP_MODEL_MEMORY_TENSORS_H

#include "model/memory/phases.h"

typedef struct {
    double input_bytes;     /* one tensor of the residual stream; sequence parallelism divides it by tp */
    double whole_bytes;     /* the same, gathered over tp */
    double norm_bytes;      /* what a norm of the stream and the product after it save, beyond its input */
    double attention_bytes; /* all that the attention's half of the layer saves, beyond its input */
    double core_bytes;      /* of that, the attention kernel's own output and log-sum-exp */
    double core_grad_bytes; /* that kernel's gradients and exchange buffers in backward */
    double inner_bytes;     /* one tensor as wide as the MLP that every token passes */
    double router_bytes;    /* probabilities and indices */
    double sent_bytes;      /* this card's tokens, once for each expert that they visit */
    double received_bytes;  /* the tokens that its experts receive */
    double expert_bytes;    /* one tensor as wide as an expert, for those tokens */
    int n_inner;            /* such wide tensors that an MLP or an expert saves */
} sp_layer_tensors;

void sp_layer_tensors_of(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_unit kind,
                         sp_layer_tensors *tensors);

/* Whether the experts' output is saved. Megatron weighs tokens inside the activation, and so needs no copy of
 * it for the router's gradient. */
static inline double sp_combine_saved_bytes(const sp_job *job, const sp_layer_tensors *tensors)
{
    return sp_is_megatron(job) ? 0 : tensors->sent_bytes;
}

/* What is saved before the MLP or the experts start, beyond the layer's input. */
static inline double sp_before_mlp_bytes(const sp_layer_tensors *tensors)
{
    return tensors->attention_bytes + tensors->input_bytes + tensors->norm_bytes + tensors->router_bytes;
}

/* What a layer saves beyond its input, without recompute and with selective recompute. */
double sp_saved_bytes(const sp_job *job, const sp_layer_tensors *tensors);
double sp_selective_bytes(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_unit kind,
                          const sp_layer_tensors *tensors);

#endif
