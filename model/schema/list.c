#include "model/schema/list.h"

#include "model/schema/characters.h"
#include "model/schema/value.h"

#include <string.h>

enum { ITEM_SIZE = 2 * SP_MAX_DIGITS };

/* A stretch of plain text. */
typedef struct {
    const char *start, *end;
} slice;

typedef struct {
    sp_setting_id id;
    sp_notation notation;
    sp_span *spans;
    int count;
} list_reader;

static const char *text_of(slice piece, char out[ITEM_SIZE])
{
    sp_format(out, ITEM_SIZE, "%.*s", (int)(piece.end - piece.start), piece.start);
    return out;
}

static bool is_numeric(sp_setting_id id)
{
    return sp_settings[id].type == SP_TYPE_WHOLE || sp_settings[id].type == SP_TYPE_REAL;
}

static bool ends_in_digit(const char *text)
{
    size_t length = strlen(text);
    length -= length > 0 && text[length - 1] == ' ';
    return length > 0 && sp_is_digit(text[length - 1]);
}

static sp_status parse_range(const list_reader *reader, const char *first, const char *last, sp_span *span,
                             sp_error *err)
{
    if (!*first || !*last || *last == '.')
        return SP_REFUSE(err, "a range is two numbers around two dots, as in 8..64; got %s..%s", first, last);
    SP_TRY(sp_value_parse(reader->id, first, reader->notation, &span->first, err));
    SP_TRY(sp_value_parse(reader->id, last, reader->notation, &span->last, err));
    span->is_range = true;
    if (span->last > sp_settings[reader->id].most)
        return SP_REFUSE(err, "the range %s..%s must end in a number; auto tries every value", first, last);
    if (span->first > span->last)
        return SP_REFUSE(err, "the range %s..%s is reversed; write the smaller end first", first, last);
    if (ends_in_digit(first) && !ends_in_digit(last) && span->first > 0 && span->first * 1000 <= span->last)
        return SP_REFUSE(err, "the range %s..%s has a suffix on one end only; write it on both", first, last);
    return SP_OK;
}

static void add_hint(sp_setting_id id, const char *text, sp_error *err)
{
    if (sp_is_digit(text[0]) && is_numeric(id) && strpbrk(text, "-~:"))
        sp_append(err->message, sizeof err->message, "; write a range with two dots, as in 8..64");
    else if (sp_settings[id].form == SP_FORM_AXIS && !strpbrk(text, "0123456789"))
        sp_append(err->message, sizeof err->message, "; auto, on its own, tries every value");
}

static sp_status parse_item(const list_reader *reader, slice item, sp_span *span, sp_error *err)
{
    char text[ITEM_SIZE];
    text_of(item, text);
    if (item.end - item.start >= ITEM_SIZE) {
        char quoted[SP_QUOTED_SIZE];
        return SP_REFUSE(err, "%s is too long for one value", sp_quoted(text, quoted));
    }
    char *dots = is_numeric(reader->id) ? strstr(text, "..") : NULL;
    if (dots) {
        *dots = '\0';
        return parse_range(reader, text, dots + 2, span, err);
    }
    *span = (sp_span){0};
    const sp_status status = sp_value_parse(reader->id, text, reader->notation, &span->first, err);
    span->last = span->first;
    if (status != SP_OK)
        add_hint(reader->id, text, err);
    return status;
}

static sp_status add_span(list_reader *reader, sp_span span, sp_error *err)
{
    if (reader->count == SP_MAX_SPANS)
        return SP_REFUSE(err, "has more than %d items; write a range, such as 8..64", SP_MAX_SPANS);
    reader->spans[reader->count++] = span;
    return SP_OK;
}

static bool is_bare_separator(const list_reader *reader, slice piece, const char *at)
{
    return *at == ',' || (*at == ' ' && is_numeric(reader->id) && at > piece.start && sp_is_digit(at[-1]) &&
                          sp_is_digit(at[1]));
}

