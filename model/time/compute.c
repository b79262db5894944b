/* Device time of one micro-batch in one unit: the sum over its operators, and the host's launches. */
#include "model/mesh/tokens.h"
#include "model/time/time.h"

/* Kernels work on tiles of 128 rows. An expert's tokens leave half a tile empty on average. */
static const double tile_rows = 128;

/* Each matrix core takes one tile of a product's output at a time, so half of them idle in the last wave. */
static const double tile_outputs = 128 * 256;

/* An attention kernel's efficiency is stated for heads whose keys and values are this wide together. */
static const double usual_head_bytes = 2 * 128 * SP_BF16_BYTES;

/* Unfused, a gated activation passes over five inner tensors in place of three. */
static const double eager_activation_traffic = 5.0 / 3;

/* Autograd writes a weight's gradient in bf16, reads it and stores it in fp32. */
static const double gradient_traffic_bytes = 8;

/* Launches in a layer's routing; and those of them that follow the wait for the token counts, when it is
 * fused. Backward has two launches for each of forward's. */
static const double routing_launches = 30, fused_routing_launches = 8, backward_launch_ratio = 2;

typedef struct {
    const sp_job *job;
    const sp_frame *frame;
    const sp_option *option;
    const sp_repetition *repetition;
    sp_tokens tokens;
    double s_per_byte, product_s_per_flop, fp8_s_per_flop, kernel_s_per_flop;
    double tp_frac, etp_frac, n_local_experts;
} pricing;

/* n products that one kernel computes together. */
typedef struct {
    double n, rows, in_width, out_width;
} shape;

/* Arithmetic, and the part of the operands' traffic that it does not hide. That part makes narrow products
 * slow, and those with few rows for their weights; the last wave makes small ones slow. A narrow product
 * reads narrow operands, and needs its input transposed too, as backward does the output's gradient.
 * Transformer Engine writes the two copies in place of the wide tensor, so they cost nothing more there. */
SP_INLINE double product_s(const pricing *p, const sp_op *op, shape s, double slowdown)
{
    const bool fp8 = sp_is_narrow(p->job) && !op->is_wide;
    const double whole =
        s.n * s.rows * s.out_width; /* one of under half a wave is cut along its inputs too */
    const double outputs = whole + sp_min(p->job->cluster.matrix_cores * tile_outputs / 2, whole);
    const double value_bytes = fp8 ? sp_value_bytes(p->job->impl.precision) : SP_BF16_BYTES;
    const double operand_bytes =
        value_bytes * s.n * s.in_width * (s.rows + s.out_width) + SP_BF16_BYTES * whole;
    const bool fuses_copies = sp_has_trait(p->job, SP_SAVES_NARROW) && !sp_is_ascend(&p->job->cluster);
    const double copy_bytes = fp8 && !fuses_copies ? s.n * s.rows * (s.in_width + s.out_width) : 0;
    return 2 * outputs * s.in_width * slowdown * (fp8 ? p->fp8_s_per_flop : p->product_s_per_flop) +
           (p->job->constants.operand_exposure * operand_bytes + copy_bytes) * p->s_per_byte;
}

SP_INLINE double projection_s(const pricing *p, const sp_op *op, double rows)
{
    const sp_matrix *weight = &op->weight;
    const shape s = {1, rows, weight->inputs * (weight->tp_split == SP_SPLIT_INPUTS ? p->tp_frac : 1),
                     weight->outputs * (weight->tp_split == SP_SPLIT_OUTPUTS ? p->tp_frac : 1)};
    return product_s(p, op, s, 1);
}

/* etp divides an expert's inner width, and brings it the tokens of that many ranks. */
static double experts_s(const pricing *p, const sp_op *op, bool is_last)
{
    const double rows =
        p->tokens.count[SP_ROUTED] * p->frame->etp * p->job->stack.expert_visits / p->n_local_experts;
    const shape s = {p->n_local_experts, rows + tile_rows / 2,
                     op->weight.inputs * (is_last ? p->etp_frac : 1),
                     op->weight.outputs * (is_last ? 1 : p->etp_frac)};
    return product_s(p, op, s, 1 / p->job->constants.expert_efficiency);
}

/* The softmax costs as much for each score however wide a head is, so narrow heads are slow for their FLOPs.
 */
