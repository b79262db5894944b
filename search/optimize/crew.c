/* Leads are followed in waves, the best first. Every lead of a wave sees the podium as the wave found it, so
 * all that is done, and not only what is found, is the same on any number of threads. */
#include "search/optimize/crew.h"

#include "search/heap.h"
#include "search/optimize/descent.h"
#include "search/optimize/node.h"
#include "search/optimize/plain.h"
#include "search/optimize/splits.h"
#include "search/threads.h"

#include <stdatomic.h>

/* In steps of about a microsecond. A wave's leads are weighed by how long each kind takes. */
static const uint64_t most_steps = 30000000, most_glancing_steps = 100000;
enum { WAVE_WEIGHT = 512, WAVE_LEADS = WAVE_WEIGHT };
static const int lead_weights[] = {[SP_LEAD_SPLIT] = 1,  [SP_LEAD_COMPUTED] = 2, [SP_LEAD_LINKED] = 2,
                                   [SP_LEAD_PLACED] = 1, [SP_LEAD_SHARDED] = 8,  [SP_LEAD_NODE] = 16};

/* Each wave starts with the best nodes, however far behind, since only a node gives plans to bound by. */
enum { EAGER_NODES = 2 };

typedef struct crew crew;

typedef struct {
    crew *crew;
    sp_scout scout;
    sp_podium found;
    sp_bounder bounder;
    sp_node_solver solver;
} worker;

struct crew {
    sp_quest *quest;
    const sp_sweep_control *control;
    sp_quest_result *result;
    sp_leads heaps[2]; /* the other leads, and the nodes */
    sp_lead wave[WAVE_LEADS];
    int n_wave;
    atomic_int next;
    uint64_t n_steps;
    int n_workers;
    worker **workers;
};

static bool is_ahead(const sp_lead *a, const sp_lead *b)
{
    if (a->merit != b->merit)
        return a->merit > b->merit;
    const int order = sp_plan_compare(&a->plan, &b->plan);
    return order != 0 ? order < 0 : a->plan.frame.zero1 > b->plan.frame.zero1;
}

