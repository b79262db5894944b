#include "model/time/path.h"

#include "model/base/units.h"

#include <assert.h>

enum { MAX_MICRO_BATCHES = SP_PATH_ROUNDS * SP_MAX_PATH_CHUNKS };

/* The stages' lists, one after the other. A micro-batch takes its forwards and then its backwards in turn,
 * and `hops` says which of those each pass is. */
typedef struct {
    const sp_pipeline *pipeline;
    int stage, n_slots, n_passes;
    sp_path_pass passes[SP_MAX_PATH_PASSES];
    uint16_t hops[SP_MAX_PATH_PASSES];
} stage_lists;

static void add_action(const sp_action *action, void *context)
{
    stage_lists *lists = context;
    for (int i = 0; i < action->n_passes; i++) {
        const int at = lists->n_passes++;
        if (at >= SP_MAX_PATH_PASSES)
            continue;
        const sp_chunk_pass *pass = &action->passes[i];
        const int form = action->n_passes == 1 ? (int)pass->kind : SP_PAIRED_FORWARD + i;
        const int chunk = lists->stage * lists->pipeline->pp_chunks + pass->chunk;
        lists->passes[at] = (sp_path_pass){(uint16_t)lists->stage, (uint16_t)pass->micro_batch,
                                           (uint16_t)(chunk * SP_N_PASS_FORMS + form), (uint8_t)form};
        lists->hops[at] =
            (uint16_t)(pass->kind == SP_FORWARD_PASS ? pass->slot : 2 * lists->n_slots - 1 - pass->slot);
    }
}

/* Moves the action at `at` to the order if its inputs are there. Returns how many passes that was. */
static int take_action(const stage_lists *lists, int at, uint16_t *next_hops, sp_pass_order *order)
{
    const sp_path_pass *passes = &lists->passes[at];
    const int count = passes->form == SP_PAIRED_FORWARD ? 2 : 1;
    const int n_waiting = passes->form == SP_WEIGHT_PASS ? 0 : count;
    for (int i = 0; i < n_waiting; i++)
        if (next_hops[passes[i].micro_batch] != lists->hops[at + i])
            return 0;
    for (int i = 0; i < count; i++) {
        next_hops[passes[i].micro_batch] += i < n_waiting;
        order->passes[order->n_passes++] = passes[i];
    }
    return count;
}

static void merge_lists(const sp_pipeline *pipeline, sp_pass_order *order)
{
    stage_lists lists;
    int at[SP_MAX_PATH_CHUNKS], end[SP_MAX_PATH_CHUNKS];
    lists.pipeline = pipeline;
    lists.n_slots = sp_pipeline_slots(pipeline);
    lists.n_passes = 0;
    for (int stage = 0; stage < pipeline->pp; stage++) {
        at[stage] = lists.n_passes;
        lists.stage = stage;
        sp_visit_actions(pipeline, stage, add_action, &lists);
        end[stage] = lists.n_passes;
        if (lists.n_passes > SP_MAX_PATH_PASSES)
            return;
    }
    uint16_t next_hops[MAX_MICRO_BATCHES] = {0};
    for (int n_before = -1; order->n_passes > n_before;) {
        n_before = order->n_passes;
        for (int stage = 0; stage < pipeline->pp; stage++)
            at[stage] += at[stage] < end[stage] ? take_action(&lists, at[stage], next_hops, order) : 0;
    }
    assert(order->n_passes == lists.n_passes);
}

static sp_pipeline shortened(const sp_pipeline *pipeline)
{
    sp_pipeline wanted = *pipeline;
    if (wanted.n_micro_batches > SP_PATH_ROUNDS * wanted.pp)
        wanted.n_micro_batches = SP_PATH_ROUNDS * wanted.pp;
    return wanted;
}

bool sp_order_suits(const sp_pass_order *order, const sp_pipeline *pipeline)
{
    const sp_pipeline wanted = shortened(pipeline), *has = &order->pipeline;
    return has->schedule == wanted.schedule && has->pp == wanted.pp && has->pp_chunks == wanted.pp_chunks &&
           has->n_micro_batches == wanted.n_micro_batches && has->is_combined == wanted.is_combined;
}

void sp_order_passes(const sp_pipeline *pipeline, sp_pass_order *order)
{
    if (sp_order_suits(order, pipeline))
        return;
    const sp_pipeline wanted = shortened(pipeline);
    order->pipeline = wanted;
    order->n_passes = 0;
    if (wanted.pp * wanted.pp_chunks <= SP_MAX_PATH_CHUNKS && sp_can_schedule(&wanted))
        merge_lists(&wanted, order);
}

sp_path sp_longest_path(const sp_pass_order *order, const sp_pass_cost *costs)
{
    const sp_pipeline *pipeline = &order->pipeline;
    double free_s[SP_MAX_PATH_CHUNKS], ready_s[MAX_MICRO_BATCHES];
    for (int stage = 0; stage < pipeline->pp; stage++)
        free_s[stage] = 0;
    for (int i = 0; i < pipeline->n_micro_batches; i++)
        ready_s[i] = 0;
    for (const sp_path_pass *pass = order->passes; pass < order->passes + order->n_passes; pass++) {
        const sp_pass_cost cost = costs[pass->cost];
        double *clock_s = &free_s[pass->stage], *own_s = &ready_s[pass->micro_batch];
        if (pass->form == SP_WEIGHT_PASS) {
            *clock_s += cost.busy_s;
            continue;
        }
        double end_s = sp_max(*clock_s, *own_s);
        if (pass->form == SP_PAIRED_FORWARD) {
            pass++;
            end_s = sp_max(end_s, ready_s[pass->micro_batch]) + costs[pass->cost].busy_s;
            ready_s[pass->micro_batch] = end_s + cost.busy_s + costs[pass->cost].transit_s;
        }
        *clock_s = end_s += cost.busy_s;
        *own_s = end_s + cost.transit_s;
    }
    sp_path path = {0};
    for (int stage = 0; stage < pipeline->pp; stage++)
        path.span_s = sp_max(path.span_s, free_s[stage]);
    /* Where copies of the slots share the micro-batches, the first copy has its share of each round. */
    const int share = sp_pipeline_slots(pipeline) / pipeline->pp_chunks;
    if (pipeline->n_micro_batches == SP_PATH_ROUNDS * pipeline->pp)
        path.period_s = (ready_s[2 * share - 1] - ready_s[share - 1]) / pipeline->pp;
    return path;
}
