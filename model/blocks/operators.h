/* What a layer is made of: operators, and the tensors between them. Sizes are for one token, before any plan
 * divides them. */
#ifndef SP_MODEL_BLOCKS_OPERATORS_H
#define SP_MODEL_BLOCKS_OPERATORS_H

#include "model/schema/settings.h"
#include "model/schema/traits.h"

#include <stdint.h>

/* The tokens that a size is multiplied by. */
typedef enum {
    SP_SPLIT,  /* a rank's tokens over tp, which divides either the tokens or the width */
    SP_WHOLE,  /* a rank's tokens, on every tp rank */
    SP_ROUTED, /* as SP_SPLIT, on the rank whose experts receive the most */
    SP_N_EXTENTS
} sp_extent;

typedef struct {
    double bytes;
    double saved_bytes; /* less, where only products in a narrow precision save it */
    sp_extent extent, grad_extent;
    uint8_t storage;    /* the tensor that it is a view of, or itself */
    bool has_grad;      /* which is as large as the tensor */
    bool is_kept;       /* the operator that writes it saves it */
    bool is_token_wide; /* neither tp nor etp divides its width */
} sp_tensor;

/* Whole, before tp divides it. */
typedef struct {
    double outputs, inputs;
    enum { SP_UNSPLIT, SP_SPLIT_OUTPUTS, SP_SPLIT_INPUTS } tp_split;
} sp_matrix;

typedef enum {
    SP_OP_PRODUCT,
    SP_OP_ROUTER,         /* a product whose choices the host waits for */
    SP_OP_EXPERT_PRODUCT, /* the weight is one expert's */
    SP_OP_KERNEL,         /* attention or a scan: arithmetic on activations alone */
    SP_OP_POINTWISE,
    SP_OP_SUM,      /* hands its gradient on to its inputs */
    SP_OP_VIEW,     /* costs nothing in forward */
    SP_OP_GATHER,   /* of the tokens over tp */
    SP_OP_REORDER,  /* tokens into the experts' order, or back; a fused dispatcher does it on the way */
    SP_OP_DISPATCH, /* an all-to-all over ep */
    SP_OP_LOOKUP,   /* rows of an embedding */
    SP_OP_LOSS      /* the product with the vocabulary, and cross-entropy */
} sp_op_kind;

enum { SP_MAX_READS = 8 };

/* A memory-bound operator's backward reads its input and a gradient, and writes a gradient. */
#define SP_POINTWISE_BACKWARD_RATIO 1.5

typedef struct {
    sp_op_kind kind;
    sp_extent extent; /* of moved_bytes and scratch_bytes */
    uint16_t modules; /* sp_module bits */
    uint8_t block;    /* of its unit */
    uint8_t launches; /* the host's time for its forward, in units of launch_us */
    uint8_t n_reads, reads[SP_MAX_READS];
    uint8_t saves; /* a bit for each of the reads that backward needs */
    uint8_t first_output, n_outputs;
    bool is_eager;       /* it is several kernels, which move eager_traffic times moved_bytes */
    bool is_activation;  /* for which that ratio is known */
    bool saves_fp8;      /* an activation that casts its inputs, also for a repeat */
    bool is_wide;        /* a product that stays in bf16 under a narrower precision */
    bool is_unlisted;    /* a grouped product or a custom kernel, which SP_BY_OPERATOR has no name for and
                            repeats */
    bool is_unsharded;   /* FSDP leaves its weights whole on every card */
    bool exchanges;      /* the block's exchange over cp happens here */
    bool compresses;     /* it is part of a compressor, or of the indexer beside one */
    bool borrows_weight; /* from another operator */
    bool splits_vectors; /* tp divides vector_params */
    sp_matrix weight;
    double vector_params;    /* biases, norms' weights and the like */
    double flops;            /* of a kernel's forward */
    double call_flops;       /* what each call of it wastes */
    double late_flops[2];    /* how many more a sequence's last token takes, forward and back */
    double backward_ratio;   /* backward's time over forward's */
    double moved_bytes;      /* to and from HBM in forward, beside a product's operands */
    double scratch_bytes;    /* held only while it runs, in either pass */
    double collective_bytes; /* gathered before it or scattered after it over tp, or dispatched over ep */
} sp_op;

/* How a block shares its sequence among cp ranks. */
typedef enum {
    SP_LOCAL,       /* tokens do not meet */
    SP_SHARED_KEYS, /* by cp_style: keys and values go round a ring, or all-to-alls turn tokens into heads */
    SP_GATHERED_KEYS, /* the keys are narrow, and every rank gathers them all */
    SP_SPLIT_HEADS,   /* all-to-alls turn tokens into heads, whatever cp_style says */
    SP_PASSED_STATE   /* each rank hands a state to the later ones; or by cp_style, all-to-alls */
} sp_sharing;

