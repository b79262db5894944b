/* What a batch tells the person who ran it. */
#ifndef SP_ENGINE_VIEW_BATCH_VIEW_H
#define SP_ENGINE_VIEW_BATCH_VIEW_H

#include "engine/batch/summary.h"
#include "engine/view/text.h"

/* The first jobs with their recommended plans, and the counts. */
void sp_view_batch(sp_sink *sink, const sp_style *style, const sp_summary *summary, const char *folder);

/* A line for each job that has no fit or a bad row. */
void sp_view_batch_problems(sp_sink *sink, const sp_style *style, const sp_batch_index *index);

#endif
