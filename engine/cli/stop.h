/* How the process ends when it is not main that ends it. */
#ifndef SP_ENGINE_CLI_STOP_H
#define SP_ENGINE_CLI_STOP_H

#include <stdbool.h>

/* Call first, on the main thread. Afterwards:
 * - a closed pipe and a file past its size limit are failed writes, which are reported;
 * - a request to stop ends the process at once, unless outputs are being put in place;
 * - a library that gives up and exits does so with the status of an error. */
void sp_stop_begin(void);

/* For a command whose unfinished files have names. From now on the first request to stop is only noted: the
 * command polls for it, cleans up and calls sp_stop_resume. A second request does not wait. */
void sp_stop_defer(void);

/* Any thread may ask. */
bool sp_stop_is_requested(void);

/* Ends the process if a request was noted. */
void sp_stop_resume(void);

/* Call before main returns. */
void sp_stop_end(void);

#endif
