#include "model/mesh/layout.h"

#include <string.h>

/* When the layers divide evenly each slot has the same number. Otherwise the embedding and the head count as
 * one layer each, and the first slots take the remainder. */
int sp_even_start(int layers, int n_slots, int slot)
{
    if (layers % n_slots == 0)
        return slot * (layers / n_slots);
    const int items = layers + 2, remainder = items % n_slots;
    const int start = slot * (items / n_slots) + (slot < remainder ? slot : remainder) - 1;
    return start < 0 ? 0 : start > layers ? layers : start;
}

void sp_lay_out(const sp_job *job, const sp_frame *frame, sp_slots *slots)
{
    slots->count = sp_slot_count(frame);
    if (frame->pp_layout == SP_STATED_LAYOUT && sp_cut_slots(&frame->cuts) == slots->count) {
        sp_slots_of(&frame->cuts, slots);
        return;
    }
    for (int slot = 0; slot <= slots->count; slot++)
        slots->starts[slot] = (uint16_t)sp_even_start(job->stack.layers, slots->count, slot);
}

void sp_copy_slots(const sp_slots *from, sp_slots *to)
{
    to->count = from->count;
    memcpy(to->starts, from->starts, (size_t)(from->count + 1) * sizeof *from->starts);
}

bool sp_same_slots(const sp_slots *a, const sp_slots *b)
{
    return a->count == b->count && memcmp(a->starts, b->starts, (size_t)a->count * sizeof *a->starts) == 0;
}

int sp_stage_layers(const sp_job *job, const sp_frame *frame, const sp_slots *slots, int stage)
{
    const sp_pipeline pipeline = sp_frame_pipeline(frame);
    int layers = 0;
    for (int chunk = 0; chunk < frame->pp_chunks; chunk++)
        layers += sp_all_slot_layers(job, slots, sp_chunk_slot(&pipeline, stage, chunk));
    return layers;
}

int sp_most_slot_layers(const sp_slots *slots)
{
    int most = 0;
    for (int slot = 0; slot < slots->count; slot++)
        most = sp_slot_layers(slots, slot) > most ? sp_slot_layers(slots, slot) : most;
    return most;
}

double sp_partnered_frac(const sp_job *job, const sp_frame *frame, const sp_slots *slots, int stage,
                         int chunk)
{
    const sp_pipeline pipeline = sp_frame_pipeline(frame);
    const int n_own = sp_all_slot_layers(job, slots, sp_chunk_slot(&pipeline, stage, chunk));
    double n_partners = 0, n_paired = 0;
    for (int other = 0; other < pipeline.pp_chunks; other++) {
        if (other == chunk && sp_always_pairs(frame))
            continue;
        n_partners++;
        n_paired += sp_min(n_own, sp_all_slot_layers(job, slots, sp_chunk_slot(&pipeline, stage, other)));
    }
    return n_own > 0 ? n_paired / (n_partners * n_own) : 1;
}

int sp_most_layers_of(const sp_job *job, const sp_frame *frame, const sp_slots *slots)
{
    int most = 0;
    for (int stage = 0; stage < frame->pp; stage++) {
        const int layers = sp_stage_layers(job, frame, slots, stage);
        most = layers > most ? layers : most;
    }
    return most;
}

int sp_most_stage_layers(const sp_job *job, const sp_frame *frame)
{
    const bool has_slots = !sp_fixed_chunks(frame) || frame->pp_chunks == sp_fixed_chunks(frame);
    if (frame->pp == 1 || !has_slots || sp_slot_count(frame) > SP_MAX_SLOTS)
        return sp_all_layers(&job->stack);
    sp_slots slots;
    sp_lay_out(job, frame, &slots);
    return sp_most_layers_of(job, frame, &slots);
}

void sp_settle_layer_counts(const sp_job *job, sp_plan *plan)
{
    sp_option *option = &plan->option;
    const int most = sp_most_stage_layers(job, &plan->frame);
    if (option->recompute_layers >= most)
        option->recompute_layers = SP_ALL;
    else if (option->offload_layers >= most - option->recompute_layers)
        option->offload_layers = SP_ALL;
}
