#include "model/mesh/stages.h"

/* The first transformer layer of a slot; for slot n_slots, the number of layers. */
static int slot_start(const sp_job *job, int n_slots, int slot)
{
    const int layers = job->arch.layers;
    if (layers % n_slots == 0)
        return slot * (layers / n_slots);
    const int items = layers + 2, remainder = items % n_slots;
    const int start = slot * (items / n_slots) + (slot < remainder ? slot : remainder) - 1;
    return start < 0 ? 0 : start > layers ? layers : start;
}

int sp_slot_layers(const sp_job *job, int n_slots, int slot)
{
    return slot_start(job, n_slots, slot + 1) - slot_start(job, n_slots, slot);
}

/* With the multi-token-prediction layers. */
static int all_slot_layers(const sp_job *job, int n_slots, int slot)
{
    return sp_slot_layers(job, n_slots, slot) + (slot == n_slots - 1 ? job->arch.mtp_layers : 0);
}

/* Interleaved 1F1B (Narayanan et al., 2021): a stage runs pp micro-batches through each chunk in turn,
 * forward from its first chunk and backward from its last. It starts 2 (pp - index - 1) + (chunks - 1) pp
 * forwards ahead, and from then on alternates. */
static int most_layers_in_flight(const sp_job *job, int pp, int pp_chunks, int index)
{
    const int n_slots = pp * pp_chunks;
    const int n_ahead = 2 * (pp - index - 1) + (pp_chunks - 1) * pp;
    int held = 0, most = 0;
    for (int forward = 0; forward < n_ahead + n_slots; forward++) {
        held += all_slot_layers(job, n_slots, forward / pp % pp_chunks * pp + index);
        most = held > most ? held : most;
        if (forward >= n_ahead)
            held -= all_slot_layers(job, n_slots, (pp_chunks - 1 - (forward - n_ahead) / pp) * pp + index);
    }
    return most;
}

void sp_stage_at(const sp_job *job, int pp, int pp_chunks, int index, sp_stage *stage)
{
    const int n_slots = pp * pp_chunks;
    *stage = (sp_stage){.index = index, .in_flight = pp - index};
    stage->count[SP_EMBEDDING] = job->has_arch && index == 0;
    stage->count[SP_HEAD] = job->has_arch && index == pp - 1;
    if (pp == 1) {
        for (int kind = 0; kind < SP_N_KINDS; kind++)
            stage->count[kind] = job->params.n_layers[kind];
        return;
    }
    for (int slot = index; slot < n_slots; slot += pp) {
        const int start = slot_start(job, n_slots, slot), end = start + all_slot_layers(job, n_slots, slot);
        for (int layer = start; layer < end; layer++)
            stage->count[sp_layer_kind(&job->arch, layer)]++;
    }
    if (pp_chunks > 1 && sp_stage_layers(stage) > 0)
        stage->in_flight = (double)most_layers_in_flight(job, pp, pp_chunks, index) / sp_stage_layers(stage);
}

int sp_most_stage_layers(const sp_job *job, int pp, int pp_chunks)
{
    const int n_slots = pp * pp_chunks;
    if (pp == 1 || n_slots > job->arch.layers + 2)
        return job->arch.layers + job->arch.mtp_layers;
    /* Slots never grow after the second, so only the first two stages and the last can be the largest. */
    const int candidates[] = {0, 1, pp - 1};
    int most = 0;
    for (size_t i = 0; i < SP_COUNT_OF(candidates); i++) {
        int layers = 0;
        for (int slot = candidates[i]; slot < n_slots; slot += pp)
            layers += all_slot_layers(job, n_slots, slot);
        most = layers > most ? layers : most;
    }
    return most;
}

static bool covers(const sp_stage *larger, const sp_stage *stage)
{
    for (int unit = 0; unit < SP_N_UNITS; unit++)
        if (larger->count[unit] < stage->count[unit])
            return false;
    return larger->in_flight >= stage->in_flight;
}

static void enlarge(sp_stage *bound, const sp_stage *stage)
{
    for (int unit = 0; unit < SP_N_UNITS; unit++)
        if (stage->count[unit] > bound->count[unit])
            bound->count[unit] = stage->count[unit];
    bound->in_flight = sp_max(bound->in_flight, stage->in_flight);
}

void sp_stages_of(const sp_job *job, int pp, int pp_chunks, sp_stages *stages)
{
    stages->count = 0;
    stages->most_layers = sp_most_stage_layers(job, pp, pp_chunks);
    for (int index = 0; index < pp; index++) {
        sp_stage stage;
        sp_stage_at(job, pp, pp_chunks, index, &stage);
        bool covered = false;
        for (int i = 0; i < stages->count && !covered; i++)
            covered = covers(&stages->items[i], &stage);
        if (covered)
            continue;
        if (stages->count < SP_MAX_STAGES)
            stages->items[stages->count++] = stage;
        else
            enlarge(&stages->items[SP_MAX_STAGES - 1], &stage);
    }
}

double sp_stage_params(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side)
{
    double params = 0;
    for (int unit = 0; unit < SP_N_UNITS; unit++)
        params += stage->count[unit] * sp_local_params(job, frame, side, (sp_unit)unit);
    if (side == SP_DENSE_SIDE && frame->pp == 1)
        params -= job->params.tied_params / frame->tp;
    return params;
}
