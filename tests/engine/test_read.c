#include "engine/io/read.h"
#include "search/heap.h"
#include "tests/support/check.h"
#include "tests/support/temp.h"

#include <string.h>
#include <unistd.h>

#define BYTES(literal) literal, sizeof(literal) - 1

static void encodings_give_the_same_text(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t length;
        sp_encoding stated;
        const char *want, *note;
    } cases[] = {
        {BYTES("a,模型\n"), SP_ENCODING_AUTO, "a,模型\n", NULL},
        {BYTES("\xEF\xBB\xBFz,模"), SP_ENCODING_GB18030, "z,模", NULL},
        {BYTES("\xFF\xFEz\0,\0\x21\x6A"), SP_ENCODING_AUTO, "z,模", NULL},
        {BYTES("\xFE\xFF\0z\0,\x6A\x21"), SP_ENCODING_AUTO, "z,模", NULL},
        {BYTES("z\0,\0\x21\x6A"), SP_ENCODING_AUTO, "z,模", NULL},
        {BYTES("\0z\0,\x6A\x21"), SP_ENCODING_AUTO, "z,模", NULL},
        {BYTES("z,\xC4\xA3\xD0\xCD\xA3\xB8"), SP_ENCODING_AUTO, "z,模型８", "GB18030"},
        {BYTES("MoE\xD7\xE9,\xB4\xF3\xC4\xA3\xD0\xCD"), SP_ENCODING_AUTO, "MoE组,大模型", "GB18030"},
        {BYTES("\xC4\xA3"), SP_ENCODING_GB18030, "模", NULL},
        {BYTES("caf\xE9,\x80"), SP_ENCODING_AUTO, "café,€", "Windows-1252"},
        {BYTES("M\xFCller"), SP_ENCODING_AUTO, "Müller", "Windows-1252"},
        {BYTES("Gr\xF6\xDF\x65"), SP_ENCODING_AUTO, "Größe", "Windows-1252"},
        {BYTES("a\xE7\xE3o"), SP_ENCODING_AUTO, "ação", "Windows-1252"},
        {BYTES("\xD0\xCD"), SP_ENCODING_WINDOWS_1252, "ÐÍ", NULL},
        {BYTES(""), SP_ENCODING_AUTO, "", NULL},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        put_bytes("in.csv", cases[i].bytes, cases[i].length);
        sp_notes notes = {0};
        const sp_read_options options = {.encoding = cases[i].stated, .notes = &notes};
        sp_content content;
        sp_error err;
        if (sp_read_text("in.csv", 100, &options, &content, &err) != SP_OK)
            fail_msg("%s: %s", cases[i].want, err.message);
        assert_string_equal(content.data, cases[i].want);
        assert_int_equal(content.length, strlen(cases[i].want));
        assert_int_equal(notes.count, cases[i].note != NULL);
        if (cases[i].note)
            check_contains(notes.items[0].text, cases[i].note);
        sp_free(content.data);
    }
}

static void check_refused(const char *path, sp_encoding encoding, const char *message)
{
    sp_content content;
    sp_error err;
    assert_int_not_equal(sp_read_text(path, 100, &(sp_read_options){.encoding = encoding}, &content, &err),
                         SP_OK);
    assert_null(content.data);
    check_contains(err.message, message);
}

static void what_is_not_text_is_refused(void **state)
{
    (void)state;
    check_refused("absent", SP_ENCODING_AUTO, "absent: cannot open: No such file");
    check_refused(".", SP_ENCODING_AUTO, "is a folder");
    check_refused("/dev/zero", SP_ENCODING_AUTO, "larger than the limit");
    put_file("in", "a\ncaf\xE9");
    check_refused("in", SP_ENCODING_UTF8, "in:2: is not UTF-8 text");
    put_bytes("in", BYTES("name\0\0\0\0"));
    check_refused("in", SP_ENCODING_AUTO, "NUL bytes");
    put_bytes("in", BYTES("\xFF\xFEz\0z"));
    check_refused("in", SP_ENCODING_AUTO, "is not UTF-16LE text");
    put_file("in", "PK\3\4");
    check_refused("in", SP_ENCODING_AUTO, "save the sheet as CSV");
    assert_int_equal(truncate("in", 101), 0);
    check_refused("in", SP_ENCODING_AUTO, "larger than the limit");
}

static void utf8_is_checked_strictly(void **state)
{
    (void)state;
    assert_true(sp_is_utf8("plain ASCII first, \xF4\x8F\xBF\xBF"));
    static const char *const invalid[] = {"\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80",
                                          "\xE6\xA8"};
    for (size_t i = 0; i < SP_COUNT_OF(invalid); i++)
        assert_false(sp_is_utf8(invalid[i]));
}

static void encodings_have_usual_names(void **state)
{
    (void)state;
    sp_encoding encoding;
    sp_error err;
    assert_int_equal(sp_encoding_parse("Windows-1252", &encoding, &err), SP_OK);
    assert_int_equal(encoding, SP_ENCODING_WINDOWS_1252);
    assert_int_equal(sp_encoding_parse("ebcdic", &encoding, &err), SP_BAD_INPUT);
}

static void a_pipe_is_read_and_hashed(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "abc", 3), 3);
    close(ends[1]);
    char path[32];
    sp_format(path, sizeof path, "/dev/fd/%d", ends[0]);
    sp_content content;
    sp_error err;
    assert_int_equal(sp_read_text(path, 3, NULL, &content, &err), SP_OK);
    assert_string_equal(content.data, "abc");
    assert_int_equal(content.hash, 0x44BC2CF5AD770999U); /* printf abc | xxhsum */
    sp_free(content.data);
    close(ends[0]);
}

static void many_files_are_remembered(void **state)
{
    (void)state;
    sp_files_read files = {0};
    for (ino_t inode = 0; inode < 1000; inode += 2)
        assert_true(sp_files_read_add(&files, &(struct stat){.st_dev = 1, .st_ino = inode}, SP_FILE_INPUT));
    for (ino_t inode = 0; inode < 1000; inode++) {
        assert_int_equal(sp_files_read_role(&files, &(struct stat){.st_dev = 1, .st_ino = inode}),
                         inode % 2 ? SP_FILE_NOT_READ : SP_FILE_INPUT);
        assert_int_equal(sp_files_read_role(&files, &(struct stat){.st_dev = 2, .st_ino = inode}),
                         SP_FILE_NOT_READ);
    }
    sp_files_read_free(&files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_TEMP_FOLDER(encodings_give_the_same_text), TEST_IN_TEMP_FOLDER(what_is_not_text_is_refused),
        cmocka_unit_test(utf8_is_checked_strictly),        cmocka_unit_test(encodings_have_usual_names),
        cmocka_unit_test(a_pipe_is_read_and_hashed),       cmocka_unit_test(many_files_are_remembered),
    };
    return RUN_TESTS(tests);
}
