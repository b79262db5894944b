/* Streaming, indented JSON. Start with `sp_json_writer json = {.sink = sink};`. `key` is the member's name
 * inside an object, and NULL elsewhere. Closing the outermost value ends the line. */
#ifndef SP_ENGINE_IO_JSON_WRITE_H
#define SP_ENGINE_IO_JSON_WRITE_H

#include "engine/io/sink.h"

typedef struct {
    sp_sink *sink;
    int depth, one_line_depth; /* private from here on */
    bool has_items;
} sp_json_writer;

void sp_json_begin_object(sp_json_writer *json, const char *key);
void sp_json_end_object(sp_json_writer *json);
void sp_json_begin_array(sp_json_writer *json, const char *key);
void sp_json_end_array(sp_json_writer *json);

/* Keeps the object or array just begun, and all inside it, on one line. */
void sp_json_one_line(sp_json_writer *json);

void sp_json_put_string(sp_json_writer *json, const char *key, const char *text);
void sp_json_put_integer(sp_json_writer *json, const char *key, long long value);
void sp_json_put_bool(sp_json_writer *json, const char *key, bool value);
void sp_json_put_null(sp_json_writer *json, const char *key);

/* Exact, as sp_number_write; null when not finite. */
void sp_json_put_number(sp_json_writer *json, const char *key, double value);

/* Rounded, as sp_format_fixed; null when not finite. */
void sp_json_put_fixed(sp_json_writer *json, const char *key, double value, int decimals);

/* Sixteen hexadecimal digits in a string, since a JSON number holds only 53 bits. */
void sp_json_put_hash(sp_json_writer *json, const char *key, uint64_t hash);

/* The first members of a stored file: "format", "format_version" and "program_version". */
void sp_json_put_format(sp_json_writer *json, const char *format, int version);

#endif
