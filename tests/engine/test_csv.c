#include "engine/io/csv_read.h"
#include "engine/io/csv_write.h"
#include "tests/support/check.h"
#include "tests/support/temp.h"

#include <string.h>
#include <strings.h>

static bool is_known(const char *name)
{
    return strcasecmp(name, "name") == 0 || strcasecmp(name, "cards") == 0 || strcasecmp(name, "model") == 0;
}

static const sp_csv_layout JOBS = {.is_known_column = is_known};

static sp_csv *parse(const char *text, const sp_csv_layout *layout)
{
    sp_csv *table;
    sp_error err;
    if (sp_csv_parse(text, "jobs.csv", layout, &table, &err) != SP_OK)
        fail_msg("%s, in: %s", err.message, text);
    return table;
}

static void saved_forms_give_the_clean_table(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t last_line;
    } forms[] = {
        {"name,cards\na,8\nb,16\n", 3},
        {"name,cards\r\na,8\r\nb,16", 3},
        {"name,cards\ra,8\rb,16\r", 3},
        {"Name;CARDS\na;8\nb;16\n", 3},
        {"name\tcards\na\t8\nb\t16\n", 3},
        {"sep=;\r\nname;cards\r\na;8\r\nb;16\r\n", 4},
        {"\"sep=|\"\nname|cards\na|8\nb|16\n", 4},
        {"Plans, for \"next\" week\n\nname;cards\na;8\n;\nb;16\n;\n", 6},
        {"\"A title\non two lines\",,\n,,\nname,cards\na,8\nb,16\n", 6},
        {"Model\nname,cards\na,8\nb,16\n", 4},
        {",name,,cards,,\n,a,,8,,\n,b,,16\n", 3},
        {"\tname\t\tcards\n\ta\t\t8\n\tb\t\t16\n", 3},
        {" \"name\" , \"cards\"\n a ,\xC2\xA0"
         "8\n\"b\",\"16\xE3\x80\x80\"\n",
         3},
    };
    for (size_t i = 0; i < SP_COUNT_OF(forms); i++) {
        sp_csv *table = parse(forms[i].text, &JOBS);
        char got[64] = "";
        for (size_t row = 0; row < sp_csv_rows(table); row++)
            sp_append(got, sizeof got, "%s=%s ", sp_csv_cell(table, row, sp_csv_find_column(table, "name")),
                      sp_csv_cell(table, row, sp_csv_find_column(table, "cards")));
        if (strcmp(got, "a=8 b=16 ") != 0 || sp_csv_columns(table) != 2)
            fail_msg("got '%s' from: %s", got, forms[i].text);
        assert_int_equal(sp_csv_line(table, 1), forms[i].last_line);
        sp_csv_free(table);
    }
}

static void quotes_and_short_rows(void **state)
{
    (void)state;
    sp_csv *table = parse("name,Seq Len\n\"x, \"\"y\"\"\r\nz\",\"4,096\"\n5\" disk\n", &JOBS);
    assert_string_equal(sp_csv_cell(table, 0, 0), "x, \"y\"\r\nz");
    assert_string_equal(sp_csv_cell(table, 0, sp_csv_find_column(table, "seq_len")), "4,096");
    assert_string_equal(sp_csv_cell(table, 1, 0), "5\" disk");
    assert_string_equal(sp_csv_cell(table, 1, 1), "");
    assert_string_equal(sp_csv_cell(table, 1, sp_csv_find_column(table, "absent")), "");
    assert_int_equal(sp_csv_line(table, 1), 4);
    sp_csv_free(table);
}

static void bad_files_are_refused_by_line(void **state)
{
    (void)state;
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"\n,,\n", "jobs.csv: is empty"},
        {"name,seq_len,Seq-Len\n", "jobs.csv:1: Seq-Len: duplicate column"},
        {"name,cards\n\n\"a,8\nb,16\n", "jobs.csv:3: a quote opens here and is never closed"},
        {"name,cards\n\"a,8\n\"b\",16\n", "jobs.csv:2: a quote opens here and is not closed"},
        {"name,cards\na,4,096\n", "jobs.csv:2: cell 3, '096', is under no header"},
        {"name,,cards\na,x,8\n", "jobs.csv:2: cell 2, 'x', is under no header"},
        {"name,cards\na,8\nb", "jobs.csv:3: has 1 cells, but the header has 2"},
        {"name,cards\na,1\nb,2\nc,3\n", "more rows than the limit of 2"},
    };
    const sp_csv_layout layout = {.is_known_column = is_known, .max_rows = 2, .full_rows = true};
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_csv *table;
        sp_error err;
        assert_int_equal(sp_csv_parse(cases[i].text, "jobs.csv", &layout, &table, &err), SP_BAD_INPUT);
        assert_null(table);
        check_contains(err.message, cases[i].message);
    }
}

