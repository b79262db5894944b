/* DeepSeek-V4's attention. One wide head serves as every key and value. A query sees a short window, and keys
 * that each stand for several tokens: all of them in hca, and those that an indexer picks in csa. */
#include "model/blocks/indexer.h"

static const char *const needer = "compressed attention";

static int fp32_product(sp_builder *b, int input, double outputs)
{
    sp_op *op = sp_begin_op(b, SP_OP_PRODUCT, SP_OF(input), SP_SAVES_ALL);
    op->weight = (sp_matrix){outputs, sp_dimension(b, SP_SET_HIDDEN), SP_UNSPLIT};
    op->is_wide = true;
    return sp_output(b, sp_fp32_width(outputs));
}

/* A mean of each `ratio` tokens, weighted by a softmax over them, in fp32. With overlap a token has a second
 * half for the next key. */
static int compress(sp_builder *b, int input, double key_width, int ratio, bool overlaps)
{
    const double width = (overlaps ? 2 : 1) * key_width;
    const bool is_eager = !sp_builds_with(b, SP_COMPILED);
    b->modules = SP_MODULE_QKV;
    const int wide = sp_to_fp32(b, input);
    sp_tensor_at(b, wide)->has_grad = sp_tensor_at(b, input)->has_grad;
    const int values = fp32_product(b, wide, width);
    const int shares =
        sp_pointwise(b, SP_OF(fp32_product(b, wide, width)), SP_SAVES_NONE, sp_fp32_width(width));
    sp_tensor_at(b, shares)->is_kept = true;
    sp_last_op(b)->vector_params = ratio * width; /* a bias for each place among the tokens */
    sp_last_op(b)->is_eager = is_eager;
    const int mean = sp_pointwise(b, SP_OF(values, shares), SP_SAVES_ALL, key_width / ratio);
    sp_last_op(b)->is_eager = is_eager;
    return sp_on_every_rank(b, sp_rotate_ends(b, sp_norm(b, mean, key_width), 1.0 / ratio));
}

static int add_index_keys(sp_builder *b, int input, double key_width)
{
    return compress(b, input, key_width, sp_dimension(b, SP_SET_CSA_RATIO), true);
}

/* The keys were the values too, so the output is rotated back. Each group of heads has a projection of its
 * own, so tp divides the groups. */
static int project_out(sp_builder *b, int heads_output)
{
    const int groups = sp_dimension(b, SP_SET_O_GROUPS);
    const double rank = sp_checked_width(b, "o_groups x o_lora_rank", groups,
                                         sp_needed_dimension(b, SP_SET_O_LORA_RANK, needer));
    const int rotated = sp_rotate_ends(b, heads_output, sp_dimension(b, SP_SET_HEADS));
    const int narrow = sp_column_product(b, rotated, rank, false);
    sp_last_op(b)->weight.inputs /= groups;
    sp_last_op(b)->is_unlisted = true;
    return sp_row_product(b, narrow, sp_dimension(b, SP_SET_HIDDEN), false);
}

/* Marks the operators from `first` on. Returns what they save, with those of their outputs that attention
 * reads.
 */
static double mark_compressing(sp_builder *b, int first, sp_tensor_list attended)
{
    sp_op *ops = b->pools->ops + b->unit->first_op;
    bool is_saved[SP_MAX_UNIT_TENSORS + 1] = {false};
    for (sp_op *op = ops + first; op < ops + b->unit->n_ops; op++) {
        op->compresses = true;
        for (int k = 0; k < op->n_reads; k++)
            is_saved[sp_tensor_at(b, op->reads[k])->storage] |= op->saves >> k & 1;
        for (int t = op->first_output; t < op->first_output + op->n_outputs; t++) {
            is_saved[t] |= sp_tensor_at(b, t)->is_kept;
            for (int k = 0; k < attended.count; k++)
                is_saved[sp_tensor_at(b, t)->storage] |= attended.items[k] == t;
        }
    }
    double bytes = 0;
    for (int t = 0; t < b->unit->n_tensors; t++)
        bytes += is_saved[t] ? sp_tensor_at(b, t)->bytes : 0;
    return bytes;
}

