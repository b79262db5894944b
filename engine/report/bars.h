/* A table whose rows each have a label, a figure and a bar in SVG. */
#ifndef SP_ENGINE_REPORT_BARS_H
#define SP_ENGINE_REPORT_BARS_H

#include "engine/report/html.h"

typedef enum {
    SP_BAR_PLAIN,  /* starts at 0 */
    SP_BAR_MARKED, /* the same, and stands out */
    SP_BAR_PART,   /* starts where the part before it ended */
    SP_BAR_DETAIL, /* a piece of the last part */
    SP_BAR_SUM     /* starts at 0, and is bold */
} sp_bar_kind;

typedef struct {
    const sp_html *html;
    double full;               /* the value of a bar that fills its row */
    double limit;              /* a line through all rows, which colours a whole that passes it; 0 for none */
    double part_at, detail_at; /* private */
} sp_bars;

sp_bars sp_bars_begin(const sp_html *html, double full, double limit);

/* `figure` and `remark` are the texts of two columns. */
void sp_bars_row(sp_bars *bars, sp_bar_kind kind, const char *label, const char *figure, const char *remark,
                 double value);

void sp_bars_end(const sp_bars *bars);

#endif
