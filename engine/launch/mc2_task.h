/* One communication task of an MC2 operator, which fuses a matrix product with a collective on Ascend.
 * Values: hccl_types.h in Ascend/pytorch@9e73e708ab, and CANN 9.0.0's page on Mc2CcTilingConfig. */
#ifndef SP_ENGINE_LAUNCH_MC2_TASK_H
#define SP_ENGINE_LAUNCH_MC2_TASK_H

#include "model/base/error.h"

#include <stdint.h>

enum { SP_MC2_TEXT_SIZE = 128 }; /* with the NUL */

typedef enum {
    SP_MC2_ALL_REDUCE = 2,
    SP_MC2_ALL_GATHER = 6,
    SP_MC2_REDUCE_SCATTER = 7,
    SP_MC2_ALL_TO_ALL_V = 8,
    SP_MC2_ALL_TO_ALL = 10,
    SP_MC2_BATCH_WRITE = 18,
    SP_MC2_HALF_ALL_TO_ALL_V = 20
} sp_mc2_op;

/* "No reduction" is 4 in the headers of the v2 structure, and 255 in current ones. */
enum { SP_MC2_SUM = 0, SP_MC2_NO_REDUCE_V2 = 4, SP_MC2_NO_REDUCE = 255 };

enum { SP_MC2_BF16 = 11 }; /* HCCL_DATA_TYPE_BFP16 */

typedef enum { SP_MC2_A2, SP_MC2_A3, SP_MC2_950 } sp_mc2_chip;

typedef struct {
    char group_name[SP_MC2_TEXT_SIZE], alg_config[SP_MC2_TEXT_SIZE];
    uint32_t op_type, reduce_type; /* as in the v2 structure */
    uint8_t skip_local_rank_copy, skip_buffer_window_copy, step_size;
} sp_mc2_task;

/* The documented task for an operation. Refuses a name that is empty or does not fit. */
sp_status sp_mc2_task_init(sp_mc2_task *task, sp_mc2_op op, const char *group_name, sp_error *err);

/* Refuses values that no chip takes. Both texts must end in a NUL. */
sp_status sp_mc2_task_check(const sp_mc2_task *task, sp_error *err);

/* These take a task that passed sp_mc2_task_check. */
sp_status sp_mc2_task_check_chip(const sp_mc2_task *task, sp_mc2_chip chip, sp_error *err);
const char *sp_mc2_op_name(const sp_mc2_task *task);

/* Mc2CcTilingConfig refuses "no reduction" whatever the operation, and takes 0 in its place. */
uint32_t sp_mc2_api_reduce_type(const sp_mc2_task *task);

#endif
