#include "search/optimize/shardings.h"

#include "model/cost.h"
#include "model/memory/state.h"
#include "model/mesh/groups.h"
#include "search/heap.h"

enum { N_MODES = 4 };

/* One side's part of a sharding; and of the mean stage, the most that it holds and what it has on the host.
 */
typedef struct {
    sp_unit_share units[SP_MAX_UNITS];
    double update_s, in_layer_bytes, at_loss_bytes, main_bytes;
    double bytes, host_bytes;
} side_part;

/* One side at one degree. */
struct sp_degree_cost {
    int degree;
    sp_traffic traffic;
    unsigned has_parts; /* a bit for each mode */
    side_part parts[N_MODES];
};

static double update_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                        int degree, bool swaps)
{
    const sp_update update = sp_update_of(job, frame, stage, side, degree);
    return update.update_s + (swaps ? update.swap_s : 0);
}

static void weigh_whole(const sp_quest *quest, const sp_frame *frame, sp_side side, int degree,
                        sp_state_mode mode, side_part *part)
{
    const sp_job *job = quest->job;
    const sp_stage *whole = &quest->whole;
    sp_ledger ledger;
    sp_clear_ledger(&ledger, sp_moment_count(job, whole));
    job->accounting->side_ledger(job, frame, whole, side, degree, mode, &ledger);
    part->update_s = update_of(job, frame, whole, side, degree, mode.swap_optimizer) / frame->pp;
    part->bytes = ledger.bytes[SP_AT_OPTIMIZER] / frame->pp;
    part->host_bytes = ledger.host_bytes / frame->pp;
    if (!job->accounting->has_phases)
        return;
    const sp_site *last = &whole->sites[0];
    part->at_loss_bytes = whole->count[SP_HEAD] ? ledger.bytes[SP_AT_LOSS] : 0;
    part->in_layer_bytes = INFINITY;
    for (int point = last->first_point; point <= SP_IN_COMPUTE; point++)
        part->in_layer_bytes = sp_min(part->in_layer_bytes, ledger.bytes[sp_moment_at(last, point)]);
}

static void weigh_units(const sp_quest *quest, const sp_frame *frame, sp_side side, int degree,
                        sp_state_mode mode, side_part *part)
{
    const sp_job *job = quest->job;
    sp_stage lone; /* an update reads only its counts */
    for (int unit = 0; unit < SP_MAX_UNITS; unit++)
        lone.count[unit] = 0;
    part->update_s = update_of(job, frame, &lone, side, degree, mode.swap_optimizer);
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        const sp_unit_state state = sp_least_unit_state(job, frame, side, degree, mode, unit);
        lone.count[unit] = 1;
        part->units[unit] = (sp_unit_share){
            .update_s = update_of(job, frame, &lone, side, degree, mode.swap_optimizer) - part->update_s,
            .bytes = state.bytes,
            .freed_bytes = mode.reshard ? state.gathered_bytes : 0,
            .whole_grad_bytes = state.whole_grad_bytes};
        lone.count[unit] = 0;
        part->main_bytes = unit == job->stack.main_unit ? state.largest_bytes : part->main_bytes;
        part->bytes += quest->whole.count[unit] * state.bytes / frame->pp;
        part->host_bytes += quest->whole.count[unit] * state.host_bytes / frame->pp;
    }
}

static const side_part *part_of(const sp_quest *quest, const sp_frame *frame, sp_side side, int degree,
                                sp_state_mode mode, sp_degree_cost *cost)
{
    if (cost->degree != degree) {
        cost->degree = degree;
        cost->has_parts = 0;
        sp_traffic_of(quest->job, frame, side, degree, &cost->traffic);
    }
    const int at = mode.reshard + 2 * mode.swap_optimizer;
    side_part *part = &cost->parts[at];
    if (!(cost->has_parts >> at & 1)) {
        *part = (side_part){0};
        const bool is_whole = frame->pp == 1 || !quest->job->accounting->has_phases;
        sp_frame leanest = *frame; /* DualPipe's two copies share their state */
        if (frame->pp > 1 && sp_values_have(&quest->space->dims[SP_DIM_PP_SCHEDULE], SP_DUALPIPE))
            leanest.pp_schedule = SP_DUALPIPE;
        (is_whole ? weigh_whole : weigh_units)(quest, &leanest, side, degree, mode, part);
    }
    cost->has_parts |= 1U << at;
    return part;
}

