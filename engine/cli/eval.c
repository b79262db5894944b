#include "engine/cli/call.h"
#include "engine/result/estimate_json.h"
#include "engine/view/plan_view.h"

static sp_status run_eval(sp_call *call, sp_error *err)
{
    sp_inputs in;
    sp_job job;
    sp_plan plan;
    SP_TRY(sp_call_plan(call, &in, &job, &plan, err));
    sp_estimate estimate;
    sp_estimate_plan(&job, &plan, &estimate);
    if (sp_call_switch(call, "json")) {
        sp_json_writer json = {.sink = &call->out};
        sp_json_put_estimate(&json, NULL, &job, &estimate);
    } else {
        sp_view_plan(&call->out, &call->out_style, &in, &job, &estimate);
        if (call->out_style.terminal && call->notes.count > 0)
            sp_write_char(&call->out, '\n');
    }
    if (!estimate.values[SP_COL_FITS])
        call->exit_status = SP_EXIT_NO;
    return SP_OK;
}

const sp_command sp_eval_command = {
    .name = "eval",
    .usage = "[SCENARIO.json] [--SETTING VALUE]... [--plan PLAN] [--json]",
    .summary = "Explain one plan: its memory, its collectives and its step.",
    .description = "Shows what one plan holds on a card, what its collectives cost on each tier of the "
                   "network, and where its "
                   "step time goes. A plan that does not fit is shown in full, and the exit status is 1.\n"
                   "The plan comes from the scenario and the flags, or from --plan, with the flags on top. "
                   "An axis that is not "
                   "given takes its plainest value.",
    .most_operands = 1,
    .takes = SP_TAKES_SETTINGS | SP_TAKES_PLAN | SP_TAKES_PRESET | SP_TAKES_ENCODING | SP_TAKES_LANG,
    .flags = {{.name = "json", .help = "Print one flat object of every column, at full precision."}},
    .examples = {{"Why is the first row the best?", "shardplan eval --plan ranked.csv:1"},
                 {"The same plan with twice the sequence length",
                  "shardplan eval --plan ranked.csv:1 --seq-len 16384"},
                 {"A plan of your own",
                  "shardplan eval --model llama-3-8b --cluster h100 --cards 64 --seq-len 8192 "
                  "--recompute full"},
                 {"The plan in a file of the web simulator, in Chinese",
                  "shardplan eval export.json --lang zh"}},
    .run = run_eval,
};
