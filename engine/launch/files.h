/* The files of a launch folder. They are drafted in memory, so that a refusal half-way writes nothing. */
#ifndef SP_ENGINE_LAUNCH_FILES_H
#define SP_ENGINE_LAUNCH_FILES_H

#include "engine/io/output.h"

/* A folder of its own, so that it never replaces a user's config.json. */
#define SP_HF_MODEL_FOLDER "planned_model"

typedef enum {
    SP_FILE_LAUNCH_SH,
    SP_FILE_ENV_SH,
    SP_FILE_SBATCH,
    SP_FILE_LAUNCH_JSON,
    SP_FILE_GROUPS,
    SP_FILE_RANK_TABLE,
    SP_FILE_NODES,
    SP_FILE_WORLD_FIRST,
    SP_FILE_MC2,
    SP_FILE_MC2_TILING,
    SP_FILE_TRAIN_YAML,
    SP_FILE_HF_CONFIG,
    SP_FILE_TITAN_MODEL,
    SP_FILE_TITAN_PIPELINE,
    SP_N_LAUNCH_FILES
} sp_launch_file;

/* Starts as all zeros. */
typedef struct {
    bool used[SP_N_LAUNCH_FILES];
    sp_sink drafts[SP_N_LAUNCH_FILES];
    bool made_folder, made_model_folder;
} sp_launch_files;

/* Its path within the folder. */
const char *sp_launch_file_name(sp_launch_file file);

/* The file's draft, which the first call starts. */
sp_sink *sp_launch_draft(sp_launch_files *files, sp_launch_file file);

/* Makes the folder and copies the drafts to `outputs`, for the caller to commit. Warns of files that an
 * earlier launch left there. */
sp_status sp_launch_files_open(sp_launch_files *files, const char *folder, sp_outputs *outputs,
                               sp_notes *notes, sp_error *err);

/* After a failure: removes the folders that sp_launch_files_open made. */
void sp_launch_files_undo(const sp_launch_files *files, const char *folder);

void sp_launch_files_free(sp_launch_files *files);

#endif
