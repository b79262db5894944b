/* A walk over the valid frames of one card count, or over a part of them. */
#ifndef SP_SEARCH_SPACE_FRAMES_H
#define SP_SEARCH_SPACE_FRAMES_H

#include "model/mesh/rules.h"
#include "search/space/divisors.h"
#include "search/space/space.h"

#include <stdint.h>

/* One of `count` parts, at most 2^32. */
typedef struct {
    uint64_t index, count;
} sp_part;

/* 2^32 over the golden ratio. Its multiples fall evenly on any interval, and keep step with no axis. */
#define SP_GOLDEN_STEP UINT32_C(0x9E3779B9)

/* Each part has its share of the hashes. */
static inline bool sp_falls_to(sp_part part, uint32_t hash)
{
    return (hash * part.count) >> 32 == part.index;
}

/* The values of one axis of the frame, or of zero1, which has the axis SP_N_DIMS. */
typedef struct {
    sp_dim dim;
    int count, at;
    const int *values;
    sp_divisors degrees;
} sp_wheel;

/* Counts the axes of a frame: any other takes back its step. */
enum {
#define SP_DIM(id, field, level, ...)                                                                        \
    SP_WHEELS_TO_##id, SP_LAST_WHEEL_AT_##id = SP_WHEELS_TO_##id - (SP_LEVEL_##level != SP_LEVEL_FRAME),
#include "model/schema/axes.def"
#undef SP_DIM
    SP_N_FRAME_AXES,
    SP_MAX_WHEELS = SP_N_FRAME_AXES + 1
};

typedef struct {
    const sp_space *space;
    sp_part shard;
    int cards;
    sp_divisors divisors;
    /* Like the wheels of a counter, the first of which turns fastest. The pipeline's two come after these. */
    int n_wheels;
    sp_wheel wheels[SP_MAX_WHEELS];
    sp_divisors pp;
    int at_chunks, at_pp;
    uint64_t left; /* frames of the slice, valid or not */
    uint32_t dealt;
} sp_frame_walk;

/* Frames are dealt to shards like cards, so that shards get equal work. A slice is a run of consecutive
 * frames, which share cached costs. Over all shards and slices, each rejected degree and frame is counted
 * once. */
void sp_frames_start(sp_frame_walk *walk, const sp_space *space, int cards, sp_part shard, sp_part slice,
                     uint64_t rejected[SP_N_VERDICTS]);

/* Returns false after the last one. */
bool sp_frames_next(sp_frame_walk *walk, sp_frame *frame, uint64_t rejected[SP_N_VERDICTS]);

#endif
