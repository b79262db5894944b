#include "engine/launch/rank_table/hosts.h"
#include "engine/launch/rank_table/json.h"
#include "tests/support/check.h"

#include <string.h>

enum { TEXT_SIZE = 2048 };

/* Three servers of two devices; a and b form a supernode. Apostrophes stand for quotes. */
static const char valid[] =
    "{'status':'completed','version':'1.2','server_count':'3','server_list':["
    "{'server_id':'a','host_ip':'192.0.2.1','device':["
    "{'device_id':'0','super_device_id':'0','device_ip':'198.51.100.0','rank_id':'0'},"
    "{'device_id':'1','super_device_id':'1','device_ip':'198.51.100.1','rank_id':'1'}]},"
    "{'server_id':'b','device':["
    "{'device_id':'0','super_device_id':'2','device_ip':'198.51.100.2','rank_id':'2'},"
    "{'device_id':'1','super_device_id':'3','device_ip':'198.51.100.3','rank_id':'3'}]},"
    "{'server_id':'c','device':["
    "{'device_id':'0','super_device_id':'0','device_ip':'198.51.100.4','rank_id':'4'},"
    "{'device_id':'1','super_device_id':'1','device_ip':'198.51.100.5','rank_id':'5'}]}],"
    "'super_pod_list':[{'super_pod_id':'p','server_list':[{'server_id':'a'},{'server_id':'b'}]},"
    "{'super_pod_id':'q','server_list':[{'server_id':'c'}]}]}";

static sp_status parse_changed(const char *old, const char *new, sp_rank_table *table, sp_error *err)
{
    char text[TEXT_SIZE];
    const char *at = strstr(valid, old);
    assert_non_null(at);
    sp_format(text, sizeof text, "%.*s%s%s", (int)(at - valid), valid, new, at + strlen(old));
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return sp_rank_table_parse(text, "t.json", NULL, table, err);
}

static void check_shape(const sp_rank_table *table, int cards, int node_size, int supernode_size,
                        bool is_even)
{
    const sp_rank_table_shape shape = sp_rank_table_shape_of(table);
    assert_int_equal(shape.cards, cards);
    assert_int_equal(shape.node_size, node_size);
    assert_int_equal(shape.supernode_size, supernode_size);
    assert_int_equal(shape.is_even, is_even);
}

static void a_table_and_its_first_ranks_are_written_as_valid_tables(void **state)
{
    (void)state;
    sp_rank_table table, again;
    sp_error err;
    assert_int_equal(parse_changed("", "", &table, &err), SP_OK);
    check_shape(&table, 6, 2, 4, true);
    for (size_t cards = 1; cards <= table.count; cards++) {
        sp_sink sink = sp_sink_to_memory();
        sp_rank_table_write(&sink, &table, cards);
        assert_int_equal(sp_rank_table_parse(sp_sink_text(&sink, NULL), "again", NULL, &again, &err), SP_OK);
        assert_int_equal(again.count, cards);
        for (sp_device_field field = 0; field < SP_DEVICE_FIELDS; field++) {
            const char *got = again.devices[cards - 1].text[field],
                       *want = table.devices[cards - 1].text[field];
            assert_string_equal(got ? got : "none", want ? want : "none");
        }
        sp_rank_table_free(&again);
        sp_sink_free(&sink);
    }
    sp_rank_table_free(&table);
}

