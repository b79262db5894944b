#include "engine/result/merge.h"
#include "engine/cli/publish.h"

static sp_status run_merge(sp_call *call, sp_error *err)
{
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
    .usage = "PART.csv... [-o OUT.csv]",
    .summary = "Join the shards of a sweep.",
    .description =
        "Joins the outputs of sweep --shard K/N, for every K from 0 to N - 1, into the bytes that one sweep "
        "would "
        "have written. Each part needs its run record beside it. A missing, repeated, edited or foreign part "
        "is "
        "refused. The settings columns and max_rows of the sweep apply here, and flags may change them.",
    .least_operands = 1,
    .most_operands = SP_ANY_NUMBER,
    .takes = SP_TAKES_OUTPUT_SETTINGS | SP_TAKES_QUIET,
    .flags =
        {{.name = "output",
          .letter = 'o',
          .value = "FILE",
          .help =
              "Write the CSV here, and its run record beside it. Default: standard output, with no record."}},
    .examples = {{"On each of two machines", "shardplan sweep scenario.json --shard 0/2 -o part-0.csv"},
                 {"Then, with part-1.csv from the other",
                  "shardplan merge part-0.csv part-1.csv -o ranked.csv"}},
    .run = run_merge,
};
