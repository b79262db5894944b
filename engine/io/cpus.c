#include "engine/io/cpus.h"

#include "engine/io/path.h"

#include <fcntl.h>
#include <limits.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NO_LIMIT = INT_MAX };

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* The positive number that starts a variable, as in "4,2" or "16(x2)". */
static int limit_in_variable(const char *name)
{
    const char *text = getenv(name);
    const long value = text ? strtol(text, NULL, 10) : 0;
    return value >= 1 && value < NO_LIMIT ? (int)value : NO_LIMIT;
}

/* Kernel files are small, and one that is missing sets no limit: so no heap, and "" on failure. */
static void read_kernel_file(char *text, size_t size, const char *folder, const char *name)
{
    char path[SP_PATH_SIZE];
    sp_format(path, sizeof path, "%s/%s", folder, name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd >= 0 ? read(fd, text, size - 1) : 0;
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

static int quota_of_group(const char *folder, bool is_v2)
{
    char text[64], *rest;
    read_kernel_file(text, sizeof text, folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us");
    const long long quota_us = strtoll(text, &rest, 10); /* "max" and -1 mean none */
    if (quota_us <= 0)
        return NO_LIMIT;
    if (!is_v2) {
        read_kernel_file(text, sizeof text, folder, "cpu.cfs_period_us");
        rest = text;
    }
    const long long period_us = strtoll(rest, NULL, 10);
    if (period_us <= 0 || quota_us / period_us >= NO_LIMIT)
        return NO_LIMIT;
    return (int)((quota_us - 1) / period_us + 1);
}

/* Every ancestor limits too. In a container only the top one may be visible. */
static int quota_of_lineage(const char *root, const char *group, bool is_v2)
{
    char folder[SP_PATH_SIZE];
    const size_t n_mount = sp_format(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, is_v2 ? "" : "/cpu");
    sp_append(folder, sizeof folder, "%s", group);
    int limit = NO_LIMIT;
    for (;;) {
        limit = least(limit, quota_of_group(folder, is_v2));
        char *slash = strrchr(folder + n_mount, '/');
        if (!slash)
            return limit;
        *slash = '\0';
    }
}

/* Lines are "0::/path" for v2 and "4:cpu,cpuacct:/path" for v1. */
static int cgroup_quota(const char *root)
{
    char text[2 * SP_PATH_SIZE], *lines;
    read_kernel_file(text, sizeof text, root, "proc/self/cgroup");
    int limit = NO_LIMIT;
    for (char *line = strtok_r(text, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
        const char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        char listed[256];
        sp_format(listed, sizeof listed, ",%.*s,", (int)(group - controllers), controllers);
        if (group == controllers || strstr(listed, ",cpu,"))
            limit = least(limit, quota_of_lineage(root, group + 1, group == controllers));
    }
    return limit;
}

int sp_default_threads_under(const char *root, int cpus_in_mask)
{
    const int stated = limit_in_variable("OMP_NUM_THREADS");
    if (stated != NO_LIMIT)
        return stated;
    const int slurm =
        least(limit_in_variable("SLURM_CPUS_PER_TASK"), limit_in_variable("SLURM_CPUS_ON_NODE"));
    return least(cpus_in_mask > 1 ? cpus_in_mask : 1, least(slurm, cgroup_quota(root)));
}

/* OpenMP knows the mask that the process began with. Under OMP_PROC_BIND or OMP_PLACES it has by now bound
 * this thread to one CPU, so the kernel's answer would be 1. */
int sp_default_threads(void)
{
    return sp_default_threads_under("", omp_get_num_procs());
}
