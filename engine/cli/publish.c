#include "engine/cli/publish.h"

#include "engine/cli/terminal.h"
#include "engine/view/summary.h"

#include <string.h>

static sp_status explain_no_fit(sp_call *call, const sp_result *result, sp_no_fit *no_fit, sp_error *err)
{
    sp_progress progress;
    const sp_sweep_control control = sp_progress_begin(&progress, call, "Looking for what would fit");
    const sp_status status = sp_no_fit_explain(result, &control, no_fit, err);
    sp_progress_end(&progress);
    return status;
}

static void add_notes(sp_call *call, const sp_notes *notes, bool only_warnings)
{
    call->notes.count = 0;
    for (int i = 0; i < notes->count; i++)
        if (!only_warnings || notes->items[i].kind == SP_WARNING)
            sp_note(&call->notes, notes->items[i].kind, "%s", notes->items[i].text);
}

/* All that can fail comes before the commit, so that a failed run leaves the previous output. */
sp_status sp_publish(sp_call *call, const sp_result *result, const sp_result_files *files, sp_error *err)
{
    const bool nothing_fits = sp_result_has_no_fit(result), quiet = sp_call_switch(call, "quiet");
    sp_no_fit no_fit = {0};
    if (nothing_fits)
        SP_TRY(explain_no_fit(call, result, &no_fit, err));
    SP_TRY(sp_result_write(result, files, err));
    SP_TRY(sp_outputs_commit(&call->outputs, err));

    const char *path = sp_call_value(call, "output");
    if (!quiet) {
        sp_view_summary(&call->log, &call->log_style, result, path && strcmp(path, "-") != 0 ? path : NULL);
        if (nothing_fits)
            sp_write_char(&call->log, '\n');
    }
    if (nothing_fits) {
        sp_view_no_fit(&call->log, &call->log_style, result, &no_fit);
        call->exit_status = SP_EXIT_NO;
    }
    add_notes(call, &result->notes, quiet);
    if (!quiet && call->notes.count > 0)
        sp_write_char(&call->log, '\n');
    return SP_OK;
}
