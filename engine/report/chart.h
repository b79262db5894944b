/* Axes and marks in SVG. Positions are percentages, so a chart takes any width and its text keeps its size.
 */
#ifndef SP_ENGINE_REPORT_CHART_H
#define SP_ENGINE_REPORT_CHART_H

#include "engine/report/html.h"

/* The ends are ticks. On a logarithmic axis all three are exponents of 2. */
typedef struct {
    double least, most, step;
    bool is_log;
} sp_chart_axis;

/* Axes with round ticks that cover the values. */
sp_chart_axis sp_linear_axis(double least, double most);
sp_chart_axis sp_log_axis(double least, double most);

/* From 0 at the axis's least to 1 at its most. */
double sp_axis_frac(const sp_chart_axis *axis, double value);

/* The label of tick i, from 0: "0.25", "2,048", "1.5M". */
sp_figure sp_tick_label(const sp_chart_axis *axis, int tick);

typedef struct {
    const sp_html *html;
    sp_chart_axis x, y;
} sp_chart;

/* From the faintest. */
typedef enum {
    SP_MARK_UNFIT,
    SP_MARK_BEHIND,
    SP_MARK_OTHER_CARDS,
    SP_MARK_FRONT,
    SP_MARK_BASELINE,
    SP_MARK_RECOMMENDED
} sp_mark;

void sp_chart_begin(const sp_chart *chart, sp_column_id x_column, sp_column_id y_column);

/* `kind` is a class of engine/web/report.css. */
void sp_chart_line(const sp_chart *chart, const char *kind, double x1, double y1, double x2, double y2);

/* A point that loads its plan into the what-if page. Its tooltip has the plan's id, which the page reads, and
 * then `remark`. */
void sp_chart_mark(const sp_chart *chart, sp_mark mark, double x, double y, const sp_plan *plan,
                   const char *remark);

void sp_chart_end(const sp_chart *chart);

/* An entry of a legend. */
void sp_html_mark_key(const sp_html *html, sp_mark mark, const char *meaning);

#endif
