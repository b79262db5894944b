#include "engine/cli/publish.h"

#include "engine/cli/terminal.h"
#include "engine/view/batch_view.h"
#include "engine/view/summary.h"

#include <inttypes.h>
#include <string.h>

sp_status sp_explain_no_fit(sp_call *call, const sp_result *result, sp_no_fit *no_fit, sp_error *err)
{
    sp_progress progress;
    const sp_sweep_control control = sp_progress_begin(&progress, call, "Looking for what would fit");
    const sp_status status = sp_no_fit_explain(result, &control, no_fit, err);
    sp_progress_end(&progress);
    call->exit_status = SP_EXIT_NO;
    return status;
}

static sp_status glance_beyond(sp_call *call, const sp_result *result, sp_glance *glance, sp_error *err)
{
    sp_progress progress;
    const sp_sweep_control control = sp_progress_begin(&progress, call, "Searching");
    const sp_status status = sp_glance_beyond(result, &control, glance, err);
    sp_progress_end(&progress);
    return status;
}

static void write_report(sp_call *call, const sp_result *result, const sp_no_fit *no_fit,
                         const sp_glance *glance)
{
    const bool quiet = sp_call_switch(call, "quiet");
    const char *path = sp_call_value(call, "output");
    if (!quiet)
        sp_view_summary(&call->log, &call->log_style, result, glance,
                        path && strcmp(path, "-") != 0 ? path : NULL);
    if (sp_result_has_no_fit(result)) {
        sp_write_text(&call->log, quiet ? "" : "\n");
        sp_view_no_fit(&call->log, &call->log_style, result, no_fit);
    }
    call->notes = result->notes;
    sp_write_text(&call->log, quiet || call->notes.count == 0 ? "" : "\n");
    sp_call_print_notes(call);
}

/* All that can fail comes before the commit, so that a failed run leaves the previous output. The report
 * waits in the log's buffer until then. */
sp_status sp_publish(sp_call *call, const sp_result *result, const sp_result_files *files, sp_error *err)
{
    sp_no_fit no_fit = {0};
    sp_glance glance = {0};
    if (sp_result_has_no_fit(result))
        SP_TRY(sp_explain_no_fit(call, result, &no_fit, err));
    else if (!sp_call_switch(call, "quiet"))
        SP_TRY(glance_beyond(call, result, &glance, err));
    SP_TRY(sp_result_write(result, files, err));
    write_report(call, result, &no_fit, &glance);
    return sp_call_commit(call, err);
}

sp_status sp_publish_batch(sp_call *call, const sp_summary *summary, sp_batch_folder *folder, sp_error *err)
{
    static const sp_exit exits[SP_N_JOB_STATUSES] = {SP_EXIT_OK, SP_EXIT_NO, SP_EXIT_ERROR};
    const sp_batch_index *index = &summary->index;
    for (size_t job = 0; job < index->n_jobs; job++)
        if (exits[index->jobs[job].status] > call->exit_status)
            call->exit_status = exits[index->jobs[job].status];
    if (!sp_call_switch(call, "quiet"))
        sp_view_batch(&call->log, &call->log_style, summary, folder->staged.path);
    sp_view_batch_problems(&call->log, &call->log_style, index);
    SP_TRY(sp_call_commit(call, err));
    const sp_status status = sp_batch_folder_install(folder, index, err);
    if (status != SP_OK)
        sp_sink_clear(&call->log);
    return status;
}

void sp_publish_fingerprint(sp_call *call, uint64_t fingerprint)
{
    sp_print(&call->out, "%016" PRIx64 "\n", fingerprint);
}
