/* What the two sides of a region cost. Each figure is worked out when it is first needed, once for its
 * degree, and then laid out as lanes for a batch of pairs. */
#ifndef SP_SEARCH_KERNEL_SIDES_H
#define SP_SEARCH_KERNEL_SIDES_H

#include "search/kernel/lanes.h"
#include "search/space/region.h"

enum { SP_N_MODES = 8 }; /* values of sp_state_mode */

/* The least and the greatest that any pair of a batch has, row by row. */
typedef struct {
    double least[SP_MAX_MEMORY_ROWS], most[SP_MAX_MEMORY_ROWS];
} sp_envelope;

/* Starts as all zeros. Flags of modes are bit sets. */
typedef struct {
    const sp_job *job;
    const sp_region *region;
    int n_moments, n_hbm_rows, n_memory_rows, n_time_rows;

    /* For the region: a run of rows for each degree. */
    unsigned has_ledgers;
    double *ledgers;
    size_t ledger_capacity;
    double buffer_bytes[SP_N_SIDES][SP_MAX_DIVISORS];
    bool has_seconds[SP_N_SIDES][SP_MAX_DIVISORS];
    double seconds[SP_N_SIDES][SP_MAX_DIVISORS][SP_MAX_TIME_ROWS];

    /* For the batch. */
    const sp_pair *pairs;
    int n_pairs, width;
    int first[SP_N_SIDES], last[SP_N_SIDES]; /* its degrees lie between these */
    double least_buffer_bytes, most_buffer_bytes;
    unsigned has_envelope, has_memory_table;
    sp_envelope envelopes[SP_N_MODES];
    double *memory_tables;
    size_t table_capacity;
    double buffer_lanes[SP_MAX_LANES];
    bool lane_has_seconds[SP_MAX_LANES];
    double time_table[SP_MAX_TIME_ROWS * SP_MAX_LANES];
} sp_sides;

/* Returns false when out of memory. The region is borrowed until the next call. */
bool sp_sides_start_region(sp_sides *sides, const sp_job *job, const sp_region *region);

/* Takes up to SP_MAX_LANES of the region's pairs. */
void sp_sides_start_batch(sp_sides *sides, const sp_pair *pairs, int n_pairs);

/* Writes a stage's ledger into its rows of a memory column. */
SP_INLINE void sp_put_ledger(const sp_sides *sides, int stage, const sp_ledger *ledger, double *rows)
{
    for (int moment = 0; moment < sides->n_moments; moment++)
        rows[stage * sides->n_moments + moment] = ledger->bytes[moment];
    rows[sides->n_hbm_rows + stage] = ledger->host_bytes;
}

const sp_envelope *sp_sides_envelope(sp_sides *sides, sp_state_mode mode);

/* Also fills buffer_lanes. The mode's envelope comes first. */
const double *sp_sides_memory_table(sp_sides *sides, sp_state_mode mode);

/* Right for the live lanes; the others hold finite leftovers. */
const double *sp_sides_time_table(sp_sides *sides, const sp_lanes *lanes);

void sp_sides_free(sp_sides *sides);

#endif