/* Reads every bare comma or space as a separator. */
static sp_status add_items(list_reader *reader, slice piece, sp_error *err)
{
    for (slice item = {piece.start, piece.start}; item.start <= piece.end; item.start = ++item.end) {
        while (item.end < piece.end && !is_bare_separator(reader, piece, item.end))
            item.end++;
        char text[ITEM_SIZE], quoted[SP_QUOTED_SIZE];
        if (item.start == item.end && piece.start < piece.end)
            return SP_REFUSE(err, "%s has an empty item", sp_quoted(text_of(piece, text), quoted));
        if (item.start > piece.start && item.start[0] == '0' && sp_is_digit(item.start[1])) {
            return SP_REFUSE(err,
                             "%s is not a value that it takes, nor a list; write it without grouped digits",
                             sp_quoted(text_of(piece, text), quoted));
        }
        sp_span span;
        SP_TRY(parse_item(reader, item, &span, err));
        SP_TRY(add_span(reader, span, err));
    }
    return SP_OK;
}

/* Returns false if the text was cut. */
static bool write_items(sp_setting_id id, const sp_span *spans, int count, const char *separator, char *out,
                        size_t size)
{
    size_t length = 0;
    out[0] = '\0';
    for (int i = 0; i < count; i++) {
        char first[SP_NUMBER_SIZE], last[SP_NUMBER_SIZE] = "";
        sp_value_write(id, spans[i].first, first);
        if (spans[i].is_range)
            sp_value_write(id, spans[i].last, last);
        length += sp_format(out + length, size - length, "%s%s%s%s", i > 0 ? separator : "", first,
                            spans[i].is_range ? ".." : "", last);
    }
    return length < size - 1;
}

static double odd_part(double number)
{
    while (number > 0 && fmod(number, 2) == 0)
        number /= 2;
    return number;
}

/* For text that is valid both as one value and as a list. Counts of cards are small multiples of a power of
 * two: 64128 is none, so 64,128 is a list, but 8192 is one. In a cell, where a spreadsheet groups the digits
 * of any number, the items must look like such counts too. */
static bool is_clearly_a_list(sp_notation notation, sp_span joined, const sp_span *items, int count)
{
    enum { MOST_ODD_PART_OF_COUNT = 31, MOST_ODD_PART_OF_ITEM = 3 };
    const bool first_was_joined = joined.first != items[0].first;
    if (odd_part(first_was_joined ? joined.first : joined.last) <= MOST_ODD_PART_OF_COUNT)
        return false;
    for (int i = 0; i < count && notation != SP_TYPED; i++)
        if (items[i].first == 0 || odd_part(items[i].first) > MOST_ODD_PART_OF_ITEM || items[i].is_range)
            return false;
    return true;
}

/* Reads the bare commas or spaces as part of one value. A count of cards past the limit is still such a
 * reading: 33,554,432 must not pass for three counts. */
static sp_status parse_joined(const list_reader *reader, slice piece, sp_span *joined, sp_error *err)
{
    char text[ITEM_SIZE];
    const sp_status status = parse_item(reader, piece, joined, err);
    if (status == SP_OK || reader->id != SP_SET_CARDS)
        return status;
    *joined = (sp_span){0};
    sp_error ignored;
    if (sp_number_parse(text_of(piece, text), SP_TYPED, SP_WHOLE_NUMBER, &joined->first, &ignored) != SP_OK)
        return status;
    joined->last = joined->first;
    return joined->first > SP_MAX_CARDS ? SP_OK : status;
}

static sp_status refuse_doubt(const list_reader *reader, slice piece, sp_span joined, int n_items,
                              sp_error *err)
{
    char text[ITEM_SIZE], number[ITEM_SIZE], list[ITEM_SIZE];
    write_items(reader->id, &joined, 1, "", number, sizeof number);
    write_items(reader->id, reader->spans + reader->count - n_items, n_items, ", ", list, sizeof list);
    return SP_REFUSE(err,
                     "\"%s\" could be one number or a list; write %s for the number, or \"%s\" for the list",
                     text_of(piece, text), number, list);
}

