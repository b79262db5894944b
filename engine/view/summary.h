/* What a sweep or a merge ends with. The notes are not part of it. */
#ifndef SP_ENGINE_VIEW_SUMMARY_H
#define SP_ENGINE_VIEW_SUMMARY_H

#include "engine/result/closed_axes.h"
#include "engine/result/no_fit.h"
#include "engine/view/table.h"

/* The job, its counts, and if there is a front: its table, on a terminal its drawing, and the plans to pick.
 * `path` is where the rows went, or NULL. */
void sp_view_summary(sp_sink *sink, const sp_style *style, const sp_result *result, const sp_glance *glance,
                     const char *path);

/* Why a result has no ranked row, and what would help. */
void sp_view_no_fit(sp_sink *sink, const sp_style *style, const sp_result *result, const sp_no_fit *no_fit);

/* The job, the search, the recommended plan, what `add_facts` adds in rows of two cells, and the baseline. */
void sp_view_brief(sp_sink *sink, const sp_style *style, const sp_result *result, const char *path,
                   void (*add_facts)(sp_table *table, void *context), void *context);

#endif
