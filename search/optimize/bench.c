#include "search/optimize/bench.h"

#include "model/cost.h"
#include "model/memory/load.h"
#include "model/memory/waiting.h"
#include "model/mesh/groups.h"
#include "search/heap.h"

static void take_sharding(const sp_sharding *sharding, sp_plan *plan)
{
    plan->fsdp = sharding->fsdp;
    plan->efsdp = sharding->efsdp;
    plan->option.reshard = sharding->reshard;
    plan->option.swap_optimizer = sharding->swap_optimizer;
}

static bool is_valid(const sp_job *job, const sp_plan *plan)
{
    return sp_check_option(job, job->framework, &plan->frame, &plan->option) == SP_VALID;
}

static sp_crest crest_of(const sp_quest *quest, const sp_pipe *pipe, const sp_bench *bench,
                         const sp_stage *stage)
{
    const sp_flight *flights =
        quest->pipes.flights + pipe->first_flight + (size_t)stage->index * (size_t)stage->n_chunks;
    const sp_pipeline pipeline = sp_frame_pipeline(&bench->plan.frame);
    sp_crest crest = {.least_bytes = INFINITY};
    for (int chunk = 0; chunk < stage->n_chunks; chunk++) {
        const double depth = sp_min(flights[chunk].n_flying,
                                    sp_chunk_micro_batches(&bench->plan.frame, bench->n_micro_batches));
        for (int position = stage->chunk_starts[chunk]; position < stage->chunk_starts[chunk + 1]; position++)
            crest.n_layers[stage->order[position]] += depth;
        crest.depth = sp_max(crest.depth, depth);
        const int slot = sp_chunk_slot(&pipeline, stage->index, chunk);
        if (sp_kept_outputs(quest->job, &bench->plan.frame, slot, sp_chunk_layers(stage, chunk) > 0) < 0)
            crest.n_inputs_lent += depth;
    }
    return crest;
}

/* Each stage has one in a layer, and then one at the loss. The sheet's accounting has no moments to name. */
static void list_crests(const sp_quest *quest, const sp_pipe *pipe, sp_bench *bench)
{
    bench->n_crests = bench->n_ledger_rows = 0;
    for (int i = 0; i < bench->stages.count; i++) {
        const sp_stage *stage = &bench->stages.items[i];
        bench->n_ledger_rows += sp_moment_count(quest->job, stage) + 1;
        if (!quest->job->accounting->has_phases)
            continue;
        sp_crest crest = crest_of(quest, pipe, bench, stage);
        crest.n_running = 1;
        if (stage->n_sites > 0)
            bench->crests[bench->n_crests++] = crest;
        crest.n_running = 0;
        if (stage->count[SP_HEAD])
            bench->crests[bench->n_crests++] = crest;
    }
}

/* The least that the sides and any layer's own backward hold together. */
static double least_in_layer(const sp_job *job, const sp_stage *stage, const sp_footprint *footprint,
                             const double *sides)
{
    double least_bytes = INFINITY;
    for (const sp_site *site = stage->sites; site < stage->sites + stage->n_sites; site++) {
        double site_bytes = 0;
        for (int point = site->first_point; point <= SP_IN_COMPUTE; point++) {
            const double own_bytes = sp_least_point_bytes(&footprint->layers[site->unit], point);
            /* A pass that makes no gradients leaves the room for them unused. */
            if (point != SP_IN_EXPERT_REDUCE)
                site_bytes = sp_max(site_bytes, sides[sp_moment_at(site, point)] +
                                                    own_bytes * (1 + job->constants.allocator_slack_frac));
        }
        least_bytes = sp_min(least_bytes, site_bytes);
    }
    return least_bytes;
}

