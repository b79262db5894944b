#include "engine/input/hf_config.h"
#include "engine/io/json_read.h"
#include "tests/support/check.h"
#include "tests/support/models.h"
#include "tests/support/temp.h"

#define SIZES "'num_hidden_layers': 4, 'hidden_size': 64, 'num_attention_heads': 8, 'vocab_size': 100"
#define DENSE SIZES ", 'intermediate_size': 96"
#define LLAMA DENSE ", 'model_type': 'llama'"

static sp_inputs in;
static sp_notes notes;
static sp_error err;

/* Reads an object with these members, whose quotes are single, under the user's settings. */
static sp_status apply(const char *members, const char *overrides)
{
    char text[1024];
    sp_format(text, sizeof text, "{%s}", members);
    for (char *c = text; *c; c++) {
        if (*c == '\'')
            *c = '"';
    }
    cJSON *root = NULL;
    assert_int_equal(sp_json_parse(text, "config", &root, &err), SP_OK);
    in = (sp_inputs){0};
    notes = (sp_notes){0};
    put_settings(&in, SP_FROM_FLAG, overrides);
    const sp_status status = sp_hf_config_apply(root, &in, &notes, &err);
    cJSON_Delete(root);
    return status;
}

static const cJSON *field(const cJSON *object, const char *key)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    assert_non_null(item);
    return item;
}

static void counts_equal_those_of_transformers(void **state)
{
    (void)state;
    cJSON *root = NULL;
    assert_int_equal(sp_json_load(SP_SOURCE_DIR "/tests/fixtures/models/counts.json", NULL, &root, &err),
                     SP_OK);
    assert_true(cJSON_GetArraySize(field(root, "cases")) > 100);
    const cJSON *want = NULL;
    cJSON_ArrayForEach (want, field(root, "cases")) {
        const char *name = field(want, "name")->valuestring;
        in = (sp_inputs){0};
        if (sp_hf_config_apply(field(want, "config"), &in, NULL, &err) != SP_OK)
            fail_msg("%s: %s", name, err.message);
        sp_arch arch;
        const sp_params params = counted_arch(&in, &arch);
        check_within(name, params.total_params, field(want, "total_params")->valuedouble, 0);
        check_within(name, params.active_params, field(want, "active_params")->valuedouble, 0);
        check_within(name, arch.window_layers, field(want, "window_layers")->valuedouble, 0);
        assert_string_equal(layer_kinds(&arch), field(want, "layer_kinds")->valuestring);
    }
    cJSON_Delete(root);
}

static void a_family_is_known_by_type_then_class_then_keys(void **state)
{
    (void)state;
    static const struct {
        const char *members, *family;
        bool qk_norm, guessed;
    } cases[] = {
        {LLAMA ", 'architectures': ['Qwen3ForCausalLM']", "llama", false, false},
        {DENSE ", 'model_type': 'ours', 'architectures': ['Olmo2ForCausalLM']", "olmo2", true, false},
        {DENSE ", 'max_window_layers': 4, 'head_dim': 8, 'attention_bias': false", "", true, true},
        {DENSE ", 'model_type': 'ours', 'use_qk_norm': true", "ours", true, true},
        {DENSE ", 'architectures': ['LlamaLikeForCausalLM']", "", false, true},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        assert_int_equal(apply(cases[i].members, ""), SP_OK);
        assert_string_equal(sp_inputs_text(&in, SP_SET_MODEL_FAMILY), cases[i].family);
        assert_int_equal(sp_inputs_number(&in, SP_SET_QK_NORM), cases[i].qk_norm);
        assert_int_equal(notes.count, cases[i].guessed);
    }
}

static void an_unknown_family_is_read_by_its_keys_and_says_so(void **state)
{
    (void)state;
    assert_int_equal(apply(DENSE
                           ", 'model_type': 'ours', 'moe_num_experts': 8, 'moe_k': 2, 'hidden_act': 'relu2', "
                           "'moe_intermediate_size': 10, 'num_shared_experts': 3, 'num_dense_layers': 1",
                           ""),
                     SP_OK);
    check_contains(notes.items[0].text, "\"ours\" is unknown");
    check_contains(notes.items[0].text, "ungated");
    sp_arch arch;
    const double layers = 4 * (4 * 64 * 64 + 128) + 2 * 64 * 96 + 3 * (8 * 64 + 11 * 2 * 64 * 10);
    check_within("total", counted_arch(&in, &arch).total_params, layers + 2 * 6400 + 64, 0);
}

