#include "engine/launch/mc2_tiling.h"

#include <string.h>

enum { AT_VERSION = 0, AT_COUNT = 4, AT_SERVER_CONFIG = 8 };

/* Offsets within a task. */
enum {
    AT_SKIP_LOCAL_RANK_COPY = 0,
    AT_SKIP_BUFFER_WINDOW_COPY = 1,
    AT_STEP_SIZE = 2,
    AT_RESERVED = 3,
    AT_GROUP_NAME = 16,
    AT_ALG_CONFIG = 144,
    AT_OP_TYPE = 272,
    AT_REDUCE_TYPE = 276
};

/* MC2HcommCfg of hicann/ops-transformer, which adds two data types to each task. */
enum { LOOK_ALIKE_TASK_BYTES = 288 };

static void put_u32(unsigned char *at, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (unsigned char)(value >> (8 * i));
}

static uint32_t get_u32(const unsigned char *at)
{
    uint32_t value = 0;
    for (int i = 0; i < 4; i++)
        value |= (uint32_t)at[i] << (8 * i);
    return value;
}

static size_t task_offset(int task)
{
    return SP_MC2_HEADER_BYTES + (size_t)task * SP_MC2_TASK_BYTES;
}

size_t sp_mc2_tiling_bytes(const sp_mc2_tiling *tiling)
{
    return task_offset(tiling->count);
}

void sp_mc2_tiling_encode(const sp_mc2_tiling *tiling, unsigned char out[SP_MC2_MAX_BYTES])
{
    memset(out, 0, SP_MC2_MAX_BYTES);
    put_u32(out + AT_VERSION, SP_MC2_TILING_VERSION);
    put_u32(out + AT_COUNT, (uint32_t)tiling->count);
    for (int i = 0; i < tiling->count; i++) {
        const sp_mc2_task *task = &tiling->tasks[i];
        unsigned char *at = out + task_offset(i);
        at[AT_SKIP_LOCAL_RANK_COPY] = task->skip_local_rank_copy;
        at[AT_SKIP_BUFFER_WINDOW_COPY] = task->skip_buffer_window_copy;
        at[AT_STEP_SIZE] = task->step_size;
        memcpy(at + AT_GROUP_NAME, task->group_name, SP_MC2_TEXT_SIZE);
        memcpy(at + AT_ALG_CONFIG, task->alg_config, SP_MC2_TEXT_SIZE);
        put_u32(at + AT_OP_TYPE, task->op_type);
        put_u32(at + AT_REDUCE_TYPE, task->reduce_type);
    }
}

static sp_status check_reserved(const unsigned char *bytes, size_t from, size_t to, sp_error *err)
{
    for (size_t at = from; at < to; at++)
        if (bytes[at] != 0)
            return SP_REFUSE(err, "byte %zu is reserved and must be 0, got %d", at, bytes[at]);
    return SP_OK;
}

static sp_status get_text(const unsigned char *at, const char *field, char text[SP_MC2_TEXT_SIZE],
                          sp_error *err)
{
    const unsigned char *end = memchr(at, 0, SP_MC2_TEXT_SIZE);
    if (!end)
        return SP_REFUSE(err, "%s: does not end within its %d bytes", field, SP_MC2_TEXT_SIZE);
    memcpy(text, at, (size_t)(end - at));
    return SP_OK;
}

static sp_status decode_task(const unsigned char *bytes, size_t offset, sp_mc2_task *task, sp_error *err)
{
    const unsigned char *at = bytes + offset;
    *task = (sp_mc2_task){.op_type = get_u32(at + AT_OP_TYPE),
                          .reduce_type = get_u32(at + AT_REDUCE_TYPE),
                          .skip_local_rank_copy = at[AT_SKIP_LOCAL_RANK_COPY],
                          .skip_buffer_window_copy = at[AT_SKIP_BUFFER_WINDOW_COPY],
                          .step_size = at[AT_STEP_SIZE]};
    SP_TRY(check_reserved(bytes, offset + AT_RESERVED, offset + AT_GROUP_NAME, err));
    SP_TRY(get_text(at + AT_GROUP_NAME, "groupName", task->group_name, err));
    SP_TRY(get_text(at + AT_ALG_CONFIG, "algConfig", task->alg_config, err));
    return sp_mc2_task_check(task, err);
}

static sp_status decode_count(const unsigned char *bytes, size_t length, int *count, sp_error *err)
{
    if (length < SP_MC2_HEADER_BYTES)
        return SP_REFUSE(err, "has %zu bytes, and the header alone takes %d", length, SP_MC2_HEADER_BYTES);
    const unsigned version = get_u32(bytes + AT_VERSION);
    const unsigned tasks = get_u32(bytes + AT_COUNT);
    if (version != SP_MC2_TILING_VERSION)
        return SP_REFUSE(err, "version: must be 2, got %u%s", version,
                         version == 100 || version == 101 ? ", which is the opaque Mc2InitTiling" : "");
    if (tasks < 1 || tasks > SP_MC2_MAX_TASKS)
        return SP_REFUSE(err, "mc2HcommCnt: must be 1 to %d, got %u", SP_MC2_MAX_TASKS, tasks);
    *count = (int)tasks;
    if (length < task_offset(*count))
        return SP_REFUSE(err, "has %zu bytes, and mc2HcommCnt %u takes %zu", length, tasks,
                         task_offset(*count));
    return check_reserved(bytes, AT_SERVER_CONFIG, SP_MC2_HEADER_BYTES, err);
}

sp_status sp_mc2_tiling_decode(const unsigned char *bytes, size_t length, sp_mc2_tiling *tiling,
                               sp_error *err)
{
    SP_TRY(decode_count(bytes, length, &tiling->count, err));
    for (int i = 0; i < tiling->count; i++) {
        if (decode_task(bytes, task_offset(i), &tiling->tasks[i], err) == SP_OK)
            continue;
        sp_error_prefix(err, "task %d", i + 1);
        if (length == SP_MC2_HEADER_BYTES + (size_t)tiling->count * LOOK_ALIKE_TASK_BYTES)
            sp_append(err->message, sizeof err->message,
                      "; the size suggests the 288-byte MC2HcommCfg, not the 280-byte Mc2HcommCfg");
        return SP_BAD_INPUT;
    }
    return SP_OK;
}

sp_status sp_mc2_tiling_check_chip(const sp_mc2_tiling *tiling, sp_mc2_chip chip, sp_error *err)
{
    for (int i = 0; i < tiling->count; i++)
        SP_TRY(sp_mc2_task_check_chip(&tiling->tasks[i], chip, err));
    return SP_OK;
}
