/* An HCCL rank table, version 1.0 (servers) or 1.2 (supernodes), as a flat list of devices. Fields and rules:
 * docs/zh/user_guide/cluster_info_config/ in hicann/hccl@09300b70df. */
#ifndef SP_ENGINE_LAUNCH_RANK_TABLE_TABLE_H
#define SP_ENGINE_LAUNCH_RANK_TABLE_TABLE_H

#include "model/base/error.h"

#include <stdbool.h>

typedef enum {
    SP_FIELD_SERVER_ID,
    SP_FIELD_HOST_IP,
    SP_FIELD_SUPER_POD_ID,
    SP_FIELD_DEVICE_ID, /* this and those below belong to one device */
    SP_FIELD_SUPER_DEVICE_ID,
    SP_FIELD_DEVICE_IP,
    SP_FIELD_DEVICE_PORT,
    SP_FIELD_HOST_PORT,
    SP_FIELD_BACKUP_DEVICE_IP,
    SP_FIELD_BACKUP_DEVICE_PORT,
    SP_FIELD_RANK_ID,
    SP_DEVICE_FIELDS
} sp_device_field;

typedef struct {
    char *text[SP_DEVICE_FIELDS]; /* NULL when not given */
    long long rank;
} sp_device;

/* Starts as all zeros. The readers return it checked and in the order of ranks. */
typedef struct {
    bool is_v12;
    sp_device *devices;
    size_t count, capacity;
} sp_rank_table;

typedef struct {
    long long cards, servers, supernodes; /* supernodes is 0 when the table has none */
    long long node_size, supernode_size;  /* of the smallest, leaving out a short last one */
    bool is_even;                         /* all but a short last one have that size */
} sp_rank_table_shape;

const char *sp_device_field_name(sp_device_field field);
bool sp_device_field_needs_v12(sp_device_field field);
bool sp_device_field_is_number(sp_device_field field);

/* Checks the form of each text and copies it; NULL or "" is a field not given. */
sp_status sp_rank_table_add(sp_rank_table *table, const char *const text[SP_DEVICE_FIELDS], sp_error *err);

/* The first device after `from` whose field differs from that of `from`, or table->count. */
size_t sp_rank_table_run_end(const sp_rank_table *table, size_t from, sp_device_field field);

sp_rank_table_shape sp_rank_table_shape_of(const sp_rank_table *table);

/* Leaves the table empty. */
void sp_rank_table_free(sp_rank_table *table);

#endif
