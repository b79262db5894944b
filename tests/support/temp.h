/* Files for tests. Failures fail the test. */
#ifndef SP_TESTS_SUPPORT_TEMP_H
#define SP_TESTS_SUPPORT_TEMP_H

#include <stddef.h>

/* cmocka fixtures: the test runs inside a new empty folder, which is removed afterwards. */
int enter_temp_folder(void **state);
int leave_temp_folder(void **state);
#define TEST_IN_TEMP_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_temp_folder, leave_temp_folder)

/* These make the file's folders too. */
void put_file(const char *path, const char *text);
void put_bytes(const char *path, const void *bytes, size_t length);

/* The file's text, valid until the next call. */
const char *file_text(const char *path);

/* Hidden entries count too. */
int count_entries(const char *folder);

#endif
