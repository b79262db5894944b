/* How many threads this process should start. */
#ifndef SP_ENGINE_IO_CPUS_H
#define SP_ENGINE_IO_CPUS_H

/* OMP_NUM_THREADS if it is set. Otherwise the least of the affinity mask, the cgroup quota (v1 or v2, rounded
 * up) and Slurm's allocation. At least 1. */
int sp_default_threads(void);

/* The same for a given mask size, with /proc and /sys under `root`. */
int sp_default_threads_under(const char *root, int cpus_in_mask);

#endif
