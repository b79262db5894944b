#include "engine/launch/mc2_task.h"

#include <stdbool.h>
#include <string.h>

enum { ON_A2 = 1 << SP_MC2_A2, ON_A3 = 1 << SP_MC2_A3, ON_950 = 1 << SP_MC2_950 };
enum { ON_ALL = ON_A2 | ON_A3 | ON_950 };

typedef struct {
    sp_mc2_op op;
    const char *name, *alg_config;
    bool reduces;
    unsigned chips;
} operation;

static const operation operations[] = {
    {SP_MC2_ALL_REDUCE, "AllReduce", "AllReduce=level0:doublering", true, ON_ALL},
    {SP_MC2_ALL_GATHER, "AllGather", "AllGather=level0:doublering", false, ON_ALL},
    {SP_MC2_REDUCE_SCATTER, "ReduceScatter", "ReduceScatter=level0:doublering", true, ON_ALL},
    {SP_MC2_ALL_TO_ALL_V, "AlltoAllV", "AlltoAll=level0:fullmesh;level1:pairwise", false, ON_A3 | ON_950},
    {SP_MC2_ALL_TO_ALL, "AlltoAll", "AlltoAll=level0:fullmesh;level1:pairwise", false, ON_ALL},
    {SP_MC2_BATCH_WRITE, "BatchWrite", "BatchWrite=level0:fullmesh", false, ON_A2 | ON_A3},
    {SP_MC2_HALF_ALL_TO_ALL_V, "HalfAlltoAllV", "", false, ON_950},
};

static const char *const chip_names[] = {
    [SP_MC2_A2] = "Ascend 910B (Atlas A2)",
    [SP_MC2_A3] = "Ascend 910C (Atlas A3)",
    [SP_MC2_950] = "Ascend 950",
};

static const operation *find_operation(uint32_t op_type)
{
    for (size_t i = 0; i < SP_COUNT_OF(operations); i++)
        if (operations[i].op == op_type)
            return &operations[i];
    return NULL;
}

static bool is_printable_ascii(const char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            return false;
    return true;
}

sp_status sp_mc2_task_init(sp_mc2_task *task, sp_mc2_op op, const char *group_name, sp_error *err)
{
    const operation *known = find_operation(op);
    const size_t length = strlen(group_name);
    if (length >= SP_MC2_TEXT_SIZE)
        return SP_REFUSE(err, "groupName: has %zu bytes, and at most %d fit", length, SP_MC2_TEXT_SIZE - 1);
    *task = (sp_mc2_task){.op_type = op, .reduce_type = known->reduces ? SP_MC2_SUM : SP_MC2_NO_REDUCE_V2};
    memcpy(task->group_name, group_name, length);
    memcpy(task->alg_config, known->alg_config, strlen(known->alg_config));
    return sp_mc2_task_check(task, err);
}

static sp_status check_reduce_type(const sp_mc2_task *task, const operation *known, sp_error *err)
{
    const unsigned value = task->reduce_type;
    if (value < SP_MC2_NO_REDUCE_V2)
        return SP_OK;
    if (known->reduces)
        return SP_REFUSE(err, "reduceType: %s needs 0 (sum), 1 (product), 2 (max) or 3 (min), got %u",
                         known->name, value);
    if (value != SP_MC2_NO_REDUCE_V2 && value != SP_MC2_NO_REDUCE)
        return SP_REFUSE(err, "reduceType: must be 0 to 3, or 4 or 255 for no reduction, got %u", value);
    return SP_OK;
}

sp_status sp_mc2_task_check(const sp_mc2_task *task, sp_error *err)
{
    const operation *known = find_operation(task->op_type);
    if (!known)
        return SP_REFUSE(err, "opType: MC2 has 2, 6, 7, 8, 10, 18 and 20, got %u", (unsigned)task->op_type);
    SP_TRY(check_reduce_type(task, known, err));
    if (!task->group_name[0])
        return SP_REFUSE(err, "groupName: is empty");
    if (!is_printable_ascii(task->group_name))
        return SP_REFUSE(err, "groupName: must be printable ASCII");
    if (strcmp(task->alg_config, known->alg_config) != 0)
        return SP_REFUSE(err, "algConfig: %s takes \"%s\", got \"%s\"", known->name, known->alg_config,
                         is_printable_ascii(task->alg_config) ? task->alg_config : "bytes that are not text");
    if (task->skip_local_rank_copy > 1)
        return SP_REFUSE(err, "skipLocalRankCopy: must be 0 or 1, got %d", task->skip_local_rank_copy);
    if (task->skip_buffer_window_copy > 2)
        return SP_REFUSE(err, "skipBufferWindowCopy: must be 0 to 2, got %d", task->skip_buffer_window_copy);
    return SP_OK;
}

sp_status sp_mc2_task_check_chip(const sp_mc2_task *task, sp_mc2_chip chip, sp_error *err)
{
    const operation *known = find_operation(task->op_type);
    if (known->chips & (1U << chip))
        return SP_OK;
    return SP_REFUSE(err, "%s has no fused %s (opType %u)", chip_names[chip], known->name,
                     (unsigned)task->op_type);
}

const char *sp_mc2_op_name(const sp_mc2_task *task)
{
    return find_operation(task->op_type)->name;
}

uint32_t sp_mc2_api_reduce_type(const sp_mc2_task *task)
{
    return find_operation(task->op_type)->reduces ? task->reduce_type : 0;
}
