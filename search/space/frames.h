/* A walk over the valid frames of one card count, or over a part of them. */
#ifndef SP_SEARCH_SPACE_FRAMES_H
#define SP_SEARCH_SPACE_FRAMES_H

#include "model/mesh/rules.h"
#include "search/space/divisors.h"
#include "search/space/space.h"

#include <stdint.h>

/* Frames are dealt evenly into `count` parts, at most 2^32. Cutting each of N parts into J gives the parts
 * K x J to K x J + J - 1 of N x J, so a shard is the same however its threads divide it. */
typedef struct {
    uint64_t index, count;
} sp_part;

typedef struct {
    const sp_space *space;
    sp_part part;
    int cards;
    sp_divisors divisors, tp, pp, cp, ep;
    int at_ep, at_cp, at_tp, at_chunks, at_pp, at_zero1;
    uint32_t dealt;
} sp_frame_walk;

/* Over all the parts of a card count, each rejected degree and frame is counted once. */
void sp_frames_start(sp_frame_walk *walk, const sp_space *space, int cards, sp_part part,
                     uint64_t rejected[SP_N_VERDICTS]);

/* Returns false after the last one. */
bool sp_frames_next(sp_frame_walk *walk, sp_frame *frame, uint64_t rejected[SP_N_VERDICTS]);

#endif
