/* How the process ends when it is not main that ends it. */
#ifndef SP_ENGINE_CLI_STOP_H
#define SP_ENGINE_CLI_STOP_H

/* Call first, on the main thread. Afterwards:
 * - a closed pipe and a file past its size limit are failed writes, which are reported;
 * - a request to stop ends the process at once, unless outputs are being put in place;
 * - a library that gives up and exits does so with the status of an error. */
void sp_stop_begin(void);

/* Call before main returns. */
void sp_stop_end(void);

#endif
