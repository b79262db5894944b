/* A file that is written without a name and then takes the place of its target. The steps of output.c; each
 * returns 0 or an errno value.
 *
 * There is no fsync: it would cost a batch several milliseconds a file, and ext4, XFS and btrfs already write
 * out a file that is renamed over another. */
#ifndef SP_ENGINE_IO_STAGED_FILE_H
#define SP_ENGINE_IO_STAGED_FILE_H

#include "engine/io/path.h"

#include <sys/types.h>

typedef struct {
    int fd; /* for writing; -1 when there is none */
    mode_t mode;
    bool can_link, replaces;
    char target[SP_PATH_SIZE];    /* with symbolic links resolved */
    char temporary[SP_PATH_SIZE]; /* "" while the new file has no name */
    char backup[SP_PATH_SIZE];    /* a second name of the replaced file, or "" */
} sp_staged_file;

/* Starts from all zeros but for `target`. `mode` is before the umask. */
int sp_staged_create(sp_staged_file *file, mode_t mode);

/* Gives the finished file a temporary name beside its target, and closes it. */
int sp_staged_name(sp_staged_file *file);

/* Renames it. With `undoable`, the replaced file is kept for sp_staged_undo where hard links exist. */
int sp_staged_install(sp_staged_file *file, bool undoable);
void sp_staged_undo(sp_staged_file *file);

/* Closes the file and removes any temporary names. May be repeated. */
void sp_staged_discard(sp_staged_file *file);

#endif