/* Returns the next of `crests`. */
static double *weigh_crests(const sp_job *job, const sp_bench *bench, const sp_stage *stage,
                            const sp_footprint *footprint, const double *sides, double buffer_bytes,
                            double *crests)
{
    const sp_frame *frame = &bench->plan.frame;
    double fixed_bytes =
        sp_peak_bytes(job, job->impl.workspace_bytes + footprint->standing_bytes,
                      sp_frame_buffer_bytes(job, frame), buffer_bytes) +
        sp_tensors_in_transit(job, frame, stage, bench->n_micro_batches) * footprint->input_bytes;
    if (sp_awaits_grads(frame, bench->n_micro_batches))
        fixed_bytes -= job->impl.reduce_scatter_bytes * (sp_stage_params(job, frame, stage, SP_DENSE_SIDE) +
                                                         sp_stage_params(job, frame, stage, SP_EXPERT_SIDE));
    if (stage->n_sites > 0)
        *crests++ = fixed_bytes + least_in_layer(job, stage, footprint, sides);
    if (stage->count[SP_HEAD])
        *crests++ =
            fixed_bytes + sides[SP_AT_LOSS] +
            (footprint->head_saved_bytes + footprint->loss_bytes) * (1 + job->constants.allocator_slack_frac);
    return crests;
}

/* Fills a seat's rows, and returns its peak without any load. */
static double weigh_seat(const sp_job *job, const sp_bench *bench, const sp_sharding *sharding,
                         const sp_footprint *footprint, double *rows)
{
    const sp_frame *frame = &bench->plan.frame;
    const sp_state_mode mode = {sharding->reshard, sharding->swap_optimizer, bench->n_micro_batches > 1};
    double *crests = rows + bench->n_ledger_rows, held_bytes = 0, host_bytes = 0;
    for (int i = 0; i < bench->stages.count; i++) {
        const sp_stage *stage = &bench->stages.items[i];
        const int n_moments = sp_moment_count(job, stage);
        sp_ledger dense, experts;
        sp_clear_ledger(&dense, n_moments);
        sp_clear_ledger(&experts, n_moments);
        job->accounting->side_ledger(job, frame, stage, SP_DENSE_SIDE, sharding->fsdp, mode, &dense);
        job->accounting->side_ledger(job, frame, stage, SP_EXPERT_SIDE, sharding->efsdp, mode, &experts);
        for (int moment = 0; moment < n_moments; moment++)
            held_bytes = sp_max(held_bytes, rows[moment] = dense.bytes[moment] + experts.bytes[moment]);
        host_bytes = sp_max(host_bytes, rows[n_moments] = dense.host_bytes + experts.host_bytes);
        if (job->accounting->has_phases)
            crests = weigh_crests(job, bench, stage, footprint, rows, sharding->buffer_bytes, crests);
        rows += n_moments + 1;
    }
    return host_bytes > job->cluster.host_bytes
               ? INFINITY
               : sp_peak_bytes(job, held_bytes, sp_frame_buffer_bytes(job, frame), sharding->buffer_bytes);
}

static bool make_room(const sp_quest *quest, const sp_pipe *pipe, size_t n_shardings, sp_bench *bench)
{
    if (!sp_stages_fill(quest->job, &bench->plan.frame, &bench->stages))
        return false;
    sp_crest *crests =
        sp_grow(bench->crests, &bench->crest_capacity, 2 * (size_t)bench->stages.count, sizeof *crests);
    if (!crests)
        return false;
    bench->crests = crests;
    list_crests(quest, pipe, bench);
    sp_seat *seats = sp_grow(bench->seats, &bench->seat_capacity, n_shardings, sizeof *seats);
    bench->seats = seats ? seats : bench->seats;
    /* The last set of rows is for a load's ledgers. */
    const size_t n_bytes = (n_shardings + 1) * (size_t)(bench->n_ledger_rows + bench->n_crests);
    double *bytes = sp_grow(bench->bytes, &bench->byte_capacity, n_bytes, sizeof *bytes);
    bench->bytes = bytes ? bytes : bench->bytes;
    return seats && bytes;
}

static size_t first_byte_of(const sp_bench *bench, size_t seat)
{
    return seat * (size_t)(bench->n_ledger_rows + bench->n_crests);
}

