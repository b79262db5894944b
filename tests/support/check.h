/* cmocka, with the checks that it lacks. */
#ifndef SP_TESTS_SUPPORT_CHECK_H
#define SP_TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Fails unless got is within `relative` of want, in double precision. NaN fails. */
void check_close(const char *what, double got, double want, double relative);

/* Fails unless got is within `absolute` of want. NaN fails. */
void check_within(const char *what, double got, double want, double absolute);

void check_contains(const char *text, const char *part);

/* A seeded generator (SplitMix64) for property tests: a number below `bound`. */
uint64_t random_below(uint64_t *state, uint64_t bound);

/* cmocka returns the number of failures, which as an exit status wraps at 256. */
#define RUN_TESTS(tests) (cmocka_run_group_tests(tests, NULL, NULL) != 0)

#endif
