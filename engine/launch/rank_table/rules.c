#include "engine/launch/rank_table/rules.h"

#include "search/heap.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *scope, *value;
    const sp_device *device;
} keyed_device;

/* `field` has no repeat among the devices that share `scope`; SP_DEVICE_FIELDS is the whole table. With
 * `by_runs` only the first of consecutive equal values counts. */
typedef struct {
    sp_device_field field, scope;
    bool by_runs;
    const char *cause;
} unique_rule;

static const unique_rule unique_rules[] = {
    {SP_FIELD_SERVER_ID, SP_DEVICE_FIELDS, true, "ranks of different servers are interleaved"},
    {SP_FIELD_SUPER_POD_ID, SP_DEVICE_FIELDS, true, "the ranks of a supernode must be contiguous"},
    {SP_FIELD_DEVICE_ID, SP_FIELD_SERVER_ID, false, "it must be unique within a server"},
    {SP_FIELD_HOST_PORT, SP_FIELD_SERVER_ID, false, "it must be unique within a server"},
    {SP_FIELD_SUPER_DEVICE_ID, SP_FIELD_SUPER_POD_ID, false, "it must be unique within a supernode"},
    {SP_FIELD_DEVICE_IP, SP_DEVICE_FIELDS, false, "it must be unique"},
};

static int compare_keys(const keyed_device *a, const keyed_device *b)
{
    const int by_scope = strcmp(a->scope, b->scope);
    return by_scope ? by_scope : strcmp(a->value, b->value);
}

