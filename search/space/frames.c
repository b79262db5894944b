#include "search/space/frames.h"

/* 2^32 over the golden ratio. Its multiples fall evenly on any interval, and keep step with no axis. */
static const uint32_t golden_step = 0x9E3779B9;

static bool deal(sp_frame_walk *walk)
{
    walk->dealt += golden_step;
    return (walk->dealt * walk->shard.count) >> 32 == walk->shard.index;
}

/* Keeps the divisors that an axis allows and that are valid with the other degrees at 1. No rule of a frame
 * is mended by raising another degree. `degree` is a field of `alone`. */
static void screen(const sp_frame_walk *walk, sp_dim dim, sp_frame *alone, int *degree, sp_divisors *kept,
                   uint64_t rejected[SP_N_VERDICTS])
{
    const sp_job *job = walk->space->job;
    const sp_values *allowed = &walk->space->dims[dim];
    const bool only_one = dim == SP_DIM_EP && allowed->open && !sp_has_experts(job);
    int dividing = 0;
    kept->count = 0;
    for (int i = 0; i < (only_one ? 1 : walk->divisors.count); i++) {
        *degree = walk->divisors.values[i];
        if (!sp_values_allow(allowed, *degree))
            continue;
        dividing++;
        const sp_verdict verdict = *degree > 1 ? sp_check_frame(job, job->framework, alone) : SP_VALID;
        if (verdict == SP_VALID)
            kept->values[kept->count++] = *degree;
        else if (!(allowed->open && verdict == SP_REJECT_FEATURE))
            rejected[verdict]++;
    }
    if (!allowed->open)
        rejected[SP_REJECT_CARDS] += (uint64_t)(allowed->count - dividing);
    *degree = 1;
}

/* With auto, every number of chunks that leaves no slot empty; the embedding and the head may fill one each.
 */
static int count_chunks(const sp_space *space, int pp)
{
    const sp_values *chunks = &space->dims[SP_DIM_PP_CHUNKS];
    if (!chunks->open)
        return chunks->count;
    const int most = (space->job->arch.layers + 2) / pp;
    return pp > 1 && most > 1 && (space->job->framework->features & SP_HAS_INTERLEAVING) ? most : 1;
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
    n_frames *= (uint64_t)walk->cp.count * (uint64_t)(walk->ep.count * walk->tp.count * walk->n_zero1s);
    uint64_t first = n_frames * slice.index / slice.count;
    walk->left = n_frames * (slice.index + 1) / slice.count - first;
    if (walk->left == 0)
        return;
    walk->dealt += (uint32_t)first * golden_step;
    walk->at_cp = take_digit(&first, walk->cp.count);
    walk->at_ep = take_digit(&first, walk->ep.count);
    walk->at_tp = take_digit(&first, walk->tp.count);
    walk->at_zero1 = take_digit(&first, walk->n_zero1s);
    walk->at_pp = 0;
    walk->at_chunks = (int)first;
    while (walk->at_chunks >= count_chunks(walk->space, walk->pp.values[walk->at_pp]))
        walk->at_chunks -= count_chunks(walk->space, walk->pp.values[walk->at_pp++]);
}

void sp_frames_start(sp_frame_walk *walk, const sp_space *space, int cards, sp_part shard, sp_part slice,
                     uint64_t rejected[SP_N_VERDICTS])
{
    walk->space = space;
    walk->shard = shard;
    walk->cards = cards;
    const bool has_zero1 =
        sp_is_zero1(space->job->framework, 1) && sp_values_allow(&space->dims[SP_DIM_FSDP], 1);
    walk->n_zero1s = has_zero1 ? 2 : 1;
    /* A scrambled start, so that a small frame of every count does not fall to the same shard. */
    const uint32_t mixed = (uint32_t)cards * golden_step;
    walk->dealt = (mixed ^ mixed >> 15) * golden_step;
    sp_divisors_of(cards, &walk->divisors);

    uint64_t uncounted[SP_N_VERDICTS] = {0};
    uint64_t *counts = deal(walk) && slice.index == 0 ? rejected : uncounted;
    sp_frame alone = {cards, 1, 1, 1, 1, 1, false};
    screen(walk, SP_DIM_TP, &alone, &alone.tp, &walk->tp, counts);
    screen(walk, SP_DIM_PP, &alone, &alone.pp, &walk->pp, counts);
    screen(walk, SP_DIM_CP, &alone, &alone.cp, &walk->cp, counts);
    screen(walk, SP_DIM_EP, &alone, &alone.ep, &walk->ep, counts);
    seek_slice(walk, slice);
}

static bool turn(int *at, int count)
{
    *at = *at + 1 < count ? *at + 1 : 0;
    return *at != 0;
}

/* What turns first has the most in common with the frame before. */
static void advance(sp_frame_walk *walk)
{
    walk->left--;
    if (!turn(&walk->at_cp, walk->cp.count) && !turn(&walk->at_ep, walk->ep.count) &&
        !turn(&walk->at_tp, walk->tp.count) && !turn(&walk->at_zero1, walk->n_zero1s) &&
        !turn(&walk->at_chunks, count_chunks(walk->space, walk->pp.values[walk->at_pp])))
        walk->at_pp++;
}

bool sp_frames_next(sp_frame_walk *walk, sp_frame *frame, uint64_t rejected[SP_N_VERDICTS])
{
    const sp_job *job = walk->space->job;
    const sp_values *chunks = &walk->space->dims[SP_DIM_PP_CHUNKS];
    while (walk->left > 0) {
        *frame = (sp_frame){
            .cards = walk->cards,
            .tp = walk->tp.values[walk->at_tp],
            .pp = walk->pp.values[walk->at_pp],
            .pp_chunks = chunks->open ? walk->at_chunks + 1 : chunks->items[walk->at_chunks],
            .cp = walk->cp.values[walk->at_cp],
            .ep = walk->ep.values[walk->at_ep],
            .zero1 = walk->at_zero1 == 1,
        };
        advance(walk);
        if (!deal(walk))
            continue;
        const sp_verdict verdict = sp_check_frame(job, job->framework, frame);
        if (verdict == SP_VALID)
            return true;
        rejected[verdict]++;
    }
    return false;
}
