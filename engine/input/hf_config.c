#include "engine/input/hf_config.h"

#include "engine/input/hf/keys.h"
#include "engine/input/hf/layers.h"
#include "engine/io/json_read.h"
#include "engine/io/path.h"
#include "model/arch/arch.h"
#include "model/schema/characters.h"

#include <string.h>

/* The object that describes the text model: the file's, or the one nested beside a vision model's. */
static const cJSON *text_model(const cJSON *root)
{
    static const char *const keys[] = {"text_config", "llm_config", "language_config"};
    for (size_t i = 0; i < SP_COUNT_OF(keys); i++) {
        const cJSON *nested = cJSON_GetObjectItemCaseSensitive(root, keys[i]);
        if (cJSON_IsObject(nested))
            return nested;
    }
    return root;
}

static const char *model_type(const cJSON *config)
{
    const char *type = cJSON_GetStringValue(sp_hf_find(config, "model_type"));
    return type ? type : "";
}

static const sp_hf_family *family_of_classes(const cJSON *config)
{
    const cJSON *classes = sp_hf_find(config, "architectures");
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, classes) {
        const sp_hf_family *family = cJSON_IsString(name) ? sp_hf_family_of_class(name->valuestring) : NULL;
        if (family)
            return family;
    }
    return NULL;
}

static void recognise(const cJSON *root, sp_hf_reading *reading)
{
    const cJSON *config = reading->config;
    const sp_hf_family *family = sp_hf_family_of_type(model_type(config));
    if (!family)
        family = family_of_classes(config);
    if (!family && !model_type(config)[0])
        family = sp_hf_family_of_type(model_type(root));
    if (!family && !model_type(config)[0])
        family = family_of_classes(root);
    reading->is_guess = !family;
    reading->family = family ? family : sp_hf_family_of_keys(config);
}

/* The sizes that a rule may leave to the family's default without the user being told. */
static bool is_minor(const sp_hf_rule *rule)
{
    return rule->absent == 0 || sp_settings[rule->id].type == SP_TYPE_FLAG ||
           rule->id == SP_SET_MOE_LAYER_STEP || rule->id == SP_SET_FULL_ATTENTION_STEP ||
           rule->id == SP_SET_SLIDING_WINDOW;
}

/* `defaulted` gains each size that the file leaves to the family. */
static sp_status apply_rule(sp_hf_reading *reading, const sp_hf_rule *rule, char defaulted[SP_NOTE_SIZE],
                            sp_error *err)
{
    int *value = &reading->values[rule->id];
    const cJSON *item = rule->key ? sp_hf_find(reading->config, rule->key) : NULL;
    if (item)
        return sp_hf_value(item, rule->id, &reading->scratch, value, err);
    const bool is_trait = !rule->key || is_minor(rule);
    *value = is_trait || !reading->is_guess ? rule->absent : 0;
    if (!is_trait && *value > 0 && !strstr(defaulted, rule->key))
        sp_append(defaulted, SP_NOTE_SIZE, "%s%s %d", defaulted[0] ? ", " : "", rule->key, *value);
    return SP_OK;
}

static bool has_rule(const sp_hf_family *family, sp_setting_id id)
{
    for (size_t i = 0; i < family->rules.count; i++) {
        if (family->rules.items[i].id == id)
            return true;
    }
    return false;
}

static bool is_main_size(sp_setting_id id)
{
    return id == SP_SET_LAYERS || id == SP_SET_HIDDEN || id == SP_SET_HEADS || id == SP_SET_VOCAB;
}

/* transformers leaves defaults out of a nested config only, so a file that lacks a main size is damaged. A
 * size that the user states need not be there. */
