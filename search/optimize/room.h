/* What it costs at least to make a layout fit: each saving, and what is shed beyond it by an offload or by
 * recomputing some layers. */
#ifndef SP_SEARCH_OPTIMIZE_ROOM_H
#define SP_SEARCH_OPTIMIZE_ROOM_H

#include "search/optimize/pace.h"
#include "search/optimize/thrift.h"

/* How bytes that a full stage sheds show on the slowest one. */
typedef struct {
    double sendable_bytes; /* by the full stage */
    double free_bytes;     /* of those, in kinds of layer that the slowest lacks */
    double share;          /* of the others, what the slowest sends in one pass */
    double layer_bytes;    /* the most that one layer keeps */
    double covering_s;     /* the least that recomputing one adds to the step */
    double pass_s[SP_N_PASSES];
    int n_kinds; /* on either stage */
} sp_shedding;

typedef struct {
    const sp_pace *pace;
    const sp_menu *menu;
    const sp_full_stage *stages;
    int n_stages;
    bool awaits_grads;
    /* Of each stage: the layers that wait, and all else that is not a sharding's. */
    double flying[SP_MOST_FULL_STAGES][SP_MAX_KINDS], fixed_bytes[SP_MOST_FULL_STAGES];
    /* Of each saving. */
    sp_delay delays[SP_MOST_SAVINGS];
    double waiting_bytes[SP_MOST_SAVINGS][SP_MOST_FULL_STAGES];
    uint8_t has_sheddings[SP_MOST_SAVINGS]; /* a bit for each stage */
    sp_shedding sheddings[SP_MOST_SAVINGS][SP_MOST_FULL_STAGES];
} sp_squeeze;

/* The step has so many micro-batches or more. */
void sp_set_squeeze(const sp_quest *quest, const sp_pace *pace, const sp_menu *menu, const sp_sketch *sketch,
                    double n_micro_batches, sp_squeeze *squeeze);

/* Each stage's margin under one sharding, with no layer waiting. */
typedef struct {
    double bytes[SP_MOST_FULL_STAGES];
    double least_bytes; /* of those, and with every weight and gradient there */
} sp_rooms;

void sp_rooms_of(const sp_squeeze *squeeze, const sp_sharding *sharding, sp_rooms *rooms);

/* The shortest step that leaves so wide a margin; infinite if that is above most_s. */
double sp_fitting_step_s(sp_squeeze *squeeze, sp_steps steps, const sp_rooms *rooms, double margin_bytes,
                         double most_s);

#endif