static int compare_ranks(const void *left, const void *right)
{
    const sp_device *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int compare_keys_then_ranks(const void *left, const void *right)
{
    const keyed_device *a = left, *b = right;
    const int by_key = compare_keys(a, b);
    return by_key ? by_key : compare_ranks(a->device, b->device);
}

static sp_status check_unique(const sp_rank_table *table, const unique_rule *rule, sp_error *err)
{
    keyed_device *keys = sp_alloc(table->count, sizeof *keys);
    if (!keys)
        return SP_OUT_OF_MEMORY(err);
    size_t count = 0;
    for (size_t i = 0; i < table->count;
         i = rule->by_runs ? sp_rank_table_run_end(table, i, rule->field) : i + 1) {
        const sp_device *device = &table->devices[i];
        const char *scope = rule->scope == SP_DEVICE_FIELDS ? "" : device->text[rule->scope];
        if (scope && device->text[rule->field])
            keys[count++] = (keyed_device){scope, device->text[rule->field], device};
    }
    qsort(keys, count, sizeof *keys, compare_keys_then_ranks);
    sp_status status = SP_OK;
    for (size_t i = 1; i < count && status == SP_OK; i++)
        if (compare_keys(&keys[i - 1], &keys[i]) == 0)
            status = SP_REFUSE(err, "%s: \"%s\" is at rank %lld and again at rank %lld: %s",
                               sp_device_field_name(rule->field), keys[i].value, keys[i - 1].device->rank,
                               keys[i].device->rank, rule->cause);
    sp_free(keys);
    return status;
}

sp_status sp_rank_table_check_listing(const sp_rank_table *table, sp_error *err)
{
    static const unique_rule listed_together = {
        SP_FIELD_SUPER_POD_ID, SP_DEVICE_FIELDS, true,
        "the servers of a supernode must be contiguous in server_list"};
    return check_unique(table, &listed_together, err);
}

static sp_status check_ranks(const sp_rank_table *table, sp_error *err)
{
    for (size_t i = 1; i < table->count; i++) {
        const sp_device *device = &table->devices[i];
        if (device->rank == device[-1].rank)
            return SP_REFUSE(err, "rank_id: %lld is given twice, on servers \"%s\" and \"%s\"", device->rank,
                             device[-1].text[SP_FIELD_SERVER_ID], device->text[SP_FIELD_SERVER_ID]);
    }
    for (size_t i = 0; i < table->count; i++)
        if (table->devices[i].rank != (long long)i)
            return SP_REFUSE(err, "rank_id: %zu is missing: %zu devices take the ranks 0 to %zu", i,
                             table->count, table->count - 1);
    return SP_OK;
}

static sp_status check_one_value_a_server(const sp_rank_table *table, sp_device_field field, sp_error *err)
{
    for (size_t end = sp_rank_table_run_end(table, 0, field); end < table->count;
         end = sp_rank_table_run_end(table, end, field)) {
        const char *server = table->devices[end].text[SP_FIELD_SERVER_ID];
        if (strcmp(server, table->devices[end - 1].text[SP_FIELD_SERVER_ID]) == 0)
            return SP_REFUSE(err, "%s: differs between ranks %zu and %zu of server \"%s\"",
                             sp_device_field_name(field), end - 1, end, server);
    }
    return SP_OK;
}

static bool any_has(const sp_rank_table *table, sp_device_field field)
{
    return table->devices[0].text[field] || sp_rank_table_run_end(table, 0, field) < table->count;
}

static sp_status check_all_have(const sp_rank_table *table, sp_device_field field, const char *cause,
                                sp_error *err)
{
    for (size_t i = 0; i < table->count; i++)
        if (!table->devices[i].text[field])
            return SP_REFUSE(err, "%s: is missing at rank %zu, on server \"%s\": %s",
                             sp_device_field_name(field), i, table->devices[i].text[SP_FIELD_SERVER_ID],
                             cause);
    return SP_OK;
}

static sp_status check_presence(const sp_rank_table *table, sp_error *err)
{
    for (sp_device_field field = 0; field < SP_DEVICE_FIELDS; field++)
        if (!table->is_v12 && sp_device_field_needs_v12(field) && any_has(table, field))
            return SP_REFUSE(err, "%s: needs version 1.2, and the table says 1.0",
                             sp_device_field_name(field));
    const bool has_supernodes = any_has(table, SP_FIELD_SUPER_POD_ID);
    if (has_supernodes)
        SP_TRY(check_all_have(table, SP_FIELD_SUPER_POD_ID, "other servers are in a supernode", err));
    if (any_has(table, SP_FIELD_SUPER_DEVICE_ID))
        SP_TRY(check_all_have(table, SP_FIELD_SUPER_DEVICE_ID, "other devices have one", err));
    if (sp_rank_table_run_end(table, 0, has_supernodes ? SP_FIELD_SUPER_POD_ID : SP_FIELD_SERVER_ID) ==
        table->count)
        return SP_OK;
    return check_all_have(table, SP_FIELD_DEVICE_IP,
                          has_supernodes ? "HCCL needs it between supernodes (see /etc/hccn.conf)"
                                         : "HCCL needs it between servers (see /etc/hccn.conf)",
                          err);
}

static sp_status check_one_address_family(const sp_rank_table *table, sp_error *err)
{
    const char *first = NULL;
    for (size_t i = 0; i < table->count; i++) {
        const char *address = table->devices[i].text[SP_FIELD_DEVICE_IP];
        first = first ? first : address;
        if (address && !strchr(address, ':') != !strchr(first, ':'))
            return SP_REFUSE(err, "device_ip: %s at rank %zu and %s mix IPv4 with IPv6", address, i, first);
    }
    return SP_OK;
}

sp_status sp_rank_table_check(sp_rank_table *table, sp_error *err)
{
    if (table->count == 0)
        return SP_REFUSE(err, "lists no device");
    qsort(table->devices, table->count, sizeof *table->devices, compare_ranks);
    SP_TRY(check_ranks(table, err));
    for (size_t i = 0; i < SP_COUNT_OF(unique_rules); i++)
        SP_TRY(check_unique(table, &unique_rules[i], err));
    SP_TRY(check_one_value_a_server(table, SP_FIELD_HOST_IP, err));
    SP_TRY(check_one_value_a_server(table, SP_FIELD_SUPER_POD_ID, err));
    SP_TRY(check_presence(table, err));
    return check_one_address_family(table, err);
}
