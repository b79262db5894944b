#include "search/optimize/room.h"

#include "model/cost.h"

static int n_kinds_of(const sp_squeeze *s)
{
    return s->pace->job->stack.n_units - SP_FIRST_KIND;
}

/* The layer that runs is in the working set, but for its input. */
static void weigh_stage(sp_squeeze *s, int at, double n_micro_batches)
{
    const sp_job *job = s->pace->job;
    const sp_tariff *tariff = s->pace->tariff;
    const sp_full_stage *stage = &s->stages[at];
    const double n_passes = sp_chunk_micro_batches(&s->pace->plan->frame, n_micro_batches);
    const double depth_frac = n_passes < stage->depth ? n_passes / stage->depth : 1;
    for (int kind = 0; kind < n_kinds_of(s); kind++) {
        const int unit = SP_FIRST_KIND + kind;
        const bool may_run = stage->running == unit || stage->running == SP_NO_UNIT;
        s->flying[at][kind] = sp_max(depth_frac * stage->flying[unit] - may_run, 0);
    }
    const double n_buffers = s->pace->plan->frame.pp == 1            ? 0
                             : sp_has_trait(job, SP_RECEIVE_BUFFERS) ? stage->n_ports * n_micro_batches
                                                                     : 2;
    const double working_bytes =
        stage->running == SP_NO_UNIT ? 0 : tariff->units[stage->running].working_bytes;
    s->fixed_bytes[at] = job->impl.workspace_bytes + tariff->standing_bytes +
                         (n_buffers - stage->n_inputs_lent) * tariff->input_bytes +
                         working_bytes * (1 + job->constants.allocator_slack_frac);
}

void sp_set_squeeze(const sp_quest *quest, const sp_pace *pace, const sp_menu *menu, const sp_sketch *sketch,
                    double n_micro_batches, sp_squeeze *s)
{
    s->pace = pace;
    s->menu = menu;
    s->stages = quest->pipes.sketches.full + sketch->first_full;
    s->n_stages = quest->job->accounting->has_phases ? (int)(sketch->end_full - sketch->first_full) : 0;
    s->awaits_grads = sp_awaits_grads(&pace->plan->frame, n_micro_batches);
    for (int at = 0; at < s->n_stages; at++)
        weigh_stage(s, at, n_micro_batches);
    const int n_kinds = n_kinds_of(s);
    for (int i = 0; i < menu->count; i++) {
        const sp_saving *saving = &menu->savings[i];
        sp_delay delay = {0};
        for (int kind = 0; kind < n_kinds; kind++)
            sp_add_delay(pace, SP_FIRST_KIND + kind, saving->added_s[kind], saving->hidden_s[kind], &delay);
        s->delays[i] = delay;
        s->has_sheddings[i] = 0;
        for (int at = 0; at < s->n_stages; at++) {
            double bytes = 0;
            for (int kind = 0; kind < n_kinds; kind++)
                bytes += s->flying[at][kind] * saving->kept_bytes[kind];
            s->waiting_bytes[i][at] = bytes;
        }
    }
}

void sp_rooms_of(const sp_squeeze *s, const sp_sharding *sharding, sp_rooms *rooms)
{
    const sp_job *job = s->pace->job;
    const sp_frame *frame = &s->pace->plan->frame;
    const double frees = frame->pp_chunks == 1, awaits = s->awaits_grads;
    rooms->least_bytes = sp_margin_bytes(job, sp_at_least(sharding->least_peak_bytes));
    for (int at = 0; at < s->n_stages; at++) {
        const sp_full_stage *stage = &s->stages[at];
        double bytes = stage->running == SP_HEAD ? sharding->at_loss_bytes : sharding->in_layer_bytes;
        double absent_bytes = 0;
        for (int unit = 0; frame->pp > 1 && unit < job->stack.n_units; unit++) {
            const sp_unit_share *share = &sharding->units[unit];
            bytes += stage->own[unit] * share->bytes;
            absent_bytes +=
                stage->own[unit] * (frees * share->freed_bytes + awaits * share->whole_grad_bytes);
        }
        bytes += stage->has_main * sharding->main_bytes;
        rooms->bytes[at] = sp_margin_bytes(job, sp_at_least(bytes - absent_bytes + s->fixed_bytes[at]));
        rooms->least_bytes =
            sp_min(rooms->least_bytes, sp_min(rooms->bytes[at], sp_margin_bytes(job, sp_at_least(bytes))));
    }
}

