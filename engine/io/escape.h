/* Writing a user's text so that it stays text. */
#ifndef SP_ENGINE_IO_ESCAPE_H
#define SP_ENGINE_IO_ESCAPE_H

#include "engine/io/sink.h"

/* For HTML and SVG content and quoted attributes. */
void sp_write_html(sp_sink *sink, const char *text);

/* One POSIX shell word, quoted only if it must be. */
void sp_write_shell_word(sp_sink *sink, const char *text);

/* A JSON string with its quotes, which is also a YAML scalar. It is safe inside an HTML script element, as
 * '<' is escaped. Bytes that are not UTF-8 become U+FFFD. */
void sp_write_json_string(sp_sink *sink, const char *text);

#endif
