#include "engine/io/files_read.h"

#include "search/heap.h"

#include <stdint.h>

enum { FIRST_CAPACITY = 16 };

/* An open-addressed table, at most half full, since a batch may read a file for each of its jobs. */
struct sp_file_slot {
    dev_t device;
    ino_t inode;
    sp_file_role role;
};

static struct sp_file_slot *find_slot(const sp_files_read *files, dev_t device, ino_t inode)
{
    size_t at = (size_t)(((uint64_t)inode * 0x9E3779B97F4A7C15U) >> 32);
    for (;; at++) {
        struct sp_file_slot *slot = &files->slots[at & (files->capacity - 1)];
        if (slot->role == SP_FILE_NOT_READ || (slot->device == device && slot->inode == inode))
            return slot;
    }
}

static bool enlarge(sp_files_read *files)
{
    sp_files_read larger = {.capacity = files->capacity ? 2 * files->capacity : FIRST_CAPACITY,
                            .count = files->count};
    larger.slots = sp_alloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < files->capacity; i++) {
        const struct sp_file_slot *slot = &files->slots[i];
        if (slot->role != SP_FILE_NOT_READ)
            *find_slot(&larger, slot->device, slot->inode) = *slot;
    }
    sp_free(files->slots);
    *files = larger;
    return true;
}

bool sp_files_read_add(sp_files_read *files, const struct stat *file, sp_file_role role)
{
    if (2 * files->count >= files->capacity && !enlarge(files))
        return false;
    struct sp_file_slot *slot = find_slot(files, file->st_dev, file->st_ino);
    files->count += slot->role == SP_FILE_NOT_READ;
    *slot = (struct sp_file_slot){file->st_dev, file->st_ino, role};
    return true;
}

sp_file_role sp_files_read_role(const sp_files_read *files, const struct stat *file)
{
    return files && files->slots ? find_slot(files, file->st_dev, file->st_ino)->role : SP_FILE_NOT_READ;
}

void sp_files_read_free(sp_files_read *files)
{
    sp_free(files->slots);
    *files = (sp_files_read){0};
}
