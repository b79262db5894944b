#include "search/kernel/sides.h"

#include "model/mesh/groups.h"
#include "search/heap.h"

#include <string.h>

static bool can_share(const sp_frame *a, const sp_frame *b)
{
    return a->cards == b->cards && a->tp == b->tp && a->pp == b->pp && a->pp_chunks == b->pp_chunks &&
           a->zero1 == b->zero1;
}

static bool start_afresh(sp_sides *sides, const sp_job *job, const sp_region *region)
{
    const int n_stages = region->stages.count;
    sides->job = job;
    sides->frame = region->frame;
    sides->n_moments = sp_moment_count(job);
    sides->n_hbm_rows = n_stages * sides->n_moments;
    sides->n_memory_rows = sides->n_hbm_rows + n_stages;
    sides->n_time_rows = SP_ROW_UPDATE + 2 * n_stages;
    sides->count = 0;
    memset(sides->slots, 0, sizeof sides->slots);
    const size_t needed = (size_t)SP_CACHED_SIDES * SP_N_MODES * (size_t)sides->n_memory_rows;
    double *ledgers = sp_grow(sides->ledgers, &sides->ledger_capacity, needed, sizeof *ledgers);
    if (ledgers)
        sides->ledgers = ledgers;
    return ledgers != NULL;
}

static sp_side_cost *find_cost(sp_sides *sides, sp_side side, int ep, int degree)
{
    const uint32_t hash = ((uint32_t)degree * 0x9E3779B9 + (uint32_t)(2 * ep) + side) * 0x85EBCA6B;
    uint32_t slot = hash >> (32 - SP_SIDE_SLOT_BITS);
    for (; sides->slots[slot] != 0; slot = (slot + 1) % SP_COUNT_OF(sides->slots)) {
        sp_side_cost *cost = &sides->costs[sides->slots[slot] - 1];
        if (cost->degree == degree && cost->ep == ep && cost->side == side)
            return cost;
    }
    sp_side_cost *cost = &sides->costs[sides->count];
    cost->side = side;
    cost->ep = ep;
    cost->degree = degree;
    cost->buffer_bytes = sp_side_buffer_bytes(sides->job, &sides->region->frame, side, degree);
    cost->has_ledgers = 0;
    cost->ledgers = sides->ledgers + (ptrdiff_t)sides->count * SP_N_MODES * sides->n_memory_rows;
    cost->has_seconds = false;
    sides->slots[slot] = (uint16_t)++sides->count;
    return cost;
}

bool sp_sides_start_region(sp_sides *sides, const sp_job *job, const sp_region *region)
{
    sides->region = region;
    const bool is_full = sides->count > SP_CACHED_SIDES - SP_N_SIDES * SP_MAX_DIVISORS;
    if ((is_full || !can_share(&sides->frame, &region->frame)) && !start_afresh(sides, job, region))
        return false;
    for (sp_side side = SP_DENSE_SIDE; side < SP_N_SIDES; side++) {
        const int ep = side == SP_DENSE_SIDE && job->accounting == SP_SHEET ? 1 : region->frame.ep;
        for (int i = 0; i < region->degrees[side].count; i++)
            sides->of_degree[side][i] = find_cost(sides, side, ep, region->degrees[side].values[i]);
    }
    return true;
}

void sp_fill_side_ledgers(const sp_sides *sides, sp_side_cost *cost, int mode)
{
    const sp_region *region = sides->region;
    const sp_state_mode state = sp_mode_at(mode);
    for (int stage = 0; stage < region->stages.count; stage++) {
        sp_ledger ledger;
        sp_clear_ledger(&ledger);
        sp_side_ledger(sides->job, &region->frame, &region->stages.items[stage], cost->side, cost->degree,
                       state, &ledger);
        sp_put_ledger(sides, stage, &ledger, cost->ledgers + (ptrdiff_t)mode * sides->n_memory_rows);
    }
    cost->has_ledgers |= 1U << mode;
}

void sp_fill_side_seconds(const sp_sides *sides, sp_side_cost *cost)
{
    const sp_region *region = sides->region;
    double *rows = cost->seconds;
    sp_traffic traffic;
    sp_traffic_of(sides->job, &region->frame, cost->side, cost->degree, &traffic);
    for (int unit = 0; unit < SP_N_UNITS; unit++) {
        rows[SP_ROW_GATHER + unit] = traffic.gather_s[unit];
        rows[SP_ROW_SCATTER + unit] = traffic.scatter_s[unit];
        rows[SP_ROW_ALLREDUCE + unit] = traffic.allreduce_s[unit];
    }
    for (int stage = 0; stage < region->stages.count; stage++) {
        const sp_update update =
            sp_update_of(sides->job, &region->frame, &region->stages.items[stage], cost->side, cost->degree);
        rows[SP_ROW_UPDATE + 2 * stage] = update.update_s;
        rows[SP_ROW_UPDATE + 2 * stage + 1] = update.swap_s;
    }
    cost->has_seconds = true;
}

void sp_sides_free(sp_sides *sides)
{
    sp_free(sides->ledgers);
}