static void bad_rows_can_be_kept(void **state)
{
    (void)state;
    sp_csv *table = parse("name,cards\na,4,096\nb,8\n", &(sp_csv_layout){.keep_bad_rows = true});
    sp_error err;
    assert_int_equal(sp_csv_check_row(table, 0, &err), SP_BAD_INPUT);
    assert_int_equal(sp_csv_check_row(table, 1, &err), SP_OK);
    sp_csv_free(table);
}

static void decimal_commas_are_expected_only_on_evidence(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        bool want;
    } cases[] = {
        {"name;cards\na;8\n", true},           {"name;cards\n70.5;170.125\n", false},
        {"name;cards\na;4.096\n", true},       {"name;cards\n1.5;1,250\n", true},
        {"name,cards\na,\"70,5\"\n", false},   {"name\tcards\na\t70,5\n", true},
        {"name\tcards\n8,16\t4,096\n", false}, {"name\tcards\n1.5\t70,5\n", false},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_csv *table = parse(cases[i].text, &JOBS);
        assert_int_equal(sp_csv_decimal_comma(table), cases[i].want);
        sp_csv_free(table);
    }
}

static void values_above_the_header_give_a_warning(void **state)
{
    (void)state;
    put_file("jobs.csv", "cluster,h100\nname,cards\na,8\n");
    sp_notes notes = {0};
    sp_csv *table;
    sp_error err;
    assert_int_equal(sp_csv_load("jobs.csv", &(sp_read_options){.notes = &notes}, &JOBS, &table, &err),
                     SP_OK);
    assert_int_equal(notes.count, 1);
    check_contains(notes.items[0].text, "above the header on line 2");
    sp_csv_free(table);
}

static void check_written(sp_csv_dialect dialect, const char *want)
{
    sp_sink sink = sp_sink_to_memory();
    sp_csv_writer csv = sp_csv_begin(&sink, dialect);
    sp_csv_put_text(&csv, "plain");
    sp_csv_put_text(&csv, "=1+1");
    sp_csv_put_empty(&csv);
    sp_csv_put_text(&csv, "@a,\"b\"");
    sp_csv_put_empty(&csv);
    sp_csv_end_row(&csv);
    assert_string_equal(sp_sink_text(&sink, NULL), want);
    sp_sink_free(&sink);
}

static void dialects_are_written(void **state)
{
    (void)state;
    check_written((sp_csv_dialect){0}, "plain,'=1+1,,\"'@a,\"\"b\"\"\",\n");
    check_written((sp_csv_dialect){.bom = true, .decimal_comma = true},
                  "\xEF\xBB\xBFplain;'=1+1;;\"'@a,\"\"b\"\"\";\n");
}

static void any_text_survives_a_round_trip(void **state)
{
    (void)state;
    static const char alphabet[] = "a'\"=-,; \t\r\n";
    uint64_t seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        char text[16] = "";
        for (uint64_t n_left = random_below(&seed, 7); n_left > 0; n_left--)
            sp_append(text, sizeof text, "%c", alphabet[random_below(&seed, sizeof alphabet - 1)]);
        sp_append(text, sizeof text, "%c", trial % 2 ? 'z' : '"');
        const char *trimmed = text + strspn(text, " \t\r\n");

        sp_sink sink = sp_sink_to_memory();
        sp_csv_writer csv = sp_csv_begin(&sink, (sp_csv_dialect){.semicolons = trial % 3 == 0});
        const char *cells[] = {"name", "cards", trimmed, "8"};
        for (size_t i = 0; i < SP_COUNT_OF(cells); i++) {
            sp_csv_put_text(&csv, cells[i]);
            if (i % 2)
                sp_csv_end_row(&csv);
        }
        sp_csv *table = parse(sp_sink_text(&sink, NULL), &JOBS);
        assert_string_equal(sp_csv_cell(table, 0, 0), trimmed);
        assert_string_equal(sp_csv_cell(table, 0, 1), "8");
        sp_csv_free(table);
        sp_sink_free(&sink);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_forms_give_the_clean_table),
        cmocka_unit_test(quotes_and_short_rows),
        cmocka_unit_test(bad_files_are_refused_by_line),
        cmocka_unit_test(bad_rows_can_be_kept),
        cmocka_unit_test(decimal_commas_are_expected_only_on_evidence),
        TEST_IN_TEMP_FOLDER(values_above_the_header_give_a_warning),
        cmocka_unit_test(dialects_are_written),
        cmocka_unit_test(any_text_survives_a_round_trip),
    };
    return RUN_TESTS(tests);
}