static sp_status check_present(const sp_hf_reading *reading, const sp_hf_rule *rule, bool is_nested,
                               const sp_inputs *in, sp_error *err)
{
    const bool is_needed = is_main_size(rule->id) ||
                           (rule->id == SP_SET_FFN_HIDDEN && !has_rule(reading->family, SP_SET_EXPERTS));
    if (!is_needed || sp_inputs_stated(in, rule->id))
        return SP_OK;
    const cJSON *item = sp_hf_find(reading->config, rule->key);
    if (item ? !cJSON_IsNull(item) : is_nested && !reading->is_guess)
        return SP_OK;
    return SP_REFUSE(err, "%s: is missing; add it, or give the setting %s", rule->key,
                     sp_settings[rule->id].name);
}

static sp_status apply_rules(sp_hf_reading *reading, bool is_nested, const sp_inputs *in, sp_notes *notes,
                             sp_error *err)
{
    const sp_hf_family *family = reading->family;
    const sp_hf_rule main_rules[] = {{SP_SET_LAYERS, "num_hidden_layers", family->layers},
                                     {SP_SET_HIDDEN, "hidden_size", family->hidden},
                                     {SP_SET_HEADS, "num_attention_heads", family->heads},
                                     {SP_SET_VOCAB, "vocab_size", family->vocab}};
    const sp_hf_rules parts[] = {{main_rules, SP_COUNT_OF(main_rules)}, family->rules};
    char defaulted[SP_NOTE_SIZE] = "";
    for (size_t part = 0; part < SP_COUNT_OF(parts); part++) {
        for (size_t i = 0; i < parts[part].count; i++) {
            SP_TRY(check_present(reading, &parts[part].items[i], is_nested, in, err));
            SP_TRY(apply_rule(reading, &parts[part].items[i], defaulted, err));
        }
    }
    for (size_t i = 0; reading->is_guess && i < sp_hf_common_rules.count; i++) {
        if (!has_rule(family, sp_hf_common_rules.items[i].id))
            SP_TRY(apply_rule(reading, &sp_hf_common_rules.items[i], defaulted, err));
    }
    if (defaulted[0])
        sp_note(notes, SP_ASSUMPTION, "the config leaves these to the defaults of %s: %s", family->model_type,
                defaulted);
    return SP_OK;
}

/* What follows from several keys. */
static void derive(sp_hf_reading *reading)
{
    int *values = reading->values;
    if (values[SP_SET_SHARED_EXPERT_HIDDEN] > 0 && values[SP_SET_SHARED_EXPERTS] == 0)
        values[SP_SET_SHARED_EXPERTS] = 1;
    if (cJSON_IsFalse(sp_hf_find(reading->config, "is_moe")))
        values[SP_SET_EXPERTS] = 0;
    if (values[SP_SET_EXPERTS] == 0)
        values[SP_SET_TOPK] = values[SP_SET_SHARED_EXPERTS] = values[SP_SET_EXPERT_HIDDEN] = 0;
    const bool derives_head_dim = values[SP_SET_HEAD_DIM] == 0 && values[SP_SET_KV_LORA_RANK] == 0;
    if (derives_head_dim && values[SP_SET_HEADS] > 0 && values[SP_SET_HIDDEN] % values[SP_SET_HEADS] != 0)
        values[SP_SET_HEAD_DIM] = values[SP_SET_HIDDEN] / values[SP_SET_HEADS]; /* transformers rounds down */
}

static sp_status read_tying(const cJSON *root, sp_hf_reading *reading, sp_error *err)
{
    const cJSON *item = sp_hf_find(reading->config, "tie_word_embeddings");
    if (!item)
        item = sp_hf_find(root, "tie_word_embeddings");
    if (!item)
        return SP_OK;
    return sp_hf_value(item, SP_SET_TIED_EMBEDDINGS, &reading->scratch,
                       &reading->values[SP_SET_TIED_EMBEDDINGS], err);
}

