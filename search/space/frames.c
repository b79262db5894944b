#include "search/space/frames.h"

/* 2^32 over the golden ratio. Its multiples fall evenly on any interval, and keep step with no axis. */
static const uint32_t golden_step = 0x9E3779B9;

static bool deal(sp_frame_walk *walk)
{
    walk->dealt += golden_step;
    return (walk->dealt * walk->part.count) >> 32 == walk->part.index;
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

void sp_frames_start(sp_frame_walk *walk, const sp_space *space, int cards, sp_part part,
                     uint64_t rejected[SP_N_VERDICTS])
{
    walk->space = space;
    walk->part = part;
    walk->cards = cards;
    walk->at_ep = walk->at_cp = walk->at_tp = walk->at_chunks = walk->at_pp = walk->at_zero1 = 0;
    /* A scrambled start, so that a small frame of every count does not fall to the same part. */
    const uint32_t mixed = (uint32_t)cards * golden_step;
    walk->dealt = (mixed ^ mixed >> 15) * golden_step;
    sp_divisors_of(cards, &walk->divisors);

    uint64_t uncounted[SP_N_VERDICTS] = {0};
    uint64_t *counts = deal(walk) ? rejected : uncounted;
    sp_frame alone = {cards, 1, 1, 1, 1, 1, false};
    screen(walk, SP_DIM_TP, &alone, &alone.tp, &walk->tp, counts);
    screen(walk, SP_DIM_PP, &alone, &alone.pp, &walk->pp, counts);
    screen(walk, SP_DIM_CP, &alone, &alone.cp, &walk->cp, counts);
    screen(walk, SP_DIM_EP, &alone, &alone.ep, &walk->ep, counts);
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

static bool turn(int *at, int count)
{
    *at = *at + 1 < count ? *at + 1 : 0;
    return *at != 0;
}

/* The pipeline turns last, since its stages take the longest to work out. */
static void advance(sp_frame_walk *walk)
{
    const sp_space *space = walk->space;
    const bool has_zero1 =
        (space->job->framework->rules & SP_RULE_ZERO1) && sp_values_allow(&space->dims[SP_DIM_FSDP], 1);
    if (!turn(&walk->at_ep, walk->ep.count) && !turn(&walk->at_cp, walk->cp.count) &&
        !turn(&walk->at_tp, walk->tp.count) && !turn(&walk->at_zero1, has_zero1 ? 2 : 1) &&
        !turn(&walk->at_chunks, count_chunks(space, walk->pp.values[walk->at_pp])))
        walk->at_pp++;
}

bool sp_frames_next(sp_frame_walk *walk, sp_frame *frame, uint64_t rejected[SP_N_VERDICTS])
{
    const sp_job *job = walk->space->job;
    const sp_values *chunks = &walk->space->dims[SP_DIM_PP_CHUNKS];
    if (walk->tp.count == 0 || walk->cp.count == 0 || walk->ep.count == 0)
        return false;
    while (walk->at_pp < walk->pp.count) {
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