/* An offload that picks its layers may take those with the most in flight, and may find fewer of them on the
 * slowest stage. Only that of `all` sends a known share. */
static double picked_share(const sp_squeeze *s, const sp_saving *saving, const sp_full_stage *stage,
                           double layer_bytes)
{
    double least_bytes = layer_bytes;
    for (int kind = 0; kind < n_kinds_of(s); kind++)
        least_bytes = saving->least_bytes[kind] > s->pace->tariff->input_bytes
                          ? 0
                          : sp_min(least_bytes, saving->kept_bytes[kind] - s->pace->tariff->input_bytes);
    return least_bytes <= 0
               ? 0
               : least_bytes / layer_bytes *
                     sp_min((double)s->pace->stage->least_layers / stage->n_layers, 1) / stage->depth;
}

static sp_shedding shedding_of(const sp_squeeze *s, const sp_saving *saving, int at)
{
    const sp_pace *pace = s->pace;
    sp_shedding sum = {.share = INFINITY, .covering_s = INFINITY};
    for (int kind = 0; kind < n_kinds_of(s); kind++) {
        const double n_own = pace->stage->own[SP_FIRST_KIND + kind], n_flying = s->flying[at][kind];
        if (n_own == 0 && n_flying == 0)
            continue;
        const double *pass_s = pace->tariff->units[SP_FIRST_KIND + kind].pass_s;
        const double bytes = n_flying * (saving->kept_bytes[kind] - saving->least_bytes[kind]);
        sum.n_kinds++;
        sum.sendable_bytes += bytes;
        sum.layer_bytes = sp_max(sum.layer_bytes, saving->kept_bytes[kind]);
        if (n_own == 0) {
            sum.free_bytes += bytes;
            continue;
        }
        sum.share = n_flying > 0 ? sp_min(sum.share, n_own / n_flying) : sum.share;
        sum.covering_s = sp_min(sum.covering_s, pass_s[SP_FORWARD] - saving->added_s[kind]);
        /* A recomputed layer fetches its input beside its longer backward. */
        const double again_s = saving->can_count && saving->can_swap ? pass_s[SP_FORWARD] : 0;
        sum.pass_s[SP_FORWARD] += n_own * pass_s[SP_FORWARD];
        sum.pass_s[SP_BACKWARD] += n_own * (pass_s[SP_BACKWARD] + sp_max(again_s, saving->added_s[kind]));
    }
    sum.covering_s = sum.covering_s == INFINITY ? 0 : pace->n_passes * sp_max(sum.covering_s, 0);
    if (saving->can_pick && pace->plan->frame.pp > 1)
        sum.share = sp_min(sum.share, picked_share(s, saving, &s->stages[at], sum.layer_bytes));
    return sum;
}

/* What a step waits if each pass sends so much. Each second of the link leaks until it outlasts a pass, and
 * none costs more than most_ratio, for which it can be done without. The head may hide one layer's. */
