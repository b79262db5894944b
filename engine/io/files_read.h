/* The files that a command has read, by device and inode, so that no output replaces one under any name. */
#ifndef SP_ENGINE_IO_FILES_READ_H
#define SP_ENGINE_IO_FILES_READ_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

typedef enum { SP_FILE_NOT_READ, SP_FILE_INPUT, SP_FILE_RUN_RECORD } sp_file_role;

/* Starts as all zeros. Not for several threads at once. */
typedef struct {
    struct sp_file_slot *slots;
    size_t capacity, count;
} sp_files_read;

/* Adds a file or changes its role. False when out of memory. */
bool sp_files_read_add(sp_files_read *files, const struct stat *file, sp_file_role role);

/* files may be NULL. */
sp_file_role sp_files_read_role(const sp_files_read *files, const struct stat *file);

void sp_files_read_free(sp_files_read *files);

#endif
