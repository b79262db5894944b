/* Every column of one plan, computed the plain way. */
#ifndef SP_MODEL_ESTIMATE_H
#define SP_MODEL_ESTIMATE_H

#include "model/mesh/stages.h"
#include "model/schema/columns.h"

typedef struct {
    sp_plan plan;
    /* In each column's unit. Flags are 0 or 1, and a text column holds a code for sp_column_text. pareto_rank
     * is 0, which prints as nothing, until a caller sets it. */
    double values[SP_N_COLUMNS];
} sp_estimate;

/* A set of column groups: bit g stands for sp_column_group g. */
enum { SP_EVERY_GROUP = (1 << SP_N_COLUMN_GROUPS) - 1 };

/* The plan is valid, or came from sp_plan_from_inputs. */
void sp_estimate_plan(const sp_job *job, const sp_plan *plan, sp_estimate *estimate);

/* The same for callers with many plans. `stages` is the plan's sp_stages_of. The rank and result columns are
 * always set; the others are right only for the groups asked for. */
void sp_estimate_groups(const sp_job *job, const sp_plan *plan, const sp_stages *stages, unsigned groups,
                        sp_estimate *estimate);

/* The columns as they would be if this pipeline stage, from 0, were the fullest and the slowest. */
void sp_estimate_stage(const sp_job *job, const sp_plan *plan, int stage, sp_estimate *estimate);

/* False for the columns that need train_tokens when the job has none. */
bool sp_column_applies(const sp_job *job, sp_column_id column);

enum { SP_COLUMN_TEXT_SIZE = SP_PLAN_ID_SIZE };

/* Writes a column as the CSV has it, and returns the length. Only plain ASCII that needs no quotes. */
size_t sp_column_text(const sp_job *job, const sp_estimate *estimate, sp_column_id column,
                      char out[SP_COLUMN_TEXT_SIZE]);

#endif
