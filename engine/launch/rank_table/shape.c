#include "engine/launch/rank_table/shape.h"

static sp_status set_size(sp_inputs *flags, sp_setting_id id, long long size, sp_error *err)
{
    if (sp_inputs_has(flags, id) && sp_inputs_number(flags, id) != (double)size)
        return SP_REFUSE(err, "%s: is given as %g, and the rank table has %lld", sp_settings[id].name,
                         sp_inputs_number(flags, id), size);
    return sp_inputs_set_number(flags, id, (double)size, SP_FROM_FLAG, err);
}

sp_status sp_rank_table_set_shape(const sp_rank_table *table, sp_inputs *flags, sp_notes *notes,
                                  sp_error *err)
{
    const sp_rank_table_shape shape = sp_rank_table_shape_of(table);
    if (!shape.is_even)
        sp_note(notes, SP_WARNING,
                "the rank table's servers or supernodes differ in size, which HCCL runs more slowly; the "
                "estimate "
                "takes the smallest, %lld and %lld cards",
                shape.node_size, shape.supernode_size);
    SP_TRY(set_size(flags, SP_SET_NODE_SIZE, shape.node_size, err));
    return set_size(flags, SP_SET_SUPERNODE_SIZE, shape.supernode_size, err);
}

sp_status sp_rank_table_set_cards(const sp_rank_table *table, sp_inputs *flags, sp_error *err)
{
    const double devices = (double)table->count;
    if (!sp_inputs_has(flags, SP_SET_CARDS) && !sp_inputs_has(flags, SP_SET_MAX_CARDS))
        return sp_inputs_set_number(flags, SP_SET_CARDS, devices, SP_FROM_FLAG, err);
    int count;
    const sp_span *spans = sp_inputs_spans(flags, SP_SET_CARDS, &count);
    double most = sp_inputs_number(flags, SP_SET_MAX_CARDS);
    for (int i = 0; i < count; i++)
        most = sp_max(most, spans[i].last);
    if (most > devices)
        return SP_REFUSE(err, "cards: up to %g are asked for, and the rank table has %g devices", most,
                         devices);
    return SP_OK;
}
