#include "search/space/frames.h"

static bool deal(sp_frame_walk *walk)
{
    walk->dealt += SP_GOLDEN_STEP;
    return sp_falls_to(walk->shard, walk->dealt);
}

/* Keeps the divisors that an axis allows and that are valid with the other degrees at 1. No rule of a frame
 * is mended by raising another degree. */
static void screen(const sp_frame_walk *walk, sp_dim dim, sp_divisors *kept, uint64_t rejected[SP_N_VERDICTS])
{
    sp_plan alone = walk->space->plain;
    alone.frame.cards = walk->cards;
    const sp_job *job = walk->space->job;
    const sp_values *allowed = &walk->space->dims[dim];
    const bool only_one = (dim == SP_DIM_EP || dim == SP_DIM_ETP) && allowed->open && !sp_has_experts(job);
    int dividing = 0;
    kept->count = 0;
    for (int i = 0; i < (only_one ? 1 : walk->divisors.count); i++) {
        const int degree = walk->divisors.values[i];
        if (!sp_values_allow(allowed, degree))
            continue;
        dividing++;
        /* A stated layout may have more slots than an even one can fill. */
        const bool is_checked =
            degree > 1 && !(dim == SP_DIM_PP && degree <= sp_cut_slots(&job->layout.stated));
        sp_set_dim(&alone, dim, dim == SP_DIM_PP && degree > SP_MAX_SLOTS ? SP_MAX_SLOTS + 1 : degree);
        const sp_verdict verdict = is_checked ? sp_check_frame(job, job->framework, &alone.frame) : SP_VALID;
        if (verdict == SP_VALID)
            kept->values[kept->count++] = degree;
        else if (!(allowed->open && verdict == SP_REJECT_FEATURE))
            rejected[verdict]++;
    }
    if (!allowed->open)
        rejected[SP_REJECT_CARDS] += (uint64_t)(allowed->count - dividing);
}

/* With auto, every number of chunks that leaves no slot empty. */
static int count_chunks(const sp_space *space, int pp)
{
    const sp_values *chunks = &space->dims[SP_DIM_PP_CHUNKS];
    if (!chunks->open)
        return chunks->count;
    const int most = sp_most_slots(space->job) / pp;
    return pp > 1 && most > 1 && (space->job->framework->features & SP_HAS(INTERLEAVING)) ? most : 1;
}

static int take_digit(uint64_t *number, int base)
{
    const int digit = (int)(*number % (uint64_t)base);
    *number /= (uint64_t)base;
    return digit;
}

static void seek_slice(sp_frame_walk *walk, sp_part slice)
{
    uint64_t n_frames = 0;
    for (int i = 0; i < walk->pp.count; i++)
        n_frames += (uint64_t)count_chunks(walk->space, walk->pp.values[i]);
    for (int i = 0; i < walk->n_wheels; i++)
        n_frames *= (uint64_t)walk->wheels[i].count;
    uint64_t first = n_frames * slice.index / slice.count;
    walk->left = n_frames * (slice.index + 1) / slice.count - first;
    if (walk->left == 0)
        return;
    walk->dealt += (uint32_t)first * SP_GOLDEN_STEP;
    for (int i = 0; i < walk->n_wheels; i++)
        walk->wheels[i].at = take_digit(&first, walk->wheels[i].count);
    walk->at_pp = 0;
    walk->at_chunks = (int)first;
    while (walk->at_chunks >= count_chunks(walk->space, walk->pp.values[walk->at_pp]))
        walk->at_chunks -= count_chunks(walk->space, walk->pp.values[walk->at_pp++]);
}

static sp_wheel *add_wheel(sp_frame_walk *walk, sp_dim dim, const int *values, int count)
{
    sp_wheel *wheel = &walk->wheels[walk->n_wheels++];
    wheel->dim = dim;
    wheel->values = values;
    wheel->count = count;
    return wheel;
}

