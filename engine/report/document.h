/* The frame of the one HTML file, and the what-if page within it. */
#ifndef SP_ENGINE_REPORT_DOCUMENT_H
#define SP_ENGINE_REPORT_DOCUMENT_H

#include "engine/report/assets.h"
#include "engine/report/html.h"

/* What the what-if page opens with. */
typedef struct {
    sp_inputs inputs; /* built */
    sp_job job;
    sp_plan plan;
    bool is_pinned; /* false when the inputs give the plan by themselves, as for eval */
} sp_opening;

void sp_html_begin_document(const sp_html *html, const sp_assets *assets, const char *title,
                            const char *subtitle);
void sp_html_end_document(const sp_html *html, const sp_assets *assets);

/* Built inputs as data for the page's script. `id` may be NULL. */
void sp_html_scenario(const sp_html *html, const char *id, const sp_inputs *in);

/* The what-if page as a part of a report, where it appears once its script runs. */
void sp_html_whatif_section(const sp_html *html, const sp_assets *assets, const sp_opening *opening);

/* A whole document of only that page. Without its script it shows the opening plan. */
void sp_html_whatif_document(const sp_html *html, const sp_assets *assets, const sp_opening *opening,
                             const sp_notes *notes);

#endif
