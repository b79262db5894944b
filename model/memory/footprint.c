#include "model/memory/footprint.h"

#include "model/mesh/tokens.h"

/* What a block's exchange over cp adds. */
typedef struct {
    double saved_bytes, output_bytes; /* for backward; and of that, the kernel's own output */
    double temporary_bytes;           /* in the kernel's backward */
} exchange_bytes;

typedef struct {
    const sp_job *job;
    const sp_frame *frame;
    const sp_option *option;
    const sp_repetition *repetition;
    sp_tokens tokens;
    double split_grad_bytes, whole_grad_bytes, expert_grad_bytes; /* for each weight */
    double reordered_tokens;
    double transit_bytes; /* with tp a product also gathers one tensor of the stream and scatters one */
} sizing;

SP_INLINE double bytes_of(const sizing *s, const sp_token_bytes *each)
{
    return sp_extents_bytes(&s->tokens, each);
}

SP_INLINE double sum_bytes(const sizing *s, const sp_tensor_sum *sum)
{
    return sp_sum_bytes(&s->tokens, sum);
}

static double kept_bytes(const sizing *s, const sp_kept *kept)
{
    return sum_bytes(s, &kept->always) + (s->frame->tp > 1 ? sum_bytes(s, &kept->with_tp) : 0) +
           (s->frame->ep > 1 ? sum_bytes(s, &kept->with_ep) : 0);
}

static exchange_bytes size_exchange(const sizing *s, const sp_mixing *mixing)
{
    const sp_frame *frame = s->frame;
    const sp_meeting meeting = sp_meeting_of(s->job, mixing, frame, s->option);
    const double tokens = s->tokens.count[SP_SPLIT];
    const double query_bytes = tokens * mixing->query_bytes, key_bytes = tokens * mixing->key_bytes;
    const double output_bytes = tokens * mixing->output_bytes;
    exchange_bytes sum = {0};
    if (meeting.head_ranks >
        1) { /* the output is saved in both layouts; gradients are exchanged out of place */
        const double repeated_bytes = (sp_key_copies(mixing, frame, meeting) - 1) * key_bytes;
        sum = (exchange_bytes){output_bytes + repeated_bytes, output_bytes,
                               output_bytes + query_bytes + key_bytes + 2 * repeated_bytes};
    }
    /* Two blocks of keys and values, their fp32 gradients as sent and as received, and the queries'. */
    if (meeting.ring_ranks > 1)
        sum.temporary_bytes += (2 + 2 * 2) * key_bytes + 2 * query_bytes;
    if (meeting.gather == SP_KEEPS_KEYS) { /* the other ranks' keys, and an fp32 gradient of them all */
        const sp_kept_keys keys = sp_kept_keys_of(s->job, mixing);
        const double own = s->tokens.count[SP_WHOLE];
        sum = (exchange_bytes){.saved_bytes = (frame->cp - 1) * own * keys.saved_bytes,
                               .temporary_bytes = 2 * frame->cp * own * keys.moved_bytes};
    }
    if (meeting.gather ==
        SP_REGATHERS_KEYS) /* all the keys, one call's gradient of them, and the sum of those */
        sum.temporary_bytes = 3 * frame->cp * key_bytes;
    if (meeting.gather == SP_GATHERS_STATES)
        sum.temporary_bytes = mixing->state_bytes * s->option->micro_batch * frame->cp / frame->tp;
    return sum;
}

SP_INLINE sp_working_set size_height(const sizing *s, const sp_height *height,
                                     const exchange_bytes *exchanges, int n_exchanges)
{
    sp_working_set set = {
        .saved_bytes = bytes_of(s, &height->saved),
        .weight_grad_bytes = height->grads.split_params * s->split_grad_bytes +
                             height->grads.whole_params * s->whole_grad_bytes +
                             height->grads.expert_params * s->expert_grad_bytes,
        .temporary_bytes =
            bytes_of(s, &height->temporary) + height->reorder_bytes * s->reordered_tokens + s->transit_bytes,
    };
    for (int block = 0; block < n_exchanges; block++) {
        set.saved_bytes += (height->exchanged_blocks >> block & 1) * exchanges[block].saved_bytes;
        set.temporary_bytes += (height->exchanging_blocks >> block & 1) * exchanges[block].temporary_bytes;
    }
    return set;
}

