/* The part of `search all` that most of its gain comes from. */
#include "search/heap.h"
#include "search/space/space.h"

enum { MOST_USUAL = 4 };

static const struct {
    sp_dim dim;
    int count, items[MOST_USUAL];
} usual[] = {
    {SP_DIM_TP, 4, {1, 2, 4, 8}},
    {SP_DIM_PP_CHUNKS, 4, {1, 2, 4, 8}},
    {SP_DIM_MICRO_BATCH, 3, {1, 2, 4}},
    {SP_DIM_LOSS_CHUNKS, 2, {1, 8}},
    {SP_DIM_ETP, 1, {1}},
    {SP_DIM_RECOMPUTE_LAYERS, 1, {SP_ALL}},
    {SP_DIM_PP_LAYOUT, 1, {SP_EVEN_LAYOUT}},
    {SP_DIM_OFFLOAD_MODULES, 1, {0}},
    {SP_DIM_SEQUENCE_PARALLEL, 1, {true}},
    {SP_DIM_REUSE_FP32_PARAMS, 1, {false}},
};

bool sp_space_narrow(sp_space *space)
{
    for (size_t i = 0; i < SP_COUNT_OF(usual); i++) {
        sp_values *values = &space->dims[usual[i].dim];
        if (!values->open)
            continue;
        sp_values kept = {.items = sp_alloc(MOST_USUAL, sizeof *kept.items)};
        if (!kept.items)
            return false;
        for (int k = 0; k < usual[i].count; k++)
            if (values->count == 0 || sp_values_have(values, usual[i].items[k]))
                kept.items[kept.count++] = usual[i].items[k];
        sp_free(values->items);
        *values = kept;
    }
    return true;
}
