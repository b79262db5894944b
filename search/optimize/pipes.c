#include "search/optimize/pipes.h"

#include "model/mesh/batch.h"
#include "model/mesh/rules.h"
#include "model/time/time.h"
#include "model/trainers/limits.h"
#include "search/heap.h"

/* Where a pipe has more layouts than this, its inner slots are level, and only the layouts are tried whose
 * busiest stage has less than spare_layers more arithmetic than it must. */
enum { FEW_LAYOUTS = 256 };
static const double spare_layers = 1;

typedef struct {
    const sp_space *space;
    sp_pipes *pipes;
    sp_frame frame;
    size_t first_flight;
    sp_mean_stage mean;
    sp_slots slots, even;
    double unit_s[SP_MAX_UNITS]; /* of arithmetic, for one sequence on one card */
    double least_s, most_s;      /* of the busiest stage: the least so far, and the most that is listed */
    bool has_room;
} lister;

static void add_layout(lister *l, sp_pp_layout kind)
{
    sp_pipes *pipes = l->pipes;
    sp_pipe_layout layout = {.kind = kind};
    if (kind == SP_STATED_LAYOUT)
        layout.cuts = sp_cuts_of(&l->slots);
    sp_pipe_layout *layouts =
        sp_grow(pipes->layouts, &pipes->layout_capacity, pipes->n_layouts + 1, sizeof *layouts);
    pipes->layouts = layouts ? layouts : pipes->layouts;
    l->has_room &=
        layouts && sp_sketch_layout(l->space->job, &l->frame, &l->slots, pipes->flights + l->first_flight,
                                    &pipes->sketches, &layout.sketch, &l->mean);
    if (l->has_room)
        pipes->layouts[pipes->n_layouts++] = layout;
}

static void add_uneven_layout(lister *l)
{
    if (!sp_same_slots(&l->slots, &l->even))
        add_layout(l, SP_STATED_LAYOUT);
}

static void add_every_layout(lister *l, int slot)
{
    uint16_t *starts = l->slots.starts;
    if (slot == l->slots.count) {
        add_uneven_layout(l);
        return;
    }
    for (int start = starts[slot - 1]; start <= starts[l->slots.count]; start++) {
        starts[slot] = (uint16_t)start;
        add_every_layout(l, slot + 1);
    }
}

static void add_if_level(lister *l)
{
    const sp_pipeline pipeline = sp_frame_pipeline(&l->frame);
    double busiest_s = 0;
    for (int stage = 0; stage < l->frame.pp && busiest_s <= sp_max(l->least_s, l->most_s); stage++) {
        float counts[SP_MAX_UNITS] = {0};
        for (int chunk = 0; chunk < l->frame.pp_chunks; chunk++)
            sp_count_slot(l->space->job, &l->slots, sp_chunk_slot(&pipeline, stage, chunk), counts);
        double stage_s = 0;
        for (int unit = 0; unit < l->space->job->stack.n_units; unit++)
            stage_s += counts[unit] * l->unit_s[unit];
        busiest_s = sp_max(busiest_s, stage_s);
    }
    l->least_s = sp_min(l->least_s, busiest_s);
    if (busiest_s <= l->most_s)
        add_uneven_layout(l);
}

/* The slots between the ends differ by one layer at most, and the fuller ones come first or last. */
static void add_level_layouts(lister *l, int n_first, int n_last)
{
    uint16_t *starts = l->slots.starts;
    const int n_inner = l->slots.count - 2, n_left = starts[l->slots.count] - n_first - n_last;
    if (n_left < 0)
        return;
    const int n_fuller = n_left % n_inner;
    starts[1] = (uint16_t)n_first;
    for (int is_late = 0; is_late <= (n_fuller > 0); is_late++) {
        for (int i = 0; i < n_inner; i++)
            starts[i + 2] =
                (uint16_t)(starts[i + 1] + n_left / n_inner + ((is_late ? n_inner - 1 - i : i) < n_fuller));
        add_if_level(l);
    }
}

