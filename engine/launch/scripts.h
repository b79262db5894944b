/* The shell scripts of a launch folder, but for what depends on the trainer. */
#ifndef SP_ENGINE_LAUNCH_SCRIPTS_H
#define SP_ENGINE_LAUNCH_SCRIPTS_H

#include "engine/io/sink.h"
#include "engine/launch/launch.h"

/* launch.sh. Between the two a trainer's writer defines the array `trainer`, and may use $folder. */
void sp_write_script_start(const sp_launch *launch, sp_sink *sink);
void sp_write_script_end(const sp_launch *launch, sp_sink *sink);

void sp_write_environment(const sp_launch *launch, sp_sink *sink);
void sp_write_sbatch(const sp_launch *launch, sp_sink *sink);

/* A Python wrapper that has the world communicate before any other group. */
void sp_write_world_first(sp_sink *sink);

#endif
