#include "search/space/space.h"

#include "search/heap.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SHAPES = 1 << 17 };

static const sp_setting_id dim_settings[SP_N_DIMS] = {
    [SP_DIM_TP] = SP_SET_TP,
    [SP_DIM_PP] = SP_SET_PP,
    [SP_DIM_PP_CHUNKS] = SP_SET_PP_CHUNKS,
    [SP_DIM_CP] = SP_SET_CP,
    [SP_DIM_EP] = SP_SET_EP,
    [SP_DIM_FSDP] = SP_SET_FSDP,
    [SP_DIM_EFSDP] = SP_SET_EFSDP,
    [SP_DIM_MICRO_BATCH] = SP_SET_MICRO_BATCH,
    [SP_DIM_LOSS_CHUNKS] = SP_SET_LOSS_CHUNKS,
    [SP_DIM_CP_STYLE] = SP_SET_CP_STYLE,
    [SP_DIM_DISPATCHER] = SP_SET_DISPATCHER,
    [SP_DIM_RECOMPUTE] = SP_SET_RECOMPUTE,
    [SP_DIM_RECOMPUTE_LAYERS] = SP_SET_RECOMPUTE_LAYERS,
    [SP_DIM_RESHARD] = SP_SET_RESHARD,
    [SP_DIM_SWAP_OPTIMIZER] = SP_SET_SWAP_OPTIMIZER,
    [SP_DIM_SWAP_ACTIVATION] = SP_SET_SWAP_ACTIVATION,
};

static int compare_ints(const void *a, const void *b)
{
    const int left = *(const int *)a;
    const int right = *(const int *)b;
    return (left > right) - (left < right);
}

int sp_sort_distinct(int *items, int count)
{
    qsort(items, (size_t)count, sizeof *items, compare_ints);
    int distinct = 0;
    for (int i = 0; i < count; i++)
        if (i == 0 || items[i] != items[distinct - 1])
            items[distinct++] = items[i];
    return distinct;
}

bool sp_values_allow(const sp_values *values, int value)
{
    return values->open || (values->count > 0 && bsearch(&value, values->items, (size_t)values->count,
                                                         sizeof value, compare_ints));
}

/* The least value of a span that is at least `from`, or one past its end. A range takes multiples of `step`
 * and, below it, the divisors of `node_size` if that is not 0. */
static long long next_in_span(sp_span span, long long from, int step, int node_size)
{
    long long value = from > (long long)span.first ? from : (long long)span.first;
    if (!span.is_range)
        return value;
    assert(step > 0 && (node_size == 0 || value > 0));
    while (value < node_size && node_size % value != 0)
        value++;
    return value < node_size ? value : (value + step - 1) / step * step;
}

/* Lists the union of the spans, up to `most`. */
static bool expand(const sp_span *spans, int n_spans, int step, int node_size, int most, sp_values *values)
{
    size_t capacity = 0;
    for (long long from = 0; from <= most;) {
        const sp_span *leading = NULL;
        long long value = most + 1LL;
        for (int i = 0; i < n_spans; i++) {
            const long long next = next_in_span(spans[i], from, step, node_size);
            if (next <= (long long)spans[i].last && next < value) {
                leading = &spans[i];
                value = next;
            }
        }
        if (!leading)
            break;
        int *items = sp_grow(values->items, &capacity, (size_t)values->count + 1, sizeof *items);
        if (!items)
            return false;
        values->items = items;
        items[values->count++] = (int)value;
        from = value + 1;
    }
    return true;
}

bool sp_list_counts(const sp_space *space, const sp_span *spans, int n_spans, int most, sp_values *counts)
{
    const int node_size = space->job->cluster.node_size;
    const int step = space->cards_step;
    return expand(spans, n_spans, step, step == node_size ? node_size : 0, most, counts);
}

