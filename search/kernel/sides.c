#include "search/kernel/sides.h"

#include "model/mesh/groups.h"
#include "search/heap.h"

#include <string.h>

static int mode_index(sp_state_mode mode)
{
    return mode.reshard + 2 * mode.swap_optimizer + 4 * mode.accumulates;
}

static int count_degrees(const sp_sides *sides)
{
    return sides->region->degrees[SP_DENSE_SIDE].count + sides->region->degrees[SP_EXPERT_SIDE].count;
}

/* The rows of a side's first degree; those of the others follow. */
static double *ledgers_of(const sp_sides *sides, int mode, int side)
{
    const int before = side == SP_EXPERT_SIDE ? sides->region->degrees[SP_DENSE_SIDE].count : 0;
    return sides->ledgers + (ptrdiff_t)(mode * count_degrees(sides) + before) * sides->n_memory_rows;
}

static bool reserve(double **values, size_t *capacity, size_t needed)
{
    double *grown = sp_grow(*values, capacity, needed, sizeof *grown);
    if (grown)
        *values = grown;
    return grown != NULL;
}

bool sp_sides_start_region(sp_sides *sides, const sp_job *job, const sp_region *region)
{
    const int n_stages = region->stages.count;
    sides->job = job;
    sides->region = region;
    sides->n_moments = sp_moment_count(job);
    sides->n_hbm_rows = n_stages * sides->n_moments;
    sides->n_memory_rows = sides->n_hbm_rows + n_stages;
    sides->n_time_rows = SP_ROW_UPDATE + 2 * n_stages;
    sides->has_ledgers = 0;
    for (int side = 0; side < SP_N_SIDES; side++) {
        const sp_divisors *degrees = &region->degrees[side];
        memset(sides->has_seconds[side], 0, (size_t)degrees->count);
        for (int i = 0; i < degrees->count; i++)
            sides->buffer_bytes[side][i] =
                sp_side_buffer_bytes(job, &region->frame, (sp_side)side, degrees->values[i]);
    }
    const size_t rows = (size_t)SP_N_MODES * (size_t)sides->n_memory_rows;
    return reserve(&sides->ledgers, &sides->ledger_capacity, rows * (size_t)count_degrees(sides)) &&
           reserve(&sides->memory_tables, &sides->table_capacity, rows * SP_MAX_LANES);
}

void sp_sides_start_batch(sp_sides *sides, const sp_pair *pairs, int n_pairs)
{
    sides->pairs = pairs;
    sides->n_pairs = n_pairs;
    sides->width = (n_pairs + SP_LANE_BLOCK - 1) / SP_LANE_BLOCK * SP_LANE_BLOCK;
    sides->first[SP_DENSE_SIDE] = 0;
    sides->last[SP_DENSE_SIDE] = sides->region->degrees[SP_DENSE_SIDE].count - 1;
    sides->first[SP_EXPERT_SIDE] = pairs[n_pairs - 1].at[SP_EXPERT_SIDE];
    sides->last[SP_EXPERT_SIDE] = pairs[0].at[SP_EXPERT_SIDE];
    sides->has_envelope = 0;
    sides->has_memory_table = 0;
    memset(sides->lane_has_seconds, 0, (size_t)n_pairs);
    sides->least_buffer_bytes = 0;
    sides->most_buffer_bytes = 0;
    for (int side = 0; side < SP_N_SIDES; side++) {
        double least = INFINITY;
        double most = 0;
        for (int i = sides->first[side]; i <= sides->last[side]; i++) {
            least = sp_min(least, sides->buffer_bytes[side][i]);
            most = sp_max(most, sides->buffer_bytes[side][i]);
        }
        sides->least_buffer_bytes += least;
        sides->most_buffer_bytes += most;
    }
}

static void fill_ledgers(const sp_sides *sides, sp_side side, sp_state_mode mode)
{
    const sp_region *region = sides->region;
    double *rows = ledgers_of(sides, mode_index(mode), side);
    for (int i = 0; i < region->degrees[side].count; i++, rows += sides->n_memory_rows) {
        for (int stage = 0; stage < region->stages.count; stage++) {
            sp_ledger ledger = {0};
            sp_side_ledger(sides->job, &region->frame, &region->stages.items[stage], side,
                           region->degrees[side].values[i], mode, &ledger);
            sp_put_ledger(sides, stage, &ledger, rows);
        }
    }
}

static void fill_envelope(const sp_sides *sides, int mode, sp_envelope *envelope)
{
    const ptrdiff_t n_rows = sides->n_memory_rows;
    for (int row = 0; row < n_rows; row++) {
        envelope->least[row] = 0;
        envelope->most[row] = 0;
        for (int side = 0; side < SP_N_SIDES; side++) {
            const double *bytes = ledgers_of(sides, mode, side) + row;
            double least = INFINITY;
            double most = -INFINITY;
            for (int i = sides->first[side]; i <= sides->last[side]; i++) {
                least = sp_min(least, bytes[i * n_rows]);
                most = sp_max(most, bytes[i * n_rows]);
            }
            envelope->least[row] += least;
            envelope->most[row] += most;
        }
    }
}

