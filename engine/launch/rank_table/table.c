#include "engine/launch/rank_table/table.h"

#include "search/heap.h"

#include <arpa/inet.h>
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ID_BYTES = 64, MOST_DIGITS = 10, HIGHEST_PORT = 65535 };

typedef enum { NAME, NUMBER, PORT, IPV4, ADDRESS } field_form;

static const struct {
    const char *name;
    field_form form;
    bool is_required, needs_v12;
} fields[SP_DEVICE_FIELDS] = {
    [SP_FIELD_SERVER_ID] = {"server_id", NAME, true, false},
    [SP_FIELD_HOST_IP] = {"host_ip", IPV4, false, false},
    [SP_FIELD_SUPER_POD_ID] = {"super_pod_id", NAME, false, true},
    [SP_FIELD_DEVICE_ID] = {"device_id", NUMBER, true, false},
    [SP_FIELD_SUPER_DEVICE_ID] = {"super_device_id", NUMBER, false, true},
    [SP_FIELD_DEVICE_IP] = {"device_ip", ADDRESS, false, false},
    [SP_FIELD_DEVICE_PORT] = {"device_port", PORT, false, false},
    [SP_FIELD_HOST_PORT] = {"host_port", PORT, false, false},
    [SP_FIELD_BACKUP_DEVICE_IP] = {"backup_device_ip", ADDRESS, false, true},
    [SP_FIELD_BACKUP_DEVICE_PORT] = {"backup_device_port", PORT, false, true},
    [SP_FIELD_RANK_ID] = {"rank_id", NUMBER, true, false},
};

const char *sp_device_field_name(sp_device_field field)
{
    return fields[field].name;
}

bool sp_device_field_needs_v12(sp_device_field field)
{
    return fields[field].needs_v12;
}

bool sp_device_field_is_number(sp_device_field field)
{
    return fields[field].form == NUMBER || fields[field].form == PORT;
}

/* Each value gets one spelling, so that equal values are equal texts. A spreadsheet's "3.0" is 3. */
static sp_status spell_number(const char *text, long long lowest, long long highest, char *out, size_t size,
                              sp_error *err)
{
    const size_t digits = strspn(text, "0123456789");
    const char *rest =
        text[digits] == '.' ? text + digits + 1 + strspn(text + digits + 1, "0") : text + digits;
    const long long value = digits > 0 && digits <= MOST_DIGITS && !*rest ? strtoll(text, NULL, 10) : -1;
    if (value < lowest || value > highest)
        return SP_REFUSE(err, "must be a whole number from %lld to %lld, got \"%s\"", lowest, highest, text);
    sp_format(out, size, "%lld", value);
    return SP_OK;
}

static bool spell_address(int family, const char *text, char *out, size_t size)
{
    struct in6_addr address;
    return inet_pton(family, text, &address) == 1 && inet_ntop(family, &address, out, (socklen_t)size);
}

static sp_status spell(field_form form, const char *text, char *out, size_t size, sp_error *err)
{
    if (form == NUMBER)
        return spell_number(text, 0, UINT32_MAX, out, size, err);
    if (form == PORT)
        return spell_number(text, 1, HIGHEST_PORT, out, size, err);
    if (form == NAME) {
        if (strlen(text) > MOST_ID_BYTES)
            return SP_REFUSE(err, "has %zu bytes, and HCCL takes at most %d", strlen(text), MOST_ID_BYTES);
        for (const char *at = text; *at; at++)
            if ((unsigned char)*at < ' ')
                return SP_REFUSE(err, "has a control character");
        sp_format(out, size, "%s", text);
        return SP_OK;
    }
    if (spell_address(AF_INET, text, out, size) ||
        (form == ADDRESS && spell_address(AF_INET6, text, out, size)))
        return SP_OK;
    return SP_REFUSE(err, "must be an %s address, got \"%s\"", form == IPV4 ? "IPv4" : "IPv4 or IPv6", text);
}

static sp_status set_field(sp_device *device, sp_device_field field, const char *text, sp_error *err)
{
    if (!text || !*text)
        return fields[field].is_required ? SP_REFUSE(err, "%s: is missing", fields[field].name) : SP_OK;
    char spelled[MOST_ID_BYTES + 1];
    if (spell(fields[field].form, text, spelled, sizeof spelled, err) != SP_OK) {
        sp_error_prefix(err, "%s", fields[field].name);
        return SP_BAD_INPUT;
    }
    if (field == SP_FIELD_RANK_ID)
        device->rank = strtoll(spelled, NULL, 10);
    device->text[field] = sp_copy_text(spelled, strlen(spelled));
    return device->text[field] ? SP_OK : SP_OUT_OF_MEMORY(err);
}

sp_status sp_rank_table_add(sp_rank_table *table, const char *const text[SP_DEVICE_FIELDS], sp_error *err)
{
    sp_device *devices = sp_grow(table->devices, &table->capacity, table->count + 1, sizeof *devices);
    if (!devices)
        return SP_OUT_OF_MEMORY(err);
    table->devices = devices;
    sp_device *device = &devices[table->count++];
    *device = (sp_device){0};
    for (sp_device_field field = 0; field < SP_DEVICE_FIELDS; field++)
        SP_TRY(set_field(device, field, text[field], err));
    return SP_OK;
}

size_t sp_rank_table_run_end(const sp_rank_table *table, size_t from, sp_device_field field)
{
    const char *first = table->devices[from].text[field];
    size_t end = from + 1;
    for (; end < table->count; end++) {
        const char *text = table->devices[end].text[field];
        if (first && text ? strcmp(first, text) != 0 : first != text)
            break;
    }
    return end;
}

/* Counts the runs of one field. A short last run is a part of a node or supernode, not a smaller kind. */
static long long measure_runs(const sp_rank_table *table, sp_device_field field, long long *size,
                              bool *is_even)
{
    long long runs = 0;
    for (size_t from = 0, end = 0; from < table->count; from = end) {
        end = sp_rank_table_run_end(table, from, field);
        const long long length = (long long)(end - from);
        if (runs++ == 0)
            *size = length;
        if (length == *size || (end == table->count && length < *size))
            continue;
        *is_even = false;
        *size = length < *size ? length : *size;
    }
    return runs;
}

sp_rank_table_shape sp_rank_table_shape_of(const sp_rank_table *table)
{
    sp_rank_table_shape shape = {.cards = (long long)table->count, .node_size = 1, .is_even = true};
    shape.servers = measure_runs(table, SP_FIELD_SERVER_ID, &shape.node_size, &shape.is_even);
    shape.supernode_size = shape.node_size;
    if (table->devices[0].text[SP_FIELD_SUPER_POD_ID])
        shape.supernodes = measure_runs(table, SP_FIELD_SUPER_POD_ID, &shape.supernode_size, &shape.is_even);
    assert(shape.node_size > 0);
    shape.supernode_size -= shape.supernode_size % shape.node_size;
    return shape;
}

void sp_rank_table_free(sp_rank_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        for (sp_device_field field = 0; field < SP_DEVICE_FIELDS; field++)
            sp_free(table->devices[i].text[field]);
    sp_free(table->devices);
    *table = (sp_rank_table){0};
}
