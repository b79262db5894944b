/* The page's whole file system: the one file that the user picked. It stands in for engine/io/read.c. */
#ifndef SP_ENGINE_WEB_PICKED_FILE_H
#define SP_ENGINE_WEB_PICKED_FILE_H

#include <stddef.h>

/* Borrows both until the next call. A NULL name leaves no file. */
void sp_pick_file(const char *name, const char *bytes, size_t length);

#endif