static void add_part(const sp_job *job, const side_part *part, const sp_traffic *traffic, sp_sharding *sum)
{
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        sum->traffic.gather_s[unit] += traffic->gather_s[unit];
        sum->traffic.scatter_s[unit] += traffic->scatter_s[unit];
        sum->traffic.allreduce_s[unit] += traffic->allreduce_s[unit];
        sum->units[unit].update_s += part->units[unit].update_s;
        sum->units[unit].bytes += part->units[unit].bytes;
        sum->units[unit].freed_bytes += part->units[unit].freed_bytes;
        sum->units[unit].whole_grad_bytes += part->units[unit].whole_grad_bytes;
    }
    sum->update_s += part->update_s;
    sum->in_layer_bytes += part->in_layer_bytes;
    sum->at_loss_bytes += part->at_loss_bytes;
    sum->main_bytes += part->main_bytes;
}

static bool add_sharding(const sp_quest *quest, const sp_plan *plan, sp_state_mode mode,
                         sp_degree_cost *const *sides, sp_shardings *shardings)
{
    const sp_job *job = quest->job;
    const sp_frame *frame = &shardings->frame;
    const side_part *parts[SP_N_SIDES];
    double buffer_bytes = 0;
    for (sp_side side = SP_DENSE_SIDE; side < SP_N_SIDES; side++) {
        const int degree = side == SP_DENSE_SIDE ? plan->fsdp : plan->efsdp;
        parts[side] = part_of(quest, frame, side, degree, mode, sides[side]);
        buffer_bytes += shardings->is_ideal ? 0 : sp_side_buffer_bytes(job, frame, side, degree);
    }
    const double fixed_bytes = sp_peak_bytes(job, 0, sp_frame_buffer_bytes(job, frame), buffer_bytes);
    const double peak_bytes = fixed_bytes + parts[0]->bytes + parts[1]->bytes;
    if (!sp_fits(job, sp_at_least(peak_bytes), sp_at_least(parts[0]->host_bytes + parts[1]->host_bytes)))
        return true;
    sp_sharding *items = sp_grow(shardings->items, &shardings->capacity, shardings->count + 1, sizeof *items);
    if (!items)
        return false;
    shardings->items = items;
    sp_sharding *sharding = &items[shardings->count++];
    *sharding = (sp_sharding){.fsdp = plan->fsdp,
                              .efsdp = plan->efsdp,
                              .reshard = mode.reshard,
                              .swap_optimizer = mode.swap_optimizer,
                              .in_layer_bytes = fixed_bytes,
                              .at_loss_bytes = fixed_bytes,
                              .buffer_bytes = buffer_bytes,
                              .least_peak_bytes = peak_bytes};
    for (sp_side side = SP_DENSE_SIDE; side < SP_N_SIDES; side++)
        add_part(job, parts[side], shardings->is_ideal ? &(sp_traffic){0} : &sides[side]->traffic, sharding);
    sharding->main_bytes *= !shardings->is_ideal || frame->zero1; /* a group of one has no buffers */
    return true;
}

static bool is_listed(const sp_quest *quest, sp_dim dim, int value)
{
    return sp_values_have(&quest->space->dims[dim], value) && sp_goal_allows(quest->goal, dim, value);
}

