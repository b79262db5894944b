/* Activations that cross between cards: tokens to experts, tensor and context parallelism, and pipeline
 * sends. */
#include "model/mesh/tokens.h"
#include "model/time/route.h"
#include "model/time/time.h"

/* An operator that is cut into pieces to overlap with its own collective hides all but the first and last of
 * them, and its smaller products are slower. Assumed; torchtitan's published gain from async TP is of this
 * size. */
static const double fused_overlap_frac = 0.6;

typedef struct {
    const sp_job *job;
    const sp_frame *frame;
    const sp_option *option;
    sp_tokens tokens;
    sp_route ep, etp, tp;
} context;

/* n transfers of `bytes` in one pass of one unit, beside window_s of compute that hides overlap_frac of them.
 */
typedef struct {
    const sp_route *route;
    double n, bytes, window_s, overlap_frac;
} transfers;

/* The host goes on launching during a transfer, so the card's wait for it takes the transfer's first part. */
static void add_transfers(sp_pass_exchange *pass, sp_exchange_id id, transfers t)
{
    const double whole_s = t.n * (sp_route_s(t.route, t.bytes * t.route->step_ratio) + t.route->stalls_s);
    const double transfer_s = sp_max(whole_s - pass->idle_s, 0);
    pass->idle_s -= whole_s - transfer_s;
    pass->exposed_s[id] += sp_exposed_s(transfer_s, t.overlap_frac * t.window_s, 1 - t.overlap_frac);
    pass->hidden_s += whole_s - transfer_s + t.overlap_frac * sp_min(transfer_s, t.window_s);
    sp_add_received(t.route, t.n * t.bytes, pass->received_bytes);
}

static sp_spread spread_of(const context *c, sp_group group)
{
    return sp_spread_in(c->job, c->frame, group);
}

/* The mean of a dispatch and a combine. In either pass only the first can be narrow, with an fp32 scale for
 * every 128 values (DeepSeek-V3, arXiv 2412.19437). */
static double dispatched_bytes(const context *c, const sp_unit *unit)
{
    const double narrow_frac = (1 + SP_FP32_BYTES / 128.0) / SP_BF16_BYTES;
    const double bytes = sp_gathers_tokens(c->frame, c->option)
                             ? sp_gathered_token_bytes(c->job, c->frame, &c->tokens, unit)
                             : c->tokens.count[SP_ROUTED] * unit->ep.bytes / unit->ep.count;
    return c->option->fp8_dispatch ? bytes * (1 + narrow_frac) / 2 : bytes;
}

/* Dispatch and combine run beside what a shortcut leaves between them and the layer's end; under ep_overlap
 * layer beside the shared experts, and in backward the routed ones' weight gradients; with MC2 beside the
 * experts. */
static transfers dispatches_of(const context *c, const sp_unit *unit, const sp_unit_compute *layer,
                               sp_pass pass)
{
    const bool overlaps = c->option->ep_overlap == SP_LAYER_OVERLAP;
    transfers t = {&c->ep, unit->ep.count, dispatched_bytes(c, unit), 0, 0};
    if (unit->beside_op > 0 || overlaps) {
        const double beside_s = sp_max(layer->beside_dispatch_s, overlaps ? layer->shared_s : 0);
        t.window_s = pass == SP_FORWARD ? beside_s : 2 * beside_s + (overlaps ? layer->experts_s : 0);
        t.overlap_frac = c->job->constants.overlap_efficiency;
    }
    if (c->option->dispatcher == SP_MC2 && unit->beside_op == 0) {
        t.window_s += layer->experts_s;
        t.overlap_frac = fused_overlap_frac;
    }
    return t;
}

/* A forward and a backward of two micro-batches take turns. Two of their four transfers then run beside the
 * routed experts' three products, and two beside the rest of the layer. The shared experts go with either.
 * What recompute dispatches again has nothing beside it. */
