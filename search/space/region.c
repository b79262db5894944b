#include "search/space/region.h"

#include "search/heap.h"

#include <string.h>

/* The cards that a side's degree must divide. */
static int side_cards(const sp_job *job, const sp_frame *frame, sp_side side)
{
    const int cards = sp_sharing_cards(job->framework, frame) /
                      (side == SP_DENSE_SIDE ? frame->tp : (int)sp_expert_cards(frame));
    return cards > 0 ? cards : 1;
}

static void list_degrees(sp_region *region, const sp_space *space, sp_side side, const sp_divisors *divisors,
                         uint64_t rejected[SP_N_VERDICTS])
{
    const sp_job *job = space->job;
    const sp_frame *frame = &region->frame;
    const sp_values *allowed = &space->dims[side == SP_DENSE_SIDE ? SP_DIM_FSDP : SP_DIM_EFSDP];
    const bool only_one =
        side == SP_DENSE_SIDE ? frame->zero1 : allowed->open && (frame->zero1 || !sp_has_experts(job));
    const int cards = only_one ? 1 : side_cards(job, frame, side);
    sp_divisors *degrees = &region->degrees[side];
    int dividing = 0, n_divisors = 0;
    for (int i = 0; i < divisors->count && divisors->values[i] <= cards;
         i++) { /* without a branch to mispredict */
        degrees->values[n_divisors] = divisors->values[i];
        n_divisors += sp_one_divides_other((float)divisors->values[i], (float)cards);
    }
    degrees->count = 0;
    for (int i = 0; i < n_divisors; i++) {
        const int degree = degrees->values[i];
        if (!allowed->open && !sp_values_allow(allowed, degree))
            continue;
        dividing++;
        if (side == SP_DENSE_SIDE && sp_is_zero1(job->framework, degree) != frame->zero1)
            continue; /* it belongs to the frame's twin */
        const sp_verdict verdict = sp_check_side(job, job->framework, frame, side, degree);
        if (verdict == SP_VALID)
            degrees->values[degrees->count++] = degree;
        else
            rejected[verdict]++;
    }
    if (!allowed->open && !only_one)
        rejected[SP_REJECT_CARDS] += (uint64_t)(allowed->count - dividing);
}

static bool list_pairs(sp_region *region, const sp_job *job, uint64_t rejected[SP_N_VERDICTS])
{
    const sp_divisors *dense = &region->degrees[SP_DENSE_SIDE];
    const sp_divisors *expert = &region->degrees[SP_EXPERT_SIDE];
    const size_t most = (size_t)dense->count * (size_t)expert->count;
    sp_pair *pairs = sp_grow(region->pairs, &region->pair_capacity, most, sizeof *pairs);
    if (!pairs)
        return false;
    size_t count = 0;
    /* The checks have a loop of their own, over whole vectors. */
    const int n_dense = dense->count, width = (n_dense + 3) & -4;
    int fsdp[SP_MAX_DIVISORS], is_valid[SP_MAX_DIVISORS];
    for (int d = 0; d < width; d++)
        fsdp[d] = d < n_dense ? dense->values[d] : 1;
    for (int e = expert->count - 1; e >= 0; e--) {
        sp_pair all[SP_MAX_DIVISORS];
        for (int d = 0; d < width; d++) {
            is_valid[d] =
                sp_check_pair(job, job->framework, &region->frame, fsdp[d], expert->values[e]) == SP_VALID;
            all[d] = (sp_pair){{(uint16_t)d, (uint16_t)e}};
        }
#pragma GCC unroll 4
        for (int d = n_dense - 1; d >= 0; d--) {
            pairs[count] = all[d];
            count += (size_t)is_valid[d];
        }
    }
    region->pairs = pairs;
    region->n_pairs = count;
    rejected[SP_REJECT_NESTING] += most - count;
    return true;
}

