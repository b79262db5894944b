#include "engine/input/hf/layers.h"

#include "engine/input/hf/keys.h"
#include "engine/io/json_read.h"
#include "model/schema/characters.h"

#include <string.h>

enum { DEFAULT_MAX_WINDOW_LAYERS = 28 }; /* in every Qwen family */

/* *list is NULL when the key is absent or null. */
static sp_status find_list(const cJSON *config, const char *key, const cJSON **list, sp_error *err)
{
    *list = cJSON_GetObjectItemCaseSensitive(config, key);
    if (cJSON_IsNull(*list))
        *list = NULL;
    if (*list && !cJSON_IsArray(*list))
        return SP_REFUSE(err, "%s: must be a list, got %s", key, sp_json_kind(*list));
    return SP_OK;
}

static bool is_word(const cJSON *entry, const char *word)
{
    return cJSON_IsString(entry) && strcmp(entry->valuestring, word) == 0;
}

static const char *quoted_entry(const cJSON *entry, char out[SP_QUOTED_SIZE])
{
    char number[SP_NUMBER_SIZE];
    const char *text = sp_json_scalar_text(entry, number);
    return text ? sp_quoted(text, out) : sp_json_kind(entry);
}

/* For a list with an entry for each layer: sets marks[layer] where it is `word`, or without a word, where it
 * is 0. */
static sp_status mark_entries(const cJSON *list, int layers, const char *word, bool *marks, sp_error *err)
{
    if (cJSON_GetArraySize(list) < layers)
        return SP_REFUSE(err, "%s: must have an entry for each of the %d layers, got %d", list->string,
                         layers, cJSON_GetArraySize(list));
    const cJSON *entry = list->child;
    for (int layer = 0; layer < layers; layer++, entry = entry->next)
        marks[layer] = word ? is_word(entry, word) : !sp_hf_is_on(entry);
    return SP_OK;
}

/* For a list of layer numbers. As in transformers, those past the last layer mean nothing. */
static sp_status mark_numbers(sp_hf_reading *reading, const cJSON *list, bool mark, bool *marks,
                              sp_error *err)
{
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, list) {
        cJSON named = *entry;
        named.string = list->string;
        int layer = 0;
        if (cJSON_IsNull(entry))
            return SP_REFUSE(err, "%s: must hold layer numbers, got null", list->string);
        SP_TRY(sp_hf_value(&named, SP_SET_DENSE_LAYERS, &reading->scratch, &layer, err));
        if (layer < reading->values[SP_SET_LAYERS])
            marks[layer] = mark;
    }
    return SP_OK;
}

/* DeepSeek's own code gives experts to every Nth layer counted from 0; others list 0 or 1 for each layer. */
static sp_status mark_by_frequency(sp_hf_reading *reading, bool *dense, sp_error *err)
{
    const int layers = reading->values[SP_SET_LAYERS];
    const cJSON *item = sp_hf_find(reading->config, "moe_layer_freq");
    if (cJSON_IsArray(item))
        return mark_entries(item, layers, NULL, dense, err);
    int step = 0;
    if (item)
        SP_TRY(sp_hf_value(item, SP_SET_MOE_LAYER_STEP, &reading->scratch, &step, err));
    for (int layer = 0; step > 1 && layer < layers; layer++)
        dense[layer] = dense[layer] || layer % step != 0;
    return SP_OK;
}

static bool is_dense_by_rule(int layer, int leading, int step)
{
    return layer < leading || (step > 1 && (layer + 1) % step != 0);
}

static bool follows_rule(const bool *dense, int layers, int leading, int step)
{
    for (int layer = 0; layer < layers; layer++) {
        if (dense[layer] != is_dense_by_rule(layer, leading, step))
            return false;
    }
    return true;
}

static int next_unmarked(const bool *marks, int layers, int from)
{
    while (from < layers && marks[from])
        from++;
    return from;
}

static void store_dense_layers(sp_hf_reading *reading, const bool *dense)
{
    int *values = reading->values;
    const int layers = values[SP_SET_LAYERS];
    if (follows_rule(dense, layers, values[SP_SET_DENSE_LAYERS], values[SP_SET_MOE_LAYER_STEP]))
        return;
    const int first = next_unmarked(dense, layers, 0);
    const int step = next_unmarked(dense, layers, first + 1) - first;
    const bool regular = follows_rule(dense, layers, first, step);
    values[SP_SET_DENSE_LAYERS] = regular && first < step ? 0 : first;
    values[SP_SET_MOE_LAYER_STEP] = regular ? step : 1;
    for (int layer = first; layer < layers && !regular; layer++)
        reading->listed_dense[layer] = dense[layer];
}

static sp_status check_mlp_types(const cJSON *types, sp_error *err)
{
    const cJSON *entry = NULL;
    char quoted[SP_QUOTED_SIZE];
    cJSON_ArrayForEach (entry, types) {
        if (!is_word(entry, "dense") && !is_word(entry, "sparse"))
            return SP_REFUSE(err, "%s: must hold \"dense\" or \"sparse\", got %s", types->string,
                             quoted_entry(entry, quoted));
    }
    return SP_OK;
}

