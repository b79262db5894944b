#include "engine/launch/hccl_create.h"

/* TOPO_HIERARCHICAL_ENABLE_THRESHOLD in the HCOMM source. */
enum { MOST_RANKS_OF_FLAT_NEGOTIATION = 32768 };

const char *const sp_comm_init_names[SP_COMM_INITS] = {
    [SP_INIT_ROOTINFO] = "rootinfo",
    [SP_INIT_ROOTINFO_SUB] = "rootinfo-sub",
    [SP_INIT_RANKTABLE] = "ranktable",
};

const char *const sp_hccl_call_names[SP_HCCL_CALLS] = {
    [SP_HCCL_NEGOTIATE] = "HcclCommInitRootInfoConfig",
    [SP_HCCL_DERIVE] = "HcclCreateSubCommConfig",
    [SP_HCCL_FROM_TABLE] = "HcclCommInitClusterInfoConfig",
};

sp_hccl_process sp_hccl_process_for(sp_comm_init mode)
{
    return (sp_hccl_process){.table_usable = mode == SP_INIT_RANKTABLE,
                             .subcomm_enabled = mode == SP_INIT_ROOTINFO_SUB};
}

sp_hccl_call sp_hccl_create(sp_hccl_process *process, sp_hccl_request request)
{
    const bool table_works = process->table_usable && !process->table_rejected;
    if (request.of_world && !request.is_pair) {
        process->world_exists = true;
        return table_works ? SP_HCCL_FROM_TABLE : SP_HCCL_NEGOTIATE;
    }
    if (process->cannot_derive)
        return SP_HCCL_NEGOTIATE;
    if (table_works) {
        process->world_exists = true;
        return SP_HCCL_DERIVE;
    }
    /* Without a table the global communicator is only looked up, never created. */
    const bool derives = process->subcomm_enabled && !request.of_world && process->world_exists;
    return derives ? SP_HCCL_DERIVE : SP_HCCL_NEGOTIATE;
}

bool sp_hccl_is_hierarchical(long long ranks)
{
    return ranks > MOST_RANKS_OF_FLAT_NEGOTIATION;
}
