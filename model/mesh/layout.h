/* Which layers each slot of a pipeline holds. The embedding is in the first slot, and the head and the
 * multi-token-prediction layers in the last. */
#ifndef SP_MODEL_MESH_LAYOUT_H
#define SP_MODEL_MESH_LAYOUT_H

#include "model/plan.h"
#include "model/schedules/schedule.h"

/* Enough of a pipeline to say where its slots are. */
static inline sp_pipeline sp_frame_pipeline(const sp_frame *frame)
{
    return (sp_pipeline){.schedule = frame->pp_schedule, .pp = frame->pp, .pp_chunks = frame->pp_chunks};
}

/* The stages that hold a copy of each slot. They share a step's micro-batches equally. */
static inline int sp_slot_copies(const sp_frame *frame)
{
    return frame->pp_schedule == SP_DUALPIPE ? 2 : 1;
}

static inline int sp_slot_count(const sp_frame *frame)
{
    return frame->pp * frame->pp_chunks / sp_slot_copies(frame);
}

/* The embedding and the head may fill one each, and a stated layout may have more. */
static inline int sp_most_slots(const sp_job *job)
{
    return (int)sp_max(job->stack.layers + 2, sp_cut_slots(&job->layout.stated));
}

/* Whether a micro-batch is sent between this slot and the one before. At the turn of a V it stays. */
static inline bool sp_crosses_cards(const sp_frame *frame, int slot)
{
    const bool is_turn = sp_fixed_chunks(frame) && slot == frame->pp;
    return slot > 0 && slot < sp_slot_count(frame) && !is_turn;
}

/* When one micro-batch goes forward and back through the slot. */
static inline int sp_slot_sends(const sp_frame *frame, int slot)
{
    return sp_crosses_cards(frame, slot) + sp_crosses_cards(frame, slot + 1);
}

/* The first that holds it. */
static inline int sp_slot_stage(const sp_frame *frame, int slot)
{
    const int opposite = sp_slot_count(frame) - 1 - slot;
    return !sp_fixed_chunks(frame) ? slot % frame->pp : slot < opposite ? slot : opposite;
}

/* The stated layout, or else the even one. A balanced layout depends on the whole plan: sp_plan_layout(). */
void sp_lay_out(const sp_job *job, const sp_frame *frame, sp_slots *slots);

void sp_copy_slots(const sp_slots *from, sp_slots *to);
bool sp_same_slots(const sp_slots *a, const sp_slots *b);

/* Without multi-token-prediction layers, and with them. */
static inline int sp_slot_layers(const sp_slots *slots, int slot)
{
    return slots->starts[slot + 1] - slots->starts[slot];
}

static inline int sp_all_slot_layers(const sp_job *job, const sp_slots *slots, int slot)
{
    return sp_slot_layers(slots, slot) + (slot == slots->count - 1 ? job->stack.mtp_layers : 0);
}

/* Without multi-token-prediction layers. */
int sp_most_slot_layers(const sp_slots *slots);

int sp_stage_layers(const sp_job *job, const sp_frame *frame, const sp_slots *slots, int stage);

/* The share of a chunk's layers that have one beside them in a pair. A pair goes layer beside layer. In a V
 * its partner is the stage's other chunk, and otherwise each of them in turn. */
double sp_partnered_frac(const sp_job *job, const sp_frame *frame, const sp_slots *slots, int stage,
                         int chunk);

/* On any one stage: of these slots, and of sp_lay_out()'s. */
int sp_most_layers_of(const sp_job *job, const sp_frame *frame, const sp_slots *slots);
int sp_most_stage_layers(const sp_job *job, const sp_frame *frame);

/* A count of recomputed or offloaded layers that covers every stage becomes SP_ALL. */
void sp_settle_layer_counts(const sp_job *job, sp_plan *plan);

/* The first layer of a slot under pp_layout even. */
int sp_even_start(int layers, int n_slots, int slot);

#endif
