#include "engine/launch/files.h"

#include "engine/io/path.h"
#include "engine/launch/mc2_tiling.h"

#include <unistd.h>

static const char *const names[SP_N_LAUNCH_FILES] = {
    [SP_FILE_LAUNCH_SH] = "launch.sh",
    [SP_FILE_ENV_SH] = "env.sh",
    [SP_FILE_SBATCH] = "job.sbatch",
    [SP_FILE_LAUNCH_JSON] = "launch.json",
    [SP_FILE_GROUPS] = "groups.json",
    [SP_FILE_RANK_TABLE] = "rank_table.json",
    [SP_FILE_NODES] = "nodes.txt",
    [SP_FILE_WORLD_FIRST] = "world_first.py",
    [SP_FILE_MC2] = "mc2.json",
    [SP_FILE_MC2_TILING] = SP_MC2_TILING_FILE,
    [SP_FILE_TRAIN_YAML] = "train.yaml",
    [SP_FILE_HF_CONFIG] = (SP_HF_MODEL_FOLDER "/config.json"),
    [SP_FILE_TITAN_MODEL] = "planned_model.py",
    [SP_FILE_TITAN_PIPELINE] = "pipeline.toml",
};

const char *sp_launch_file_name(sp_launch_file file)
{
    return names[file];
}

sp_sink *sp_launch_draft(sp_launch_files *files, sp_launch_file file)
{
    if (!files->used[file])
        files->drafts[file] = sp_sink_to_memory();
    files->used[file] = true;
    return &files->drafts[file];
}

static sp_status copy_drafts(sp_launch_files *files, const char *folder, sp_outputs *outputs, sp_notes *notes,
                             sp_error *err)
{
    for (sp_launch_file file = 0; file < SP_N_LAUNCH_FILES; file++) {
        char path[SP_PATH_SIZE];
        SP_TRY(sp_path_join(path, folder, names[file], err));
        if (!files->used[file]) {
            if (files->used[SP_FILE_LAUNCH_SH] && sp_path_exists(path))
                sp_note(notes, SP_WARNING, "%s was already there, and is no part of this launch", path);
            continue;
        }
        sp_sink *sink;
        size_t length;
        const char *bytes = sp_sink_text(&files->drafts[file], &length);
        SP_TRY(sp_outputs_open(
            outputs, path, file == SP_FILE_LAUNCH_SH ? SP_OUTPUT_EXECUTABLE : SP_OUTPUT_PLAIN, &sink, err));
        sp_write(sink, bytes, length);
    }
    return SP_OK;
}

sp_status sp_launch_files_open(sp_launch_files *files, const char *folder, sp_outputs *outputs,
                               sp_notes *notes, sp_error *err)
{
    for (sp_launch_file file = 0; file < SP_N_LAUNCH_FILES; file++)
        if (files->used[file])
            SP_TRY(sp_sink_flush(&files->drafts[file], err));
    char model_folder[SP_PATH_SIZE];
    SP_TRY(sp_path_join(model_folder, folder, SP_HF_MODEL_FOLDER, err));
    files->made_folder = !sp_path_exists(folder);
    files->made_model_folder = !sp_path_exists(model_folder);
    SP_TRY(sp_make_folders(files->used[SP_FILE_HF_CONFIG] ? model_folder : folder, err));
    return copy_drafts(files, folder, outputs, notes, err);
}

/* An empty folder that cannot be removed does no harm. */
void sp_launch_files_undo(const sp_launch_files *files, const char *folder)
{
    char model_folder[SP_PATH_SIZE];
    sp_error ignored;
    if (files->made_model_folder && sp_path_join(model_folder, folder, SP_HF_MODEL_FOLDER, &ignored) == SP_OK)
        rmdir(model_folder);
    if (files->made_folder)
        rmdir(folder);
}

void sp_launch_files_free(sp_launch_files *files)
{
    for (sp_launch_file file = 0; file < SP_N_LAUNCH_FILES; file++)
        if (files->used[file])
            sp_sink_free(&files->drafts[file]);
    *files = (sp_launch_files){0};
}
