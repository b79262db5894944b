#include "engine/io/json_write.h"

#include "engine/io/escape.h"
#include "engine/io/version.h"
#include "model/schema/decimal.h"

#include <assert.h>

#include <inttypes.h>
#include <stdio.h>

static void new_line(sp_json_writer *json)
{
    sp_write_char(json->sink, '\n');
    sp_write_repeated(json->sink, "  ", (size_t)json->depth);
}

static void begin_item(sp_json_writer *json, const char *key)
{
    if (json->depth > 0) {
        if (json->has_items)
            sp_write_text(json->sink, json->one_line_depth ? ", " : ",");
        if (!json->one_line_depth)
            new_line(json);
    }
    if (key) {
        sp_write_json_string(json->sink, key);
        sp_write_text(json->sink, ": ");
    }
    json->has_items = true;
}

static void begin_container(sp_json_writer *json, const char *key, char bracket)
{
    begin_item(json, key);
    sp_write_char(json->sink, bracket);
    json->depth++;
    json->has_items = false;
}

static void end_container(sp_json_writer *json, char bracket)
{
    assert(json->depth > 0);
    json->depth--;
    if (json->has_items && !json->one_line_depth)
        new_line(json);
    if (json->depth < json->one_line_depth)
        json->one_line_depth = 0;
    sp_write_char(json->sink, bracket);
    json->has_items = true;
    if (json->depth == 0)
        sp_write_char(json->sink, '\n');
}

void sp_json_begin_object(sp_json_writer *json, const char *key)
{
    begin_container(json, key, '{');
}

void sp_json_end_object(sp_json_writer *json)
{
    end_container(json, '}');
}

void sp_json_begin_array(sp_json_writer *json, const char *key)
{
    begin_container(json, key, '[');
}

void sp_json_end_array(sp_json_writer *json)
{
    end_container(json, ']');
}

void sp_json_one_line(sp_json_writer *json)
{
    if (!json->one_line_depth)
        json->one_line_depth = json->depth;
}

static void put_literal(sp_json_writer *json, const char *key, const char *literal)
{
    begin_item(json, key);
    sp_write_text(json->sink, literal);
}

void sp_json_put_string(sp_json_writer *json, const char *key, const char *text)
{
    begin_item(json, key);
    sp_write_json_string(json->sink, text);
}

void sp_json_put_integer(sp_json_writer *json, const char *key, long long value)
{
    char number[SP_NUMBER_SIZE];
    sp_format(number, sizeof number, "%lld", value);
    put_literal(json, key, number);
}

void sp_json_put_bool(sp_json_writer *json, const char *key, bool value)
{
    put_literal(json, key, value ? "true" : "false");
}

void sp_json_put_null(sp_json_writer *json, const char *key)
{
    put_literal(json, key, "null");
}

void sp_json_put_number(sp_json_writer *json, const char *key, double value)
{
    char number[SP_NUMBER_SIZE];
    sp_number_write(number, value);
    put_literal(json, key, isfinite(value) ? number : "null");
}

void sp_json_put_fixed(sp_json_writer *json, const char *key, double value, int decimals)
{
    char number[SP_NUMBER_SIZE];
    sp_format_fixed(number, value, decimals);
    put_literal(json, key, isfinite(value) ? number : "null");
}

void sp_json_put_hash(sp_json_writer *json, const char *key, uint64_t hash)
{
    char text[SP_NUMBER_SIZE];
    (void)snprintf(text, sizeof text, "%016" PRIx64, hash);
    sp_json_put_string(json, key, text);
}

void sp_json_put_format(sp_json_writer *json, const char *format, int version)
{
    sp_json_put_string(json, "format", format);
    sp_json_put_integer(json, "format_version", version);
    sp_json_put_string(json, "program_version", sp_program_version());
}
