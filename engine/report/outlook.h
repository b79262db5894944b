/* What other budgets and more of each resource would give. */
#ifndef SP_ENGINE_REPORT_OUTLOOK_H
#define SP_ENGINE_REPORT_OUTLOOK_H

#include "engine/analyse/scaling.h"
#include "engine/report/html.h"

/* Two <section>s, or nothing for fewer than two points. */
void sp_html_scaling(const sp_html *html, const sp_scaling *scaling, const sp_plan *recommended,
                     sp_label_id caption);

/* One <section>. */
void sp_html_sensitivity(const sp_html *html, const sp_sensitivity *sensitivity);

#endif
