/* DeepSeek's lightning indexer (DeepSeek-V3.2, arXiv 2512.02556), which scores every earlier key cheaply and
 * picks index_topk of them. It learns from a loss of its own, over the keys that it picked. */
#ifndef SP_MODEL_BLOCKS_INDEXER_H
#define SP_MODEL_BLOCKS_INDEXER_H

#include "model/blocks/builder.h"

/* Of the block that it serves. A sequence has n_keys keys. */
typedef struct {
    int input, query_source;
    double n_keys;
    double score_flops; /* the main attention's score of one key, which the loss needs again */
    int (*add_keys)(sp_builder *b, int input, double key_width); /* the indexer's own */
} sp_indexed;

/* Returns the tensors that the attention kernel reads: `reads`, and what its backward needs for the loss. */
sp_tensor_list sp_add_indexer(sp_builder *b, sp_indexed block, sp_tensor_list reads);

/* For a block without an indexer, which reads the picks of an earlier layer. */
void sp_borrow_picks(sp_builder *b);

/* Those that a query attends to, as a mean over a causal sequence of n_keys. */
double sp_picked_keys(sp_builder *b, double n_keys);

/* How many more the last query attends to. */
double sp_late_picks(sp_builder *b, double n_keys);

/* Gives the attention kernel that was added last what the last query's forward takes more than the mean's. */
void sp_add_late_keys(sp_builder *b, double flops);

#endif
