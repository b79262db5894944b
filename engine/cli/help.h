/* --help, from the tables of commands and settings. */
#ifndef SP_ENGINE_CLI_HELP_H
#define SP_ENGINE_CLI_HELP_H

#include "engine/cli/command.h"
#include "engine/view/table.h"

#define SP_PROGRAM_PURPOSE                                                                                   \
    "For a model and a number of cards, finds the ways of sharding that fit in HBM, and which of them are "  \
    "worth running."
#define SP_EXIT_STATUSES "Exit status: 0 success; 1 nothing fits, or a regression; 2 bad input or failed I/O."

/* Writes "-o, --output FILE", with spaces in place of a missing letter, and the flag's help. */
void sp_describe_flag(const sp_flag *flag, char form[SP_CELL_SIZE], char help[SP_CELL_SIZE]);

void sp_write_program_help(sp_sink *sink, const sp_style *style);
void sp_write_command_help(sp_sink *sink, const sp_style *style, const sp_command *command);

#endif