static void size_points(const sizing *s, int index, const exchange_bytes *exchanges, int n_exchanges,
                        sp_layer_footprint *layer)
{
    const sp_liveness *liveness = &s->job->liveness;
    sp_working_set *kept = layer->working[SP_RECOMPUTE_NONE], *repeated = layer->working[SP_RECOMPUTE_FULL];
    double kept_bytes[SP_N_POINTS], repeated_bytes[SP_N_POINTS];
    for (int point = 0; point < SP_N_POINTS; point++) {
        kept[point] = repeated[point] = (sp_working_set){0};
        kept_bytes[point] = repeated_bytes[point] = 0;
    }
    for (int i = liveness->first_height[index]; i < liveness->first_height[index + 1]; i++) {
        const sp_height *height = &liveness->heights[i];
        const sp_working_set set = size_height(s, height, exchanges, n_exchanges);
        const double bytes = sp_working_bytes(set);
        if ((height->occasion & SP_IF_KEPT) && bytes > kept_bytes[height->point]) {
            kept[height->point] = set;
            kept_bytes[height->point] = bytes;
        }
        if ((height->occasion & SP_IF_RECOMPUTED) && bytes > repeated_bytes[height->point]) {
            repeated[height->point] = set;
            repeated_bytes[height->point] = bytes;
        }
    }
    layer->repeat_bytes = 0;
    for (int point = 0; point < SP_N_POINTS; point++)
        layer->repeat_bytes = sp_max(layer->repeat_bytes, repeated_bytes[point] - kept_bytes[point]);
}

static void add_to_points(sp_working_set more, sp_point first, sp_point last, sp_layer_footprint *layer)
{
    for (int recompute = 0; recompute < SP_N_RECOMPUTES; recompute++)
        for (sp_point point = first; point <= last; point++) {
            layer->working[recompute][point].saved_bytes += more.saved_bytes;
            layer->working[recompute][point].temporary_bytes += more.temporary_bytes;
        }
}

/* What grows without sequence parallelism or with etp is counted through the whole layer, with one gradient
 * of each kind. Weight gradients that wait for the dispatch keep the experts' input and its gradient. */
static void add_options(const sizing *s, int index, sp_layer_footprint *layer)
{
    const sp_stack *stack = &s->job->stack;
    const sp_unit *unit = &stack->units[index];
    const double sent_bytes = unit->ep.count > 0 ? unit->ep.bytes / unit->ep.count : 0;
    const sp_working_set grown = {.saved_bytes = sp_growth_bytes(&s->tokens, &s->job->liveness.saved[index]),
                                  .temporary_bytes = s->tokens.more[SP_SPLIT] * sp_stream_bytes(stack) +
                                                     s->tokens.more[SP_ROUTED] * sent_bytes};
    if (sp_working_bytes(grown) > 0)
        add_to_points(grown, sp_first_point(unit), SP_IN_COMPUTE, layer);
    if (s->option->ep_overlap == SP_LAYER_OVERLAP)
        add_to_points((sp_working_set){.temporary_bytes = s->tokens.count[SP_ROUTED] * sent_bytes},
                      SP_IN_EXPERTS, SP_IN_EXPERT_REDUCE, layer);
}

static double offloaded_bytes(const sizing *s, int index, const sp_layer_footprint *layer)
{
    const bool is_selective = sp_uncovered_recompute(s->option) == SP_RECOMPUTE_SELECTIVE;
    const double kept_bytes = is_selective ? layer->selective_bytes : layer->saved_bytes;
    if (s->option->offload_modules == SP_ALL_MODULES)
        return kept_bytes;
    const sp_tensor_sum sum = sp_offloaded(&s->job->stack, s->job->traits, index,
                                           is_selective ? s->repetition : NULL, s->option->offload_modules);
    return sp_min(sum_bytes(s, &sum), kept_bytes);
}

static void size_layer(const sizing *s, int index, sp_layer_footprint *layer)
{
    const sp_job *job = s->job;
    const sp_unit *unit = &job->stack.units[index];
    const bool by_operator = s->repetition->modules & SP_BY_OPERATOR;
    layer->saved_bytes = sum_bytes(s, &job->liveness.saved[index]);
    const bool repeats = sp_has_trait(job, SP_RETAINS_GRAPH);
    layer->repeats_bytes = repeats ? sum_bytes(s, &job->liveness.repeats[index]) : 0;
    layer->more_repeats_bytes = repeats ? sp_max(sum_bytes(s, &job->liveness.more_repeats[index]), 0) : 0;
    layer->selective_bytes = kept_bytes(s, &s->repetition->kept[index]);
    layer->deferred_bytes = sum_bytes(s, &job->liveness.deferred[index]);
    exchange_bytes exchanges[SP_MAX_LAYER_BLOCKS];
    const int n_exchanges = s->frame->cp > 1 ? unit->n_blocks : 0;
    for (int block = 0; block < n_exchanges; block++) {
        exchanges[block] = size_exchange(s, &sp_unit_blocks(&job->stack, unit)[block].mixing);
        layer->saved_bytes += exchanges[block].saved_bytes;
        layer->selective_bytes += by_operator ? exchanges[block].output_bytes : exchanges[block].saved_bytes;
    }
    size_points(s, index, exchanges, n_exchanges, layer);

    /* By operator the whole forward is walked again; a module alone is repeated where it is needed. */
    sp_working_set *selective = layer->working[SP_RECOMPUTE_SELECTIVE];
    for (int point = 0; point < SP_N_POINTS; point++)
        selective[point] = layer->working[by_operator ? SP_RECOMPUTE_FULL : SP_RECOMPUTE_NONE][point];
    selective[SP_IN_GATHER].saved_bytes += kept_bytes(s, &s->repetition->kept_after_experts[index]);
    add_options(s, index, layer);
    layer->offloaded_bytes = s->option->offload_modules ? offloaded_bytes(s, index, layer) : 0;
}