/* What turns first has the most in common with the frame before. */
static void add_wheels(sp_frame_walk *walk, uint64_t rejected[SP_N_VERDICTS])
{
    static const sp_dim degrees[] = {SP_DIM_CP, SP_DIM_EP, SP_DIM_TP, SP_DIM_ETP};
    static const int flags[] = {false, true};
    const sp_space *space = walk->space;
    const sp_framework *framework = space->job->framework;
    walk->n_wheels = 0;
    for (size_t i = 0; i < SP_COUNT_OF(degrees); i++) {
        sp_wheel *wheel = add_wheel(walk, degrees[i], NULL, 0);
        screen(walk, degrees[i], &wheel->degrees, rejected);
        wheel->values = wheel->degrees.values;
        wheel->count = wheel->degrees.count;
    }
    const bool has_zero1 = sp_is_zero1(framework, 1) && sp_values_allow(&space->dims[SP_DIM_FSDP], 1);
    const bool has_only_zero1 = has_zero1 && (framework->rules & SP_RULE_ONLY_ZERO1);
    add_wheel(walk, SP_N_DIMS, flags + has_only_zero1, 1 + has_zero1 - has_only_zero1);
    for (int i = 0; i < space->n_moved; i++) {
        const sp_dim dim = space->moved[i];
        bool has_wheel = dim == SP_DIM_PP || dim == SP_DIM_PP_CHUNKS;
        for (size_t k = 0; k < SP_COUNT_OF(degrees); k++)
            has_wheel |= dim == degrees[k];
        if (sp_dims[dim].level == SP_LEVEL_FRAME && !has_wheel)
            add_wheel(walk, dim, space->dims[dim].items, space->dims[dim].count);
    }
    screen(walk, SP_DIM_PP, &walk->pp, rejected);
}

void sp_frames_start(sp_frame_walk *walk, const sp_space *space, int cards, sp_part shard, sp_part slice,
                     uint64_t rejected[SP_N_VERDICTS])
{
    walk->space = space;
    walk->shard = shard;
    walk->cards = cards;
    /* A scrambled start, so that a small frame of every count does not fall to the same shard. */
    const uint32_t mixed = (uint32_t)cards * SP_GOLDEN_STEP;
    walk->dealt = (mixed ^ mixed >> 15) * SP_GOLDEN_STEP;
    sp_divisors_of(cards, &walk->divisors);

    uint64_t uncounted[SP_N_VERDICTS] = {0};
    uint64_t *counts = deal(walk) && slice.index == 0 ? rejected : uncounted;
    add_wheels(walk, counts);
    seek_slice(walk, slice);
}

static bool turn(int *at, int count)
{
    *at = *at + 1 < count ? *at + 1 : 0;
    return *at != 0;
}

static void advance(sp_frame_walk *walk)
{
    walk->left--;
    for (int i = 0; i < walk->n_wheels; i++)
        if (turn(&walk->wheels[i].at, walk->wheels[i].count))
            return;
    walk->at_pp += !turn(&walk->at_chunks, count_chunks(walk->space, walk->pp.values[walk->at_pp]));
}

/* False for a frame that another setting of the wheels gives too. */
static bool read_wheels(const sp_frame_walk *walk, sp_plan *plan)
{
    const sp_space *space = walk->space;
    const sp_values *chunks = &space->dims[SP_DIM_PP_CHUNKS];
    *plan = space->plain;
    sp_frame *frame = &plan->frame;
    frame->cards = walk->cards;
    frame->pp = (uint16_t)walk->pp.values[walk->at_pp];
    frame->pp_chunks = (uint16_t)(chunks->open ? walk->at_chunks + 1 : chunks->items[walk->at_chunks]);
    bool is_new = true;
    for (int i = 0; i < walk->n_wheels; i++) {
        const sp_wheel *wheel = &walk->wheels[i];
        if (wheel->dim == SP_N_DIMS)
            frame->zero1 = wheel->values[wheel->at];
        else if (sp_dim_matters(plan, wheel->dim))
            sp_set_dim(plan, wheel->dim, wheel->values[wheel->at]);
        else
            is_new &= wheel->at == 0;
    }
    if (sp_fixed_chunks(frame) && !space->states_chunks)
        frame->pp_chunks = (uint16_t)sp_fixed_chunks(frame);
    return is_new;
}

bool sp_frames_next(sp_frame_walk *walk, sp_frame *frame, uint64_t rejected[SP_N_VERDICTS])
{
    const sp_space *space = walk->space;
    const sp_job *job = space->job;
    while (walk->left > 0) {
        sp_plan plan;
        const bool is_new = deal(walk) && read_wheels(walk, &plan);
        advance(walk);
        if (!is_new)
            continue;
        *frame = plan.frame;
        const sp_verdict verdict = sp_check_frame(job, job->framework, frame);
        if (verdict == SP_VALID)
            return true;
        rejected[verdict] += !(verdict == SP_REJECT_FEATURE && sp_is_proposed(space, &plan));
    }
    return false;
}
