#include "engine/io/sink.h"

#include "engine/io/c_locale.h"
#include "engine/io/system_error.h"
#include "search/heap.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define XXH_STATIC_LINKING_ONLY /* for the size of the state, so that it comes from sp_alloc */
#include <xxhash.h>

enum { FLUSH_BYTES = 1 << 17, USUAL_PRINT_BYTES = 256 };

sp_sink sp_sink_to_fd(int fd, const char *name)
{
    return (sp_sink){.fd = fd, .name = name};
}

sp_sink sp_sink_to_memory(void)
{
    return sp_sink_to_fd(-1, "memory");
}

sp_sink sp_sink_to_stdout(void)
{
    return sp_sink_to_fd(STDOUT_FILENO, "standard output");
}

sp_sink sp_sink_to_stderr(void)
{
    return sp_sink_to_fd(STDERR_FILENO, "standard error");
}

static void send_bytes(sp_sink *sink, const char *bytes, size_t length)
{
    if (sink->error_number || length == 0)
        return;
    XXH64_update(sink->hash_state, bytes, length);
    while (length > 0 && !sink->error_number) {
        const ssize_t n_written = write(sink->fd, bytes, length);
        if (n_written > 0) {
            bytes += n_written;
            length -= (size_t)n_written;
        } else if (n_written == 0) {
            sink->error_number = EIO;
        } else if (errno == EAGAIN) { /* a parent may hand down a non-blocking pipe */
            poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            sink->error_number = errno;
        }
    }
}

static void drain(sp_sink *sink)
{
    if (sink->fd >= 0) {
        send_bytes(sink, sink->buffer, sink->length);
        sink->length = 0;
    }
}

static bool start_hash(sp_sink *sink)
{
    if (sink->fd < 0 || sink->hash_state)
        return true;
    sink->hash_state = sp_alloc(1, sizeof(XXH64_state_t));
    return sink->hash_state && XXH64_reset(sink->hash_state, 0) == XXH_OK;
}

/* Kept out of line, so that the usual case of sp_sink_reserve is a comparison. */
static __attribute__((noinline)) char *make_room(sp_sink *sink, size_t length)
{
    if (sink->capacity >= FLUSH_BYTES)
        drain(sink);
    if (sink->error_number)
        return NULL;
    char *grown =
        start_hash(sink) ? sp_grow(sink->buffer, &sink->capacity, sink->length + length + 1, 1) : NULL;
    if (!grown) {
        sink->error_number = ENOMEM;
        return NULL;
    }
    sink->buffer = grown;
    return grown + sink->length;
}

/* There is always one byte more, for a NUL. */
char *sp_sink_reserve(sp_sink *sink, size_t length)
{
    if (!sink->error_number && length < sink->capacity - sink->length)
        return sink->buffer + sink->length;
    return make_room(sink, length);
}

void sp_sink_advance(sp_sink *sink, size_t length)
{
    sink->length += length;
}

void sp_write(sp_sink *sink, const void *bytes, size_t length)
{
    const bool unbuffered = sink->fd >= 0 && length >= FLUSH_BYTES;
    char *room = length > 0 ? sp_sink_reserve(sink, unbuffered ? 0 : length) : NULL;
    if (room && unbuffered) {
        drain(sink);
        send_bytes(sink, bytes, length);
    } else if (room) {
        memcpy(room, bytes, length);
        sink->length += length;
    }
}

void sp_write_text(sp_sink *sink, const char *text)
{
    sp_write(sink, text, strlen(text));
}

void sp_write_char(sp_sink *sink, char byte)
{
    char *room = sp_sink_reserve(sink, 1);
    if (room) {
        *room = byte;
        sink->length++;
    }
}

void sp_write_repeated(sp_sink *sink, const char *text, size_t times)
{
    for (size_t i = 0; i < times; i++)
        sp_write_text(sink, text);
}

void sp_write_fixed(sp_sink *sink, double value, int decimals)
{
    char *room = sp_sink_reserve(sink, SP_NUMBER_SIZE);
    if (room)
        sink->length += sp_format_fixed(room, value, decimals);
}

/* Returns the length of the text, which is kept only if that is at most `room_bytes`. */
SP_PRINTF(3, 0) static size_t try_print(sp_sink *sink, size_t room_bytes, const char *format, va_list args)
{
    char *room = sp_sink_reserve(sink, room_bytes);
    if (!room)
        return 0;
    va_list copy;
    va_copy(copy, args);
    const int length = vsnprintf(room, room_bytes + 1, format, copy);
    va_end(copy);
    if (length < 0) {
        sink->error_number = errno ? errno : EIO;
        return 0;
    }
    if ((size_t)length <= room_bytes)
        sink->length += (size_t)length;
    return (size_t)length;
}

void sp_vprint(sp_sink *sink, const char *format, va_list args)
{
    const locale_t previous = sp_enter_c_locale();
    const size_t length = try_print(sink, USUAL_PRINT_BYTES, format, args);
    if (length > USUAL_PRINT_BYTES)
        try_print(sink, length, format, args);
    sp_leave_c_locale(previous);
}

void sp_print(sp_sink *sink, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sp_vprint(sink, format, args);
    va_end(args);
}

bool sp_sink_failed(const sp_sink *sink)
{
    return sink->error_number != 0;
}

sp_status sp_sink_flush(sp_sink *sink, sp_error *err)
{
    drain(sink);
    return sink->error_number ? sp_system_error(err, sink->name, "write", sink->error_number) : SP_OK;
}

uint64_t sp_sink_hash(sp_sink *sink)
{
    drain(sink);
    return sink->hash_state ? XXH64_digest(sink->hash_state) : XXH64(sink->buffer, sink->length, 0);
}

const char *sp_sink_text(sp_sink *sink, size_t *length)
{
    const bool has_text = sink->buffer && !sink->error_number;
    if (length)
        *length = has_text ? sink->length : 0;
    if (!has_text)
        return "";
    sink->buffer[sink->length] = '\0';
    return sink->buffer;
}

void sp_sink_free(sp_sink *sink)
{
    sp_free(sink->buffer);
    sp_free(sink->hash_state);
    *sink = sp_sink_to_fd(sink->fd, sink->name);
}
