#include "engine/launch/rank_table/json.h"

#include "engine/io/json_read.h"
#include "engine/launch/rank_table/rules.h"
#include "search/heap.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char id[SP_NUMBER_SIZE * 2]; /* longer than any valid id, so that a cut one is still refused */
    const cJSON *entry, *supernode_id;
} server;

typedef struct {
    const char *name;
    sp_notes *notes;
    server *servers; /* sorted by id */
    size_t server_count;
    sp_rank_table *table;
} reader;

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

/* *text is NULL for a key that is not there. */
static sp_status read_text(const reader *in, const cJSON *item, char number[SP_NUMBER_SIZE],
                           const char **text, sp_error *err)
{
    *text = sp_json_scalar_text(item, number);
    if (!item)
        return SP_OK;
    if (!cJSON_IsString(item) && !cJSON_IsNumber(item))
        return SP_REFUSE(err, "%s: must be a string, got %s", item->string, sp_json_kind(item));
    if (cJSON_IsNumber(item))
        sp_note(in->notes, SP_WARNING, "%s: %s is a JSON number; HCCL's own tables quote every value",
                in->name, item->string);
    return SP_OK;
}

static sp_status read_required(const reader *in, const cJSON *object, const char *key,
                               char number[SP_NUMBER_SIZE], const char **text, sp_error *err)
{
    SP_TRY(read_text(in, member(object, key), number, text, err));
    return *text && **text ? SP_OK : SP_REFUSE(err, "%s: is missing", key);
}

static sp_status read_list(const cJSON *object, const char *key, const cJSON **list, sp_error *err)
{
    *list = member(object, key);
    if (!*list)
        return SP_REFUSE(err, "%s: is missing", key);
    if (!cJSON_IsArray(*list))
        return SP_REFUSE(err, "%s: must be a list, got %s", key, sp_json_kind(*list));
    return (*list)->child ? SP_OK : SP_REFUSE(err, "%s: is empty", key);
}

static sp_status read_header(const reader *in, const cJSON *root, sp_error *err)
{
    char number[SP_NUMBER_SIZE];
    const char *text;
    if (!cJSON_IsObject(root))
        return SP_REFUSE(err, "a rank table is an object, got %s", sp_json_kind(root));
    SP_TRY(read_required(in, root, "version", number, &text, err));
    in->table->is_v12 = strcmp(text, "1.2") == 0;
    if (!in->table->is_v12 && strcmp(text, cJSON_IsNumber(member(root, "version")) ? "1" : "1.0") != 0)
        return SP_REFUSE(err, "version: must be 1.0 or 1.2, got \"%s\"", text);
    SP_TRY(read_required(in, root, "status", number, &text, err));
    if (strcmp(text, "completed") != 0)
        return SP_REFUSE(err, "status: must be \"completed\", got \"%s\"", text);
    return SP_OK;
}

static int compare_ids(const void *left, const void *right)
{
    return strcmp(((const server *)left)->id, ((const server *)right)->id);
}

static sp_status read_server_id(const reader *in, const cJSON *entry, server *out, sp_error *err)
{
    char number[SP_NUMBER_SIZE];
    const char *id;
    SP_TRY(read_required(in, entry, "server_id", number, &id, err));
    sp_format(out->id, sizeof out->id, "%s", id);
    out->entry = entry;
    return SP_OK;
}

static sp_status find_server(const reader *in, const cJSON *entry, server **found, sp_error *err)
{
    server wanted;
    SP_TRY(read_server_id(in, entry, &wanted, err));
    *found = bsearch(&wanted, in->servers, in->server_count, sizeof wanted, compare_ids);
    return *found ? SP_OK : SP_REFUSE(err, "server_id: \"%s\" is not in the table's server_list", wanted.id);
}

static sp_status index_servers(reader *in, const cJSON *list, sp_error *err)
{
    in->servers = sp_alloc((size_t)cJSON_GetArraySize(list), sizeof *in->servers);
    if (!in->servers)
        return SP_OUT_OF_MEMORY(err);
    for (const cJSON *entry = list->child; entry; entry = entry->next) {
        if (read_server_id(in, entry, &in->servers[in->server_count], err) != SP_OK) {
            sp_error_prefix(err, "server_list[%zu]", in->server_count);
            return SP_BAD_INPUT;
        }
        in->server_count++;
    }
    qsort(in->servers, in->server_count, sizeof *in->servers, compare_ids);
    for (size_t i = 1; i < in->server_count; i++)
        if (compare_ids(&in->servers[i - 1], &in->servers[i]) == 0)
            return SP_REFUSE(err, "server_id: \"%s\" is listed twice", in->servers[i].id);
    return SP_OK;
}

static sp_status check_server_count(const reader *in, const cJSON *root, sp_error *err)
{
    char number[SP_NUMBER_SIZE], listed[SP_NUMBER_SIZE];
    const char *text;
    if (in->table->is_v12 && !member(root, "server_count"))
        return SP_OK;
    SP_TRY(read_required(in, root, "server_count", number, &text, err));
    sp_format(listed, sizeof listed, "%zu", in->server_count);
    if (strcmp(text, listed) != 0)
        return SP_REFUSE(err, "server_count: says %s, and server_list has %s", text, listed);
    return SP_OK;
}

