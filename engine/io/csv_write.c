#include "engine/io/csv_write.h"

#include <csv.h>
#include <string.h>

sp_csv_writer sp_csv_begin(sp_sink *sink, sp_csv_dialect dialect)
{
    if (dialect.bom)
        sp_write_text(sink, "\xEF\xBB\xBF");
    return (sp_csv_writer){.sink = sink,
                           .delimiter = dialect.semicolons || dialect.decimal_comma ? ';' : ',',
                           .decimal_comma = dialect.decimal_comma};
}

/* The characters are OWASP's list. Text that already starts with apostrophes gets one more, so that taking
 * one off always gives the original. */
bool sp_csv_needs_guard(const char *text)
{
    while (*text == '\'')
        text++;
    while (*text == ' ')
        text++;
    return *text == '=' || *text == '+' || *text == '-' || *text == '@' || *text == '\t' || *text == '\r';
}

void sp_csv_put_empty(sp_csv_writer *csv)
{
    if (csv->in_row)
        sp_write_char(csv->sink, csv->delimiter);
    csv->in_row = true;
}

static void put_quoted(sp_sink *sink, const char *text, size_t length, bool guarded)
{
    const size_t room_bytes = 2 * length + 2;
    char *room = sp_sink_reserve(sink, room_bytes + 1);
    if (!room)
        return;
    const size_t n_quoted = csv_write(room + guarded, room_bytes, text, length);
    if (guarded) {
        room[0] = '"';
        room[1] = '\'';
    }
    sp_sink_advance(sink, n_quoted + guarded);
}

void sp_csv_put_text(sp_csv_writer *csv, const char *text)
{
    sp_csv_put_empty(csv);
    const bool guarded = sp_csv_needs_guard(text);
    /* Any of the three delimiters is quoted, since a spreadsheet may split at all of them. */
    const size_t n_plain = strcspn(text, "\",;\t\r\n");
    if (text[n_plain] || (n_plain > 0 && (text[0] == ' ' || text[n_plain - 1] == ' '))) {
        put_quoted(csv->sink, text, strlen(text), guarded);
        return;
    }
    if (guarded)
        sp_write_char(csv->sink, '\'');
    sp_write(csv->sink, text, n_plain);
}

void sp_csv_end_row(sp_csv_writer *csv)
{
    sp_write_char(csv->sink, '\n');
    csv->in_row = false;
}
