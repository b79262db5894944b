/* The reference, the man page and shell completion, from the tables of commands, settings and columns. */
#ifndef SP_ENGINE_CLI_PAGES_H
#define SP_ENGINE_CLI_PAGES_H

#include "engine/io/sink.h"

/* Markdown. */
void sp_write_reference(sp_sink *sink);

/* roff. */
void sp_write_man_page(sp_sink *sink);

void sp_write_bash_completion(sp_sink *sink);

#endif
