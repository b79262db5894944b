/* Activations that cross between cards: tokens to experts, tensor and context parallelism, and pipeline
 * sends. */
#include "model/mesh/batch.h"
#include "model/time/route.h"
#include "model/time/shape.h"
#include "model/time/time.h"

/* An operator that is cut into pieces to overlap with its own collective hides all but the first and last of
 * them, and its smaller products are slower. Assumed; torchtitan's published gain from async TP is of this
 * size. */
static const double fused_overlap_frac = 0.6;

typedef struct {
    const sp_job *job;
    const sp_frame *frame;
    const sp_option *option;
    sp_route ep, tp, cp;
} context;

/* n transfers of `bytes` in one pass of one unit, beside window_s of compute that hides overlap_frac of them.
 */
typedef struct {
    const sp_route *route;
    double n, bytes, window_s, overlap_frac;
} transfers;

static void add_transfers(sp_exchange *exchange, sp_unit unit, sp_pass pass, sp_exchange_id id, transfers t)
{
    const double transfer_s = t.n * sp_route_s(t.route, t.bytes);
    const double exposed_s = sp_exposed_s(transfer_s, t.overlap_frac * t.window_s, 1 - t.overlap_frac);
    exchange->exposed_s[unit][pass][id] += exposed_s;
    exchange->hidden_s[unit][pass] += t.overlap_frac * sp_min(transfer_s, t.window_s);
    sp_add_received(t.route, t.n * t.bytes, exchange->received_bytes[unit][pass]);
}

/* Dispatch and combine. Only MC2 overlaps them, with the experts' products. */
static void add_experts(const context *c, const sp_unit_compute *layer, sp_exchange *exchange)
{
    const double bytes =
        sp_routed_rows(c->job, c->frame, c->option) * c->job->arch.dispatch_hidden * SP_BF16_BYTES;
    exchange->dispatch_s = sp_route_s(&c->ep, bytes);
    const double overlap_frac = c->option->dispatcher == SP_MC2 ? fused_overlap_frac : 0;
    for (int pass = 0; pass < SP_N_PASSES; pass++)
        add_transfers(exchange, SP_MOE_LAYER, (sp_pass)pass, SP_EXCHANGE_EP,
                      (transfers){&c->ep, 2, bytes, layer->experts_s + layer->idle_s[pass], overlap_frac});
}

/* With sequence parallelism each block gathers the tokens before it and scatters them after (Korthikanti et
 * al., 2022). The embedding only scatters and the head only gathers. Routed experts work on a rank's own
 * tokens. */
static void add_tensor(const context *c, sp_unit unit, double n_collectives, const sp_unit_compute *compute,
                       sp_exchange *exchange)
{
    const double bytes = sp_rank_tokens(c->job, c->frame, c->option) * c->job->arch.hidden * SP_BF16_BYTES;
    const double overlap_frac = c->job->impl.async_tp && unit < SP_N_KINDS ? fused_overlap_frac : 0;
    /* A collective joins its pieces on dimension 0. DTensor splits the tokens on dimension 1, and so copies
     * the whole buffer each time; Megatron puts the sequence first. */
    const double copy_s =
        c->job->impl.vendor_kernels ? 0 : sp_memory_s(c->job, 2 * bytes * sp_traffic_ratio(c->job, false));
    for (int pass = 0; pass < SP_N_PASSES; pass++) {
        add_transfers(exchange, unit, (sp_pass)pass, SP_EXCHANGE_TP,
                      (transfers){&c->tp, n_collectives, bytes, compute->projection_s + compute->idle_s[pass],
                                  overlap_frac});
        exchange->exposed_s[unit][pass][SP_EXCHANGE_TP] += n_collectives * copy_s * (1 - overlap_frac);
    }
}