static void what_cannot_be_counted_is_refused_by_key(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {DENSE ", 'mamba_d_state': 16", "mamba_d_state: asks for state-space layers"},
        {"'model_type': 'mamba', 'state_size': 16", "state_size"},
        {LLAMA ", 'layer_types': ['linear_attention']",
         "layer_types: asks for layers of the type \"linear_att"},
        {"'text_config': {" DENSE ", 'linear_attn_config': {'heads': 4}}", "linear_attn_config"},
        {DENSE ", 'attn_type_list': [1, 0, 1, 1]", "attn_type_list"},
        {DENSE ", 'is_encoder_decoder': true", "is_encoder_decoder"},
        {DENSE ", 'model_type': 'deepseek_v3', 'index_topk': 2048", "index_topk"},
        {"'model_type': 'llama', 'num_hidden_layers': 4", "hidden_size: is missing"},
        {SIZES ", 'model_type': 'llama'", "intermediate_size: is missing"},
        {"'model_type': 'llama', 'num_hidden_layers': 61.5", "num_hidden_layers"},
        {LLAMA ", 'num_key_value_heads': [2, 4]", "num_key_value_heads: must be one value"},
        {LLAMA ", 'num_key_value_heads': 3", "num_key_value_heads: kv_heads: must divide heads (8), got 3"},
        {DENSE ", 'model_type': 'mixtral', 'num_experts_per_tok': 9",
         "num_experts_per_tok: topk: must be at most"},
        {LLAMA ", 'head_dim': NaN", "head_dim"},
        {LLAMA ", 'tie_word_embeddings': 'maybe'", "tie_word_embeddings"},
        {DENSE ", 'model_type': 'qwen3_moe', 'mlp_only_layers': [-1]", "mlp_only_layers"},
        {DENSE ", 'model_type': 'qwen3_moe', 'mlp_only_layers': 3", "mlp_only_layers: must be a list"},
        {DENSE ", 'model_type': 'gpt_oss', 'layer_types': ['full_attention']", "each of the 4 layers, got 1"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        assert_int_equal(apply(cases[i][0], ""), SP_BAD_INPUT);
        check_contains(err.message, cases[i][1]);
    }
}

static void harmless_keys_and_forms_pass(void **state)
{
    (void)state;
    assert_int_equal(apply(LLAMA
                           ", 'is_encoder_decoder': false, 'rope_theta': Infinity, 'attn_type_list': [1], "
                           "'num_key_value_heads': '2', 'head_dim': 16.0, 'top_k': 50",
                           ""),
                     SP_OK);
    assert_int_equal(sp_inputs_number(&in, SP_SET_KV_HEADS), 2);
    assert_int_equal(notes.count, 0);
}

static void a_regular_list_still_holds_with_more_layers(void **state)
{
    (void)state;
    assert_int_equal(apply(DENSE
                           ", 'model_type': 'llama4_text', 'moe_layers': [1, 3], 'layer_types': "
                           "['chunked_attention', 'full_attention', 'chunked_attention', 'full_attention']",
                           "layers=8"),
                     SP_OK);
    sp_arch arch;
    counted_arch(&in, &arch);
    assert_string_equal(layer_kinds(&arch), "DMDMDMDM");
    assert_int_equal(arch.window_layers, 4);
}

static void defaults_and_prediction_layers_are_noted(void **state)
{
    (void)state;
    assert_int_equal(apply(DENSE ", 'model_type': 'mistral'", ""), SP_OK);
    check_contains(notes.items[0].text, "defaults of mistral: num_key_value_heads 8");
    assert_int_equal(apply(LLAMA ", 'num_nextn_predict_layers': 2", ""), SP_OK);
    check_contains(notes.items[0].text, "--mtp-layers 2");
    assert_false(sp_inputs_has(&in, SP_SET_MTP_LAYERS));
    assert_int_equal(apply(LLAMA ", 'num_nextn_predict_layers': 2", "mtp_layers=2"), SP_OK);
    assert_int_equal(notes.count, 0);
}

static void a_folder_stands_for_its_config(void **state)
{
    (void)state;
    put_file("ours/config.json", "{\"model_type\": \"llama\"}");
    in = (sp_inputs){0};
    assert_int_equal(sp_hf_config_load("ours", NULL, &in, NULL, &err), SP_BAD_INPUT);
    check_contains(err.message, "ours/config.json: num_hidden_layers: is missing");
    put_settings(&in, SP_FROM_FLAG, "layers=2 hidden=8 heads=2 vocab=10 ffn_hidden=16");
    assert_int_equal(sp_hf_config_load("ours", NULL, &in, NULL, &err), SP_OK);
    assert_string_equal(sp_inputs_text(&in, SP_SET_MODEL_FAMILY), "llama");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_equal_those_of_transformers),
        cmocka_unit_test(a_family_is_known_by_type_then_class_then_keys),
        cmocka_unit_test(an_unknown_family_is_read_by_its_keys_and_says_so),
        cmocka_unit_test(what_cannot_be_counted_is_refused_by_key),
        cmocka_unit_test(harmless_keys_and_forms_pass),
        cmocka_unit_test(a_regular_list_still_holds_with_more_layers),
        cmocka_unit_test(defaults_and_prediction_layers_are_noted),
        TEST_IN_TEMP_FOLDER(a_folder_stands_for_its_config),
    };
    return RUN_TESTS(tests);
}
