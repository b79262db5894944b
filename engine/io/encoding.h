/* Turning text as editors and spreadsheets save it into UTF-8. */
#ifndef SP_ENGINE_IO_ENCODING_H
#define SP_ENGINE_IO_ENCODING_H

#include "model/base/error.h"

#include <stdbool.h>

typedef enum {
    SP_ENCODING_AUTO,
    SP_ENCODING_UTF8,
    SP_ENCODING_UTF16,
    SP_ENCODING_GB18030,
    SP_ENCODING_WINDOWS_1252
} sp_encoding;

/* The value of --encoding: auto, utf-8, utf-16, gb18030 or windows-1252, or a usual alias (gbk, cp1252). */
sp_status sp_encoding_parse(const char *name, sp_encoding *encoding, sp_error *err);

/* Replaces *text (a heap block with a NUL after *length bytes) by valid UTF-8 without a byte order mark or
 * a NUL inside. A byte order mark decides; then `encoding`; then UTF-8, UTF-16, GB18030 (if it gives common
 * hanzi) and Windows-1252 are tried, the last two with a note. `name` starts messages. *text stays the
 * caller's to free, also on failure. */
sp_status sp_decode(char **text, size_t *length, const char *name, sp_encoding encoding, sp_notes *notes,
                    sp_error *err);

/* The bytes (1 to 4) of the valid UTF-8 character at the start of a NUL-terminated text, or 0. */
size_t sp_utf8_char_bytes(const char *text);

bool sp_is_utf8(const char *text);

#endif