const sp_envelope *sp_sides_envelope(sp_sides *sides, sp_state_mode mode)
{
    const int index = mode_index(mode);
    const unsigned bit = 1U << index;
    if (!(sides->has_ledgers & bit)) {
        fill_ledgers(sides, SP_DENSE_SIDE, mode);
        fill_ledgers(sides, SP_EXPERT_SIDE, mode);
        sides->has_ledgers |= bit;
    }
    if (!(sides->has_envelope & bit))
        fill_envelope(sides, index, &sides->envelopes[index]);
    sides->has_envelope |= bit;
    return &sides->envelopes[index];
}

/* Sums each pair's two values, which lie `stride` apart from degree to degree. */
static void fill_row(const sp_sides *sides, const double *dense, const double *expert, ptrdiff_t stride,
                     double *lanes)
{
    for (int i = 0; i < sides->n_pairs; i++) {
        const sp_pair pair = sides->pairs[i];
        lanes[i] = dense[pair.at[SP_DENSE_SIDE] * stride] + expert[pair.at[SP_EXPERT_SIDE] * stride];
    }
    for (int i = sides->n_pairs; i < sides->width; i++)
        lanes[i] = 0;
}

const double *sp_sides_memory_table(sp_sides *sides, sp_state_mode mode)
{
    const int index = mode_index(mode);
    const ptrdiff_t n_rows = sides->n_memory_rows;
    double *table = sides->memory_tables + index * n_rows * sides->width;
    if (sides->has_memory_table & 1U << index)
        return table;
    if (!sides->has_memory_table)
        fill_row(sides, sides->buffer_bytes[SP_DENSE_SIDE], sides->buffer_bytes[SP_EXPERT_SIDE], 1,
                 sides->buffer_lanes);
    sides->has_memory_table |= 1U << index;
    const double *dense = ledgers_of(sides, index, SP_DENSE_SIDE);
    const double *expert = ledgers_of(sides, index, SP_EXPERT_SIDE);
    for (ptrdiff_t row = 0; row < n_rows; row++)
        fill_row(sides, dense + row, expert + row, n_rows, table + row * sides->width);
    return table;
}

static void fill_seconds(sp_sides *sides, sp_side side, int at)
{
    const sp_region *region = sides->region;
    const int degree = region->degrees[side].values[at];
    double *rows = sides->seconds[side][at];
    sp_traffic traffic;
    sp_traffic_of(sides->job, &region->frame, side, degree, &traffic);
    for (int unit = 0; unit < SP_N_UNITS; unit++) {
        rows[SP_ROW_GATHER + unit] = traffic.gather_s[unit];
        rows[SP_ROW_SCATTER + unit] = traffic.scatter_s[unit];
        rows[SP_ROW_ALLREDUCE + unit] = traffic.allreduce_s[unit];
    }
    for (int stage = 0; stage < region->stages.count; stage++) {
        const sp_update update =
            sp_update_of(sides->job, &region->frame, &region->stages.items[stage], side, degree);
        rows[SP_ROW_UPDATE + 2 * stage] = update.update_s;
        /* Without a host link it is infinite, and then no valid plan swaps. */
        rows[SP_ROW_UPDATE + 2 * stage + 1] = isfinite(update.swap_s) ? update.swap_s : 0;
    }
    sides->has_seconds[side][at] = true;
}

static const double *seconds_of(sp_sides *sides, sp_pair pair, sp_side side)
{
    if (!sides->has_seconds[side][pair.at[side]])
        fill_seconds(sides, side, pair.at[side]);
    return sides->seconds[side][pair.at[side]];
}

const double *sp_sides_time_table(sp_sides *sides, const sp_lanes *lanes)
{
    for (int i = 0; i < sides->n_pairs; i++) {
        if (sides->lane_has_seconds[i] || lanes->live[i] == 0)
            continue;
        const double *dense = seconds_of(sides, sides->pairs[i], SP_DENSE_SIDE);
        const double *expert = seconds_of(sides, sides->pairs[i], SP_EXPERT_SIDE);
        for (int row = 0; row < sides->n_time_rows; row++)
            sides->time_table[row * sides->width + i] = dense[row] + expert[row];
        sides->lane_has_seconds[i] = true;
    }
    return sides->time_table;
}

void sp_sides_free(sp_sides *sides)
{
    sp_free(sides->ledgers);
    sp_free(sides->memory_tables);
}