/* Eager cross-entropy holds three fp32 tensors of logits: the log-softmax, its gradient and its input's. Over
 * a vocabulary that tp shards, PyTorch's loss_parallel holds the softmax as a fourth. A fused loss turns the
 * bf16 logits into their gradient in place; Megatron's does that to an fp32 copy. */
static double loss_bytes_per_logit(const sp_job *job, const sp_frame *frame)
{
    if (sp_has_trait(job, SP_FP32_LOGITS))
        return SP_BF16_BYTES + SP_FP32_BYTES;
    if (sp_has_trait(job, SP_FUSED_LOSS))
        return SP_BF16_BYTES;
    return (frame->tp > 1 ? 4 : 3) * SP_FP32_BYTES;
}

/* Each multi-token-prediction layer has logits too, which wait as the log-softmax. */
static void size_whole_loss(const sp_job *job, const sp_frame *frame, double n_logits,
                            sp_footprint *footprint)
{
    const int n_extra = job->stack.mtp_layers;
    const bool is_fused = sp_has_trait(job, SP_FUSED_LOSS);
    const double waiting_bytes =
        n_logits * (is_fused && !sp_has_trait(job, SP_FP32_LOGITS) ? SP_BF16_BYTES : SP_FP32_BYTES);
    footprint->loss_bytes = n_logits * loss_bytes_per_logit(job, frame) + n_extra * waiting_bytes;
    footprint->waiting_logits_bytes = (1 + n_extra) * waiting_bytes;
    footprint->head_deferred_bytes = footprint->head_saved_bytes + (1 + n_extra) * n_logits * SP_BF16_BYTES;
    footprint->head_logits_bytes = n_extra > 0 ? footprint->loss_bytes : n_logits * SP_BF16_BYTES;
    /* PyTorch's pipeline holds a stage's output until its backward, also when that is the logits. */
    if (job->impl.keep_logits || (frame->pp > 1 && !sp_has_trait(job, SP_FREES_STAGE_OUTPUTS) && !is_fused))
        footprint->kept_logits_bytes = (1 + n_extra) * n_logits * SP_BF16_BYTES;
}

/* Chunks are recomputed one at a time, inside the head's backward. Their weight gradients are summed out of
 * place, which takes three copies, but only after the chunk's logits are gone. */
static void size_chunked_loss(double chunk_bytes, sp_footprint *footprint)
{
    if (chunk_bytes > 2 * footprint->head.weight_grad_bytes)
        footprint->head_logits_bytes = chunk_bytes;
    else
        footprint->head.weight_grad_bytes *= 3;
}

static void size_head(const sizing *s, double hidden_bytes, sp_footprint *footprint)
{
    const sp_job *job = s->job;
    const sp_frame *frame = s->frame;
    const sp_liveness *liveness = &job->liveness;
    footprint->head_saved_bytes = footprint->input_bytes + sum_bytes(s, &liveness->saved[SP_HEAD]);
    footprint->head = (sp_working_set){
        .saved_bytes = footprint->head_saved_bytes,
        .weight_grad_bytes = SP_BF16_BYTES * sp_local_params(job, frame, SP_DENSE_SIDE, SP_HEAD),
        .temporary_bytes = (frame->tp > 1 ? 2 : 1) * hidden_bytes,
    };
    footprint->loss_bytes = footprint->head_logits_bytes = footprint->kept_logits_bytes = 0;
    footprint->waiting_logits_bytes = footprint->head_deferred_bytes = 0;
    const double n_logits = s->tokens.count[SP_SPLIT] * job->stack.vocab;
    if (s->option->loss_chunks > 1)
        size_chunked_loss(n_logits / s->option->loss_chunks * loss_bytes_per_logit(job, frame), footprint);
    else
        size_whole_loss(job, frame, n_logits, footprint);

    /* Once the logits are gone, the operators before them may hold more. */
    for (int i = liveness->first_height[SP_HEAD]; i < liveness->first_height[SP_HEAD + 1]; i++) {
        sp_working_set set = size_height(s, &liveness->heights[i], NULL, 0);
        set.saved_bytes += footprint->input_bytes;
        if (sp_working_bytes(set) > sp_working_bytes(footprint->head) + footprint->head_logits_bytes) {
            footprint->head = set;
            footprint->head_logits_bytes = 0;
        }
    }
}