/* The ways to put the layers into the slots: (layers + slots - 1) choose (slots - 1). */
static bool has_few_layouts(int layers, int n_slots)
{
    double count = 1;
    for (int i = 1; i < n_slots && count <= FEW_LAYOUTS; i++)
        count = count * (layers + i) / i;
    return count <= FEW_LAYOUTS;
}

/* The first pass finds how level the stages can be, and the second lists. The first slot has the embedding,
 * and holds the most micro-batches; the head can outweigh many layers. */
static void add_uneven_layouts(lister *l)
{
    enum { FIRST_NEAR = 2, LAST_ABOVE = 1 };
    const sp_stack *stack = &l->space->job->stack;
    const int mean = stack->layers / sp_slot_count(&l->frame);
    if (!sp_can_cut(stack->layers, l->slots.count))
        return;
    if (has_few_layouts(stack->layers, l->slots.count)) {
        add_every_layout(l, 1);
        return;
    }
    const int n_head_layers =
        (int)sp_min(ceil(l->unit_s[SP_HEAD] / l->unit_s[stack->main_unit]), mean) + stack->mtp_layers;
    l->least_s = INFINITY;
    l->most_s = -1;
    for (int pass = 0; pass < 2; pass++) {
        for (int n_first = (int)sp_max(mean - FIRST_NEAR, 0); n_first <= mean + FIRST_NEAR; n_first++)
            for (int n_last = (int)sp_max(mean - n_head_layers - 1, 0); n_last <= mean + LAST_ABOVE; n_last++)
                add_level_layouts(l, n_first, n_last);
        l->most_s = l->least_s + spare_layers * l->unit_s[stack->main_unit] * (1 - 1e-9);
    }
}

static bool takes(lister *l, sp_pp_layout kind)
{
    const sp_job *job = l->space->job;
    l->frame.pp_layout = kind;
    return sp_check_pipeline(job, job->framework, &l->frame) == SP_VALID;
}

/* `balanced` asks for the best layout, which is one of these. */
static void add_layouts(lister *l)
{
    const sp_job *job = l->space->job;
    const sp_values *kinds = &l->space->dims[SP_DIM_PP_LAYOUT];
    const bool is_piped = l->frame.pp > 1;
    const bool tries_uneven =
        is_piped && sp_values_have(kinds, SP_BALANCED_LAYOUT) && takes(l, SP_BALANCED_LAYOUT);
    if (is_piped && sp_values_have(kinds, SP_STATED_LAYOUT) && takes(l, SP_STATED_LAYOUT)) {
        sp_lay_out(job, &l->frame, &l->slots);
        add_layout(l, SP_STATED_LAYOUT);
    }
    if (!takes(l, SP_EVEN_LAYOUT) || (is_piped && !tries_uneven && !sp_values_have(kinds, SP_EVEN_LAYOUT)))
        return;
    sp_lay_out(job, &l->frame, &l->even);
    sp_copy_slots(&l->even, &l->slots);
    add_layout(l, SP_EVEN_LAYOUT);
    if (tries_uneven)
        add_uneven_layouts(l);
}

static void add_flights(lister *l)
{
    sp_pipes *pipes = l->pipes;
    const size_t count = (size_t)l->frame.pp * l->frame.pp_chunks;
    sp_flight *flights =
        sp_grow(pipes->flights, &pipes->flight_capacity, pipes->n_flights + count, sizeof *flights);
    l->has_room &= flights != NULL;
    if (!flights)
        return;
    pipes->flights = flights;
    const bool may_pair =
        sp_has_experts(l->space->job) && sp_values_have(&l->space->dims[SP_DIM_EP_OVERLAP], SP_BATCH_OVERLAP);
    sp_count_flights(&l->frame, may_pair, flights + pipes->n_flights);
    pipes->n_flights += count;
}

