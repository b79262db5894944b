#include "tests/support/check.h"

#include "engine/result/cells.h"
#include "engine/view/table.h"

#include <string.h>

static void figures_for_people(void **state)
{
    (void)state;
    assert_string_equal(sp_grouped(26936, 0).text, "26,936");
    assert_string_equal(sp_grouped(-123456.789, 2).text, "-123,456.79");
    assert_string_equal(sp_grouped(999, 1).text, "999.0");
    assert_string_equal(sp_trimmed(1200, 2).text, "1,200");
    assert_string_equal(sp_trimmed(78.5, 2).text, "78.5");
    assert_string_equal(sp_abridged(99999).text, "99,999");
    assert_string_equal(sp_abridged(4194304).text, "4.19M");
    assert_string_equal(sp_abridged(999.9e6).text, "1B");
    assert_string_equal(sp_abridged(15e15).text, "15,000T");
}

static void bars_stay_within_their_width(void **state)
{
    (void)state;
    const sp_style plain = {0}, unicode = {.unicode = true};
    char bar[SP_BAR_SIZE];
    assert_string_equal(sp_bar(&plain, 0.5, 6, bar), "###");
    assert_string_equal(sp_bar(&plain, 7, 4, bar), "####");
    assert_string_equal(sp_bar(&plain, NAN, 4, bar), "");
    assert_string_equal(sp_bar(&unicode, 0.375, 4, bar), "█▌");
}

static void a_table_aligns_wide_characters_and_disarms_controls(void **state)
{
    (void)state;
    const sp_style style = {0};
    sp_sink sink = sp_sink_to_memory();
    sp_table table;
    sp_table_begin(&table, &sink, &style, "lru");
    sp_cell_text(&table, SP_PLAIN, "权重");
    sp_cell(&table, SP_PLAIN, "%d", 7);
    sp_cell_text(&table, SP_PLAIN, "GiB");
    sp_table_end_row(&table);
    sp_cell_text(&table, SP_BAD, "\033[m");
    sp_cell(&table, SP_PLAIN, "%d", 1024);
    sp_table_end_row(&table);
    sp_table_end(&table);
    assert_string_equal(sp_sink_text(&sink, NULL), "  权重     7 GiB\n"
                                                   "  ?[m   1024\n");
    sp_sink_free(&sink);
}

static void a_table_longer_than_its_buffer_loses_no_row(void **state)
{
    (void)state;
    enum { N_ROWS = SP_TABLE_BYTES };
    const sp_style style = {0};
    sp_sink sink = sp_sink_to_memory();
    sp_table table;
    sp_table_begin(&table, &sink, &style, "l");
    for (int row = 0; row < N_ROWS; row++) {
        sp_cell_text(&table, SP_PLAIN, "row");
        sp_table_end_row(&table);
    }
    sp_table_end(&table);
    assert_int_equal(strlen(sp_sink_text(&sink, NULL)), N_ROWS * strlen("  row\n"));
    sp_sink_free(&sink);
}

static void cells_keep_their_precision(void **state)
{
    (void)state;
    static const struct {
        const char *cell;
        char mark;
        double value, last_digit;
    } cases[] = {{"74.59", '.', 74.59, 0.01}, {"1.024", ',', 1024, 1},         {"1,024.5", '.', 1024.5, 0.1},
                 {"98,10%", ',', 98.1, 0.01}, {"1.23E+11", '.', 1.23e11, 1e9}, {"-3", '.', -3, 1}};
    sp_cell_number number;
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        assert_true(sp_cell_number_parse(cases[i].cell, cases[i].mark, &number));
        if (number.value != cases[i].value || !(fabs(number.last_digit / cases[i].last_digit - 1) < 1e-12))
            fail_msg("%s: got %g to %g", cases[i].cell, number.value, number.last_digit);
    }
    assert_false(sp_cell_number_parse("", '.', &number));
    assert_false(sp_cell_number_parse("#VALUE!", '.', &number));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_for_people),
        cmocka_unit_test(bars_stay_within_their_width),
        cmocka_unit_test(a_table_aligns_wide_characters_and_disarms_controls),
        cmocka_unit_test(a_table_longer_than_its_buffer_loses_no_row),
        cmocka_unit_test(cells_keep_their_precision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
