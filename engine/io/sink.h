/* Buffered writing to memory or a descriptor. The first failure sticks and makes later writes do nothing,
 * so writers return void and the owner checks once, at the end. Files are opened through output.h. */
#ifndef SP_ENGINE_IO_SINK_H
#define SP_ENGINE_IO_SINK_H

#include "model/base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* The fields are private to engine/io. */
typedef struct {
    char *buffer;
    size_t length, capacity;
    int fd;           /* -1 for memory */
    const char *name; /* for messages; borrowed */
    int error_number; /* of the first failure, or 0 */
    void *hash_state;
} sp_sink;

/* None of these can fail. Each pairs with sp_sink_free. A closed pipe is reported as an error only if the
 * program ignores SIGPIPE. */
sp_sink sp_sink_to_memory(void);
sp_sink sp_sink_to_stdout(void);
sp_sink sp_sink_to_stderr(void);
sp_sink sp_sink_to_fd(int fd, const char *name);

void sp_write(sp_sink *sink, const void *bytes, size_t length);
void sp_write_text(sp_sink *sink, const char *text);
void sp_write_char(sp_sink *sink, char byte);
void sp_write_repeated(sp_sink *sink, const char *text, size_t times);

/* As sp_format_fixed. Use it for a column's value, so that every output rounds alike. */
void sp_write_fixed(sp_sink *sink, double value, int decimals);

/* All of printf, widths too, always in the C locale. */
void sp_print(sp_sink *sink, const char *format, ...) SP_PRINTF(2, 3);
void sp_vprint(sp_sink *sink, const char *format, va_list args) SP_PRINTF(2, 0);

/* For fast writers: room for `length` bytes, or NULL after a failure. Then say how many were filled. */
char *sp_sink_reserve(sp_sink *sink, size_t length);
void sp_sink_advance(sp_sink *sink, size_t length);

/* Lets a long writer stop early. */
bool sp_sink_failed(const sp_sink *sink);

/* Writes what is buffered and returns the first failure so far. The sink stays usable. */
sp_status sp_sink_flush(sp_sink *sink, sp_error *err);

/* XXH64 of all that was written so far, as `xxhsum` gives it. Meaningless after a failure. */
uint64_t sp_sink_hash(sp_sink *sink);

/* What a memory sink holds, NUL-terminated and valid until the next write; "" after a failure. length may
 * be NULL. */
const char *sp_sink_text(sp_sink *sink, size_t *length);

/* Drops what was not flushed, and keeps the buffer. A failure stays. */
static inline void sp_sink_clear(sp_sink *sink)
{
    sink->length = 0;
}

/* Drops what was not flushed. Does not close the descriptor. */
void sp_sink_free(sp_sink *sink);

#endif
