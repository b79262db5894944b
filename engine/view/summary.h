/* What a sweep or a merge ends with. The notes are not part of it. */
#ifndef SP_ENGINE_VIEW_SUMMARY_H
#define SP_ENGINE_VIEW_SUMMARY_H

#include "engine/result/no_fit.h"
#include "engine/view/text.h"

/* The job, its counts, and if there is a front: its table, on a terminal its drawing, and the plans to pick.
 * `path` is where the rows went, or NULL. */
void sp_view_summary(sp_sink *sink, const sp_style *style, const sp_result *result, const char *path);

/* Why a result has no ranked row, and what would help. */
void sp_view_no_fit(sp_sink *sink, const sp_style *style, const sp_result *result, const sp_no_fit *no_fit);

#endif