static void add_pipe(lister *l)
{
    sp_pipes *pipes = l->pipes;
    const size_t first_layout = pipes->n_layouts;
    if (!takes(l, SP_EVEN_LAYOUT) && !takes(l, SP_STATED_LAYOUT))
        return;
    l->first_flight = pipes->n_flights;
    l->mean = (sp_mean_stage){0};
    add_flights(l);
    if (l->has_room)
        add_layouts(l);
    if (pipes->n_layouts == first_layout)
        return;
    sp_pipe *grown = sp_grow(pipes->pipes, &pipes->pipe_capacity, pipes->n_pipes + 1, sizeof *grown);
    l->has_room &= grown != NULL;
    if (!grown)
        return;
    pipes->pipes = grown;
    sp_pipe *pipe = &grown[pipes->n_pipes++];
    *pipe = (sp_pipe){.schedule = l->frame.pp_schedule,
                      .pp_chunks = l->frame.pp_chunks,
                      .first_layout = first_layout,
                      .end_layout = pipes->n_layouts,
                      .first_flight = l->first_flight};
    l->has_room &= sp_sketch_mean(&l->mean, &pipes->sketches, &pipe->mean);
}

static void add_depth(lister *l, int pp)
{
    const sp_space *space = l->space;
    const sp_values *schedules = &space->dims[SP_DIM_PP_SCHEDULE];
    const int most_slots = sp_most_slots(space->job);
    l->frame = space->plain.frame;
    l->frame.pp = (uint16_t)pp;
    for (int i = 0; i < (pp > 1 ? schedules->count : 1); i++) {
        l->frame.pp_schedule = pp > 1 ? (sp_pp_schedule)schedules->items[i] : SP_1F1B;
        const int most_chunks = pp == 1 ? 1 : most_slots < 2 * pp ? 2 : most_slots / pp;
        for (int chunks = 1; chunks <= most_chunks; chunks++) {
            l->frame.pp_chunks = (uint16_t)chunks;
            if (sp_values_allow(&space->dims[SP_DIM_PP_CHUNKS], chunks))
                add_pipe(l);
        }
    }
}

bool sp_list_pipes(const sp_space *space, sp_pipes *pipes)
{
    lister l = {.space = space, .pipes = pipes, .has_room = true};
    pipes->layouts_enable = sp_has_limit(space->job, SP_LIMIT_DENSE_STAGE) ||
                            sp_has_limit(space->job, SP_LIMIT_SHORT_PAIRED_PIPELINE);
    sp_compute compute;
    sp_plan alone = space->plain;
    alone.frame.ep = (int)sp_max(space->job->stack.experts, 1);
    alone.option.graphs = SP_FULL_GRAPHS;
    sp_compute_of(space->job, &alone.frame, &alone.option, &compute);
    for (int unit = 0; unit < space->job->stack.n_units; unit++)
        l.unit_s[unit] = compute.units[unit].forward_s + compute.units[unit].backward_s;
    for (int pp = 1; pp <= SP_MAX_SLOTS && l.has_room; pp++) {
        const bool can_fill = pp <= sp_max(space->job->stack.layers + 2, SP_CUT_BITS) &&
                              sp_values_allow(&space->dims[SP_DIM_PP], pp);
        bool divides = false;
        for (int i = 0; can_fill && i < space->cards.count && !divides; i++)
            divides = space->cards.items[i] % pp == 0;
        pipes->of_depth[pp].first = pipes->n_pipes;
        if (divides)
            add_depth(&l, pp);
        pipes->of_depth[pp].end = pipes->n_pipes;
    }
    return l.has_room;
}

double sp_pipe_micro_batches(const sp_job *job, const sp_pipe *pipe, int micro_batch, sp_frame *frame)
{
    frame->pp_schedule = pipe->schedule;
    frame->pp_chunks = (uint16_t)pipe->pp_chunks;
    const double count = sp_micro_batches(job, frame, micro_batch);
    const sp_batch_rule rule = sp_batch_rule_of(frame);
    return count >= rule.least && (long long)count % rule.multiple == 0 ? count : 0;
}

void sp_pipes_free(sp_pipes *pipes)
{
    sp_free(pipes->pipes);
    sp_free(pipes->layouts);
    sp_free(pipes->sketches.busy);
    sp_free(pipes->sketches.full);
    sp_free(pipes->flights);
}
