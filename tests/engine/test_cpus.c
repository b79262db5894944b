#include "engine/io/cpus.h"
#include "tests/support/check.h"
#include "tests/support/temp.h"

#include <stdlib.h>

static void a_v2_quota_of_any_ancestor_counts(void **state)
{
    (void)state;
    assert_int_equal(sp_default_threads_under(".", 64), 64);
    put_file("proc/self/cgroup", "0::/pod/job\n");
    put_file("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
    assert_int_equal(sp_default_threads_under(".", 64), 64);
    put_file("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    assert_int_equal(sp_default_threads_under(".", 64), 3);
    assert_int_equal(sp_default_threads_under(".", 2), 2);
}

static void a_v1_quota_counts_inside_a_container(void **state)
{
    (void)state;
    put_file("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
    put_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(sp_default_threads_under(".", 64), 64);
    put_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    assert_int_equal(sp_default_threads_under(".", 64), 4);
}

static void slurm_limits_and_openmp_decides(void **state)
{
    (void)state;
    setenv("SLURM_CPUS_ON_NODE", "16", 1);
    assert_int_equal(sp_default_threads_under(".", 64), 16);
    setenv("SLURM_CPUS_PER_TASK", "6", 1);
    setenv("OMP_NUM_THREADS", "many", 1);
    assert_int_equal(sp_default_threads_under(".", 64), 6);
    setenv("OMP_NUM_THREADS", "9,2", 1);
    assert_int_equal(sp_default_threads(), 9);
}

int main(void)
{
    unsetenv("OMP_NUM_THREADS");
    unsetenv("SLURM_CPUS_ON_NODE");
    unsetenv("SLURM_CPUS_PER_TASK");
    const struct CMUnitTest tests[] = {
        TEST_IN_TEMP_FOLDER(a_v2_quota_of_any_ancestor_counts),
        TEST_IN_TEMP_FOLDER(a_v1_quota_counts_inside_a_container),
        TEST_IN_TEMP_FOLDER(slurm_limits_and_openmp_decides),
    };
    return RUN_TESTS(tests);
}