/* Returns false when out of memory. */
static bool push(sp_leads *heap, const sp_lead *lead)
{
    sp_lead *items = sp_grow(heap->items, &heap->capacity, heap->count + 1, sizeof *items);
    if (!items)
        return false;
    heap->items = items;
    size_t at = heap->count++;
    for (; at > 0 && is_ahead(lead, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = *lead;
    return true;
}

static sp_lead pop(sp_leads *heap)
{
    const sp_lead first = heap->items[0], last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && is_ahead(&heap->items[child + 1], &heap->items[child]);
        if (!is_ahead(&heap->items[child], &last))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return first;
}

static double floor_of(const crew *all, const sp_lead *lead, int n_mechanisms)
{
    return sp_podium_floor(&all->result->podium, all->quest->job, lead->plan.frame.cards, n_mechanisms, 0);
}

static void follow(worker *self, const sp_lead *lead)
{
    if (lead->step >= SP_LEAD_PLACED && !sp_take_placed(&self->bounder, lead))
        self->scout.out_of_memory = true;
    else if (lead->step == SP_LEAD_NODE)
        sp_solve_node(&self->solver, &lead->plan);
    else
        sp_descend(&self->bounder, lead);
}

static void *work(void *item)
{
    worker *self = item;
    crew *all = self->crew;
    sp_scout *scout = &self->scout;
    scout->podium = all->result->podium;
    for (int at = all->next++; at < all->n_wave; at = all->next++) {
        follow(self, &all->wave[at]);
        scout->n_steps += 2;
        if (!scout->has_won)
            continue;
        sp_podium_take(&self->found, &scout->podium);
        scout->podium = all->result->podium;
        scout->has_won = false;
    }
    return NULL;
}

static sp_status gather(crew *all, sp_error *err)
{
    for (int i = 0; i < all->n_workers; i++) {
        sp_scout *scout = &all->workers[i]->scout;
        for (size_t k = 0; k < scout->leads.count; k++)
            scout->out_of_memory |=
                !push(&all->heaps[scout->leads.items[k].step == SP_LEAD_NODE], &scout->leads.items[k]);
        if (scout->out_of_memory)
            return SP_OUT_OF_MEMORY(err);
        sp_podium_take(&all->result->podium, &all->workers[i]->found);
        all->result->n_timed += scout->n_timed;
        all->result->n_covered += scout->n_covered;
        scout->n_covered = 0;
        all->n_steps += scout->n_steps;
        scout->leads.count = scout->n_timed = scout->n_steps = 0;
    }
    return SP_OK;
}

/* Leaves out a lead that the podium has overtaken, and all of its heap once the best of them is. Returns its
 * weight in the wave. */
static int take_lead(crew *all, sp_leads *heap)
{
    const sp_lead lead = pop(heap);
    if (lead.merit < floor_of(all, &lead, 0))
        heap->count = 0;
    if (lead.merit < floor_of(all, &lead, sp_count_mechanisms(&lead.plan)))
        return 0;
    all->wave[all->n_wave++] = lead;
    return lead_weights[lead.step];
}

static void fill_wave(crew *all)
{
    sp_leads *others = &all->heaps[0], *nodes = &all->heaps[1];
    all->n_wave = 0;
    all->next = 0;
    if (all->quest->takes_any && all->result->podium.by_margin[SP_ANY_FIT].merit > 0)
        others->count = nodes->count = 0;
    for (int weight = 0; weight < WAVE_WEIGHT && others->count + nodes->count > 0;) {
        const bool is_node = nodes->count > 0 && (all->n_wave < EAGER_NODES || others->count == 0 ||
                                                  is_ahead(&nodes->items[0], &others->items[0]));
        weight += take_lead(all, is_node ? nodes : others);
    }
}

/* How near the podium is to the best lead. */
static double done_frac(const crew *all)
{
    const sp_lead *best = &all->wave[0];
    for (int i = 1; i < all->n_wave; i++)
        best = all->wave[i].merit > best->merit ? &all->wave[i] : best;
    return sp_min(floor_of(all, best, 0) / best->merit, 1);
}

static sp_status search_counts(crew *all, const int *cards, int n_cards, sp_error *err)
{
    const sp_sweep_control *control = all->control;
    all->quest->cards = cards;
    all->quest->n_cards = n_cards;
    sp_list_splits(&all->workers[0]->scout);
    SP_TRY(gather(all, err));
    for (fill_wave(all); all->n_wave > 0; fill_wave(all)) {
        if (all->n_steps > (control->glances ? most_glancing_steps : most_steps)) {
            all->result->is_unproven = true;
            all->heaps[0].count = all->heaps[1].count = 0;
            break;
        }
        if (control->progress && !control->progress(control->context, done_frac(all)))
            return SP_FAIL(err, SP_STOPPED, "the sweep was stopped");
        sp_run_on_threads(work, (void *const *)all->workers,
                          all->n_wave < all->n_workers ? all->n_wave : all->n_workers);
        SP_TRY(gather(all, err));
    }
    return SP_OK;
}

/* The count that is likeliest to have the best plan: large, and with many factors of two. */
static int likeliest_count(const sp_values *cards)
{
    int best = cards->count - 1;
    for (int i = best; i >= 0 && cards->items[i] >= 0.7 * cards->items[cards->count - 1]; i--)
        best =
            __builtin_ctz((unsigned)cards->items[i]) > __builtin_ctz((unsigned)cards->items[best]) ? i : best;
    return best;
}

/* One count goes first, so that the others' leads are bounded by a good plan before they pile up. */
static sp_status search(crew *all, sp_error *err)
{
    const sp_values *cards = &all->quest->space->cards;
    const sp_podium *podium = &all->result->podium;
    if (podium->aim.wants_fewest_cards) {
        for (int i = 0;
             i < cards->count && podium->by_margin[SP_NOT_TIGHT].merit == 0 && !all->result->is_unproven; i++)
            SP_TRY(search_counts(all, &cards->items[i], 1, err));
        return SP_OK;
    }
    const int first = likeliest_count(cards);
    SP_TRY(search_counts(all, &cards->items[first], 1, err));
    SP_TRY(search_counts(all, &cards->items[first + 1], cards->count - first - 1, err));
    return search_counts(all, cards->items, first, err);
}

static bool hire(crew *all)
{
    all->workers = sp_alloc((size_t)all->control->n_threads, sizeof(worker *));
    while (all->workers && all->n_workers < all->control->n_threads) {
        worker *self = sp_alloc(1, sizeof *self);
        if (!self)
            return false;
        all->workers[all->n_workers++] = self;
        self->crew = all;
        self->scout.quest = all->quest;
        self->scout.podium = self->found = all->result->podium;
        if (!sp_bounder_init(&self->scout, &self->bounder) ||
            !sp_node_solver_init(&self->bounder, &self->solver))
            return false;
    }
    return all->workers != NULL;
}

static void dismiss(crew *all)
{
    for (int i = 0; i < all->n_workers; i++) {
        sp_node_solver_free(&all->workers[i]->solver);
        sp_bounder_free(&all->workers[i]->bounder);
        sp_free_thrifts(&all->workers[i]->scout);
        sp_free(all->workers[i]->scout.leads.items);
        sp_free(all->workers[i]);
    }
    sp_free(all->workers);
    sp_free(all->heaps[0].items);
    sp_free(all->heaps[1].items);
    sp_free(all);
}

static sp_status search_with_bounds(sp_quest *quest, const sp_sweep_control *control, sp_quest_result *result,
                                    sp_error *err)
{
    crew *all = sp_alloc(1, sizeof *all);
    if (!all)
        return SP_OUT_OF_MEMORY(err);
    all->quest = quest;
    all->control = control;
    all->result = result;
    sp_set_margins(quest);
    const bool has_room = sp_list_permits(quest->space, &quest->loads, &quest->permits) && hire(all);
    const sp_status status = has_room ? search(all, err) : SP_OUT_OF_MEMORY(err);
    dismiss(all);
    sp_free(quest->permits.rows);
    return status;
}

sp_status sp_run_quest(sp_quest *quest, bool is_plain, const sp_sweep_control *control,
                       sp_quest_result *result, sp_error *err)
{
    sp_slots slots;
    sp_lay_out(quest->job, &quest->space->plain.frame, &slots);
    sp_stage_at(quest->job, &quest->space->plain.frame, &slots, 0, &quest->whole);
    sp_status status = SP_OK;
    if (!sp_list_pipes(quest->space, &quest->pipes) || !sp_list_loads(quest->space, &quest->loads))
        status = SP_OUT_OF_MEMORY(err);
    else if (is_plain)
        status = sp_try_every_plan(quest, control, &result->podium, &result->n_timed, err);
    else
        status = search_with_bounds(quest, control, result, err);
    sp_pipes_free(&quest->pipes);
    sp_loads_free(&quest->loads);
    return status;
}
