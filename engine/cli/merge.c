#include "engine/result/merge.h"
#include "engine/batch/merge.h"
#include "engine/cli/publish.h"

static sp_status merge_batches(sp_call *call, sp_error *err)
{
    const char *path = sp_call_value(call, "output");
    if (!path)
        return SP_REFUSE(err, "the shards of a batch need -o DIR, the folder to write");
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++)
        if (sp_inputs_has(&call->settings, id) && id != SP_SET_THREADS)
            return SP_REFUSE(err, "%s: the jobs of a batch are written already; give it to batch",
                             sp_settings[id].name);
    sp_summary summary = {0};
    sp_batch_folder folder = {0};
    sp_status status =
        sp_batch_merge(call->operands, call->n_operands, &call->read, path, &summary, &folder, err);
    if (status == SP_OK)
        status = sp_publish_batch(call, &summary, &folder, err);
    sp_batch_folder_close(&folder);
    sp_summary_free(&summary);
    return status;
}

static sp_status run_merge(sp_call *call, sp_error *err)
{
    if (sp_path_is_folder(call->operands[0]))
        return merge_batches(call, err);
    sp_result *result;
    SP_TRY(sp_result_merge(call->operands, call->n_operands, &call->settings, &call->read, &result, err));
    sp_result_files files;
    sp_status status = sp_result_open(&call->outputs, sp_call_value(call, "output"), &files, err);
    if (status == SP_OK)
        status = sp_publish(call, result, &files, err);
    sp_result_free(result);
    return status;
}

const sp_command sp_merge_command = {
    .name = "merge",
    .usage = "PART.csv... [-o OUT.csv] | PART_DIR... -o DIR",
    .summary = "Join the shards of a sweep or a batch.",
    .description =
        "Joins the outputs of sweep --shard K/N, for every K from 0 to N - 1, into the bytes that one sweep "
        "would "
        "have written. Each part needs its run record beside it. A missing, repeated, edited or foreign part "
        "is "
        "refused. The settings columns and max_rows of the sweep apply here, and flags may change them.\n"
        "The folders of batch --shard K/N are joined likewise, and the exit status is then that of batch.",
    .least_operands = 1,
    .most_operands = SP_ANY_NUMBER,
    .takes = SP_TAKES_OUTPUT_SETTINGS | SP_TAKES_QUIET,
    .flags = {{.name = "output",
               .letter = 'o',
               .value = "FILE",
               .help = "Write the CSV, or a workbook (NAME.xlsx), here, and its run record beside it. "
                       "Default: standard output, with no record."}},
    .examples = {{"On each of two machines", "shardplan sweep scenario.json --shard 0/2 -o part-0.csv"},
                 {"Then, with part-1.csv from the other",
                  "shardplan merge part-0.csv part-1.csv -o ranked.csv"},
                 {"The folders of a batch", "shardplan merge part-0 part-1 -o tonight"}},
    .run = run_merge,
};
