#include "search/optimize/permits.h"

#include "model/mesh/rules.h"
#include "model/trainers/limits.h"
#include "search/heap.h"

/* A row is for a schedule or for none, for ep above 1 or not, and for a choice of the options below. After
 * those come two that join the choices which do not pair, and those which do. */
enum { N_PIPES = SP_DUALPIPE + 2, N_OVERLAPS = SP_BATCH_OVERLAP + 1, N_GRAPHS = SP_FULL_GRAPHS + 1 };
enum { N_CHOICES = (SP_HYBRIDEP + 1) * N_OVERLAPS * N_GRAPHS, N_ROWS = N_PIPES * 2 * (N_CHOICES + 2) };

static size_t row_of(const sp_plan *plan, bool is_node)
{
    const sp_option *option = &plan->option;
    const bool has_ep = plan->frame.ep > 1;
    const int pipe = plan->frame.pp > 1 ? 1 + plan->frame.pp_schedule : 0;
    const int links = has_ep ? option->dispatcher * N_OVERLAPS + option->ep_overlap : 0;
    const int choice = is_node ? links * N_GRAPHS + option->graphs
                               : N_CHOICES + (has_ep && option->ep_overlap == SP_BATCH_OVERLAP);
    return (size_t)(pipe * 2 + has_ep) * (N_CHOICES + 2) + (size_t)choice;
}

const uint8_t *sp_permits_of(const sp_permits *permits, const sp_plan *plan, bool is_node)
{
    return permits->rows + row_of(plan, is_node) * permits->row_size;
}

typedef struct {
    const sp_space *space;
    const sp_loads *loads;
    sp_permits *permits;
    /* What the plan in hand leaves for a load to break. */
    int n_limits;
    sp_limit limits[SP_MAX_LIMITS];
    sp_features lacking;
} lister;

static unsigned permits_with_swaps(const lister *l, sp_plan plan, bool is_counted)
{
    const sp_job *job = l->space->job;
    const sp_values *swaps = &l->space->dims[SP_DIM_SWAP_ACTIVATION];
    unsigned bits = 0;
    for (int i = 0; i < swaps->count; i++) {
        plan.option.swap_activation = swaps->items[i];
        bool is_taken = !sp_lacks_host_link(job, &plan.option) && !(sp_plan_features(&plan) & l->lacking);
        for (int k = 0; is_taken && k < l->n_limits; k++)
            is_taken = !sp_breaks_limit(job, l->limits[k], &plan.frame, &plan.option);
        bits |= is_taken ? sp_permit_of(is_counted, swaps->items[i]) : 0;
    }
    return bits;
}

/* The counts of layers are those that the most limits take. */
static unsigned permits_of_load(const lister *l, sp_plan plan, const sp_repeat *repeat, unsigned offloaded)
{
    sp_option *option = &plan.option;
    option->recompute = repeat->is_selective ? SP_RECOMPUTE_SELECTIVE : SP_RECOMPUTE_NONE;
    option->recompute_modules = repeat->modules;
    option->offload_modules = (uint16_t)offloaded;
    option->offload_layers = offloaded == SP_ALL_MODULES ? 1 : SP_ALL;
    const unsigned bits = repeat->goes_alone ? permits_with_swaps(l, plan, false) : 0;
    option->recompute = SP_RECOMPUTE_FULL;
    option->recompute_layers = plan.frame.pp_chunks;
    return bits | (repeat->goes_with_full ? permits_with_swaps(l, plan, true) : 0);
}

/* Of the limits on loads, only PADDED_PATTERN reads the layout. */
static void fill_row(lister *l, sp_plan plan)
{
    const sp_job *job = l->space->job;
    const sp_loads *loads = l->loads;
    l->lacking = ~(sp_allowed_features(job, job->framework) | sp_plan_features(&plan));
    l->n_limits = 0;
    for (int i = 0; i < job->n_limits; i++)
        if (job->limits[i] != SP_LIMIT_PADDED_PATTERN &&
            !sp_breaks_limit(job, job->limits[i], &plan.frame, &plan.option))
            l->limits[l->n_limits++] = job->limits[i];
    uint8_t *row = l->permits->rows + row_of(&plan, true) * l->permits->row_size;
    uint8_t *joined = l->permits->rows + row_of(&plan, false) * l->permits->row_size;
    for (const sp_repeat *repeat = loads->repeats; repeat < loads->repeats + loads->n_repeats; repeat++)
        for (size_t i = repeat->first_offload; i < repeat->end_offload; i++)
            joined[i] |= row[i] = (uint8_t)permits_of_load(l, plan, repeat, loads->offloads[i]);
    plan.option.recompute = SP_RECOMPUTE_FULL;
    plan.option.recompute_layers = SP_ALL;
    if (loads->recomputes)
        joined[loads->n_offloads] |= row[loads->n_offloads] = (uint8_t)permits_with_swaps(l, plan, false);
}

static void fill_rows(lister *l, size_t at, sp_plan plan)
{
    static const sp_dim dims[] = {SP_DIM_PP_SCHEDULE, SP_DIM_DISPATCHER, SP_DIM_EP_OVERLAP, SP_DIM_GRAPHS};
    if (at == SP_COUNT_OF(dims)) {
        fill_row(l, plan);
        return;
    }
    const sp_values *values = &l->space->dims[dims[at]];
    const bool matters = sp_dim_matters(&plan, dims[at]);
    for (int i = 0; i < (matters ? values->count : 1); i++) {
        if (matters)
            sp_set_dim(&plan, dims[at], values->items[i]);
        fill_rows(l, at + 1, plan);
    }
}

/* No limit on a load is mended by tp, cp or a mode, so those stay as usual. */
bool sp_list_permits(const sp_space *space, const sp_loads *loads, sp_permits *permits)
{
    permits->row_size = loads->n_offloads + 1;
    permits->rows = sp_alloc(N_ROWS, permits->row_size);
    if (!permits->rows)
        return false;
    lister l = {.space = space, .loads = loads, .permits = permits};
    sp_plan plan = space->plain;
    plan.option.reshard = false;
    for (uint16_t pp = 1; pp <= 2; pp++) {
        for (plan.frame.ep = 1; plan.frame.ep <= 1 + sp_has_experts(space->job); plan.frame.ep++) {
            plan.frame.pp = plan.frame.pp_chunks = pp;
            plan.frame.cards = pp * plan.frame.ep;
            fill_rows(&l, 0, plan);
        }
    }
    return true;
}
