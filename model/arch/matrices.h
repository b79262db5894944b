/* The weight matrices of a layer, where their shapes matter and not only their sum. */
#ifndef SP_MODEL_ARCH_MATRICES_H
#define SP_MODEL_ARCH_MATRICES_H

#include "model/arch/arch.h"

/* Whole, before tp divides it. */
typedef struct {
    double outputs, inputs;
    enum { SP_UNSPLIT, SP_SPLIT_OUTPUTS, SP_SPLIT_INPUTS } tp_split;
} sp_matrix;

enum { SP_MAX_MATRICES = 8 };

/* In the order of the forward pass. */
typedef struct {
    int count;
    int n_attention; /* the first ones; the last of those is the output projection */
    sp_matrix items[SP_MAX_MATRICES];
} sp_matrices;

/* Matrices of an MLP or an expert. */
static inline int sp_mlp_matrices(const sp_arch *arch)
{
    return arch->gated_mlp ? 3 : 2;
}

/* Inner width of a layer's MLP that every token passes: the dense one, or the shared experts together. */
static inline double sp_common_mlp_width(const sp_arch *arch, sp_unit kind)
{
    return kind == SP_DENSE_LAYER ? arch->ffn_hidden
                                  : (double)arch->shared_experts * arch->shared_expert_hidden;
}

/* Appends an MLP's matrices; none if it has no width. */
void sp_add_mlp_matrices(double token_width, double inner_width, bool gated, sp_matrices *matrices);

/* Those of the attention and of the MLP that every token passes: not the router's or the routed experts'. */
void sp_layer_matrices(const sp_arch *arch, sp_unit kind, sp_matrices *matrices);

/* On one tp rank. */
double sp_matrix_params(const sp_matrix *matrix, int tp);

/* What FSDP2 adds to a unit's dense weights on one tp rank: it cuts each matrix by rows, and pads the rows to
 * a multiple of fsdp. That is little until fsdp passes the rows of the smallest matrices. */
double sp_padding_params(const sp_arch *arch, sp_unit unit, int tp, int fsdp);

#endif