static bool add_modes(const sp_quest *quest, const sp_plan *plan, sp_degree_cost *const *sides,
                      sp_shardings *shardings)
{
    /* ZeRO-1 has nothing to reshard, so both values would be one plan. */
    const bool is_usual = plan->frame.zero1 && quest->space->dims[SP_DIM_RESHARD].count != 1;
    for (int swaps = 0; swaps < 2; swaps++)
        for (int reshards = 0; reshards < 2; reshards++)
            if (is_listed(quest, SP_DIM_SWAP_OPTIMIZER, swaps) &&
                (is_usual ? reshards == sp_default_reshard(&plan->frame)
                          : is_listed(quest, SP_DIM_RESHARD, reshards)) &&
                !add_sharding(quest, plan, (sp_state_mode){reshards, swaps, false}, sides, shardings))
                return false;
    return true;
}

/* NULL means out of memory. */
static sp_degree_cost *clear_costs(size_t count, sp_shardings *shardings)
{
    sp_degree_cost *costs = sp_grow(shardings->costs, &shardings->cost_capacity, count, sizeof *costs);
    shardings->costs = costs ? costs : shardings->costs;
    for (size_t i = 0; costs && i < count; i++)
        costs[i].degree = 0;
    return costs;
}

bool sp_list_shardings(const sp_quest *quest, const sp_frame *frame, sp_shardings *shardings)
{
    if (!shardings->is_ideal && frame->zero1 == shardings->frame.zero1 &&
        sp_plan_compare(&(sp_plan){.frame = *frame}, &(sp_plan){.frame = shardings->frame}) == 0)
        return true;
    if (shardings->is_ideal || frame->cards != shardings->frame.cards)
        sp_divisors_of(frame->cards, &shardings->divisors);
    sp_region *region = &shardings->region;
    region->frame = shardings->frame = *frame;
    shardings->count = 0;
    shardings->is_ideal = false;
    uint64_t uncounted[SP_N_VERDICTS] = {0};
    if (!sp_region_list_pairs(region, quest->space, &shardings->divisors, uncounted))
        return false;
    /* The pairs of one expert degree stand together, so that side needs one place. */
    const size_t n_dense = (size_t)region->degrees[SP_DENSE_SIDE].count;
    sp_degree_cost *costs = clear_costs(n_dense + 1, shardings);
    for (size_t i = 0; costs && i < region->n_pairs; i++) {
        sp_degree_cost *const sides[] = {&costs[region->pairs[i].at[SP_DENSE_SIDE]], &costs[n_dense]};
        const sp_plan plan = sp_region_plan(region, region->pairs[i], &quest->space->plain.option);
        if (sp_goal_allows(quest->goal, SP_DIM_FSDP, plan.fsdp) &&
            sp_goal_allows(quest->goal, SP_DIM_EFSDP, plan.efsdp) &&
            !add_modes(quest, &plan, sides, shardings))
            return false;
    }
    return costs != NULL;
}

bool sp_list_ideal_shardings(const sp_quest *quest, const sp_frame *frame, sp_shardings *shardings)
{
    const int cards = frame->cards / frame->pp;
    const sp_plan plan = {.frame = *frame,
                          .fsdp = frame->zero1 ? 1 : cards / frame->tp,
                          .efsdp = frame->zero1 ? 1 : cards / (int)sp_expert_cards(frame)};
    sp_degree_cost *costs = clear_costs(SP_N_SIDES, shardings);
    if (!costs)
        return false;
    sp_degree_cost *const sides[] = {&costs[SP_DENSE_SIDE], &costs[SP_EXPERT_SIDE]};
    shardings->frame = *frame;
    shardings->count = 0;
    shardings->is_ideal = true;
    for (int swaps = 0; swaps < 2; swaps++)
        if (is_listed(quest, SP_DIM_SWAP_OPTIMIZER, swaps) &&
            !add_sharding(quest, &plan, (sp_state_mode){!frame->zero1, swaps, false}, sides, shardings))
            return false;
    return true;
}

void sp_shardings_free(sp_shardings *shardings)
{
    sp_free(shardings->items);
    sp_free(shardings->costs);
    sp_region_free(&shardings->region);
}
