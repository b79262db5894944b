#include "search/shards.h"

#include "search/kernel/harvest.h"
#include "search/survey.h"

static bool read_count(const char **text, int *count)
{
    const char *start = *text;
    for (*count = 0; **text >= '0' && **text <= '9' && *count <= SP_MAX_SHARDS; (*text)++)
        *count = *count * 10 + (**text - '0');
    return *text != start;
}

sp_status sp_shard_of(const sp_inputs *in, int *shard, int *n_shards, sp_error *err)
{
    const char *text = sp_inputs_text(in, SP_SET_SHARD);
    const char *at = text;
    *shard = *n_shards = 0;
    if (*text == '\0')
        return SP_OK;
    if (read_count(&at, shard) && *at++ == '/' && read_count(&at, n_shards) && *at == '\0' &&
        *shard < *n_shards && *n_shards <= SP_MAX_SHARDS)
        return SP_OK;
    return SP_REFUSE(err, "shard: must be K/N, with K from 0 to N - 1 and N up to %d, got \"%.*s\"",
                     SP_MAX_SHARDS, SP_NUMBER_SIZE, text);
}

/* Shards add up as the threads of one sweep do. This harvest holds no rows, and so no heap. */
static sp_harvest harvest_of(const sp_job *job, const sp_sweep *sweep)
{
    sp_harvest harvest = {.job = job, .counts = sweep->counts, .most_valid_cards = sweep->most_valid_cards};
    if (sweep->has_closest) {
        sp_estimate closest;
        sp_estimate_plan(job, &sweep->closest, &closest);
        sp_harvest_near_miss(&harvest, &sweep->closest,
                             sp_excess_bytes(job, closest.values[SP_COL_MARGIN_GIB] * SP_GIB,
                                             closest.values[SP_COL_HOST_USED_GIB] * SP_GIB));
    }
    return harvest;
}

void sp_sweep_add_totals(const sp_job *job, sp_sweep *totals, const sp_sweep *part)
{
    sp_harvest sum = harvest_of(job, totals), added = harvest_of(job, part);
    sp_harvest_take(&sum, &added);
    totals->counts = sum.counts;
    totals->most_cards = part->most_cards;
    totals->most_valid_cards = sum.most_valid_cards;
    totals->has_closest = sum.has_closest && sum.counts.fitting == 0;
    totals->closest = sum.closest;
    sp_harvest_free(&sum);
    sp_harvest_free(&added);
}
