#include "search/space/options.h"

#include "search/heap.h"

typedef struct {
    sp_region *region;
    const sp_space *space;
    uint64_t *rejected;
} listing;

/* What the search proposed itself and the framework lacks is left out without being counted. */
static bool is_valid(const listing *list, sp_dim dim, const sp_option *option)
{
    const sp_job *job = list->space->job;
    const sp_verdict verdict = sp_check_option(job, job->framework, &list->region->frame, option);
    if (verdict != SP_VALID && !(verdict == SP_REJECT_FEATURE && list->space->dims[dim].open))
        list->rejected[verdict]++;
    return verdict == SP_VALID;
}

static bool add(sp_option_list *to, const sp_option *option)
{
    sp_option *items = sp_grow(to->items, &to->capacity, to->count + 1, sizeof *items);
    if (!items)
        return false;
    to->items = items;
    items[to->count++] = *option;
    return true;
}

/* A choice without effect is tried once, at the value that a plan_id implies. */
static bool list_shapes(const listing *list)
{
    const sp_values *dims = list->space->dims;
    const sp_frame *frame = &list->region->frame;
    const int n_styles = frame->cp > 1 ? dims[SP_DIM_CP_STYLE].count : 1;
    const int n_dispatchers = frame->ep > 1 ? dims[SP_DIM_DISPATCHER].count : 1;
    const sp_job *job = list->space->job;
    sp_option shape = {.cp_style = job->first_cp_style, .dispatcher = job->first_dispatcher, .reshard = true};
    for (int choice = 0; choice < n_styles * n_dispatchers; choice++) {
        if (frame->cp > 1)
            shape.cp_style = (sp_cp_style)dims[SP_DIM_CP_STYLE].items[choice % n_styles];
        if (frame->ep > 1)
            shape.dispatcher = (sp_dispatcher)dims[SP_DIM_DISPATCHER].items[choice / n_styles];
        for (int batch = 0; batch < dims[SP_DIM_MICRO_BATCH].count; batch++) {
            shape.micro_batch = dims[SP_DIM_MICRO_BATCH].items[batch];
            for (int chunks = 0; chunks < dims[SP_DIM_LOSS_CHUNKS].count; chunks++) {
                shape.loss_chunks = dims[SP_DIM_LOSS_CHUNKS].items[chunks];
                if (is_valid(list, SP_DIM_LOSS_CHUNKS, &shape) && !add(&list->region->shapes, &shape))
                    return false;
            }
        }
    }
    return true;
}

/* A trainer may have recompute and swap_activation only apart, so they are checked together. */
static bool add_loads(const listing *list, sp_dim dim, sp_option option)
{
    const sp_values *swaps = &list->space->dims[SP_DIM_SWAP_ACTIVATION];
    if (!is_valid(list, dim, &option))
        return true;
    for (int i = 0; i < swaps->count; i++) {
        option.swap_activation = swaps->items[i] != 0;
        const bool valid = !option.swap_activation || is_valid(list, SP_DIM_SWAP_ACTIVATION, &option);
        if (valid && !add(&list->region->loads, &option))
            return false;
    }
    return true;
}

/* Counts of layers that cover the fullest stage are all the one plan, SP_ALL. */
static bool list_full_recomputes(const listing *list, sp_option option)
{
    const sp_values *layers = &list->space->dims[SP_DIM_RECOMPUTE_LAYERS];
    const int most = list->region->stages.most_layers;
    option.recompute = SP_RECOMPUTE_FULL;
    for (int i = 0; option.recompute_layers != SP_ALL && (layers->open || i < layers->count); i++) {
        const int count = layers->open ? i + 1 : layers->items[i];
        option.recompute_layers = count < most ? count : SP_ALL;
        if (count > 0 && !add_loads(list, SP_DIM_RECOMPUTE_LAYERS, option))
            return false;
    }
    return true;
}

static bool list_recomputes(const listing *list, sp_option option)
{
    const sp_values *kinds = &list->space->dims[SP_DIM_RECOMPUTE];
    const sp_values *layers = &list->space->dims[SP_DIM_RECOMPUTE_LAYERS];
    bool wanted[SP_RECOMPUTE_FULL + 1] = {false};
    for (int i = 0; i < kinds->count; i++)
        wanted[kinds->items[i]] = true;
    if (wanted[SP_RECOMPUTE_FULL] && !layers->open && layers->items[0] == 0)
        wanted[SP_RECOMPUTE_NONE] = true; /* full recompute of no layer */
    for (int kind = SP_RECOMPUTE_NONE; kind < SP_RECOMPUTE_FULL; kind++) {
        option.recompute = (sp_recompute)kind;
        if (wanted[kind] && !add_loads(list, SP_DIM_RECOMPUTE, option))
            return false;
    }
    return !wanted[SP_RECOMPUTE_FULL] || list_full_recomputes(list, option);
}

/* `flag` is a field of `option`, which is valid as it stands and is left so. */
static sp_flags list_flags(const listing *list, sp_dim dim, const sp_values *values, sp_option *option,
                           bool *flag)
{
    const bool usual = *flag;
    sp_flags flags = {0};
    for (int i = 0; i < values->count; i++) {
        *flag = values->items[i] != 0;
        if (*flag == usual || is_valid(list, dim, option))
            flags.values[flags.count++] = *flag;
    }
    *flag = usual;
    return flags;
}

bool sp_list_options(sp_region *region, const sp_space *space, uint64_t rejected[SP_N_VERDICTS])
{
    listing list = {region, space, NULL};
    list.rejected = rejected;
    region->shapes.count = 0;
    region->loads.count = 0;
    if (!list_shapes(&list))
        return false;
    if (region->shapes.count == 0)
        return true;
    sp_option plain = region->shapes.items[0];
    const sp_values *dims = space->dims;
    region->swap_optimizer =
        list_flags(&list, SP_DIM_SWAP_OPTIMIZER, &dims[SP_DIM_SWAP_OPTIMIZER], &plain, &plain.swap_optimizer);
    /* ZeRO-1 has nothing to reshard, so both values would be one plan. */
    int usual = sp_default_reshard(&region->frame);
    const sp_values only_usual = {.count = 1, .items = &usual};
    const sp_values *reshards = &dims[SP_DIM_RESHARD];
    if (reshards->count == 0 || (reshards->count == 2 && region->frame.zero1))
        reshards = &only_usual;
    region->reshard = list_flags(&list, SP_DIM_RESHARD, reshards, &plain, &plain.reshard);
    return list_recomputes(&list, plain);
}