/* A ratio of 0 leaves the window alone. */
static int add_compressed(sp_builder *b, int input, int ratio, bool is_sparse)
{
    const int heads = sp_needed_dimension(b, SP_SET_HEADS, needer);
    const int head_dim = sp_needed_dimension(b, SP_SET_HEAD_DIM, needer);
    const int rank = sp_needed_dimension(b, SP_SET_Q_LORA_RANK, needer);
    const int groups = sp_needed_dimension(b, SP_SET_O_GROUPS, needer);
    sp_must_divide(b, SP_SET_O_GROUPS, SP_SET_HEADS);
    const double width = sp_checked_width(b, "heads x head_dim", heads, head_dim);

    b->modules = SP_MODULE_QKV;
    sp_gather(b, input);
    const int latent = sp_norm(b, sp_token_product(b, input, rank, false), rank);
    sp_widen(b, latent);
    b->modules = SP_MODULE_MLA_UP;
    const int queries = sp_rotate_ends(b, sp_norm(b, sp_column_product(b, latent, width, false), 0), heads);
    b->modules = SP_MODULE_QKV;
    const int normed = sp_norm(b, sp_token_product(b, input, head_dim, false), head_dim);
    sp_tensor_list reads = SP_OF(queries, sp_on_every_rank(b, sp_rotate_ends(b, normed, 1)));

    double keys = sp_windowed_keys(b), late_keys = 0, key_width = 0;
    const int first_compressing = b->unit->n_ops;
    const bool picks = is_sparse && sp_dimension(b, SP_SET_INDEX_HEADS) > 0;
    if (ratio > 0) {
        const double n_keys = (double)b->seq_len / ratio;
        reads.items[reads.count++] = compress(b, input, head_dim, ratio, is_sparse);
        key_width = head_dim;
        if (picks) {
            /* The attention's backward hands its scores to the loss. */
            reads = sp_add_indexer(b, (sp_indexed){input, latent, n_keys, 0, add_index_keys}, reads);
            key_width += sp_dimension(b, SP_SET_INDEX_HEAD_DIM);
        }
        keys += picks ? sp_picked_keys(b, n_keys) : n_keys / 2;
        late_keys = picks ? sp_late_picks(b, n_keys) : n_keys / 2;
    }
    const double compressor_bytes = mark_compressing(b, first_compressing, reads);
    const int output = sp_attention(b, reads, width, heads, keys, 2 * 2 * width);
    sp_add_late_keys(b, late_keys * 2 * 2 * width);
    sp_last_op(b)->is_unlisted = sp_builds_with(b, SP_REPEATS_SPARSE);
    sp_last_op(b)->vector_params = heads; /* sinks */
    sp_last_op(b)->splits_vectors = true;
    /* A cp rank takes the inputs that its first window and key reach back to from the rank before it. */
    const double reach_tokens = sp_max(sp_dimension(b, SP_SET_SLIDING_WINDOW), ratio);
    b->block->mixing = (sp_mixing){.sharing = SP_GATHERED_KEYS,
                                   .key_bytes = ratio > 0 ? key_width / ratio * SP_BF16_BYTES : 0,
                                   .window_bytes = head_dim * SP_BF16_BYTES,
                                   .overlap_bytes = is_sparse ? 2 * 2 * key_width * SP_FP32_BYTES : 0,
                                   .input_bytes = ratio > 0 ? (sp_width(b, input) + rank) * SP_BF16_BYTES : 0,
                                   .compressor_bytes = compressor_bytes,
                                   .state_bytes = reach_tokens * sp_width(b, input) * SP_BF16_BYTES,
                                   .heads = {SP_SET_HEADS, heads},
                                   .key_heads = {SP_SET_O_GROUPS, groups},
                                   .piece_tokens = ratio};
    return project_out(b, output);
}

int sp_add_swa(sp_builder *b, int input)
{
    return add_compressed(b, input, 0, false);
}

int sp_add_csa(sp_builder *b, int input)
{
    return add_compressed(b, input, sp_dimension_or(b, SP_SET_CSA_RATIO, 4), true);
}

int sp_add_hca(sp_builder *b, int input)
{
    return add_compressed(b, input, sp_dimension_or(b, SP_SET_HCA_RATIO, 128), false);
}