static void pair_dispatches(const context *c, const sp_unit_compute *layer, sp_pass_exchange *passes)
{
    const bool is_selective = sp_uncovered_recompute(c->option) == SP_RECOMPUTE_SELECTIVE;
    const double either_s = 3 * layer->shared_s;
    const double experts_s = 3 * layer->experts_s + (layer->beside_dispatch_s > 0 ? 0 : either_s / 2);
    double half_s = 0, rest_s = layer->forward_s + layer->backward_s - experts_s;
    rest_s += is_selective && layer->n_repeated_dispatches == 0 ? layer->selective_s : 0;
    for (int pass = 0; pass < SP_N_PASSES; pass++) {
        const double *exposed_s = passes[pass].exposed_s;
        half_s += exposed_s[SP_EXCHANGE_EP] / 2;
        rest_s += exposed_s[SP_EXCHANGE_TP] + exposed_s[SP_EXCHANGE_CP];
    }
    const double hidden_s =
        c->job->constants.overlap_efficiency * (sp_min(half_s, experts_s) + sp_min(half_s, rest_s));
    passes[SP_BACKWARD].spare_s = c->job->constants.overlap_efficiency * sp_max(half_s - rest_s, 0);
    for (int pass = 0; half_s > 0 && pass < SP_N_PASSES; pass++)
        passes[pass].paired_s = hidden_s * passes[pass].exposed_s[SP_EXCHANGE_EP] / (2 * half_s);
}

/* The ranks that split an expert gather its tokens and scatter their partial sums, unless the dispatcher has
 * gathered over them too. */
static void add_experts(const context *c, const sp_unit *unit, const sp_unit_compute *layer,
                        sp_pass_exchange *passes)
{
    if (c->frame->ep > 1) {
        for (int pass = 0; pass < SP_N_PASSES; pass++)
            add_transfers(&passes[pass], SP_EXCHANGE_EP, dispatches_of(c, unit, layer, (sp_pass)pass));
        if (layer->n_repeated_dispatches > 0)
            add_transfers(&passes[SP_REPEATED], SP_EXCHANGE_EP,
                          (transfers){&c->ep, layer->n_repeated_dispatches, dispatched_bytes(c, unit), 0, 0});
    }
    if (c->frame->etp > 1 && !sp_gathers_tokens(c->frame, c->option)) {
        const double bytes = c->tokens.count[SP_ROUTED] * c->frame->etp * unit->ep.bytes / unit->ep.count;
        for (int pass = 0; pass < SP_N_EXCHANGE_PASSES; pass++)
            add_transfers(&passes[pass], SP_EXCHANGE_EP,
                          (transfers){&c->etp,
                                      pass == SP_REPEATED ? layer->n_repeated_dispatches : unit->ep.count,
                                      bytes, 0, 0});
    }
    if (c->option->ep_overlap == SP_BATCH_OVERLAP)
        pair_dispatches(c, layer, passes);
}

/* With sequence parallelism each block gathers the tokens before it and scatters them after (Korthikanti et
 * al., 2022). Without it, one all-reduce moves as much, and is not cut into pieces that overlap. */
static void add_tensor(const context *c, int index, const sp_unit_compute *compute, sp_pass_exchange *passes)
{
    const sp_job *job = c->job;
    const bool splits_tokens = c->frame->sequence_parallel;
    const sp_collectives *collectives = &job->stack.units[index].tp;
    const double bytes = c->tokens.count[SP_WHOLE] * collectives->bytes / collectives->count;
    const double overlap_frac =
        job->impl.async_tp && splits_tokens && index >= SP_FIRST_KIND ? fused_overlap_frac : 0;
    /* A collective joins its pieces on dimension 0. DTensor splits the tokens on dimension 1, and so copies
     * the whole buffer each time. */
    const double copy_ratio = sp_has_trait(job, SP_COMPILED) ? 1 : job->constants.eager_traffic;
    const double copy_s =
        sp_has_trait(job, SP_SEQUENCE_FIRST) || !splits_tokens ? 0 : sp_memory_s(job, 2 * bytes * copy_ratio);
    for (int pass = 0; pass < SP_N_PASSES; pass++) {
        add_transfers(&passes[pass], SP_EXCHANGE_TP,
                      (transfers){&c->tp, collectives->count, bytes, compute->projection_s, overlap_frac});
        passes[pass].exposed_s[SP_EXCHANGE_TP] += collectives->count * copy_s * (1 - overlap_frac);
    }
    if (compute->n_repeated_gathers > 0)
        add_transfers(
            &passes[SP_REPEATED], SP_EXCHANGE_TP,
            (transfers){&c->tp, compute->n_repeated_gathers, bytes, compute->selective_s, overlap_frac});
}

