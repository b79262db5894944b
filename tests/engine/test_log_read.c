#include "engine/calibrate/log_read.h"

#include "tests/support/check.h"

#define NEW_HEADER                                                                                           \
    "#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong\n"
#define NEW_ROW "  8000000  1000  float  none  -1  100.0  80.00  70.00  0  90.0  88.89  77.78  0\n"
#define HCCL_HEADER "data_size(Bytes): |   aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n"

static sp_logs parsed(const char *text, sp_notes *notes)
{
    sp_logs logs = {0};
    sp_error err;
    if (sp_logs_parse(text, "a.log", &logs, notes, &err) != SP_OK)
        fail_msg("%s", err.message);
    return logs;
}

static void every_layout_gives_the_same_timing(void **state)
{
    (void)state;
    static const struct {
        const char *name, *text;
    } cases[] = {
        {"current", NEW_HEADER "#   (B)  (elements)  (us)  (GB/s)  (GB/s)\n" NEW_ROW},
        {"no root or redop", "# size count type time algbw busbw error time algbw busbw error\n"
                             "8000000 1000 float 100.0 80.00 70.00 2e-07 90.0 88.89 77.78 N/A\n"},
        {"no root", "# size count type redop time algbw busbw error time algbw busbw error\n"
                    "8000000 1000 float sum 100.0 80.00 70.00 N/A 90.0 88.89 77.78 N/A\n"},
        {"blank redop", "# size count type redop time algbw busbw error time algbw busbw error\n"
                        "8000000 1000 float     100.0 80.00 70.00 N/A 90.0 88.89 77.78 N/A\n"},
        {"timestamps",
         "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong timestamp\n"
         "8000000 1000 float none -1 100.0 80.00 70.00 0 90 88.89 77.78 0 2026-01-02 03:04:05\n"},
        {"exponent", NEW_HEADER "8000000 1000 float none -1 1.0e+02 80.00 70.00 N/A 90 88.89 77.78 N/A"},
        {"mpirun's tags", "[1,0]<stdout>:" NEW_HEADER "[1,0]<stdout>:" NEW_ROW},
        {"srun's labels", " 0: " NEW_HEADER " 0: " NEW_ROW},
        {"noise", "NCCL version 2.27\n" NEW_HEADER "h:1:1 [0] NCCL INFO Launch mode Parallel\n"
                  "0 0 float none -1 1.5 0.00 0.00 0 1.5 0.00 0.00 0\n" NEW_ROW
                  "# Avg bus bandwidth : 70\n1 2 processes ended\n"},
        {"hccl_test in GB/s", "the minbytes is 8\n" HCCL_HEADER "8000000 | 100.00 | 80.00000 | success\r\n"},
        {"hccl_test in GiB/s",
         HCCL_HEADER "local rank_id 3, 1 | 2 | 3 | failed\n8000000|100.00|74.50581|NULL\n"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_notes notes = {0};
        sp_logs logs = parsed(cases[i].text, &notes);
        check_within(cases[i].name, (double)logs.n_timings, 1, 0);
        check_within(cases[i].name, logs.timings[0].bytes, 8e6, 0);
        check_close(cases[i].name, logs.timings[0].measured_s, 100e-6, 1e-12);
        check_within(cases[i].name, notes.count, 0, 0);
        sp_logs_free(&logs);
    }
}

static void each_run_of_a_file_has_its_own_setup(void **state)
{
    (void)state;
    sp_logs logs =
        parsed("# Collective test starting: reduce_scatter_perf\n# Using devices\n"
               "#  Rank  0 Group  0 Pid 7 on a device  0 [0x00] H100\n"
               "#  Rank  1 Group  0 Pid 8 on a device  1 [0x00] H100\n"
               "#  Rank  2 Group  1 Pid 9 on a device  2 [0x00] H100\n"
               "#  Rank  3 Group  0 Pid 7 on b device  0 [0x00] H100\n"
               "#  Rank  4 Group  0 Pid 8 on b device  1 [0x00] H100\n" NEW_HEADER NEW_ROW NEW_ROW
               "# Collective test starting: broadcast_perf\n" NEW_HEADER NEW_ROW NEW_HEADER NEW_ROW,
               NULL);
    assert_int_equal(logs.n_benchmarks, 3);
    const sp_benchmark *runs = logs.benchmarks;
    assert_int_equal(runs[0].setup.collective, SP_REDUCE_SCATTER);
    assert_int_equal(runs[0].setup.ranks, 4);
    assert_int_equal(runs[0].setup.ranks_per_node, 2);
    assert_int_equal(runs[0].count, 2);
    check_close("busbw over algbw", runs[0].bus_ratio, 0.875, 1e-12);
    assert_int_equal(runs[1].setup.collective, SP_UNMODELLED_COLLECTIVE);
    assert_int_equal(runs[1].setup.ranks, 0);
    assert_int_equal(runs[2].setup.collective, SP_UNNAMED_COLLECTIVE);
    assert_int_equal(logs.timings[runs[2].first].line, 15);
    sp_logs_free(&logs);
}

static void broken_rows_are_skipped_with_a_warning(void **state)
{
    (void)state;
    sp_notes notes = {0};
    sp_logs logs = parsed(
        NEW_HEADER "64 2 float none -1h:1:1 [0] NCCL INFO Channel 00 : 0[0] -> 1[1] via P2P\n"
                   "   12305  0.00  0.00  0  33.10  0.00  0.00  0\n" NEW_ROW "16000000 2000 float none -1 18",
        &notes);
    assert_int_equal(logs.n_timings, 1);
    assert_int_equal(notes.count, 1);
    check_contains(notes.items[0].text, "a.log:2: a row is cut short");
    sp_logs_free(&logs);
}

static void bad_logs_are_refused_by_line(void **state)
{
    (void)state;
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"", "a.log: has no timings"},
        {NEW_ROW, "a.log: has no timings"},
        {NEW_HEADER, "a.log: has no timings"},
        {NEW_HEADER NEW_ROW "64 2 float none -1 0.00 inf inf 0 1 1 1 0\n",
         "a.log:3: time: must be a positive"},
        {NEW_HEADER "64 2 float none -1 nan 1 1 0 1 1 1 0\n", "a.log:2: time: must be a positive"},
        {NEW_HEADER "-64 2 float none -1 5 1 1 0 1 1 1 0\n", "a.log:2: size: must be a whole number"},
        {NEW_HEADER "64 2 float none -1 5 1 1 12 1 1 1 0\n", "a.log:2: the benchmark's check"},
        {NEW_HEADER NEW_ROW "# Out of bounds values : 3 FAILED\n", "a.log:3: the benchmark's check"},
        {"# size count type redop root cputime algbw busbw #wrong\n", "a.log:1: the times are the host's"},
        {HCCL_HEADER "64 | 5.0 | 0.1 | failed\n", "a.log:2: the benchmark's check"},
        {HCCL_HEADER "64 | 5,0 | 0.1 | success\n", "a.log:2: time: must be a positive"},
        {"data_size(Bytes): | avg_time(ms): | alg_bandwidth(GB/s):\n", "a.log:1: the header has no column"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_logs logs = {0};
        sp_error err;
        assert_int_equal(sp_logs_parse(cases[i].text, "a.log", &logs, NULL, &err), SP_BAD_INPUT);
        check_contains(err.message, cases[i].message);
        sp_logs_free(&logs);
    }
}

static void collectives_are_found_under_any_spelling(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        sp_collective_kind kind;
    } cases[] = {{"allgather", SP_ALL_GATHER},       {"All-Gather", SP_ALL_GATHER},
                 {"all_gather_test", SP_ALL_GATHER}, {"ReduceScatter", SP_REDUCE_SCATTER},
                 {"all-to-all", SP_ALL_TO_ALL},      {"alltoallv", SP_ALL_TO_ALL},
                 {"all_reduce_perf", SP_ALL_REDUCE}, {"send-recv", SP_SEND_RECV}};
    sp_collective_kind kind;
    sp_error err;
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        assert_int_equal(sp_collective_find(cases[i].name, &kind, &err), SP_OK);
        assert_int_equal(kind, cases[i].kind);
    }
    assert_int_equal(sp_collective_find("gather", &kind, &err), SP_BAD_INPUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_same_timing),
        cmocka_unit_test(each_run_of_a_file_has_its_own_setup),
        cmocka_unit_test(broken_rows_are_skipped_with_a_warning),
        cmocka_unit_test(bad_logs_are_refused_by_line),
        cmocka_unit_test(collectives_are_found_under_any_spelling),
    };
    return RUN_TESTS(tests);
}