static void each_broken_rule_is_named(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"'completed'", "'initializing'", "t.json: status: must be \"completed\""},
        {"'1.2'", "'2.0'", "version: must be 1.0 or 1.2, got \"2.0\""},
        {"'1.2'", "'1.0'", "super_pod_id: needs version 1.2"},
        {"'server_count':'3'", "'server_count':'4'", "server_count: says 4, and server_list has 3"},
        {"'rank_id':'3'", "'rank_id':'2'", "rank_id: 2 is given twice"},
        {"'rank_id':'3'", "'rank_id':'6'", "rank_id: 3 is missing"},
        {"'rank_id':'3'", "'rank_id':'-3'", "server \"b\": device[1]: rank_id: must be a whole number"},
        {"'rank_id':'3'", "'rank_id':[]", "rank_id: must be a string"},
        {"'device_id':'1'", "'device_id':'00'", "device_id: \"0\" is at rank 0 and again at rank 1"},
        {"'super_device_id':'2'", "'super_device_id':'1'", "unique within a supernode"},
        {"'super_device_id':'2',", "", "super_device_id: is missing at rank 2"},
        {"198.51.100.4", "198.51.100.1", "device_ip: \"198.51.100.1\" is at rank 1 and again at rank 4"},
        {"198.51.100.4", "198.51.100.256", "device_ip: must be an IPv4 or IPv6 address"},
        {"198.51.100.4", "2001:db8::1", "mix IPv4 with IPv6"},
        {"'device_ip':'198.51.100.4',", "", "device_ip: is missing at rank 4"},
        {"'rank_id':'3'", "'rank_id':'3','device_port':'65536'",
         "device_port: must be a whole number from 1"},
        {"'server_id':'b','device'", "'server_id':'a','device'", "server_id: \"a\" is listed twice"},
        {"{'server_id':'c'}", "{'server_id':'d'}", "super_pod_list[1]: server_id: \"d\" is not in"},
        {"{'server_id':'c'}", "{'server_id':'a'}", "\"a\" is already in a supernode"},
        {",{'server_id':'b'}", "", "super_pod_id: is missing at rank 2"},
        {"{'server_id':'a'},", "{'server_id':'a'}]},{'super_pod_id':'p','server_list':[",
         "the same super_pod_id"},
        {"'b'}]},{'super_pod_id':'q','server_list':[{'server_id':'c'",
         "'c'}]},{'super_pod_id':'q','server_list':[{'server_id':'b'", "must be contiguous in server_list"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_rank_table table;
        sp_error err;
        assert_int_equal(parse_changed(cases[i][0], cases[i][1], &table, &err), SP_BAD_INPUT);
        check_contains(err.message, cases[i][2]);
        assert_int_equal(table.count, 0);
    }
}

static void hosts_give_the_version_and_the_shape(void **state)
{
    (void)state;
    sp_rank_table table;
    sp_error err;
    assert_int_equal(sp_hosts_parse("Server ID;Device ID\na;0\na;1.0\n", "h.csv", &table, &err), SP_OK);
    assert_false(table.is_v12);
    assert_null(table.devices[1].text[SP_FIELD_DEVICE_IP]);
    assert_string_equal(table.devices[1].text[SP_FIELD_RANK_ID], "1");
    check_shape(&table, 2, 2, 2, true);
    sp_rank_table_free(&table);

    static const char uneven[] = "server_id,device_id,super_pod_id,super_device_id\n"
                                 "a,0,p,0\na,1,p,1\nb,0,p,2\nc,0,p,3\nc,1,p,4\n";
    assert_int_equal(sp_hosts_parse(uneven, "h.csv", &table, &err), SP_OK);
    assert_true(table.is_v12);
    check_shape(&table, 5, 1, 5, false);
    sp_rank_table_free(&table);
}

static void bad_hosts_are_refused_and_nothing_is_invented(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"server_id,device_id\n", "h.csv: lists no device"},
        {"server_id,device_id\na,0\nb,0\n", "device_ip: is missing at rank 0"},
        {"server_id,device_id\na,0\nb,0\na,1\n", "ranks of different servers are interleaved"},
        {"server_id,device_id\na,0\na,x\n", "h.csv:3: device_id: must be a whole number"},
        {"server_id,device_id,colour\na,0,red\n", "h.csv:1: colour: unknown column"},
        {"server_id,device_id,super_pod_id\na,0,p\n", "h.csv:2: super_device_id: is missing"},
        {"server_id,device_id,host_ip\na,0,192.0.2.1\na,1,192.0.2.2\n",
         "host_ip: differs between ranks 0 and 1"},
        {"server_id,device_id,super_pod_id,super_device_id\na,0,p,0\nb,0,q,0\nc,0,p,1\n",
         "the ranks of a supernode must be contiguous"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        sp_rank_table table;
        sp_error err;
        assert_int_equal(sp_hosts_parse(cases[i][0], "h.csv", &table, &err), SP_BAD_INPUT);
        check_contains(err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_and_its_first_ranks_are_written_as_valid_tables),
        cmocka_unit_test(each_broken_rule_is_named),
        cmocka_unit_test(hosts_give_the_version_and_the_shape),
        cmocka_unit_test(bad_hosts_are_refused_and_nothing_is_invented),
    };
    return RUN_TESTS(tests);
}
