#include "engine/io/escape.h"
#include "tests/support/check.h"

static void text_stays_text(void **state)
{
    (void)state;
    static const struct {
        void (*write)(sp_sink *, const char *);
        const char *text, *want;
    } cases[] = {
        {sp_write_html, "<b a='1' c=\"2\">&模", "&lt;b a=&#39;1&#39; c=&quot;2&quot;&gt;&amp;模"},
        {sp_write_html, "\x1B\xFF\n", "\xEF\xBF\xBD\xEF\xBF\xBD\n"},
        {sp_write_shell_word, "--tp=8", "--tp=8"},
        {sp_write_shell_word, "", "''"},
        {sp_write_shell_word, "it's $HOME", "'it'\\''s $HOME'"},
        {sp_write_json_string, "\x01\xC2\x85", "\"\\u0001\\u0085\""},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_sink sink = sp_sink_to_memory();
        cases[i].write(&sink, cases[i].text);
        assert_string_equal(sp_sink_text(&sink, NULL), cases[i].want);
        sp_sink_free(&sink);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(text_stays_text)};
    return RUN_TESTS(tests);
}
