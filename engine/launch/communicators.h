/* A plan's communicators in the order of their first use, and what creating them takes under each mode. They
 * are the ones whose buffers peak_gib counts. A trainer's own small groups, for the loss say, are left out.
 */
#ifndef SP_ENGINE_LAUNCH_COMMUNICATORS_H
#define SP_ENGINE_LAUNCH_COMMUNICATORS_H

#include "engine/launch/hccl_create.h"
#include "model/mesh/groups.h"

/* All the communicators of one axis, or all its send/receive pairs. */
typedef struct {
    const char *name;
    sp_axis axis;
    bool is_pair;
    int size, in_world, on_a_card; /* ranks in one; how many there are; how many the busiest card joins */
    unsigned tiers;                /* as sp_axis_tiers */
    double buffer_bytes;           /* of one, on each member */
    sp_hccl_call calls[SP_COMM_INITS];
} sp_communicator;

typedef struct {
    int count;
    sp_communicator items[SP_N_AXES + 1];
} sp_communicators;

/* How often each call is made under one mode. */
typedef struct {
    long long in_world[SP_HCCL_CALLS], on_a_card[SP_HCCL_CALLS];
} sp_startup;

void sp_communicators_of(const sp_job *job, const sp_plan *plan, sp_communicators *list);

/* On the busiest card. */
double sp_communicators_buffer_bytes(const sp_communicators *list);

sp_startup sp_startup_of(const sp_communicators *list, sp_comm_init mode);

/* A card creates its communicators one after another, and disjoint groups do so at the same time. A negative
 * call_s is one not measured; false when such a call is made. */
bool sp_startup_seconds(const sp_startup *startup, const double call_s[SP_HCCL_CALLS], double *seconds);

/* The library function that creates it: HCCL's under that mode on Ascend, else NCCL's. */
const char *sp_creating_call(const sp_cluster *cluster, const sp_communicator *communicator,
                             sp_comm_init mode);

bool sp_negotiates_hierarchically(const sp_cluster *cluster, const sp_communicator *communicator,
                                  sp_comm_init mode);

/* HCCL holds twice its configured size, one half for each direction. */
double sp_hccl_buffer_size_mib(double buffer_bytes);

#endif
