/* An HCCL rank table or a CSV of hosts. What is accepted must be written as a valid table. */
#include "engine/launch/rank_table/hosts.h"
#include "engine/launch/rank_table/json.h"
#include "tests/fuzz/fuzz.h"

static void check_reads_back(const sp_rank_table *table)
{
    sp_sink sink = sp_sink_to_memory();
    sp_rank_table again;
    sp_error err;
    sp_rank_table_write(&sink, table, table->count);
    fuzz_require(sp_rank_table_parse(sp_sink_text(&sink, NULL), "written", NULL, &again, &err) == SP_OK,
                 err.message);
    const sp_rank_table_shape before = sp_rank_table_shape_of(table), after = sp_rank_table_shape_of(&again);
    fuzz_require(before.cards == after.cards && before.servers == after.servers &&
                     before.supernodes == after.supernodes,
                 "the written table has the same shape");
    sp_rank_table_free(&again);
    sp_sink_free(&sink);
}

sp_status fuzz_read(const char *data, size_t length, sp_error *err)
{
    const char *path = fuzz_put_file("table", data, length);
    sp_rank_table table;
    SP_TRY(data[0] == '{' ? sp_rank_table_load(path, NULL, &table, err)
                          : sp_hosts_load(path, NULL, &table, err));
    check_reads_back(&table);
    sp_rank_table_free(&table);
    return SP_OK;
}