/* Under a decimal comma, 64,5 is a number that the setting does not take: no list falls that way. */
static bool is_fraction(const list_reader *reader, const sp_span *items, int count)
{
    return reader->notation == SP_CELL_DECIMAL_COMMA && is_numeric(reader->id) && count == 2 &&
           items[1].first < items[0].first;
}

static sp_status add_piece(list_reader *reader, slice piece, sp_error *err)
{
    const int before = reader->count;
    const sp_status as_list = add_items(reader, piece, err);
    const sp_span *items = reader->spans + before;
    const int n_items = reader->count - before;
    if (as_list == SP_OK && n_items == 1)
        return SP_OK;

    sp_span joined;
    sp_error as_one;
    if (parse_joined(reader, piece, &joined, &as_one) != SP_OK) {
        if (as_list == SP_OK && is_fraction(reader, items, n_items))
            return SP_REFUSE(err, "%s", as_one.message);
        return as_list;
    }
    /* A flag's 1,0 is a list, unless the comma is the decimal mark. */
    if (as_list == SP_OK && !is_numeric(reader->id) && reader->notation != SP_CELL_DECIMAL_COMMA)
        return SP_OK;
    if (as_list != SP_OK || !is_numeric(reader->id)) {
        reader->count = before;
        SP_TRY(sp_value_check(reader->id, joined.last, err));
        return add_span(reader, joined, err);
    }
    if (!is_clearly_a_list(reader->notation, joined, items, n_items))
        return refuse_doubt(reader, piece, joined, n_items, err);
    return SP_OK;
}

static bool is_firm_separator(const char *at)
{
    return *at == ';' || (at[0] == ',' && at[1] == ' ');
}

static slice without_brackets(const char *plain)
{
    const size_t length = strlen(plain);
    const bool has_brackets = length > 2 && plain[0] == '[' && plain[length - 1] == ']';
    return (slice){plain + has_brackets, plain + length - has_brackets};
}

sp_status sp_list_parse(sp_setting_id id, const char *text, sp_notation notation, sp_span spans[SP_MAX_SPANS],
                        int *count, sp_error *err)
{
    char plain[SP_VALUE_TEXT_SIZE];
    if (!sp_plain_text(text, plain, sizeof plain))
        return SP_REFUSE(err, "is longer than %d characters", SP_VALUE_TEXT_SIZE - 1);
    list_reader reader = {.id = id, .notation = notation, .spans = spans};
    const slice all = without_brackets(plain);
    *count = 1;
    if (strchr(plain, '?') && !strpbrk(plain, ",;")) { /* a word that is not ASCII */
        spans[0] = (sp_span){0};
        const sp_status status = sp_value_parse(id, text, notation, &spans[0].first, err);
        spans[0].last = spans[0].first;
        return status;
    }
    if (sp_settings[id].form == SP_FORM_SPAN)
        return parse_item(&reader, all, spans, err);

    for (slice piece = {all.start, all.start}; piece.start <= all.end; piece.start = ++piece.end) {
        while (piece.end < all.end && !is_firm_separator(piece.end))
            piece.end++;
        SP_TRY(add_piece(&reader, piece, err));
    }
    *count = reader.count;
    if (!write_items(id, spans, reader.count, ",", plain, sizeof plain))
        return SP_REFUSE(err, "is longer than %d characters when written out", SP_VALUE_TEXT_SIZE - 2);
    return SP_OK;
}

void sp_list_write(sp_setting_id id, const sp_span *spans, int count, char out[SP_VALUE_TEXT_SIZE])
{
    write_items(id, spans, count, ",", out, SP_VALUE_TEXT_SIZE);
    const list_reader reader = {.id = id, .notation = SP_TYPED};
    sp_span joined;
    sp_error ignored;
    if (count > 1 && parse_joined(&reader, (slice){out, out + strlen(out)}, &joined, &ignored) == SP_OK &&
        !is_clearly_a_list(SP_TYPED, joined, spans, count))
        write_items(id, spans, count, ", ", out, SP_VALUE_TEXT_SIZE);
}
