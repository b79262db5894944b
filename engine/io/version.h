/* The program's version, as run records and --version give it. */
#ifndef SP_ENGINE_IO_VERSION_H
#define SP_ENGINE_IO_VERSION_H

const char *sp_program_version(void);

#endif