/* These activations come without a gate in the models that use them, Gemma and BitNet apart. */
static bool looks_gated(const cJSON *config)
{
    static const char *const ungated[] = {
        "relu", "relu2", "gelu", "gelu_new", "gelu_fast", "gelu_pytorch_tanh", "xielu"};
    const char *activation = cJSON_GetStringValue(sp_hf_find(config, "hidden_act"));
    for (size_t i = 0; activation && i < SP_COUNT_OF(ungated); i++) {
        if (strcmp(activation, ungated[i]) == 0)
            return strstr(model_type(config), "gemma") || strstr(model_type(config), "bitnet");
    }
    return true;
}

static void note_guess(const sp_hf_reading *reading, sp_notes *notes)
{
    const int *values = reading->values;
    char subject[SP_QUOTED_SIZE + 64] = "the config names no known model_type";
    char quoted[SP_QUOTED_SIZE];
    if (model_type(reading->config)[0])
        sp_format(subject, sizeof subject, "model_type %s is unknown",
                  sp_quoted(model_type(reading->config), quoted));
    sp_note(
        notes, SP_WARNING,
        "%s, so by its keys a layout like %s was assumed: two RMSNorms a layer, %s MLPs, %s, %s attention "
        "biases, %s embeddings; check total_params, and override what differs",
        subject, reading->family->model_type, looks_gated(reading->config) ? "gated" : "ungated",
        values[SP_SET_KV_LORA_RANK] ? "latent attention"
        : values[SP_SET_QK_NORM]    ? "q/k norms"
                                    : "no q/k norms",
        values[SP_SET_QKV_BIAS] ? "with" : "no", values[SP_SET_TIED_EMBEDDINGS] ? "tied" : "untied");
}

void sp_note_declared_mtp(const sp_inputs *in, int n_layers, sp_notes *notes)
{
    if (n_layers > 0 && !sp_inputs_stated(in, SP_SET_MTP_LAYERS))
        sp_note(
            notes, SP_ASSUMPTION,
            "the model declares %d multi-token-prediction layer%s (num_nextn_predict_layers), not counted "
            "here; to train with MTP, give --mtp-layers %d",
            n_layers, n_layers == 1 ? "" : "s", n_layers);
}

static sp_status read_mtp(sp_hf_reading *reading, const sp_inputs *in, sp_notes *notes, sp_error *err)
{
    const cJSON *item = sp_hf_find(reading->config, "num_nextn_predict_layers");
    int n_layers = 0;
    if (item)
        SP_TRY(sp_hf_value(item, SP_SET_MTP_LAYERS, &reading->scratch, &n_layers, err));
    sp_note_declared_mtp(in, n_layers, notes);
    return SP_OK;
}

static sp_status store_dense_ids(const sp_hf_reading *reading, sp_inputs *in, sp_error *err)
{
    char ids[SP_MAX_LAYERS * 5] = "";
    size_t length = 0;
    for (int layer = 0; layer < reading->values[SP_SET_LAYERS]; layer++) {
        /* The user may have cut the model short. */
        const bool exists =
            !sp_inputs_stated(in, SP_SET_LAYERS) || layer < sp_inputs_number(in, SP_SET_LAYERS);
        if (reading->listed_dense[layer] && exists)
            length += sp_format(ids + length, sizeof ids - length, "%s%d", length > 0 ? ", " : "", layer);
    }
    return length > 0 ? sp_inputs_set(in, SP_SET_DENSE_LAYER_IDS, ids, SP_FROM_PRESET, err) : SP_OK;
}

static sp_status store(const sp_hf_reading *reading, sp_inputs *in, sp_error *err)
{
    for (int id = 0; id < SP_N_SETTINGS; id++) {
        if (reading->values[id] > 0)
            SP_TRY(sp_inputs_set_number(in, (sp_setting_id)id, reading->values[id], SP_FROM_PRESET, err));
    }
    if (reading->is_guess && !looks_gated(reading->config))
        SP_TRY(sp_inputs_set_number(in, SP_SET_GATED_MLP, 0, SP_FROM_PRESET, err));
    const char *family = reading->is_guess ? model_type(reading->config) : reading->family->model_type;
    if (family[0])
        SP_TRY(sp_inputs_set(in, SP_SET_MODEL_FAMILY, family, SP_FROM_PRESET, err));
    return store_dense_ids(reading, in, err);
}