/* The all-gather dispatcher holds the gathered tokens and their outputs. */
static double dispatcher_bytes(const sizing *s, const sp_unit *unit)
{
    if (unit->ep.count == 0 || !sp_fuses_dispatch(s->frame, s->option))
        return 0;
    if (sp_gathers_tokens(s->frame, s->option))
        return 2 * sp_gathered_token_bytes(s->job, s->frame, &s->tokens, unit);
    return s->tokens.count[SP_ROUTED] * unit->ep.bytes / unit->ep.count;
}

/* Graphs allocate from a pool of their own, which the eager operators cannot use: a layer's temporaries are
 * reserved twice. A layer that is captured in parts also has a fixed copy of its input, and a stash has the
 * experts' buffers beside it. */
static void size_graphs(const sizing *s, sp_footprint *footprint)
{
    double pool_bytes = 0, expert_bytes = 0;
    for (int index = SP_FIRST_KIND; index < s->job->stack.n_units; index++) {
        sp_layer_footprint *layer = &footprint->layers[index];
        for (int point = 0; point < SP_N_POINTS; point++)
            pool_bytes = sp_max(pool_bytes, layer->working[SP_RECOMPUTE_NONE][point].temporary_bytes);
        if (sp_stashes_experts(s->frame, s->option))
            expert_bytes = sp_max(expert_bytes, sp_routed_saved_bytes(s->job, &s->tokens, index));
        if (s->option->graphs == SP_PARTIAL_GRAPHS) {
            layer->saved_bytes += footprint->input_bytes;
            layer->selective_bytes += footprint->input_bytes;
            add_to_points((sp_working_set){.saved_bytes = footprint->input_bytes}, 0, SP_IN_COMPUTE, layer);
        }
    }
    footprint->standing_bytes += pool_bytes + expert_bytes * (SP_RANK_CAPACITY_RATIO / SP_STASH_RATIO);
}

static double most_working_bytes(const sp_job *job, const sp_footprint *footprint)
{
    double most_bytes = 0;
    for (int unit = SP_FIRST_KIND; unit < job->stack.n_units; unit++)
        for (int recompute = 0; recompute < SP_N_RECOMPUTES; recompute++)
            for (int point = 0; point < SP_N_POINTS; point++)
                most_bytes =
                    sp_max(most_bytes, sp_working_bytes(footprint->layers[unit].working[recompute][point]));
    return most_bytes;
}

void sp_footprint_of(const sp_job *job, const sp_frame *frame, const sp_option *option,
                     sp_footprint *footprint)
{
    const sp_stack *stack = &job->stack;
    const sp_tokens tokens = sp_held_tokens_of(job, frame, option);
    const bool is_fused = sp_fuses_dispatch(frame, option);
    const double grad_bytes = sp_has_trait(job, SP_MAIN_GRADS) ? 0 : SP_BF16_BYTES;
    const double hidden_bytes = tokens.count[SP_WHOLE] * stack->hidden * SP_BF16_BYTES;
    sp_repetition spare;
    const sizing s = {.job = job,
                      .frame = frame,
                      .option = option,
                      .repetition = sp_repetition_of(job, option, &spare),
                      .tokens = tokens,
                      .split_grad_bytes = grad_bytes / frame->tp,
                      .whole_grad_bytes = grad_bytes,
                      .expert_grad_bytes = grad_bytes / (double)sp_expert_cards(frame),
                      .reordered_tokens = is_fused ? 0 : sp_stream_tokens(&tokens),
                      .transit_bytes = frame->tp > 1 ? 2 * hidden_bytes : 0};
    footprint->input_bytes = footprint->swapped_bytes = sp_stream_tokens(&tokens) * sp_stream_bytes(stack);
    footprint->lent_bytes = tokens.count[SP_WHOLE] * stack->lent_bytes;
    footprint->standing_bytes = 0;
    for (int index = SP_FIRST_KIND; index < stack->n_units; index++) {
        size_layer(&s, index, &footprint->layers[index]);
        footprint->standing_bytes =
            sp_max(footprint->standing_bytes, dispatcher_bytes(&s, &stack->units[index]));
    }
    if (option->graphs != SP_NO_GRAPHS)
        size_graphs(&s, footprint);
    size_head(&s, hidden_bytes, footprint);
    footprint->most_working_bytes = most_working_bytes(job, footprint);
}