/* A count that the ranks which split heads must divide; 0 for no such rule. */
typedef struct {
    sp_setting_id id;
    int count;
} sp_head_count;

typedef struct {
    sp_sharing sharing;
    double query_bytes, key_bytes,
        output_bytes; /* keys include values; gathered keys are whole on a tp rank */
    /* Of compressed attention: the window's keys; what overlapping compressors weigh; what the compressors
     * and the indexer read; and what they save. */
    double window_bytes, overlap_bytes, input_bytes, compressor_bytes;
    double state_bytes; /* for one sequence */
    sp_head_count heads, key_heads;
    int piece_tokens; /* a rank's part of a sequence is a multiple of this; 0 for no such rule */
} sp_mixing;

/* The model's settings, which come first in their table. */
enum { SP_N_DIMENSIONS = SP_SET_CLUSTER };

typedef enum {
#define SP_BLOCK(id, ...) SP_BLOCK_##id,
#include "model/blocks/blocks.def"
#undef SP_BLOCK
    SP_N_BLOCKS
} sp_block_id;

/* Follows the words of attention_gate. */
typedef enum { SP_NO_GATE, SP_GATE_QUERY, SP_GATE_CHANNEL, SP_GATE_HEAD } sp_attention_gate;

/* One block of a layer. */
typedef struct {
    sp_block_id id;
    int dimensions[SP_N_DIMENSIONS]; /* by setting; once it is built, with the defaults that it took */
    sp_mixing mixing;
    bool has_experts;
} sp_block;

typedef struct {
    double split_params;  /* dense, and divided by tp */
    double whole_params;  /* dense, and copied on each tp rank: norms, the router, MLA's down projections */
    double expert_params; /* all the routed experts */
} sp_weights;

typedef struct {
    double count, bytes; /* the bytes of them all */
} sp_collectives;

enum { SP_MAX_LAYER_BLOCKS = 6, SP_MAX_UNIT_TENSORS = 255, SP_UNIT_INPUT = 0 };

/* What is gathered and reduced as one: the embedding, the head, or a kind of layer. Its operators, tensors
 * and blocks are runs in its stack's pools. Operators name tensors from the unit's first, which is its input.
 */
typedef struct {
    int first_op, n_ops, first_tensor, n_tensors, first_block, n_blocks;
    int first_expert_op, last_expert_op; /* both 0 without experts */
    int beside_op; /* this and the later operators run beside the dispatch; 0 if none do */
    int count;     /* in the model, multi-token-prediction layers included */
    sp_weights weights;
    double unsharded_params; /* of those */
    double borrowed_bytes;   /* of an earlier layer, which it reads beside the stream; whole on a tp rank */
    double expert_width;     /* inner */
    sp_collectives tp, ep;   /* of one pass */
} sp_unit;

enum { SP_MAX_OPS = 512, SP_MAX_TENSORS = 768, SP_MAX_BLOCKS = 32 };

typedef struct {
    int n_ops, n_tensors, n_blocks;
    sp_op ops[SP_MAX_OPS];
    sp_tensor tensors[SP_MAX_TENSORS];
    sp_block blocks[SP_MAX_BLOCKS];
} sp_pools;

static inline bool sp_unit_has_experts(const sp_unit *unit)
{
    return unit->last_expert_op > 0;
}

/* Whether it runs in the job's precision. */
static inline bool sp_is_narrow_product(const sp_op *op)
{
    return (op->kind == SP_OP_PRODUCT || op->kind == SP_OP_EXPERT_PRODUCT) && !op->is_wide;
}

/* On one tp rank. */
static inline double sp_matrix_params(const sp_matrix *matrix, int tp)
{
    return matrix->outputs * matrix->inputs / (matrix->tp_split == SP_UNSPLIT ? 1 : tp);
}

/* An operator's weights, in a model of so many experts. */
static inline sp_weights sp_op_weights(const sp_op *op, int experts)
{
    const double matrix = op->borrows_weight ? 0 : sp_matrix_params(&op->weight, 1);
    if (op->kind == SP_OP_EXPERT_PRODUCT)
        return (sp_weights){.expert_params = experts * (matrix + op->vector_params)};
    const bool splits = op->weight.tp_split != SP_UNSPLIT;
    return (sp_weights){
        .split_params = (splits ? matrix : 0) + (op->splits_vectors ? op->vector_params : 0),
        .whole_params = (splits ? 0 : matrix) + (op->splits_vectors ? 0 : op->vector_params),
    };
}

static inline void sp_add_weights(sp_weights *sum, sp_weights more)
{
    sum->split_params += more.split_params;
    sum->whole_params += more.whole_params;
    sum->expert_params += more.expert_params;
}

#endif
