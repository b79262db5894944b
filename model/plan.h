/* One way to run a job. It has three parts whose costs are separable: a frame, the two shard degrees, and
 * an option. */
#ifndef SP_MODEL_PLAN_H
#define SP_MODEL_PLAN_H

#include "model/job.h"

/* Follows the words of its setting. */
typedef enum { SP_RECOMPUTE_NONE, SP_RECOMPUTE_SELECTIVE, SP_RECOMPUTE_FULL } sp_recompute;

/* How the cards divide the work. */
typedef struct {
    int cards, tp, pp, pp_chunks, cp, ep;
    bool zero1; /* fsdp is 1 in a framework with SP_RULE_ZERO1 */
} sp_frame;

/* Dense weights are sharded over fsdp cards, and local experts over efsdp. */
typedef enum { SP_DENSE_SIDE, SP_EXPERT_SIDE, SP_N_SIDES } sp_side;

/* What each card does with its share. */
typedef struct {
    int micro_batch, loss_chunks;
    int recompute_layers; /* 0 unless recompute is full; SP_ALL when that covers every stage's layers */
    sp_recompute recompute;
    sp_cp_style cp_style;     /* has no effect when cp is 1 */
    sp_dispatcher dispatcher; /* has no effect when ep is 1 */
    bool reshard, swap_optimizer, swap_activation;
} sp_option;

typedef struct {
    sp_frame frame;
    int fsdp, efsdp;
    sp_option option;
} sp_plan;

enum { SP_PLAN_ID_SIZE = 160 };

/* The value of `reshard` when it is not given. */
static inline bool sp_default_reshard(const sp_frame *frame)
{
    return frame->pp == 1;
}

static inline bool sp_is_zero1(const sp_framework *framework, int fsdp)
{
    return (framework->rules & SP_RULE_ZERO1) && fsdp == 1;
}

/* Whether the inputs give one plan its cards, or a shard degree that they follow from. */
bool sp_implies_cards(const sp_inputs *in);

/* The plan that `eval` takes from built inputs: each axis has one value or its default, and a list is
 * refused. A plan that breaks its framework's rule is refused with the rule, except under `framework: sheet`,
 * where it draws a warning. */
sp_status sp_plan_from_inputs(const sp_inputs *in, const sp_job *job, sp_plan *plan, sp_notes *notes,
                              sp_error *err);

/* Pins cards and every axis of the inputs to the plan's, whatever they held. */
sp_status sp_plan_to_inputs(const sp_plan *plan, sp_origin origin, sp_inputs *in, sp_error *err);

/* Writes "c2048-fsdp2048-ep128-efsdp16-full" and returns its length. Parts at their usual value, or without
 * effect, are left out. */
size_t sp_plan_id(const sp_plan *plan, char out[SP_PLAN_ID_SIZE]);

/* Reads a plan_id. The plan's rules are not checked. */
sp_status sp_plan_parse(const sp_job *job, const char *id, sp_plan *plan, sp_error *err);

/* A total order on the axes, in the order of their columns: negative, 0 or positive. */
int sp_plan_compare(const sp_plan *a, const sp_plan *b);

#endif
