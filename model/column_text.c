/* An estimate's columns as text. */
#include "model/estimate.h"
#include "model/memory/memory.h"

#include <string.h>

bool sp_column_applies(const sp_job *job, sp_column_id column)
{
    return sp_columns[column].shown != SP_SHOWN_TRAINING || job->train_tokens > 0;
}

static size_t write_word(char *out, const char *word)
{
    const size_t length = strlen(word);
    memcpy(out, word, length + 1);
    return length;
}

static size_t write_choice(char *out, sp_setting_id setting, int value)
{
    sp_setting_word(setting, value, out, SP_COLUMN_TEXT_SIZE);
    return strlen(out);
}

static size_t write_trainers(char *out, unsigned trainers)
{
    size_t length = 0;
    for (int id = SP_FIRST_TRAINER; id < SP_N_FRAMEWORKS; id++) {
        if (!((trainers >> id) & 1))
            continue;
        if (length > 0)
            out[length++] = ' ';
        length += write_word(out + length, sp_frameworks[id].name);
    }
    return length > 0 ? length : write_word(out, "none");
}

size_t sp_column_text(const sp_job *job, const sp_estimate *estimate, sp_column_id column,
                      char out[SP_COLUMN_TEXT_SIZE])
{
    static const char *const bottlenecks[] = {"compute", "recompute", "comm", "swap", "optimizer", "bubble"};
    const double value = estimate->values[column];
    if (!sp_column_applies(job, column) || (column == SP_COL_PARETO_RANK && value == 0))
        return write_word(out, "");
    if (sp_columns[column].type == SP_COLUMN_NUMBER)
        return sp_format_fixed(out, value, sp_columns[column].decimals);
    if (sp_columns[column].type == SP_COLUMN_FLAG)
        return write_word(out, value != 0 ? "true" : "false");
    switch (column) {
    case SP_COL_PLAN_ID:
        return sp_plan_id(&estimate->plan, out);
    case SP_COL_RECOMPUTE:
        return write_choice(out, SP_SET_RECOMPUTE, (int)value);
    case SP_COL_CP_STYLE:
        return write_choice(out, SP_SET_CP_STYLE, (int)value);
    case SP_COL_DISPATCHER:
        return write_choice(out, SP_SET_DISPATCHER, (int)value);
    case SP_COL_RUNS_ON:
        return write_trainers(out, (unsigned)value);
    case SP_COL_BOTTLENECK:
        return write_word(out, bottlenecks[(int)value]);
    case SP_COL_PEAK_PHASE:
        return write_word(out, sp_moment_name(job, (sp_moment)value));
    default:
        return write_word(out, sp_tier_name((sp_tier)value));
    }
}