/* One block's exchange over cp in one pass. */
typedef struct {
    const sp_mixing *mixing;
    bool is_backward;
    double attention_s; /* forward's kernel */
    sp_pass_exchange *sum;
} block_pass;

/* Keys and values go round while attention runs on the previous block; in backward their gradients too. */
static void add_ring(const context *c, sp_meeting meeting, const block_pass *pass)
{
    const sp_group group = {meeting.ring_ranks, c->frame->tp * meeting.head_ranks};
    const sp_route route = sp_send_route(c->job, spread_of(c, group));
    const double n_steps = (1 + pass->is_backward) * (meeting.ring_ranks - 1);
    add_transfers(pass->sum, SP_EXCHANGE_CP,
                  (transfers){&route, n_steps, c->tokens.count[SP_SPLIT] * pass->mixing->key_bytes,
                              pass->attention_s * n_steps / meeting.ring_ranks,
                              c->job->constants.overlap_efficiency});
}

static void add_exposed(sp_route route, double n, double bytes, const block_pass *pass)
{
    if (bytes > 0)
        add_transfers(pass->sum, SP_EXCHANGE_CP, (transfers){&route, n, bytes, 0, 0});
}

static void add_block_pass(const context *c, const block_pass *pass)
{
    const sp_job *job = c->job;
    const sp_frame *frame = c->frame;
    const sp_mixing *mixing = pass->mixing;
    const sp_meeting meeting = sp_meeting_of(job, mixing, frame, c->option);
    const double tokens = c->tokens.count[SP_SPLIT],
                 state_bytes = c->option->micro_batch * mixing->state_bytes;
    if (meeting.ring_ranks > 1)
        add_ring(c, meeting, pass);
    if (meeting.head_ranks > 1) { /* queries, keys, values and the output */
        const double bytes = mixing->query_bytes + mixing->output_bytes +
                             sp_key_copies(mixing, frame, meeting) * mixing->key_bytes;
        add_exposed(sp_alltoall_route(job, spread_of(c, (sp_group){meeting.head_ranks, frame->tp})), 4,
                    tokens * bytes / 4, pass);
    }
    if (meeting.gather == SP_NO_GATHER)
        return;
    const sp_spread spread = spread_of(c, sp_frame_group(frame, SP_AXIS_CP));
    const sp_route gather = sp_gather_route(job, spread);
    if (meeting.gather == SP_KEEPS_KEYS) { /* a window reaches into the previous rank */
        const sp_kept_keys keys = sp_kept_keys_of(job, mixing);
        add_exposed(gather, 1, frame->cp * c->tokens.count[SP_WHOLE] * keys.moved_bytes, pass);
        add_exposed(sp_send_route(job, spread), 1, keys.sends_window * state_bytes, pass);
    } else if (meeting.gather == SP_REGATHERS_KEYS) /* backward also scatters their gradients */
        add_exposed(gather, 1 + pass->is_backward, frame->cp * tokens * mixing->key_bytes, pass);
    else /* each rank works out what its part does to a state, and all gather those */
        add_exposed(gather, 1, frame->cp * state_bytes / frame->tp, pass);
}

