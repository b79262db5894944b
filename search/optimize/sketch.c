#include "search/optimize/sketch.h"

#include "model/memory/waiting.h"
#include "model/time/path.h"
#include "search/heap.h"

void sp_count_slot(const sp_job *job, const sp_slots *slots, int slot, float counts[SP_MAX_UNITS])
{
    for (int i = 0; i < sp_all_slot_layers(job, slots, slot); i++)
        counts[job->stack.order[slots->starts[slot] + i]]++;
    counts[SP_EMBEDDING] += job->has_arch && slot == 0;
    counts[SP_HEAD] += job->has_arch && slot == slots->count - 1;
}

typedef struct {
    sp_flight *flights;
    bool has_turned;
    uint16_t n_lone[SP_MAX_SLOTS][2]; /* forwards and backwards */
} tally;

static void count_flying(const sp_action *action, void *context)
{
    tally *t = context;
    t->has_turned |= action->n_passes > 1 || action->passes[0].kind != SP_FORWARD_PASS;
    if (!t->has_turned)
        t->flights[action->passes[0].chunk].n_flying++;
}

static void count_lone(const sp_action *action, void *context)
{
    tally *t = context;
    const sp_chunk_pass *pass = &action->passes[0];
    if (action->n_passes == 1 && pass->kind != SP_WEIGHT_PASS)
        t->n_lone[pass->chunk][pass->kind != SP_FORWARD_PASS]++;
}

static sp_pipeline filled_pipeline(const sp_frame *frame)
{
    sp_pipeline pipeline = sp_frame_pipeline(frame);
    pipeline.n_micro_batches = SP_PATH_ROUNDS * pipeline.pp;
    return pipeline;
}

/* Whether the span follows each pass. Otherwise it takes them all for paired. */
static bool is_ordered(const sp_frame *frame)
{
    const sp_pipeline pipeline = filled_pipeline(frame);
    return frame->pp * frame->pp_chunks <= SP_MAX_PATH_CHUNKS && sp_can_schedule(&pipeline) &&
           (2 + sp_splits_backward(frame)) * sp_slot_count(frame) * pipeline.n_micro_batches <=
               SP_MAX_PATH_PASSES;
}

void sp_count_flights(const sp_frame *frame, bool counts_lone, sp_flight *flights)
{
    sp_pipeline pipeline = filled_pipeline(frame);
    for (int stage = 0; stage < frame->pp; stage++, flights += frame->pp_chunks) {
        tally t = {.flights = flights};
        for (int chunk = 0; chunk < frame->pp_chunks; chunk++)
            flights[chunk] = (sp_flight){frame->pp == 1, frame->pp == 1};
        if (frame->pp == 1 || !sp_can_schedule(&pipeline))
            continue;
        pipeline.is_combined = false;
        sp_visit_actions(&pipeline, stage, count_flying, &t);
        pipeline.is_combined = true;
        if (counts_lone && is_ordered(frame))
            sp_visit_actions(&pipeline, stage, count_lone, &t);
        for (int chunk = 0; chunk < frame->pp_chunks; chunk++)
            flights[chunk].n_lone = (uint16_t)sp_min(t.n_lone[chunk][0], t.n_lone[chunk][1]);
    }
}

typedef struct {
    const sp_job *job;
    const sp_frame *frame;
    const sp_slots *slots;
    sp_pipeline pipeline;
} drawing;

static void add_chunk(const drawing *d, int index, int chunk, sp_flight flight, sp_busy_stage *busy,
                      sp_full_stage *full)
{
    const sp_job *job = d->job;
    const int slot = sp_chunk_slot(&d->pipeline, index, chunk);
    const int n_layers = sp_all_slot_layers(job, d->slots, slot);
    const float paired_frac = (float)sp_partnered_frac(job, d->frame, d->slots, index, chunk);
    float counts[SP_MAX_UNITS] = {0};
    sp_count_slot(job, d->slots, slot, counts);
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        full->own[unit] = busy->own[unit] += counts[unit];
        busy->first[unit] += chunk == 0 ? counts[unit] : 0;
        busy->resplit[unit] += slot > 0 ? counts[unit] : 0;
        busy->paired[unit] += paired_frac * counts[unit];
        busy->lone[unit] += paired_frac * counts[unit] * flight.n_lone;
        full->flying[unit] += counts[unit] * flight.n_flying;
    }
    busy->n_sends += sp_slot_sends(d->frame, slot);
    busy->most_lone = (uint16_t)sp_max(busy->most_lone, flight.n_lone);
    full->n_layers = busy->least_layers = busy->most_layers += n_layers;
    full->n_ports += 2 - counts[SP_EMBEDDING] - counts[SP_HEAD];
    full->n_inputs_lent += sp_kept_outputs(job, d->frame, slot, n_layers > 0) < 0 ? flight.n_flying : 0;
    full->has_main = full->own[job->stack.main_unit] > 0;
    if (n_layers > 0) {
        full->depth = (uint16_t)sp_max(full->depth, flight.n_flying);
        full->running = job->stack.order[d->slots->starts[slot] + n_layers - 1];
    }
}

static bool has_no_less(const float *a, const float *b)
{
    bool no_less = true;
    for (int unit = 0; unit < SP_MAX_UNITS; unit++)
        no_less &= a[unit] >= b[unit];
    return no_less;
}

/* The stages come in their order, so a later one replaces those that have no more of anything. */
static void add_busy(const sp_busy_stage *stage, sp_sketches *all, sp_sketch *sketch)
{
    size_t end = sketch->first_busy;
    for (size_t i = end; i < all->n_busy; i++)
        if (!has_no_less(stage->own, all->busy[i].own) || !has_no_less(stage->ahead, all->busy[i].ahead))
            all->busy[end++] = all->busy[i];
    all->busy[end] = *stage;
    sketch->end_busy = all->n_busy = end + 1;
}