static sp_status read_supernode(const reader *in, const cJSON *supernode, sp_error *err)
{
    char number[SP_NUMBER_SIZE];
    const char *id;
    const cJSON *list;
    SP_TRY(read_required(in, supernode, "super_pod_id", number, &id, err));
    SP_TRY(read_list(supernode, "server_list", &list, err));
    for (const cJSON *entry = list->child; entry; entry = entry->next) {
        server *found;
        SP_TRY(find_server(in, entry, &found, err));
        if (found->supernode_id)
            return SP_REFUSE(err, "server_id: \"%s\" is already in a supernode", found->id);
        found->supernode_id = member(supernode, "super_pod_id");
    }
    return SP_OK;
}

/* *count is 0 for a table without supernodes. */
static sp_status read_supernodes(const reader *in, const cJSON *root, long long *count, sp_error *err)
{
    const cJSON *list = member(root, "super_pod_list");
    if (!list || (cJSON_IsArray(list) && !list->child))
        return SP_OK;
    SP_TRY(read_list(root, "super_pod_list", &list, err));
    for (const cJSON *supernode = list->child; supernode; supernode = supernode->next, ++*count) {
        if (read_supernode(in, supernode, err) != SP_OK) {
            sp_error_prefix(err, "super_pod_list[%lld]", *count);
            return SP_BAD_INPUT;
        }
    }
    return SP_OK;
}

static sp_status read_device(const reader *in, const server *owner, const cJSON *device, sp_error *err)
{
    char numbers[SP_DEVICE_FIELDS][SP_NUMBER_SIZE];
    const char *text[SP_DEVICE_FIELDS];
    for (sp_device_field field = 0; field < SP_DEVICE_FIELDS; field++) {
        const cJSON *holder = field < SP_FIELD_DEVICE_ID ? owner->entry : device;
        const cJSON *item = field == SP_FIELD_SUPER_POD_ID ? owner->supernode_id
                                                           : member(holder, sp_device_field_name(field));
        SP_TRY(read_text(in, item, numbers[field], &text[field], err));
    }
    return sp_rank_table_add(in->table, text, err);
}

static sp_status read_devices(const reader *in, const server *owner, sp_error *err)
{
    const cJSON *list;
    SP_TRY(read_list(owner->entry, "device", &list, err));
    int index = 0;
    for (const cJSON *device = list->child; device; device = device->next, index++) {
        const sp_status status = read_device(in, owner, device, err);
        if (status != SP_OK) {
            sp_error_prefix(err, "device[%d]", index);
            return status;
        }
    }
    return SP_OK;
}

static sp_status read_servers(const reader *in, const cJSON *list, sp_error *err)
{
    for (const cJSON *entry = list->child; entry; entry = entry->next) {
        server *owner;
        SP_TRY(find_server(in, entry, &owner, err));
        const sp_status status = read_devices(in, owner, err);
        if (status != SP_OK) {
            sp_error_prefix(err, "server \"%s\"", owner->id);
            return status;
        }
    }
    return SP_OK;
}

static sp_status read_table(reader *in, const cJSON *root, sp_error *err)
{
    const cJSON *list;
    long long supernodes = 0;
    SP_TRY(read_header(in, root, err));
    SP_TRY(read_list(root, "server_list", &list, err));
    SP_TRY(index_servers(in, list, err));
    SP_TRY(check_server_count(in, root, err));
    SP_TRY(read_supernodes(in, root, &supernodes, err));
    SP_TRY(read_servers(in, list, err));
    SP_TRY(sp_rank_table_check_listing(in->table, err));
    SP_TRY(sp_rank_table_check(in->table, err));
    if (sp_rank_table_shape_of(in->table).supernodes != supernodes)
        return SP_REFUSE(err, "super_pod_list: two supernodes have the same super_pod_id");
    if (supernodes > 0 && !in->table->devices[0].text[SP_FIELD_SUPER_DEVICE_ID])
        sp_note(in->notes, SP_WARNING, "%s: without super_device_id HCCL does not use the supernode's links",
                in->name);
    return SP_OK;
}

/* Takes the root. */
static sp_status from_json(cJSON *root, const char *name, sp_notes *notes, sp_rank_table *table,
                           sp_error *err)
{
    reader in = {.name = name, .notes = notes, .table = table};
    const sp_status status = read_table(&in, root, err);
    if (status != SP_OK) {
        sp_error_prefix(err, "%s", name);
        sp_rank_table_free(table);
    }
    sp_free(in.servers);
    cJSON_Delete(root);
    return status;
}

sp_status sp_rank_table_load(const char *path, const sp_read_options *options, sp_rank_table *table,
                             sp_error *err)
{
    cJSON *root;
    *table = (sp_rank_table){0};
    SP_TRY(sp_json_load(path, options, &root, err));
    return from_json(root, path, options ? options->notes : NULL, table, err);
}

sp_status sp_rank_table_parse(const char *text, const char *name, sp_notes *notes, sp_rank_table *table,
                              sp_error *err)
{
    cJSON *root;
    *table = (sp_rank_table){0};
    SP_TRY(sp_json_parse(text, name, &root, err));
    return from_json(root, name, notes, table, err);
}
