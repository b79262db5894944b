/* The deprecated v2 TilingData of MC2 operators: a version, a count, one Mc2ServerCfg and one Mc2HcommCfg a
 * task, little-endian. Layout: hccl_context.h in hicann/pypto@883e7dfb01. */
#ifndef SP_ENGINE_LAUNCH_MC2_TILING_H
#define SP_ENGINE_LAUNCH_MC2_TILING_H

#include "engine/launch/mc2_task.h"

#define SP_MC2_TILING_FILE "mc2_tiling_v2.bin"

enum {
    SP_MC2_TILING_VERSION = 2,
    SP_MC2_MAX_TASKS = 3,
    SP_MC2_HEADER_BYTES = 24,
    SP_MC2_TASK_BYTES = 280,
    SP_MC2_MAX_BYTES = SP_MC2_HEADER_BYTES + SP_MC2_MAX_TASKS * SP_MC2_TASK_BYTES
};

typedef struct {
    int count;
    sp_mc2_task tasks[SP_MC2_MAX_TASKS];
} sp_mc2_tiling;

size_t sp_mc2_tiling_bytes(const sp_mc2_tiling *tiling);

/* Fills sp_mc2_tiling_bytes bytes. */
void sp_mc2_tiling_encode(const sp_mc2_tiling *tiling, unsigned char out[SP_MC2_MAX_BYTES]);

/* Decodes and checks any bytes. What follows the last task is the operator's own, and is not read. */
sp_status sp_mc2_tiling_decode(const unsigned char *bytes, size_t length, sp_mc2_tiling *tiling,
                               sp_error *err);

sp_status sp_mc2_tiling_check_chip(const sp_mc2_tiling *tiling, sp_mc2_chip chip, sp_error *err);

#endif