/* One place is kept for the head's. */
static void add_full(const sp_full_stage *stage, sp_sketches *all, sp_sketch *sketch)
{
    const bool is_head = stage->running == SP_HEAD;
    for (size_t i = sketch->first_full; !is_head && i < all->n_full; i++)
        if (has_no_less(all->full[i].own, stage->own) && has_no_less(all->full[i].flying, stage->flying) &&
            all->full[i].running != SP_HEAD)
            return;
    if (all->n_full - sketch->first_full + !is_head < SP_MOST_FULL_STAGES)
        all->full[all->n_full++] = *stage;
    sketch->end_full = all->n_full;
}

static bool start_sketch(size_t n_stages, sp_sketches *all, sp_sketch *sketch)
{
    sp_busy_stage *busy = sp_grow(all->busy, &all->busy_capacity, all->n_busy + n_stages, sizeof *busy);
    all->busy = busy ? busy : all->busy;
    sp_full_stage *full =
        sp_grow(all->full, &all->full_capacity, all->n_full + SP_MOST_FULL_STAGES, sizeof *full);
    all->full = full ? full : all->full;
    *sketch = (sp_sketch){all->n_busy, all->n_busy, all->n_full, all->n_full};
    return busy && full;
}

/* X(count, how a bound on several layouts joins theirs) */
#define UNIT_COUNTS(X)                                                                                       \
    X(busy.own, fminf)                                                                                       \
    X(busy.first, fminf)                                                                                     \
    X(busy.resplit, fminf)                                                                                   \
    X(busy.ahead, fminf)                                                                                     \
    X(busy.paired, fmaxf)                                                                                    \
    X(busy.lone, fminf)                                                                                      \
    X(full.own, fminf)                                                                                       \
    X(full.flying, fminf)
#define STAGE_COUNTS(X)                                                                                      \
    X(busy.n_sends, fminf)                                                                                   \
    X(full.n_ports, fminf)                                                                                   \
    X(full.n_inputs_lent, fmaxf)                                                                             \
    X(full.has_main, fminf)

static void join_extremes(const sp_mean_stage *one, sp_mean_stage *all)
{
    all->busy.least_layers = (uint16_t)sp_min(all->busy.least_layers, one->busy.least_layers);
    all->full.n_layers = all->busy.most_layers =
        (uint16_t)sp_max(all->busy.most_layers, one->busy.most_layers);
    all->busy.most_lone = (uint16_t)sp_max(all->busy.most_lone, one->busy.most_lone);
    all->full.depth = (uint16_t)sp_max(all->full.depth, one->full.depth);
}

static void add_to_mean(const sp_mean_stage *stage, float share, sp_mean_stage *mean)
{
#define ADD(count, join) mean->count += share * stage->count;
#define ADD_EACH(counts, join) mean->counts[unit] += share * stage->counts[unit];
    STAGE_COUNTS(ADD)
    for (int unit = 0; unit < SP_MAX_UNITS; unit++) {
        UNIT_COUNTS(ADD_EACH)
    }
    join_extremes(stage, mean);
}

static void join_means(const sp_mean_stage *one, sp_mean_stage *all)
{
    if (all->n_layouts == 0)
        *all = *one;
    all->n_layouts++;
#define JOIN(count, join) all->count = join(all->count, one->count);
#define JOIN_EACH(counts, join) all->counts[unit] = join(all->counts[unit], one->counts[unit]);
    STAGE_COUNTS(JOIN)
    for (int unit = 0; unit < SP_MAX_UNITS; unit++) {
        UNIT_COUNTS(JOIN_EACH)
    }
    join_extremes(one, all);
}

bool sp_sketch_layout(const sp_job *job, const sp_frame *frame, const sp_slots *slots,
                      const sp_flight *flights, sp_sketches *all, sp_sketch *sketch, sp_mean_stage *mean)
{
    const drawing d = {job, frame, slots, sp_frame_pipeline(frame)};
    const int n_stages = frame->pp / sp_slot_copies(frame);
    const bool pairs_ahead = !is_ordered(frame) && frame->pp > 1;
    if (!start_sketch((size_t)n_stages, all, sketch))
        return false;
    sp_mean_stage own_mean = {.busy.least_layers = UINT16_MAX, .full.running = SP_NO_UNIT};
    sp_busy_stage next = {0};
    for (int index = 0; index < n_stages; index++) {
        sp_mean_stage stage = {.busy = next, .full.running = SP_NO_UNIT};
        for (int chunk = 0; chunk < frame->pp_chunks; chunk++)
            add_chunk(&d, index, chunk, *flights++, &stage.busy, &stage.full);
        for (int unit = 0; unit < job->stack.n_units; unit++) {
            stage.busy.lone[unit] -= pairs_ahead * next.ahead[unit];
            next.ahead[unit] += stage.busy.first[unit];
        }
        add_to_mean(&stage, 1.0F / n_stages, &own_mean);
        add_busy(&stage.busy, all, sketch);
        if (stage.full.n_layers > 0)
            add_full(&stage.full, all, sketch);
        stage.full.running = SP_HEAD;
        if (stage.full.own[SP_HEAD] > 0)
            add_full(&stage.full, all, sketch);
    }
    join_means(&own_mean, mean);
    return true;
}

bool sp_sketch_mean(const sp_mean_stage *mean, sp_sketches *all, sp_sketch *sketch)
{
    if (!start_sketch(1, all, sketch))
        return false;
    add_busy(&mean->busy, all, sketch);
    add_full(&mean->full, all, sketch);
    return true;
}
