#include "engine/launch/rank_table/json.h"

#include "engine/io/json_write.h"

static void put_field(sp_json_writer *json, const sp_device *device, sp_device_field field)
{
    if (device->text[field])
        sp_json_put_string(json, sp_device_field_name(field), device->text[field]);
}

static void put_one_line(sp_json_writer *json, const sp_device *device, sp_device_field first,
                         sp_device_field last)
{
    sp_json_begin_object(json, NULL);
    sp_json_one_line(json);
    for (sp_device_field field = first; field <= last; field++)
        put_field(json, device, field);
    sp_json_end_object(json);
}

static void put_servers(sp_json_writer *json, const sp_rank_table *table)
{
    sp_json_begin_array(json, "server_list");
    for (size_t i = 0; i < table->count;) {
        sp_json_begin_object(json, NULL);
        put_field(json, &table->devices[i], SP_FIELD_SERVER_ID);
        put_field(json, &table->devices[i], SP_FIELD_HOST_IP);
        sp_json_begin_array(json, "device");
        for (const size_t end = sp_rank_table_run_end(table, i, SP_FIELD_SERVER_ID); i < end; i++)
            put_one_line(json, &table->devices[i], SP_FIELD_DEVICE_ID, SP_FIELD_RANK_ID);
        sp_json_end_array(json);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
}

static void put_supernodes(sp_json_writer *json, const sp_rank_table *table)
{
    sp_json_begin_array(json, "super_pod_list");
    for (size_t i = 0; i < table->count;) {
        sp_json_begin_object(json, NULL);
        put_field(json, &table->devices[i], SP_FIELD_SUPER_POD_ID);
        sp_json_begin_array(json, "server_list");
        const size_t end = sp_rank_table_run_end(table, i, SP_FIELD_SUPER_POD_ID);
        for (; i < end; i = sp_rank_table_run_end(table, i, SP_FIELD_SERVER_ID))
            put_one_line(json, &table->devices[i], SP_FIELD_SERVER_ID, SP_FIELD_SERVER_ID);
        sp_json_end_array(json);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
}

void sp_rank_table_write(sp_sink *sink, const sp_rank_table *table, size_t cards)
{
    sp_rank_table used = *table;
    used.count = cards;
    const sp_rank_table_shape shape = sp_rank_table_shape_of(&used);
    char servers[SP_NUMBER_SIZE];
    sp_format(servers, sizeof servers, "%lld", shape.servers);

    sp_json_writer json = {.sink = sink};
    sp_json_begin_object(&json, NULL);
    sp_json_put_string(&json, "status", "completed");
    sp_json_put_string(&json, "version", used.is_v12 ? "1.2" : "1.0");
    sp_json_put_string(&json, "server_count", servers);
    put_servers(&json, &used);
    if (shape.supernodes > 0)
        put_supernodes(&json, &used);
    sp_json_end_object(&json);
}