static double head_slowdown(const pricing *p, const sp_op *op, const sp_mixing *mixing)
{
    if (!op->exchanges || mixing->sharing != SP_SHARED_KEYS || mixing->heads.count == 0)
        return 1;
    const double head_bytes = (mixing->query_bytes + mixing->output_bytes) / mixing->heads.count;
    return 1 + p->job->constants.softmax_frac * (usual_head_bytes / head_bytes - 1);
}

/* A ring makes a call for each rank, and merges their outputs in fp32. */
static double kernel_s(const pricing *p, const sp_op *op, const sp_mixing *mixing)
{
    const sp_meeting meeting = sp_meeting_of(p->job, mixing, p->frame, p->option);
    const double n_calls = op->exchanges ? meeting.ring_ranks : 1;
    const double merge_bytes = (n_calls - 1) * mixing->output_bytes * (1 + 2 * SP_FP32_BYTES / SP_BF16_BYTES);
    /* Gathered keys arrive in the ranks' order, and are copied into the sequence's. */
    const double order_bytes =
        op->exchanges && meeting.gather == SP_REGATHERS_KEYS ? 2 * p->frame->cp * mixing->key_bytes : 0;
    return p->tokens.count[op->extent] *
           ((op->flops + n_calls * op->call_flops) * head_slowdown(p, op, mixing) * p->kernel_s_per_flop +
            (merge_bytes + order_bytes) * p->s_per_byte);
}

/* Under a full graph, Transformer Engine's block-scaled kernels do the activation inside the first product.
 */
static bool fuses_experts(const pricing *p)
{
    const sp_precision precision = p->job->impl.precision;
    return sp_stashes_experts(p->frame, p->option) && (precision == SP_MXFP8 || precision == SP_NVFP4);
}

/* A fused dispatcher orders the tokens on their way, and HybridEP does so in the pass that sends them. A
 * plain all-to-all needs them in rank order as well. The all-gather dispatcher passes over all that it
 * gathered. */
SP_INLINE double traffic_s(const pricing *p, const sp_unit *unit, const sp_op *op)
{
    const bool is_token_wide =
        op->n_outputs > 0 && sp_unit_tensors(&p->job->stack, unit)[op->first_output].is_token_wide;
    const double tokens = p->tokens.count[op->extent] + (is_token_wide ? p->tokens.more[op->extent] : 0);
    double ratio = !op->is_eager       ? 1
                   : op->is_activation ? eager_activation_traffic
                                       : p->job->constants.eager_traffic;
    if (op->kind == SP_OP_DISPATCH && sp_gathers_tokens(p->frame, p->option))
        return sp_gathered_token_bytes(p->job, p->frame, &p->tokens, unit) * p->s_per_byte;
    if (op->kind == SP_OP_DISPATCH && (p->frame->ep == 1 || sp_fuses_dispatch(p->frame, p->option)))
        ratio = 0;
    if (op->is_activation && op->extent == SP_ROUTED && fuses_experts(p))
        ratio = 0;
    if (op->kind == SP_OP_REORDER && sp_fuses_dispatch(p->frame, p->option))
        ratio = p->option->dispatcher == SP_HYBRIDEP ? 0.5 : 1;
    return tokens * op->moved_bytes * ratio * p->s_per_byte;
}

/* The arithmetic of an operator, which is also added to the part of the unit that it belongs to. */
SP_INLINE double add_arithmetic(const pricing *p, const sp_unit *unit, const sp_op *op, sp_unit_compute *sum)
{
    double seconds = 0;
    switch (op->kind) {
    case SP_OP_PRODUCT:
    case SP_OP_ROUTER:
        seconds = projection_s(p, op,
                               op->weight.tp_split == SP_UNSPLIT ? sp_stream_tokens(&p->tokens)
                                                                 : p->tokens.count[SP_WHOLE]);
        sum->projection_s += seconds;
        break;
    case SP_OP_LOSS:
        seconds =
            p->option->loss_chunks * projection_s(p, op, p->tokens.count[SP_WHOLE] / p->option->loss_chunks);
        sum->projection_s += seconds;
        break;
    case SP_OP_EXPERT_PRODUCT:
        seconds = experts_s(p, op, op == sp_unit_ops(&p->job->stack, unit) + unit->last_expert_op);
        sum->experts_s += seconds;
        break;
    case SP_OP_KERNEL:
        seconds = kernel_s(p, op, &sp_unit_blocks(&p->job->stack, unit)[op->block].mixing);
        sum->exchanging_s[op->block] += op->exchanges ? seconds : 0;
        break;
    default:
        break;
    }
    return seconds;
}

