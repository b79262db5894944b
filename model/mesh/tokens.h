/* How a plan divides one micro-batch's tokens among ranks, and how they meet again. */
#ifndef SP_MODEL_MESH_TOKENS_H
#define SP_MODEL_MESH_TOKENS_H

#include "model/plan.h"

typedef struct {
    double count[SP_N_EXTENTS];
    double more[SP_N_EXTENTS]; /* further tokens of a tensor whose width is not divided */
} sp_tokens;

/* Without sequence parallelism every tp rank has the whole stream, and routes all of it. The ranks that split
 * an expert each take the tokens of them all. */
static inline sp_tokens sp_tokens_of(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    const double whole = (double)job->seq_len * option->micro_batch / frame->cp, split = whole / frame->tp;
    const double own = frame->sequence_parallel ? split : whole;
    const double routed = own * sp_min(job->impl.expert_imbalance, frame->ep); /* at most all */
    return (sp_tokens){.count = {[SP_SPLIT] = split, [SP_WHOLE] = whole, [SP_ROUTED] = routed},
                       .more = {[SP_SPLIT] = own - split, [SP_ROUTED] = routed * (frame->etp - 1)}};
}

/* A full graph gives the routed experts buffers of a fixed size. What they save is copied from there into
 * pages, and back for backward (Megatron's paged stash). Both have room to spare: `launch` asks for the first
 * ratio, and the second is Megatron's default. */
#define SP_RANK_CAPACITY_RATIO 1.2
#define SP_STASH_RATIO 1.1

static inline bool sp_stashes_experts(const sp_frame *frame, const sp_option *option)
{
    return option->graphs == SP_FULL_GRAPHS && frame->ep > 1;
}

/* Those that memory is set aside for. */
static inline sp_tokens sp_held_tokens_of(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    sp_tokens tokens = sp_tokens_of(job, frame, option);
    tokens.count[SP_ROUTED] *= sp_stashes_experts(frame, option) ? SP_STASH_RATIO : 1;
    return tokens;
}

/* What a layer's routed experts save of so many tokens. */
static inline double sp_routed_saved_bytes(const sp_job *job, const sp_tokens *tokens, int unit)
{
    return job->liveness.saved[unit].all.bytes[SP_ROUTED] * tokens->count[SP_ROUTED];
}

SP_INLINE double sp_extents_bytes(const sp_tokens *tokens, const sp_token_bytes *each)
{
    return each->bytes[SP_SPLIT] * tokens->count[SP_SPLIT] + each->bytes[SP_WHOLE] * tokens->count[SP_WHOLE] +
           each->bytes[SP_ROUTED] * tokens->count[SP_ROUTED];
}

SP_INLINE double sp_growth_bytes(const sp_tokens *tokens, const sp_tensor_sum *sum)
{
    return sum->token_wide.bytes[SP_SPLIT] * tokens->more[SP_SPLIT] +
           sum->token_wide.bytes[SP_ROUTED] * tokens->more[SP_ROUTED];
}

SP_INLINE double sp_sum_bytes(const sp_tokens *tokens, const sp_tensor_sum *sum)
{
    return sp_extents_bytes(tokens, &sum->all) + sp_growth_bytes(tokens, sum);
}

/* A rank's tokens between blocks. */
static inline double sp_stream_tokens(const sp_tokens *tokens)
{
    return tokens->count[SP_SPLIT] + tokens->more[SP_SPLIT];
}

static inline bool sp_fuses_dispatch(const sp_frame *frame, const sp_option *option)
{
    return frame->ep > 1 && option->dispatcher != SP_ALLTOALL;
}

static inline bool sp_gathers_tokens(const sp_frame *frame, const sp_option *option)
{
    return frame->ep > 1 && option->dispatcher == SP_GATHERED_EP;
}

/* What the all-gather dispatcher gathers on a rank: one copy of every token of the experts' cards. */
static inline double sp_gathered_token_bytes(const sp_job *job, const sp_frame *frame,
                                             const sp_tokens *tokens, const sp_unit *unit)
{
    return sp_stream_tokens(tokens) * (double)sp_expert_cards(frame) * unit->ep.bytes / unit->ep.count /
           job->stack.expert_visits;
}

/* The cp ranks that exchange heads; the rest of cp is a ring. A hybrid takes as many as a node has, and as
 * can share the key heads. */
static inline int sp_head_ranks(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    if (option->cp_style != SP_HYBRID_CP)
        return option->cp_style == SP_ULYSSES ? frame->cp : 1;
    const int in_node = job->cluster.node_size > frame->tp ? job->cluster.node_size / frame->tp : 1;
    return (int)sp_gcd(sp_gcd(frame->cp, in_node), job->stack.demands.exchanged_key_heads / frame->tp);
}

/* How one block's tokens meet over cp. */
typedef struct {
    int head_ranks, ring_ranks; /* 1 for none */
    enum {
        SP_NO_GATHER,
        SP_KEEPS_KEYS,     /* every rank gathers narrow keys, and saves them */
        SP_REGATHERS_KEYS, /* it gathers its heads' keys, and again in backward */
        SP_GATHERS_STATES
    } gather;
} sp_meeting;

static inline sp_meeting sp_meeting_of(const sp_job *job, const sp_mixing *mixing, const sp_frame *frame,
                                       const sp_option *option)
{
    if (frame->cp == 1 || mixing->sharing == SP_LOCAL)
        return (sp_meeting){1, 1, SP_NO_GATHER};
    if (mixing->sharing == SP_GATHERED_KEYS)
        return (sp_meeting){1, 1, SP_KEEPS_KEYS};
    if (option->cp_style == SP_ULYSSES || mixing->sharing == SP_SPLIT_HEADS)
        return (sp_meeting){frame->cp, 1, SP_NO_GATHER};
    if (mixing->sharing == SP_PASSED_STATE)
        return (sp_meeting){1, 1, SP_GATHERS_STATES};
    if (option->cp_style == SP_GATHERED_CP)
        return (sp_meeting){1, 1, SP_REGATHERS_KEYS};
    const int head_ranks = sp_head_ranks(job, frame, option);
    return (sp_meeting){head_ranks, frame->cp / head_ranks, SP_NO_GATHER};
}

/* For each token of a sequence whose keys are narrow: what every cp rank gathers, and what it saves. */
typedef struct {
    double moved_bytes, saved_bytes;
    bool sends_window; /* to the next rank */
} sp_kept_keys;

static inline sp_kept_keys sp_kept_keys_of(const sp_job *job, const sp_mixing *mixing)
{
    const double all_bytes = mixing->key_bytes + mixing->window_bytes;
    if (mixing->window_bytes == 0 || job->framework->key_gathering == SP_GATHERS_COMPRESSED)
        return (sp_kept_keys){mixing->key_bytes, mixing->key_bytes, true};
    if (job->framework->key_gathering == SP_GATHERS_ALL_KEYS)
        return (sp_kept_keys){all_bytes + mixing->overlap_bytes, all_bytes, false};
    return (sp_kept_keys){mixing->window_bytes + mixing->input_bytes,
                          mixing->window_bytes + mixing->compressor_bytes, false};
}

/* Every rank that takes heads gets at least one key head, so these may be repeated. */
static inline double sp_key_copies(const sp_mixing *mixing, const sp_frame *frame, sp_meeting meeting)
{
    const int key_heads = mixing->key_heads.count;
    return key_heads > 0 ? sp_max((double)frame->tp * meeting.head_ranks / key_heads, 1) : 1;
}

#endif
