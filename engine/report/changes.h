/* What changed in a job since the previous result, as HTML. */
#ifndef SP_ENGINE_REPORT_CHANGES_H
#define SP_ENGINE_REPORT_CHANGES_H

#include "engine/analyse/change.h"
#include "engine/report/html.h"

/* A few words: the change in the recommended plan's throughput, or what became of the job. A regression shows
 * the fall in the best throughput, which is what makes it one. */
void sp_html_change_in_brief(const sp_html *html, const sp_job_change *change);

/* The plans that changed, and the settings that explain it. */
void sp_html_change(const sp_html *html, const sp_job_change *change);

#endif