bool sp_stages_fill(const sp_job *job, const sp_frame *frame, sp_stages *stages)
{
    sp_lay_out(job, frame, &stages->slots);
    stages->most_layers = sp_most_layers_of(job, frame, &stages->slots);
    stages->count = 0;
    for (size_t needed = 1; stages->count == 0; needed = stages->capacity + 1) {
        sp_stage *items = sp_grow(stages->items, &stages->capacity, needed, sizeof *items);
        if (!items)
            return false;
        stages->items = items;
        stages->count = sp_list_stages(job, frame, &stages->slots, items, (int)stages->capacity);
    }
    return true;
}

static bool differ_in_experts_only(const sp_job *job, const sp_frame *a, const sp_frame *b)
{
    sp_plan plan = {.frame = *a};
    plan.frame.ep = b->ep;
    return a->ep != b->ep && sp_ep_matters_to_experts_only(job, a->ep, b->ep) && a->zero1 == b->zero1 &&
           sp_plan_compare(&plan, &(sp_plan){.frame = *b}) == 0;
}

static bool list_all_but_experts(sp_region *region, const sp_space *space, const sp_divisors *divisors)
{
    memset(region->rejected, 0, sizeof region->rejected);
    if (!sp_list_options(space, &region->frame, region->stages.most_layers, &region->options,
                         region->rejected))
        return false;
    if (sp_region_options(region) > 0)
        list_degrees(region, space, SP_DENSE_SIDE, divisors, region->rejected);
    return true;
}

bool sp_region_fill(sp_region *region, const sp_space *space, const sp_frame *frame,
                    const sp_divisors *divisors, uint64_t rejected[SP_N_VERDICTS])
{
    const bool has_stages =
        sp_same_key(&(sp_plan){.frame = *frame}, &(sp_plan){.frame = region->frame}, SP_KEY_STAGES);
    if (!has_stages && !sp_stages_fill(space->job, frame, &region->stages))
        return false;
    const bool has_options =
        region->space == space && differ_in_experts_only(space->job, frame, &region->frame);
    region->space = space;
    region->frame = *frame;
    region->n_pairs = 0;
    if (!has_options && !list_all_but_experts(region, space, divisors))
        return false;
    for (int verdict = 0; verdict < SP_N_VERDICTS; verdict++)
        rejected[verdict] += region->rejected[verdict];
    if (sp_region_options(region) == 0)
        return true;
    list_degrees(region, space, SP_EXPERT_SIDE, divisors, rejected);
    return list_pairs(region, space->job, rejected);
}

bool sp_region_list_pairs(sp_region *region, const sp_space *space, const sp_divisors *divisors,
                          uint64_t rejected[SP_N_VERDICTS])
{
    list_degrees(region, space, SP_DENSE_SIDE, divisors, rejected);
    list_degrees(region, space, SP_EXPERT_SIDE, divisors, rejected);
    return list_pairs(region, space->job, rejected);
}

uint64_t sp_region_options(const sp_region *region)
{
    const int flags = region->options.swap_optimizer.count * region->options.reshard.count;
    return (uint64_t)region->options.shapes.count * region->options.loads.count * (uint64_t)flags;
}

static bool take_flag(const sp_flags *flags, uint64_t *index)
{
    const bool value = flags->values[*index % (uint64_t)flags->count];
    *index /= (uint64_t)flags->count;
    return value;
}

sp_option sp_region_option(const sp_region *region, uint64_t index)
{
    const bool reshard = take_flag(&region->options.reshard, &index);
    const bool swap_optimizer = take_flag(&region->options.swap_optimizer, &index);
    sp_option option = region->options.shapes.items[index / region->options.loads.count];
    sp_take_load(&region->options.loads.items[index % region->options.loads.count], &option);
    option.reshard = reshard;
    option.swap_optimizer = swap_optimizer;
    return option;
}

void sp_region_free(sp_region *region)
{
    sp_free(region->stages.items);
    sp_free(region->pairs);
    sp_free(region->options.shapes.items);
    sp_free(region->options.loads.items);
}