sp_status sp_hf_read_moe_layers(sp_hf_reading *reading, sp_error *err)
{
    int *values = reading->values;
    const int layers = values[SP_SET_LAYERS];
    if (values[SP_SET_DENSE_LAYERS] > layers)
        values[SP_SET_DENSE_LAYERS] = layers;
    if (values[SP_SET_EXPERTS] == 0)
        return SP_OK;
    const cJSON *moe_layers = NULL;
    const cJSON *mlp_only = NULL;
    const cJSON *types = NULL;
    SP_TRY(find_list(reading->config, "moe_layers", &moe_layers, err));
    SP_TRY(find_list(reading->config, "mlp_only_layers", &mlp_only, err));
    SP_TRY(find_list(reading->config, "mlp_layer_types", &types, err));

    bool dense[SP_MAX_LAYERS] = {0};
    for (int layer = 0; layer < layers; layer++)
        dense[layer] =
            moe_layers || is_dense_by_rule(layer, values[SP_SET_DENSE_LAYERS], values[SP_SET_MOE_LAYER_STEP]);
    SP_TRY(mark_numbers(reading, moe_layers, false, dense, err));
    SP_TRY(mark_numbers(reading, mlp_only, true, dense, err));
    SP_TRY(mark_by_frequency(reading, dense, err));
    SP_TRY(check_mlp_types(types, err));
    if (types)
        SP_TRY(mark_entries(types, layers, "dense", dense, err));
    store_dense_layers(reading, dense);
    return SP_OK;
}

sp_status sp_hf_check_layer_types(const cJSON *config, sp_error *err)
{
    const cJSON *types = NULL;
    SP_TRY(find_list(config, "layer_types", &types, err));
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, types) {
        if (is_word(entry, "full_attention") || is_word(entry, "sliding_attention") ||
            is_word(entry, "chunked_attention"))
            continue;
        char quoted[SP_QUOTED_SIZE];
        char structure[SP_QUOTED_SIZE + 32];
        sp_format(structure, sizeof structure, "layers of the type %s", quoted_entry(entry, quoted));
        return sp_hf_refuse_structure(types->string, structure, err);
    }
    return SP_OK;
}

static void keep_window_layers(int *values, int n_windowed)
{
    values[SP_SET_FULL_ATTENTION_STEP] = 0;
    if (n_windowed <= 0)
        values[SP_SET_SLIDING_WINDOW] = 0;
    else if (n_windowed < values[SP_SET_LAYERS])
        values[SP_SET_WINDOW_LAYERS] = n_windowed;
}

/* The list marks the layers without a window, as mark_entries reads it. */
static sp_status read_window_list(int *values, const cJSON *list, const char *word, sp_error *err)
{
    const int layers = values[SP_SET_LAYERS];
    bool full[SP_MAX_LAYERS] = {0};
    SP_TRY(mark_entries(list, layers, word, full, err));
    int step = 1;
    while (step <= layers && !full[step - 1])
        step++;
    int n_windowed = 0;
    bool regular = step > 1 && step <= layers;
    for (int layer = 0; layer < layers; layer++) {
        n_windowed += !full[layer];
        regular = regular && full[layer] == ((layer + 1) % step == 0);
    }
    if (regular)
        values[SP_SET_FULL_ATTENTION_STEP] = step;
    else
        keep_window_layers(values, n_windowed);
    return SP_OK;
}

static sp_status read_qwen_window(sp_hf_reading *reading, sp_error *err)
{
    const int layers = reading->values[SP_SET_LAYERS];
    int boundary = DEFAULT_MAX_WINDOW_LAYERS;
    const cJSON *item = sp_hf_find(reading->config, "max_window_layers");
    if (item)
        SP_TRY(sp_hf_value(item, SP_SET_DENSE_LAYERS, &reading->scratch, &boundary, err));
    const int early = boundary < layers ? boundary : layers;
    keep_window_layers(reading->values,
                       reading->family->window == SP_HF_OPT_IN_LATE ? layers - early : (early + 1) / 2);
    return SP_OK;
}

sp_status sp_hf_read_window_layers(sp_hf_reading *reading, sp_error *err)
{
    int *values = reading->values;
    const sp_hf_window style = reading->family->window;
    const cJSON *opt_in = sp_hf_find(reading->config, "use_sliding_window");
    if ((style != SP_HF_EVERY_LAYER || (reading->is_guess && opt_in)) && !sp_hf_is_on(opt_in))
        values[SP_SET_SLIDING_WINDOW] = 0;
    if (values[SP_SET_SLIDING_WINDOW] == 0)
        return SP_OK;
    const cJSON *types = sp_hf_find(reading->config, "layer_types");
    const cJSON *rotated = sp_hf_find(reading->config, "no_rope_layers"); /* 0 for a layer without rotation */
    if (cJSON_IsArray(types))
        return read_window_list(values, types, "full_attention", err);
    if (values[SP_SET_WINDOW_CHUNKED] && cJSON_IsArray(rotated) && rotated->child)
        return read_window_list(values, rotated, NULL, err);
    return style == SP_HF_OPT_IN_LATE || style == SP_HF_OPT_IN_ALTERNATE ? read_qwen_window(reading, err)
                                                                         : SP_OK;
}
