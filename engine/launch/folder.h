/* Everything that a launch folder holds. */
#ifndef SP_ENGINE_LAUNCH_FOLDER_H
#define SP_ENGINE_LAUNCH_FOLDER_H

#include "engine/launch/files.h"
#include "engine/launch/launch.h"

/* groups.json lists every rank on every axis. */
enum { SP_MAX_LAUNCH_CARDS = 1 << 20 };

/* Refuses a job whose framework is no trainer, and a model that the trainer cannot be given. */
sp_status sp_draft_launch_folder(const sp_launch *launch, sp_launch_files *files, sp_error *err);

#endif
