/* A result's rows, counts and settings as tables. */
#ifndef SP_ENGINE_REPORT_TABLES_H
#define SP_ENGINE_REPORT_TABLES_H

#include "engine/report/html.h"
#include "engine/result/result.h"

/* A column's cell in a table's head and in its body. Numbers get the class that sorts them as numbers. */
void sp_html_column_head(const sp_html *html, sp_column_id column);
void sp_html_column_cell(const sp_html *html, const sp_job *job, const sp_estimate *estimate,
                         sp_column_id column);

/* The first rows and the recommended one, which must exist. */
void sp_html_ranked_plans(const sp_html *html, const sp_result *result);

/* A <section> for the valid plans, and one for the rejected if there are any. */
void sp_html_counts(const sp_html *html, const sp_counts *counts);

/* Folded. */
void sp_html_settings(const sp_html *html, const sp_inputs *in);

#endif
