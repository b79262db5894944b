/* Completes what a log says of its benchmarks with what the user says. */
#ifndef SP_ENGINE_CALIBRATE_LOG_SETUP_H
#define SP_ENGINE_CALIBRATE_LOG_SETUP_H

#include "engine/calibrate/log_read.h"
#include "engine/io/read.h"
#include "model/job.h"

typedef struct {
    const char *path;
    sp_benchmark_setup own;    /* said of this log, which must not contradict it */
    sp_benchmark_setup common; /* said of all logs, for those that are silent */
} sp_log_source;

/* Adds the log's benchmarks, each with a full setup that the cluster can hold. Those of a collective that is
 * not modelled, or of one rank, are left out with a warning, and refused when there is no other. The caller
 * frees the logs, also after a failure. */
sp_status sp_logs_load(const sp_log_source *source, const sp_cluster *cluster, const sp_read_options *options,
                       sp_logs *logs, sp_error *err);

/* Bus bandwidth over size / time, as nccl-tests defines it. */
double sp_bus_ratio(const sp_benchmark_setup *setup);

#endif
