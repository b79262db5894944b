/* Which HCCL call creates a communicator. Follows createHCCLComm and its callees in
 * Ascend/pytorch@9e73e708ab, torch_npu/csrc/distributed/ProcessGroupHCCL.cpp. Creation is lazy, so the answer
 * depends on what exists. */
#ifndef SP_ENGINE_LAUNCH_HCCL_CREATE_H
#define SP_ENGINE_LAUNCH_HCCL_CREATE_H

#include <stdbool.h>

typedef enum { SP_INIT_ROOTINFO, SP_INIT_ROOTINFO_SUB, SP_INIT_RANKTABLE, SP_COMM_INITS } sp_comm_init;

extern const char *const sp_comm_init_names[SP_COMM_INITS];

typedef enum { SP_HCCL_NEGOTIATE, SP_HCCL_DERIVE, SP_HCCL_FROM_TABLE, SP_HCCL_CALLS } sp_hccl_call;

extern const char *const sp_hccl_call_names[SP_HCCL_CALLS];

/* One process. All zeros is a current library with neither variable set, before any communication. */
typedef struct {
    bool table_usable;    /* RANK_TABLE_FILE names a regular file, not a link, that its owner can read */
    bool table_rejected;  /* but HCCL fails to initialise from it */
    bool subcomm_enabled; /* ROOTINFO_SUBCOMM_ENABLE=1 */
    bool cannot_derive;   /* the library lacks HcclCreateSubCommConfig */
    bool world_exists;    /* the global communicator has been created */
} sp_hccl_process;

typedef struct {
    bool of_world; /* the process group is the default one */
    bool is_pair;  /* a send/receive pair of that group, not the group itself */
} sp_hccl_request;

sp_hccl_process sp_hccl_process_for(sp_comm_init mode);

/* Sets process->world_exists when the global communicator is created, also on demand. */
sp_hccl_call sp_hccl_create(sp_hccl_process *process, sp_hccl_request request);

/* Whether a negotiation among so many ranks takes its two-level form. */
bool sp_hccl_is_hierarchical(long long ranks);

#endif
