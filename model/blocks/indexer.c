#include "model/blocks/indexer.h"

enum { PICK_BYTES = 4 };

static int most_picks(sp_builder *b)
{
    return sp_needed_dimension(b, SP_SET_INDEX_TOPK, "sparse attention");
}

double sp_picked_keys(sp_builder *b, double n_keys)
{
    return sp_causal_keys(n_keys, most_picks(b));
}

double sp_late_picks(sp_builder *b, double n_keys)
{
    return sp_min(n_keys, most_picks(b)) - sp_picked_keys(b, n_keys);
}

void sp_add_late_keys(sp_builder *b, double flops)
{
    sp_op *op = sp_last_op(b);
    op->late_flops[0] = flops;
    op->late_flops[1] = op->backward_ratio * flops;
}

void sp_borrow_picks(sp_builder *b)
{
    b->unit->borrowed_bytes = (double)most_picks(b) * PICK_BYTES;
}

/* The same storage, but no gradient goes back through it. */
static int detach(sp_builder *b, int tensor)
{
    sp_begin_op(b, SP_OP_VIEW, (sp_tensor_list){0}, SP_SAVES_NONE);
    const int view = sp_output(b, sp_width(b, tensor));
    sp_tensor_at(b, view)->storage = sp_tensor_at(b, tensor)->storage;
    sp_tensor_at(b, view)->has_grad = false;
    return view;
}

/* Every tp rank scores all the tokens, since its heads need all the picks. The scores never reach memory. The
 * loss is wholly in backward: for each picked key both scores again, and the gradients of the indexer's. */
static void pick(sp_builder *b, const sp_indexed *block, double width)
{
    const double loss_flops = block->score_flops + 3 * 2 * width;
    b->modules = SP_MODULE_ATTENTION;
    b->extent = SP_WHOLE;
    sp_op *op = sp_begin_op(b, SP_OP_KERNEL, (sp_tensor_list){0}, SP_SAVES_NONE);
    op->flops = block->n_keys / 2 * 2 * width;
    op->backward_ratio = sp_picked_keys(b, block->n_keys) * loss_flops / op->flops;
    op->late_flops[0] = op->flops;
    op->late_flops[1] = sp_late_picks(b, block->n_keys) * loss_flops;
    op->is_unlisted = true;
    sp_keep_bytes(b, (double)most_picks(b) * PICK_BYTES);
    b->extent = SP_SPLIT;
}

sp_tensor_list sp_add_indexer(sp_builder *b, sp_indexed block, sp_tensor_list reads)
{
    const int heads = sp_dimension(b, SP_SET_INDEX_HEADS);
    const int head_dim = sp_needed_dimension(b, SP_SET_INDEX_HEAD_DIM, "an indexer");
    const double width = sp_checked_width(b, "index_heads x index_head_dim", heads, head_dim);
    b->modules = SP_MODULE_QKV;
    const int input = detach(b, block.input);
    const int queries =
        sp_rotate_ends(b, sp_token_product(b, detach(b, block.query_source), width, false), heads);
    const int keys = block.add_keys(b, input, head_dim);
    const int weights = sp_to_fp32(b, sp_token_product(b, input, heads, false));
    pick(b, &block, width);
    reads.items[reads.count++] = sp_on_every_rank(b, queries);
    reads.items[reads.count++] = sp_on_every_rank(b, keys);
    reads.items[reads.count++] = sp_on_every_rank(b, weights);
    return reads;
}
