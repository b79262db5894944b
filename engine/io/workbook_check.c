#include "engine/io/workbook_check.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

/* From PKWARE's APPNOTE.TXT: each part has a local header, its name, extra fields and its deflated bytes. */
#define PART_SIGNATURE "PK\3\4"
#define DIRECTORY_SIGNATURE "PK\1\2"
#define END_SIGNATURE "PK\5\6"
enum { SIGNATURE_BYTES = 4, HEADER_BYTES = 30, NAME_LENGTH_AT = 26, EXTRA_LENGTH_AT = 28, END_BYTES = 22 };
enum { CHUNK_BYTES = 1 << 14 };

/* The library escapes every '<' and '>' that is not part of a tag. */
typedef struct {
    long long n_opened, n_closed;
    size_t n_cells;
    unsigned char last, before_last;
} element_count;

static void count_elements(element_count *count, const unsigned char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const unsigned char last = count->last, byte = text[i];
        count->n_opened += last == '<' && byte != '/' && byte != '?';
        count->n_closed += (last == '<' && byte == '/') || (last == '/' && byte == '>');
        count->n_cells += count->before_last == '<' && last == 'c' && byte == ' ';
        count->before_last = last;
        if (byte != '\n')
            count->last = byte;
    }
}

static size_t short_at(const unsigned char *bytes)
{
    return bytes[0] | (size_t)bytes[1] << CHAR_BIT;
}

/* Steps over the part at the stream's input. Returns Z_OK for a whole one. */
static int check_part(z_stream *stream, size_t *n_cells)
{
    const unsigned char *header = stream->next_in;
    const size_t skipped =
        HEADER_BYTES + short_at(header + NAME_LENGTH_AT) + short_at(header + EXTRA_LENGTH_AT);
    if (skipped > stream->avail_in)
        return Z_DATA_ERROR;
    stream->next_in += skipped;
    stream->avail_in -= (uInt)skipped;
    element_count count = {0};
    int result = inflateReset(stream);
    while (result == Z_OK) {
        unsigned char text[CHUNK_BYTES];
        stream->next_out = text;
        stream->avail_out = sizeof text;
        result = inflate(stream, Z_NO_FLUSH);
        count_elements(&count, text, sizeof text - stream->avail_out);
    }
    *n_cells += count.n_cells;
    if (result != Z_STREAM_END)
        return result;
    return count.n_opened > 0 && count.n_opened == count.n_closed && count.last == '>' ? Z_OK : Z_DATA_ERROR;
}

static bool is_at(const z_stream *stream, const char *signature)
{
    return stream->avail_in >= HEADER_BYTES && memcmp(stream->next_in, signature, SIGNATURE_BYTES) == 0;
}

sp_status sp_check_workbook(const char *bytes, size_t length, size_t n_cells, const char *name, sp_error *err)
{
    z_stream stream = {.next_in = (const Bytef *)bytes, .avail_in = length <= UINT_MAX ? (uInt)length : 0};
    int result = inflateInit2(&stream, -MAX_WBITS); /* negative for deflate without a wrapper */
    size_t n_found = 0;
    while (result == Z_OK && is_at(&stream, PART_SIGNATURE))
        result = check_part(&stream, &n_found);
    const bool is_whole = result == Z_OK && n_found == n_cells && is_at(&stream, DIRECTORY_SIGNATURE) &&
                          memcmp(bytes + length - END_BYTES, END_SIGNATURE, SIGNATURE_BYTES) == 0;
    inflateEnd(&stream);
    if (result == Z_MEM_ERROR)
        return SP_OUT_OF_MEMORY(err);
    return is_whole
               ? SP_OK
               : SP_FAIL(err, SP_IO, "%s: cannot write: a temporary file was cut short; is /tmp full?", name);
}
