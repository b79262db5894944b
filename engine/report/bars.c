#include "engine/report/bars.h"

sp_bars sp_bars_begin(const sp_html *html, double full, double limit)
{
    sp_html_put(html, "<table class=\"bars\">");
    return (sp_bars){.html = html, .full = sp_max(full, limit), .limit = limit};
}

static double row_pct(const sp_bars *bars, double value)
{
    return bars->full > 0 ? 100 * value / bars->full : 0;
}

static double take_start(sp_bars *bars, sp_bar_kind kind, double value)
{
    if (kind == SP_BAR_PART) {
        bars->detail_at = bars->part_at;
        bars->part_at += value;
        return bars->detail_at;
    }
    if (kind != SP_BAR_DETAIL)
        return 0;
    const double start = bars->detail_at;
    bars->detail_at += value;
    return start;
}

void sp_bars_row(sp_bars *bars, sp_bar_kind kind, const char *label, const char *figure, const char *remark,
                 double value)
{
    static const char *const classes[] = {"plain", "marked", "part", "detail", "sum"};
    static const double thinnest_pct = 0.4;
    const sp_html *html = bars->html;
    const bool over = kind != SP_BAR_PART && bars->limit > 0 && value > bars->limit;
    const double start = take_start(bars, kind, value);
    sp_html_put(html,
                "<tr class=\"%s%s\"><th>%s</th><td class=\"n\">%s</td><td class=\"n remark\">%s</td>"
                "<td class=\"bar\"><svg aria-hidden=\"true\">",
                classes[kind], over ? " over" : "", label, figure, remark);
    if (value > 0)
        sp_html_put(html, "<rect x=\"%.1f%%\" y=\"22%%\" width=\"%.1f%%\" height=\"56%%\"/>",
                    row_pct(bars, start), sp_max(row_pct(bars, value), thinnest_pct));
    if (bars->limit > 0)
        sp_html_put(html, "<line class=\"limit\" x1=\"%.1f%%\" x2=\"%.1f%%\" y2=\"100%%\"/>",
                    row_pct(bars, bars->limit), row_pct(bars, bars->limit));
    sp_html_put(html, "</svg></td></tr>\n");
}

void sp_bars_end(const sp_bars *bars)
{
    sp_html_put(bars->html, "</table>\n");
}
