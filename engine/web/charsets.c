/* iconv as engine/io/encoding.c uses it, from one charset to UTF-8 in a single call, over the browser's
 * decoders. wasi-libc's own is a third of the module's size, and gets UTF-16 and GB18030 wrong. */
#include "engine/web/exports.h"

#include <iconv.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */

/* The converter is the charset's name, which is a constant. */
iconv_t iconv_open(const char *to, const char *from)
{
    (void)to;
    return (iconv_t)from;
}

size_t iconv(iconv_t converter, char **restrict from, size_t *restrict from_left, char **restrict to,
             size_t *restrict to_left)
{
    const int n_written = sp_host_decode(converter, *from, *from_left, *to, *to_left);
    if (n_written < 0)
        return (size_t)-1;
    *from += *from_left;
    *from_left = 0;
    *to += n_written;
    *to_left -= (size_t)n_written;
    return 0;
}

int iconv_close(iconv_t converter)
{
    (void)converter;
    return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