static sp_status list_cards(const sp_inputs *in, sp_space *space, sp_error *err)
{
    const bool has_most = sp_inputs_has(in, SP_SET_MAX_CARDS);
    const int most = has_most ? (int)sp_inputs_number(in, SP_SET_MAX_CARDS) : SP_MAX_CARDS;
    const sp_span up_to_most = {1, most, true};
    int n_spans = 0;
    const sp_span *spans = sp_inputs_spans(in, SP_SET_CARDS, &n_spans);
    if (n_spans == 0 && !has_most)
        return SP_REFUSE(err, "cards: is missing; give cards or max_cards");
    if (n_spans == 0) {
        spans = &up_to_most;
        n_spans = 1;
    }
    if (!sp_list_counts(space, spans, n_spans, most, &space->cards))
        return SP_OUT_OF_MEMORY(err);
    if (space->cards.count > 0)
        return SP_OK;
    if (spans != &up_to_most && spans[0].first > most)
        return SP_REFUSE(err, "cards: %g is more than max_cards, %d", spans[0].first, most);
    return SP_REFUSE(err, "cards: %g..%g holds no multiple of %d; widen it or set cards_step", spans[0].first,
                     sp_min(spans[0].last, most), space->cards_step);
}

static bool list_these(const int *items, int count, sp_values *values)
{
    values->items = sp_alloc((size_t)count, sizeof *items);
    if (!values->items)
        return false;
    memcpy(values->items, items, (size_t)count * sizeof *items);
    values->count = count;
    return true;
}

/* What an axis that is not given, or auto, tries. Degrees and counts of layers depend on the frame. */
static bool list_open_values(const sp_job *job, sp_dim dim, bool is_auto, sp_values *values)
{
    static const int micro_batches[] = {1, 2, 4, 8, 16};
    static const int first_three[] = {0, 1, 2};
    static const int sheet_recomputes[] = {SP_RECOMPUTE_NONE, SP_RECOMPUTE_FULL};
    const bool phases = job->accounting == SP_PHASES;
    switch (dim) {
    case SP_DIM_MICRO_BATCH:
        return list_these(micro_batches, phases || is_auto ? (int)SP_COUNT_OF(micro_batches) : 1, values);
    case SP_DIM_LOSS_CHUNKS:
        return list_these(micro_batches, 1, values);
    case SP_DIM_CP_STYLE:
    case SP_DIM_DISPATCHER:
        return list_these(first_three, 1, values);
    case SP_DIM_RECOMPUTE:
        return phases ? list_these(first_three, 3, values) : list_these(sheet_recomputes, 2, values);
    case SP_DIM_RESHARD:
        return !is_auto || list_these(first_three, 2, values);
    case SP_DIM_SWAP_OPTIMIZER:
    case SP_DIM_SWAP_ACTIVATION:
        return list_these(first_three, 2, values);
    default:
        return true;
    }
}

static sp_status list_dim(const sp_inputs *in, sp_dim dim, sp_space *space, sp_error *err)
{
    const sp_setting_id id = dim_settings[dim];
    sp_values *values = &space->dims[dim];
    int n_spans = 0;
    const sp_span *spans = sp_inputs_spans(in, id, &n_spans);
    values->open = n_spans == 0;
    for (int i = 0; i < n_spans; i++)
        if (spans[i].is_range && spans[i].last > sp_settings[id].most &&
            sp_settings[id].type == SP_TYPE_WHOLE)
            return SP_REFUSE(err, "%s: a range must end in a number", sp_settings[id].name);
    const bool listed = values->open ? list_open_values(space->job, dim, in->values[id].is_auto, values)
                                     : expand(spans, n_spans, 1, 0, SP_ALL, values);
    return listed ? SP_OK : SP_OUT_OF_MEMORY(err);
}

sp_status sp_space_build(const sp_inputs *in, const sp_job *job, sp_space *space, sp_error *err)
{
    *space = (sp_space){.job = job, .cards_step = job->cluster.node_size};
    if (sp_inputs_has(in, SP_SET_CARDS_STEP))
        space->cards_step = (int)sp_inputs_number(in, SP_SET_CARDS_STEP);
    SP_TRY(list_cards(in, space, err));
    for (int dim = 0; dim < SP_N_DIMS; dim++)
        SP_TRY(list_dim(in, (sp_dim)dim, space, err));
    const double shapes =
        (double)space->dims[SP_DIM_MICRO_BATCH].count * space->dims[SP_DIM_LOSS_CHUNKS].count;
    if (shapes > MAX_SHAPES)
        return SP_REFUSE(err,
                         "micro_batch and loss_chunks have %g combinations, and the limit is %d; list fewer "
                         "values",
                         shapes, MAX_SHAPES);
    return SP_OK;
}

void sp_space_free(sp_space *space)
{
    sp_free(space->cards.items);
    for (int dim = 0; dim < SP_N_DIMS; dim++)
        sp_free(space->dims[dim].items);
    *space = (sp_space){0};
}
