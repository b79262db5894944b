/* A failed system call as an error. */
#ifndef SP_ENGINE_IO_SYSTEM_ERROR_H
#define SP_ENGINE_IO_SYSTEM_ERROR_H

#include "model/base/error.h"

#include <errno.h>
#include <string.h>

/* "out.csv: cannot write: No space left on device". */
static inline sp_status sp_system_error(sp_error *err, const char *path, const char *action, int error_number)
{
    if (error_number == ENOMEM)
        return SP_OUT_OF_MEMORY(err);
    char text[128];
    const char *cause =
        error_number == EPIPE ? "the reader closed the pipe" : strerror_r(error_number, text, sizeof text);
    return SP_FAIL(err, SP_IO, "%.800s: cannot %s: %s", path, action, cause);
}

#endif
