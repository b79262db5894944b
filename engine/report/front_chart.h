/* Throughput against memory: the front among the other rows, with the HBM limit and the baseline. */
#ifndef SP_ENGINE_REPORT_FRONT_CHART_H
#define SP_ENGINE_REPORT_FRONT_CHART_H

#include "engine/report/html.h"
#include "engine/result/result.h"

/* One <section>. The result has a recommended plan. Time and size are bounded, however many rows it has. */
sp_status sp_html_front_chart(const sp_html *html, const sp_result *result, sp_error *err);

#endif