static void add_seat(sp_seat seat, sp_bench *bench)
{
    sp_steps *least = &bench->least_steps;
    *least = bench->n_seats == 0 ? seat.steps
                                 : (sp_steps){sp_min(least->spanned_s, seat.steps.spanned_s),
                                              sp_min(least->leaking_s, seat.steps.leaking_s),
                                              sp_min(least->crowded_s, seat.steps.crowded_s)};
    bench->seats[bench->n_seats++] = seat;
    const double *crests = bench->bytes + seat.first_byte + bench->n_ledger_rows;
    for (int i = 0; i < bench->n_crests; i++)
        bench->crests[i].least_bytes = sp_min(bench->crests[i].least_bytes, crests[i]);
}

void sp_set_bench(const sp_bounder *bounder, const sp_pipe *pipe, const sp_footprint *footprint,
                  sp_bench *bench)
{
    sp_scout *scout = bounder->scout;
    const sp_job *job = scout->quest->job;
    const sp_shardings *shardings = &bounder->shardings;
    sp_plan plan = bench->plan = bounder->plan;
    bool has_room = false;
    bench->n_micro_batches = bounder->n_micro_batches;
    bench->n_mechanisms = sp_count_mechanisms(&plan);
    bench->n_seats = 0;
    for (size_t at = 0; at < shardings->count; at++) {
        const sp_sharding *sharding = &shardings->items[at];
        take_sharding(sharding, &plan);
        if (bounder->steps_s[at] == INFINITY || !is_valid(job, &plan))
            continue;
        has_room = has_room || make_room(scout->quest, pipe, shardings->count, bench);
        scout->out_of_memory |= !has_room;
        if (!has_room)
            return;
        const size_t first_byte = first_byte_of(bench, bench->n_seats);
        double *rows = bench->bytes + first_byte;
        double peak_bytes = weigh_seat(job, bench, sharding, footprint, rows);
        scout->n_steps += (uint64_t)bench->stages.count;
        for (int i = 0; i < bench->n_crests; i++)
            peak_bytes = sp_max(peak_bytes, rows[bench->n_ledger_rows + i]);
        if (sp_is_promising(scout, &plan, bench->n_mechanisms + sp_sharding_mechanisms(sharding),
                            bench->n_micro_batches, bounder->steps_s[at], peak_bytes))
            add_seat((sp_seat){sharding, sp_steps_of(&bounder->pace, sharding), first_byte}, bench);
    }
}

/* One load under test. Each part is worked out for the first seat that needs it. */
typedef struct {
    sp_scout *scout;
    sp_bench *bench;
    sp_plan plan;
    sp_timing timing;
    bool has_ledgers, has_span;
    sp_span_time span;
} trial;

static double *load_rows(const sp_bench *bench)
{
    return bench->bytes + first_byte_of(bench, bench->n_seats);
}

static void weigh_load(trial *t, sp_fold *fold)
{
    const sp_job *job = t->scout->quest->job;
    const sp_bench *bench = t->bench;
    t->timing = sp_fold_timing(t->scout->quest, &t->plan, bench->n_micro_batches, fold);
    double *rows = load_rows(bench);
    for (int i = 0; i < bench->stages.count; i++) {
        const sp_stage *stage = &bench->stages.items[i];
        const int n_moments = sp_moment_count(job, stage);
        sp_ledger ledger;
        sp_clear_ledger(&ledger, n_moments);
        job->accounting->load_ledger(job, &t->plan.frame, stage, &t->plan.option, &fold->footprint,
                                     bench->n_micro_batches, &ledger);
        for (int moment = 0; moment < n_moments; moment++)
            *rows++ = ledger.bytes[moment];
        *rows++ = ledger.host_bytes;
    }
    t->scout->n_steps += (uint64_t)bench->stages.count;
    t->has_ledgers = true;
}

/* Infinite if the host is too small. */
static double peak_of(const trial *t, const sp_seat *seat)
{
    const sp_job *job = t->scout->quest->job;
    const double *sides = t->bench->bytes + seat->first_byte, *load = load_rows(t->bench);
    double held_bytes = 0;
    for (int i = 0; i < t->bench->stages.count; i++) {
        for (int moment = sp_moment_count(job, &t->bench->stages.items[i]); moment > 0; moment--)
            held_bytes = sp_max(held_bytes, *sides++ + *load++);
        if (*sides++ + *load++ > job->cluster.host_bytes)
            return INFINITY;
    }
    return sp_peak_bytes(job, held_bytes, sp_frame_buffer_bytes(job, &t->plan.frame),
                         seat->sharding->buffer_bytes);
}

