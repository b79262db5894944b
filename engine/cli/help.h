/* --help, from the tables of commands and settings. */
#ifndef SP_ENGINE_CLI_HELP_H
#define SP_ENGINE_CLI_HELP_H

#include "engine/cli/command.h"
#include "engine/view/text.h"

void sp_write_program_help(sp_sink *sink, const sp_style *style);
void sp_write_command_help(sp_sink *sink, const sp_style *style, const sp_command *command);

#endif