/* The host launches ahead of the device, so its time shows only when it is the slower. Routing makes it wait
 * for the token counts, and the device then idles until it has caught up. A full graph has no launches and no
 * waits. A partial one leaves out the experts, whose shapes vary, and copies its input into a fixed buffer.
 */
static void add_launches(const pricing *p, const sp_unit *unit, double n_launches, double n_expert_launches,
                         sp_unit_compute *sum)
{
    const sp_job *job = p->job;
    if (p->option->graphs == SP_FULL_GRAPHS)
        return;
    if (p->option->graphs == SP_PARTIAL_GRAPHS) {
        const double copy_s = 2 * sp_stream_tokens(&p->tokens) * sp_stream_bytes(&job->stack) * p->s_per_byte;
        sum->forward_s += copy_s;
        sum->backward_s += copy_s;
        n_launches = 1 + n_expert_launches;
    }
    double stall_s = 0;
    if (sp_unit_has_experts(unit)) {
        n_launches += sp_has_trait(job, SP_LAUNCHES_EACH_EXPERT) ? routing_launches : 0;
        stall_s = job->constants.launch_s *
                  (sp_has_trait(job, SP_FUSED_ROUTING) ? fused_routing_launches : routing_launches);
    }
    const double launches_s = n_launches * job->constants.launch_s;
    sum->idle_s[SP_FORWARD] = sp_max(launches_s - sum->forward_s, 0);
    sum->idle_s[SP_BACKWARD] = sp_max(backward_launch_ratio * launches_s - sum->backward_s, 0);
    sum->forward_s += sum->idle_s[SP_FORWARD] + stall_s;
    sum->backward_s += sum->idle_s[SP_BACKWARD] + stall_s;
    sum->launch_s = sum->idle_s[SP_FORWARD] + sum->idle_s[SP_BACKWARD] + 2 * stall_s;
}

/* Each pass moves what a stash holds, beside other work as a product does its operands. Under fp8_dispatch it
 * also reads the tokens that it sends, and writes them narrow. */
static void add_copies(const pricing *p, int index, sp_unit_compute *sum)
{
    const sp_job *job = p->job;
    const sp_collectives *sent = &job->stack.units[index].ep;
    double bytes = 0;
    if (sp_stashes_experts(p->frame, p->option))
        bytes += job->constants.operand_exposure * 2 * sp_routed_saved_bytes(job, &p->tokens, index);
    if (p->option->fp8_dispatch && sent->count > 0)
        bytes += sp_stream_tokens(&p->tokens) * sent->bytes / sent->count / job->stack.expert_visits *
                 (1 + 1.0 / SP_BF16_BYTES);
    sum->forward_s += bytes * p->s_per_byte;
    sum->backward_s += bytes * p->s_per_byte;
}

/* A choice by operator saves the collectives' results. A module repeats its own. */
SP_INLINE void add_repeated(const pricing *p, const sp_op *op, double seconds, sp_unit_compute *sum)
{
    sum->selective_s += seconds;
    if (p->repetition->modules & SP_BY_OPERATOR)
        return;
    sum->n_repeated_dispatches += op->kind == SP_OP_DISPATCH;
    sum->n_repeated_gathers += op->kind != SP_OP_DISPATCH && op->collective_bytes > 0;
    sum->repeated_blocks |= (unsigned)op->exchanges << op->block;
}

/* What an operator takes longer on the slowest cp rank. The last of those that are cut in order sees more
 * keys than the mean. Where inputs are gathered, each rank compresses and scores the whole sequence; the
 * indexer's loss stays its own. */
SP_INLINE void add_uneven(const pricing *p, const sp_op *op, double pass_s[SP_N_PASSES])
{
    const int cp = p->frame->cp;
    const bool is_copied = op->compresses && p->job->framework->key_gathering == SP_GATHERS_INPUTS;
    const bool is_in_order = p->job->framework->cuts_in_order && p->option->cp_style == SP_GATHERED_CP;
    const double late_s = is_in_order * (1 - 1.0 / cp) * p->tokens.count[op->extent] * p->kernel_s_per_flop;
    for (int pass = 0; pass < SP_N_PASSES; pass++) {
        if (is_copied && (pass == SP_FORWARD || op->kind != SP_OP_KERNEL))
            pass_s[pass] *= cp;
        else
            pass_s[pass] += late_s * op->late_flops[pass];
    }
}

