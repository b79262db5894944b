/* A progress bar for a terminal. Each call redraws the line that the cursor is on. */
#ifndef SP_ENGINE_VIEW_PROGRESS_H
#define SP_ENGINE_VIEW_PROGRESS_H

#include "engine/view/text.h"

/* The time left assumes that the rest goes at the pace so far. */
void sp_view_progress(sp_sink *sink, const sp_style *style, const char *activity, double done_frac,
                      double elapsed_s);

void sp_view_progress_erased(sp_sink *sink);

#endif