/* Ordering a step's passes takes far longer than timing them, and nodes come back to the same few pipes. */
static sp_pass_order *order_for(const trial *t)
{
    sp_bench *bench = t->bench;
    const sp_pipeline pipeline = sp_pipeline_of(&t->plan.frame, &t->plan.option, bench->n_micro_batches);
    for (int i = 0; i < SP_KEPT_ORDERS; i++)
        if (sp_order_suits(&bench->orders[i], &pipeline))
            return &bench->orders[i];
    bench->next_order = (bench->next_order + 1) % SP_KEPT_ORDERS;
    return &bench->orders[bench->next_order];
}

/* With a bound on the span, a bound on the step. */
static double step_of(const trial *t, const sp_sharding *sharding)
{
    double step_s = 0;
    for (int i = 0; i < t->bench->stages.count; i++) {
        sp_stage_time time;
        sp_time_stage(&t->timing, &t->plan, &sharding->traffic, t->span, &t->bench->stages.items[i], &time);
        step_s = sp_max(step_s, time.step_s);
    }
    t->scout->n_steps += (uint64_t)t->bench->stages.count;
    return step_s;
}

static bool is_fast_enough(trial *t, const sp_sharding *sharding, int n_mechanisms, double peak_bytes)
{
    const double n_micro_batches = t->bench->n_micro_batches;
    if (!t->has_span)
        t->span = sp_span_of(&t->timing, &t->bench->stages.slots, 0, NULL);
    t->has_span = true;
    t->scout->n_timed++;
    while (sp_is_promising(t->scout, &t->plan, n_mechanisms, n_micro_batches, step_of(t, sharding),
                           peak_bytes)) {
        if (!t->span.is_bound)
            return true;
        sp_pass_order *order = order_for(t);
        t->span = sp_span_of(&t->timing, &t->bench->stages.slots, INFINITY, order);
        t->scout->n_steps += (uint64_t)order->n_passes / 256;
    }
    return false;
}

void sp_try_load(sp_scout *scout, const sp_option *load, const sp_load_bounds *bounds, sp_fold *fold,
                 sp_bench *bench)
{
    const sp_job *job = scout->quest->job;
    trial t = {.scout = scout, .bench = bench, .plan = {.frame = bench->plan.frame, .option = *load}};
    for (const sp_seat *seat = bench->seats; seat < bench->seats + bench->n_seats; seat++) {
        const sp_sharding *sharding = seat->sharding;
        const int n_mechanisms = bounds->n_mechanisms + sp_sharding_mechanisms(sharding);
        const double *crests = bench->bytes + seat->first_byte + bench->n_ledger_rows;
        double peak_bytes = sharding->least_peak_bytes;
        for (int i = 0; i < bench->n_crests; i++)
            peak_bytes = sp_max(peak_bytes, crests[i] + bounds->crest_bytes[i]);
        const double step_s = sp_least_step_s(job, seat->steps, bounds->delay);
        take_sharding(sharding, &t.plan);
        if (!sp_is_promising(scout, &t.plan, n_mechanisms, bench->n_micro_batches, step_s, peak_bytes) ||
            !is_valid(job, &t.plan))
            continue;
        if (!t.has_ledgers)
            weigh_load(&t, fold);
        peak_bytes = peak_of(&t, seat);
        if (sp_is_promising(scout, &t.plan, n_mechanisms, bench->n_micro_batches, step_s, peak_bytes) &&
            is_fast_enough(&t, sharding, n_mechanisms, peak_bytes))
            sp_enter_plan(scout, &t.plan, &bench->workings);
    }
}

void sp_bench_free(sp_bench *bench)
{
    sp_free(bench->stages.items);
    sp_free(bench->crests);
    sp_free(bench->seats);
    sp_free(bench->bytes);
}