static sp_unit_compute unit_compute(const pricing *p, int index)
{
    const sp_job *job = p->job;
    const sp_unit *unit = &job->stack.units[index];
    const sp_op *ops = sp_unit_ops(&job->stack, unit);
    const bool *repeats = p->repetition->repeats + unit->first_op;
    const double n_chunks = index == SP_HEAD ? p->option->loss_chunks : 1;
    const double expert_launches = sp_has_trait(job, SP_LAUNCHES_EACH_EXPERT) ? p->n_local_experts : 0;
    sp_unit_compute sum = {0};
    double n_launches = 0, n_expert_launches = 0;
    for (int i = 0; i < unit->n_ops; i++) {
        const sp_op *op = &ops[i];
        const double arithmetic_s = add_arithmetic(p, unit, op, &sum), moving_s = traffic_s(p, unit, op);
        const double moving_ratio = op->weight.outputs > 0 ? SP_POINTWISE_BACKWARD_RATIO : op->backward_ratio;
        double pass_s[] = {arithmetic_s + moving_s,
                           op->backward_ratio * arithmetic_s + moving_ratio * moving_s};
        if (p->frame->cp > 1)
            add_uneven(p, op, pass_s);
        const double seconds = pass_s[SP_FORWARD];
        sum.forward_s += seconds;
        sum.backward_s += pass_s[SP_BACKWARD];
        if (repeats[i])
            add_repeated(p, op, seconds, &sum);
        sum.shared_s += op->modules & SP_MODULE_SHARED ? seconds : 0;
        sum.weight_s +=
            op->weight.outputs > 0 && !(op->kind == SP_OP_LOSS && n_chunks > 1) ? arithmetic_s : 0;
        sum.repeated_s += op->kind == SP_OP_LOSS && n_chunks > 1 ? seconds : 0;
        sum.beside_dispatch_s += unit->beside_op > 0 && i >= unit->beside_op ? seconds : 0;
        const double launches = op->launches + (op->kind == SP_OP_EXPERT_PRODUCT ? expert_launches : 0);
        n_launches += launches;
        n_expert_launches += op->modules & SP_MODULE_EXPERTS ? launches : 0;
    }
    const double params = sp_local_params(job, p->frame, SP_DENSE_SIDE, index) +
                          sp_local_params(job, p->frame, SP_EXPERT_SIDE, index);
    const double gradient_bytes =
        sp_has_trait(job, SP_MAIN_GRADS) ? 2 * job->impl.grad_bytes : gradient_traffic_bytes;
    sum.backward_s += n_chunks * params * gradient_bytes * p->s_per_byte;
    sum.weight_s += n_chunks > 1 ? 0 : params * gradient_bytes * p->s_per_byte;
    sum.n_weight_repeats = sp_has_trait(job, SP_RETAINS_GRAPH) * job->liveness.n_weights[index];
    add_copies(p, index, &sum);
    if (index >= SP_FIRST_KIND)
        add_launches(p, unit, n_launches, n_expert_launches, &sum);
    return sum;
}

void sp_compute_of(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_compute *compute)
{
    const sp_constants *constants = &job->constants;
    const double peak_flops_per_s = job->cluster.peak_flops_per_s;
    const double product_s_per_flop = 1 / (peak_flops_per_s * constants->matmul_efficiency);
    const double kernel_efficiency = sp_has_trait(job, SP_VENDOR_ATTENTION)
                                         ? constants->vendor_attention_efficiency
                                         : constants->attention_efficiency;
    sp_repetition spare;
    const pricing p = {
        .job = job,
        .frame = frame,
        .option = option,
        .repetition = sp_repetition_of(job, option, &spare),
        .tokens = sp_tokens_of(job, frame, option),
        .s_per_byte = sp_memory_s(job, 1),
        .product_s_per_flop = product_s_per_flop,
        .fp8_s_per_flop = product_s_per_flop /
                          (sp_max(job->cluster.speedup[job->impl.precision], 1) * constants->fp8_efficiency),
        .kernel_s_per_flop = 1 / (peak_flops_per_s * kernel_efficiency),
        .tp_frac = 1.0 / frame->tp,
        .etp_frac = 1.0 / frame->etp,
        .n_local_experts = (double)job->stack.experts / frame->ep,
    };
    for (int index = 0; index < job->stack.n_units; index++)
        compute->units[index] =
            job->stack.units[index].count > 0 ? unit_compute(&p, index) : (sp_unit_compute){0};
}
