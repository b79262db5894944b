#include "model/schema/columns.h"

#include "model/schema/spelling.h"

const sp_column sp_columns[SP_N_COLUMNS] = {
#define SP_COLUMN(id, name, group, type, decimals, better, shown, unit, help)                                \
    {name, SP_COLUMNS_##group, SP_COLUMN_##type, decimals, SP_BETTER_##better, SP_SHOWN_##shown, unit, help},
#include "model/schema/columns.def"
#undef SP_COLUMN
};

const char *sp_column_group_title(sp_column_group group)
{
    static const char *const titles[SP_N_COLUMN_GROUPS] = {
        [SP_COLUMNS_RANK] = "Rank",
        [SP_COLUMNS_PLAN] = "Plan",
        [SP_COLUMNS_RESULT] = "Result",
        [SP_COLUMNS_TIME] = "Time in a step",
        [SP_COLUMNS_COMM] = "Communication in a step",
        [SP_COLUMNS_MEMORY] = "Memory of a card",
        [SP_COLUMNS_TOTALS] = "Memory of the cluster",
        [SP_COLUMNS_MODEL] = "Model",
        [SP_COLUMNS_EP] = "EP all-to-all of one layer",
        [SP_COLUMNS_FSDP] = "FSDP all-gather of one layer",
        [SP_COLUMNS_EFSDP] = "EFSDP all-gather of one layer",
    };
    return titles[group];
}

sp_status sp_column_find(const char *name, sp_column_id *id, sp_error *err)
{
    int index = 0;
    SP_TRY(SP_NAME_FIND(name, sp_columns, "column", &index, err));
    *id = (sp_column_id)index;
    return SP_OK;
}
