/* DeepSeek sparse attention: latent attention over the keys that an indexer picks. Its kernels need one key
 * for all heads, so the keys stay latent, and their up-projection is applied to the queries and the output.
 */
#include "model/blocks/indexer.h"
#include "model/blocks/mla.h"

/* Their norm is a LayerNorm. */
static int add_index_keys(sp_builder *b, int input, double key_width)
{
    return sp_rotate_ends(b, sp_norm(b, sp_token_product(b, input, key_width, false), 2 * key_width), 1);
}

/* Each head's part of the up-projection, which has so many rows. Every head has a latent of its own here,
 * where the matrix's shape speaks of one. */
static int through_heads(sp_builder *b, int input, const sp_latents *made, double rows, double outputs)
{
    sp_op *op = sp_begin_op(b, SP_OP_PRODUCT, SP_OF(input), SP_SAVES_ALL);
    op->weight = (sp_matrix){rows, made->rank, SP_SPLIT_OUTPUTS};
    op->moved_bytes = (made->heads - 1.0) * made->rank * SP_BF16_BYTES;
    op->is_unlisted = true;
    return sp_output(b, outputs);
}

int sp_add_sparse(sp_builder *b, int input)
{
    sp_latents made = sp_add_latent_queries(b, input);
    const double latent_width = (double)made.heads * made.rank, key_width = made.rank + made.rotated_dim;
    const double query_width = made.heads * key_width;
    const int plain = sp_view(b, made.queries, made.plain_width);
    const int turning = sp_view(b, made.queries, query_width - latent_width);
    const int absorbed = through_heads(b, plain, &made, made.plain_width, latent_width);
    const int rotated = sp_rotate(b, SP_OF(turning), sp_width(b, turning));
    const int queries = sp_pointwise(b, SP_OF(absorbed, rotated), SP_SAVES_NONE, query_width);
    sp_add_latent_keys(b, input, &made);
    const int keys = sp_rotate(b, SP_OF(made.latent, made.rotated_key), key_width);

    sp_tensor_list reads = SP_OF(queries, sp_on_every_rank(b, keys));
    double gathered_width = key_width;
    if (sp_dimension(b, SP_SET_INDEX_HEADS) > 0) {
        const sp_indexed block = {input, made.query_source, b->seq_len, 2 * query_width, add_index_keys};
        reads = sp_add_indexer(b, block, reads);
        gathered_width += sp_dimension(b, SP_SET_INDEX_HEAD_DIM);
    } else {
        sp_borrow_picks(b);
    }
    const int output = sp_attention(b, reads, latent_width, made.heads, sp_picked_keys(b, b->seq_len),
                                    2 * (query_width + latent_width));
    sp_last_op(b)->is_unlisted = sp_builds_with(b, SP_REPEATS_SPARSE);
    sp_add_late_keys(b, sp_late_picks(b, b->seq_len) * 2 * (query_width + latent_width));
    sp_add_sinks(b, made.heads);
    /* A query may pick any key, so ranks gather them all. */
    b->block->mixing = (sp_mixing){.sharing = SP_GATHERED_KEYS,
                                   .key_bytes = gathered_width * SP_BF16_BYTES,
                                   .heads = {SP_SET_HEADS, made.heads},
                                   .key_heads = {SP_SET_KV_HEADS, made.heads}};
    const int values = through_heads(b, output, &made, made.value_width, made.value_width);
    return sp_row_product(b, values, sp_dimension(b, SP_SET_HIDDEN), sp_dimension(b, SP_SET_OUT_BIAS));
}
