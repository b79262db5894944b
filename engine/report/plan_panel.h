/* One plan as HTML. The report and the what-if page's module compile the same source. */
#ifndef SP_ENGINE_REPORT_PLAN_PANEL_H
#define SP_ENGINE_REPORT_PLAN_PANEL_H

#include "engine/report/html.h"

/* The plan's id, its verdict, and tiles of the figures that decide. */
void sp_html_plan_answer(const sp_html *html, const sp_job *job, const sp_estimate *estimate);

/* Each is one <section> for a grid. */
void sp_html_card_memory(const sp_html *html, const sp_job *job, const sp_estimate *estimate);
void sp_html_step_time(const sp_html *html, const sp_job *job, const sp_estimate *estimate);
void sp_html_traffic(const sp_html *html, const sp_job *job, const sp_estimate *estimate);

/* All of those and the rest of what eval shows. The inputs built the job. */
void sp_html_plan_panel(const sp_html *html, const sp_inputs *in, const sp_job *job,
                        const sp_estimate *estimate, const sp_notes *notes);

#endif
