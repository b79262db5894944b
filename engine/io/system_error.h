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
    /* strerror_r differs between C libraries; for a known number, strerror returns a constant in all of them.
     */
    const char *cause = error_number == EPIPE ? "the reader closed the pipe" : strerror(error_number);
    return SP_FAIL(err, SP_IO, "%.800s: cannot %s: %s", path, action, cause);
}

#endif