static double waiting_s(const sp_pace *pace, const sp_shedding *shed, double bytes, double most_ratio)
{
    const double bytes_per_s = pace->job->cluster.host_bytes_per_s, link_s = bytes / bytes_per_s;
    const double short_s = sp_min(link_s, sp_min(shed->pass_s[SP_FORWARD], shed->pass_s[SP_BACKWARD]));
    const double long_s = sp_min(link_s, sp_max(shed->pass_s[SP_FORWARD], shed->pass_s[SP_BACKWARD]));
    const double leak_frac = 1 - pace->hidden_frac;
    const double hidden_s = pace->stage->own[SP_HEAD] * pace->job->constants.overlap_efficiency *
                            SP_N_PASSES * shed->layer_bytes / bytes_per_s;
    return pace->n_passes * sp_max(short_s * sp_min(2 * leak_frac, most_ratio) +
                                       (long_s - short_s) * sp_min(1 + leak_frac, most_ratio) +
                                       (link_s - long_s) * sp_min(2, most_ratio) - hidden_s,
                                   0);
}

/* A recomputed layer frees its bytes in every micro-batch, and spares the slowest stage its own sending. With
 * one kind of layer those are the same bytes. */
static double shedding_s(sp_squeeze *s, int index, int at, double excess_bytes)
{
    const sp_saving *saving = &s->menu->savings[index];
    const sp_pace *pace = s->pace;
    const sp_full_stage *stage = &s->stages[at];
    if (!(s->has_sheddings[index] >> at & 1))
        s->sheddings[index][at] = shedding_of(s, saving, at);
    s->has_sheddings[index] |= 1U << at;
    const sp_shedding *shed = &s->sheddings[index][at];
    const double depth = sp_min(stage->depth, pace->n_passes);
    const double unsent_bytes = excess_bytes - sp_min(shed->sendable_bytes, pace->job->cluster.host_bytes);
    const double n_covered = unsent_bytes > 0 ? ceil(unsent_bytes / (depth * shed->layer_bytes)) : 0;
    if (n_covered > (saving->can_count ? stage->n_layers : 0))
        return INFINITY;
    const double n_own = pace->stage->least_layers;
    double cost_s = n_covered * shed->covering_s;
    if (shed->share < INFINITY && shed->sendable_bytes > 0) {
        const double spared_bytes = shed->layer_bytes * (shed->n_kinds == 1 ? sp_max(shed->share * depth, 1)
                                                                            : shed->share * depth + 1);
        const double bytes = shed->share * (excess_bytes - shed->free_bytes) - n_covered * spared_bytes;
        const double covering_ratio =
            shed->covering_s / pace->n_passes * pace->job->cluster.host_bytes_per_s / spared_bytes;
        cost_s += bytes > 0 ? waiting_s(pace, shed, bytes, saving->can_count ? covering_ratio : INFINITY) : 0;
    }
    return saving->can_count ? sp_min(cost_s, n_own * shed->covering_s) : cost_s;
}

double sp_fitting_step_s(sp_squeeze *s, sp_steps steps, const sp_rooms *rooms, double margin_bytes,
                         double most_s)
{
    const sp_job *job = s->pace->job;
    if (rooms->least_bytes < margin_bytes)
        return INFINITY;
    if (s->n_stages == 0)
        return sp_least_step_s(job, steps, (sp_delay){0});
    double room_bytes[SP_MOST_FULL_STAGES], least_s = INFINITY;
    for (int at = 0; at < s->n_stages; at++)
        room_bytes[at] =
            (rooms->bytes[at] - margin_bytes) / sp_at_least(1 + job->constants.allocator_slack_frac);
    for (int i = 0; i < s->menu->count; i++) {
        double step_s = sp_least_step_s(job, steps, s->delays[i]);
        for (int at = 0; at < s->n_stages && step_s <= most_s; at++) {
            const double excess_bytes = s->waiting_bytes[i][at] - room_bytes[at];
            if (excess_bytes <= 0)
                continue;
            const double shed_s = shedding_s(s, i, at, excess_bytes);
            step_s = shed_s == INFINITY
                         ? INFINITY
                         : sp_max(step_s, sp_least_step_s(job, steps, sp_delayed(s->delays[i], shed_s)));
        }
        if (step_s <= most_s)
            least_s = most_s = step_s;
    }
    return least_s;
}