static void add_context(const context *c, const sp_unit *unit, const sp_unit_compute *layer,
                        sp_pass_exchange *passes)
{
    for (int block = 0; block < unit->n_blocks; block++) {
        const sp_mixing *mixing = &sp_unit_blocks(&c->job->stack, unit)[block].mixing;
        const int n_passes = layer->repeated_blocks >> block & 1 ? SP_N_EXCHANGE_PASSES : SP_N_PASSES;
        for (int pass = 0; pass < n_passes && mixing->sharing != SP_LOCAL; pass++)
            add_block_pass(
                c, &(block_pass){mixing, pass == SP_BACKWARD, layer->exchanging_s[block], &passes[pass]});
    }
}

static sp_route dispatch_route(const context *c)
{
    const sp_frame *frame = c->frame;
    if (sp_gathers_tokens(frame, c->option))
        return sp_gather_route(c->job, spread_of(c, (sp_group){frame->ep * frame->etp, 1}));
    const sp_spread spread = spread_of(c, sp_frame_group(frame, SP_AXIS_EP));
    const bool forwards = sp_forwards_tokens(c->option->dispatcher);
    return forwards && sp_has_experts(c->job) ? sp_deepep_route(c->job, spread, c->option->route_nodes)
                                              : sp_alltoall_route(c->job, spread);
}

static sp_route stage_route(const sp_job *job, const sp_frame *frame)
{
    return sp_send_route(job, sp_spread_in(job, frame, sp_frame_group(frame, SP_AXIS_PP)));
}

static double sent_bytes(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    return sp_tokens_of(job, frame, option).count[SP_SPLIT] * sp_stream_bytes(&job->stack);
}

double sp_whole_send_s(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    const sp_route route = stage_route(job, frame);
    return sp_route_s(&route, sent_bytes(job, frame, option));
}

void sp_exchange_of(const sp_job *job, const sp_frame *frame, const sp_option *option,
                    const sp_compute *compute, sp_exchange *exchange)
{
    const sp_stack *stack = &job->stack;
    context c = {.job = job, .frame = frame, .option = option, .tokens = sp_tokens_of(job, frame, option)};
    c.ep = dispatch_route(&c);
    c.tp = sp_gather_route(job, spread_of(&c, sp_frame_group(frame, SP_AXIS_TP)));
    if (frame->etp > 1)
        c.etp = sp_gather_route(job, spread_of(&c, sp_frame_group(frame, SP_AXIS_ETP)));
    exchange->dispatch_s = exchange->send_s = exchange->whole_send_s = 0;
    for (int tier = 0; tier < SP_N_TIERS; tier++)
        exchange->send_bytes[tier] = 0;
    for (int index = 0; index < stack->n_units; index++) {
        const sp_unit *unit = &stack->units[index];
        const sp_unit_compute *one = &compute->units[index];
        sp_pass_exchange *passes = exchange->passes[index];
        for (int pass = 0; pass < SP_N_EXCHANGE_PASSES; pass++)
            passes[pass] = (sp_pass_exchange){.idle_s = pass == SP_REPEATED ? 0 : one->idle_s[pass]};
        if (frame->tp > 1 && unit->tp.count > 0)
            add_tensor(&c, index, one, passes);
        if (frame->cp > 1)
            add_context(&c, unit, one, passes);
        if (unit->ep.count > 0)
            add_experts(&c, unit, one, passes);
    }
    if (frame->ep > 1 && sp_has_experts(job))
        exchange->dispatch_s = sp_route_s(&c.ep, dispatched_bytes(&c, &stack->units[stack->main_unit]));
    if (frame->pp > 1) {
        const sp_route route = stage_route(job, frame);
        const double bytes = sent_bytes(job, frame, option);
        exchange->whole_send_s = sp_route_s(&route, bytes);
        exchange->send_s = sp_exposed_send_frac(job, frame) * exchange->whole_send_s;
        sp_add_received(&route, bytes, exchange->send_bytes);
    }
}
