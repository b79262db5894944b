#include "model/schema/characters.h"
#include "model/schema/columns.h"
#include "model/schema/settings.h"
#include "model/schema/spelling.h"
#include "tests/support/check.h"

#include <string.h>

static void spellings_of_one_name_match(void **state)
{
    (void)state;
    static const struct {
        const char *a, *b;
        bool same;
    } cases[] = {
        {"Seq Len", "seq_len", true},
        {" SEQ-LEN ", "seq_len", true},
        {"seqLen", "seq_len", true},
        {"ｓｅｑ　Ｌｅｎ", "seq_len", true},
        {"\xEF\xBB\xBFseq\xC2\xA0len", "seq_len", true},
        {"Llama3–8B", "llama-3-8b", true},
        {"llama-38b", "llama-3-8b", false},
        {"qwen25", "qwen2.5", false},
        {"seq", "seq_len", false},
        {"", "tp", false},
        {"名字", "名称", false},
        {"\xFF", "\xFE", false},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++)
        if (sp_same_name(cases[i].a, cases[i].b) != cases[i].same ||
            sp_same_name(cases[i].b, cases[i].a) != cases[i].same)
            fail_msg("%s and %s", cases[i].a, cases[i].b);
}

static void unknown_names_get_the_nearest(void **state)
{
    (void)state;
    static const struct {
        const char *typed, *message;
    } cases[] = {
        {"cadrs", "unknown setting \"cadrs\"; did you mean cards?"},
        {"fdsp", "unknown setting \"fdsp\"; did you mean fsdp?"},
        {"seq_length", "unknown setting \"seq_length\"; did you mean seq_len?"},
        {"sequence_length", "unknown setting \"sequence_length\"; did you mean seq_len?"},
        {"hbm", "unknown setting \"hbm\"; did you mean hbm_gib?"},
        {"hbm_gb", "unknown setting \"hbm_gb\"; did you mean hbm_gib?"},
        {"num_layers", "unknown setting \"num_layers\"; did you mean layers?"},
        {"zebra", "unknown setting \"zebra\""},
        {"\x1B[2J", "unknown setting \"?[2J\""},
        {"", "unknown setting \"\""},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_setting_id id;
        sp_error err;
        assert_int_equal(sp_setting_find(cases[i].typed, &id, &err), SP_BAD_INPUT);
        assert_string_equal(err.message, cases[i].message);
    }
}

static void no_two_rows_share_a_name(void **state)
{
    (void)state;
    sp_error err;
    for (sp_setting_id id = 0, found; id < SP_N_SETTINGS; id++) {
        assert_int_equal(sp_setting_find(sp_settings[id].name, &found, &err), SP_OK);
        assert_int_equal(found, id);
        assert_non_null(sp_setting_group_title(sp_settings[id].group));
    }
    for (sp_column_id id = 0, found; id < SP_N_COLUMNS; id++) {
        assert_int_equal(sp_column_find(sp_columns[id].name, &found, &err), SP_OK);
        assert_int_equal(found, id);
        assert_non_null(sp_column_group_title(sp_columns[id].group));
    }
}

static void malformed_utf8_is_not_decoded(void **state)
{
    (void)state;
    static const char *const malformed[] = {"\x80",         "\xC0\xAF",         "\xE4\xB8",
                                            "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xF8\x88\x80\x80"};
    for (size_t i = 0; i < SP_COUNT_OF(malformed); i++) {
        const char *at = malformed[i];
        assert_int_equal(sp_next_char(&at), SP_NOT_UTF8);
        assert_ptr_equal(at, malformed[i] + 1);
    }
    const char *at = "é卡😀";
    assert_int_equal(sp_next_char(&at), 0xE9);
    assert_int_equal(sp_next_char(&at), 0x5361);
    assert_int_equal(sp_next_char(&at), 0x1F600);
    assert_int_equal(sp_next_char(&at), 0);
}

static void long_text_is_quoted_up_to_a_whole_character(void **state)
{
    (void)state;
    char text[301] = "", quoted[SP_QUOTED_SIZE];
    for (int i = 0; i < 100; i++)
        sp_append(text, sizeof text, "卡");
    sp_quoted(text, quoted);
    assert_string_equal(quoted + strlen(quoted) - strlen("卡...\""), "卡...\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_name_match),
        cmocka_unit_test(unknown_names_get_the_nearest),
        cmocka_unit_test(no_two_rows_share_a_name),
        cmocka_unit_test(malformed_utf8_is_not_decoded),
        cmocka_unit_test(long_text_is_quoted_up_to_a_whole_character),
    };
    return RUN_TESTS(tests);
}