static void add_context(const context *c, sp_unit kind, const sp_layer_shape *shape,
                        const sp_unit_compute *layer, sp_exchange *exchange)
{
    const sp_arch *arch = &c->job->arch;
    const double cp = c->frame->cp;
    const double width_bytes = sp_rank_tokens(c->job, c->frame, c->option) / c->frame->tp * SP_BF16_BYTES;
    const double kv_bytes = (shape->key_width + shape->value_width) * width_bytes;
    if (c->option->cp_style == SP_RING) {
        /* Keys and values go round while attention runs on the previous block; in backward their gradients
         * too. */
        const double window_s = layer->attention_s * (cp - 1) / cp,
                     overlap_frac = c->job->constants.overlap_efficiency;
        add_transfers(
            exchange, kind, SP_FORWARD, SP_EXCHANGE_CP,
            (transfers){&c->cp, cp - 1, kv_bytes, window_s + layer->idle_s[SP_FORWARD], overlap_frac});
        add_transfers(exchange, kind, SP_BACKWARD, SP_EXCHANGE_CP,
                      (transfers){&c->cp, 2 * (cp - 1), kv_bytes, 2 * window_s + layer->idle_s[SP_BACKWARD],
                                  overlap_frac});
        return;
    }
    /* Ulysses turns queries, keys, values and the output between tokens and heads, and nothing hides that.
     * Key heads are repeated when there are fewer than ranks. */
    const double kv_copies = arch->kv_heads > 0 ? sp_max(c->frame->tp * cp / arch->kv_heads, 1) : 1;
    const double bytes = (shape->query_width + shape->output_width) * width_bytes + kv_copies * kv_bytes;
    for (int pass = 0; pass < SP_N_PASSES; pass++)
        add_transfers(exchange, kind, (sp_pass)pass, SP_EXCHANGE_CP, (transfers){&c->cp, 4, bytes / 4, 0, 0});
}

static sp_spread spread_of(const sp_job *job, const sp_frame *frame, sp_axis axis)
{
    return sp_spread_of(&job->cluster, frame->cards, sp_frame_group(frame, axis));
}

void sp_exchange_of(const sp_job *job, const sp_frame *frame, const sp_option *option,
                    const sp_compute *compute, sp_exchange *exchange)
{
    const sp_spread ep = spread_of(job, frame, SP_AXIS_EP), cp = spread_of(job, frame, SP_AXIS_CP);
    const context c = {
        .job = job,
        .frame = frame,
        .option = option,
        .ep = option->dispatcher == SP_DEEPEP && sp_has_experts(job) ? sp_deepep_route(job, ep)
                                                                     : sp_alltoall_route(job, ep),
        .tp = sp_gather_route(job, spread_of(job, frame, SP_AXIS_TP)),
        .cp = option->cp_style == SP_RING ? sp_send_route(job, cp) : sp_alltoall_route(job, cp),
    };
    *exchange = (sp_exchange){0};
    if (frame->ep > 1 && sp_has_experts(job))
        add_experts(&c, &compute->units[SP_MOE_LAYER], exchange);
    for (int kind = 0; kind < SP_N_KINDS && (frame->tp > 1 || frame->cp > 1); kind++) {
        if (job->params.n_layers[kind] == 0)
            continue;
        sp_layer_shape shape;
        sp_layer_shape_of(job, (sp_unit)kind, &shape);
        if (frame->tp > 1)
            add_tensor(&c, (sp_unit)kind, shape.mlp_width > 0 ? 4 : 2, &compute->units[kind], exchange);
        if (frame->cp > 1)
            add_context(&c, (sp_unit)kind, &shape, &compute->units[kind], exchange);
    }
    for (int unit = SP_N_KINDS; unit < SP_N_UNITS && frame->tp > 1; unit++)
        add_tensor(&c, (sp_unit)unit, 1, &compute->units[unit], exchange);
    if (frame->pp > 1) {
        const sp_route route = sp_send_route(job, spread_of(job, frame, SP_AXIS_PP));
        const double bytes =
            sp_rank_tokens(job, frame, option) / frame->tp * job->arch.hidden * SP_BF16_BYTES;
        /* An interleaved stage has another chunk to work on while it sends. Plain 1F1B waits. */
        const double exposed_frac = frame->pp_chunks > 1 ? 1 - job->constants.overlap_efficiency : 1;
        exchange->send_s = exposed_frac * sp_route_s(&route, bytes);
        sp_add_received(&route, bytes, exchange->send_bytes);
    }
}