static bool is_overridden(const sp_inputs *in)
{
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++) {
        if (sp_is_model_figure(id) && id != SP_SET_MODEL && sp_inputs_stated(in, id))
            return true;
    }
    return false;
}

/* Where the file alone gives the dimensions, an impossible one is its fault, and is refused by its key. */
static sp_status check_dimensions(const sp_hf_reading *reading, const sp_inputs *in, sp_error *err)
{
    sp_arch arch;
    if (is_overridden(in) || sp_arch_build(in, false, &arch, err) == SP_OK)
        return SP_OK;
    const sp_hf_rules rules = reading->family->rules;
    for (size_t i = 0; i < rules.count; i++) {
        const char *key = rules.items[i].key;
        const char *name = sp_settings[rules.items[i].id].name;
        const size_t length = strlen(name);
        if (key && strcmp(key, name) != 0 && strncmp(err->message, name, length) == 0 &&
            err->message[length] == ':') {
            const cJSON *item = sp_hf_find(reading->config, key);
            sp_error_prefix(err, "%s", item ? item->string : key);
            break;
        }
    }
    return SP_BAD_INPUT;
}

sp_status sp_hf_config_apply(const cJSON *root, sp_inputs *in, sp_notes *notes, sp_error *err)
{
    if (!cJSON_IsObject(root))
        return SP_REFUSE(err, "a config must be an object, got %s", sp_json_kind(root));
    sp_hf_reading reading = {.config = text_model(root)};
    const bool is_nested = reading.config != root;
    SP_TRY(sp_hf_check_layer_types(reading.config, err));
    SP_TRY(sp_hf_check_structure(reading.config, err));
    recognise(root, &reading);
    SP_TRY(apply_rules(&reading, is_nested, in, notes, err));
    if (reading.values[SP_SET_LAYERS] == 0)
        reading.values[SP_SET_LAYERS] = (int)sp_inputs_number(in, SP_SET_LAYERS);
    SP_TRY(read_tying(root, &reading, err));
    derive(&reading);
    SP_TRY(sp_hf_read_moe_layers(&reading, err));
    SP_TRY(sp_hf_read_window_layers(&reading, err));
    SP_TRY(read_mtp(&reading, in, notes, err));
    if (reading.is_guess)
        note_guess(&reading, notes);
    if (sp_hf_is_on(sp_hf_find(root, "vision_config")) || sp_hf_is_on(sp_hf_find(root, "audio_config")))
        sp_note(notes, SP_ASSUMPTION, "only the text model is counted, not its vision or audio encoder");
    SP_TRY(store(&reading, in, err));
    return check_dimensions(&reading, in, err);
}

sp_status sp_hf_config_load(const char *path, const sp_read_options *options, sp_inputs *in, sp_notes *notes,
                            sp_error *err)
{
    char file[SP_PATH_SIZE];
    SP_TRY(sp_path_is_folder(path) ? sp_path_join(file, path, "config.json", err)
                                   : sp_path_join(file, "", path, err));
    cJSON *root = NULL;
    SP_TRY(sp_json_load(file, options, &root, err));
    const sp_status status = sp_hf_config_apply(root, in, notes, err);
    cJSON_Delete(root);
    if (status != SP_OK)
        sp_error_prefix(err, "%s", file);
    return status;
}

bool sp_is_hf_config(const cJSON *root)
{
    static const char *const keys[] = {"model_type", "architectures", "num_hidden_layers", "text_config"};
    for (size_t i = 0; i < SP_COUNT_OF(keys) && cJSON_IsObject(root); i++) {
        if (cJSON_GetObjectItemCaseSensitive(root, keys[i]))
            return true;
    }
    return false;
}
