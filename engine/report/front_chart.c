#include "engine/report/front_chart.h"

#include "engine/report/chart.h"
#include "search/heap.h"

#include <stdlib.h>

enum {
    MOST_SAMPLES = 3000, /* of each kind of row */
    MOST_MARKS = 300,
    FINEST_GRID = 128 /* cells across; half as many down */
};

/* Plans that do not fit are drawn up to this multiple of the limit, and the limit up to this multiple of the
 * plans, so that neither squeezes the front into a corner. */
static const double FURTHEST_UNFIT = 1.5, FURTHEST_LIMIT = 4;

typedef struct {
    double peak_gib, tokens_per_s;
    const sp_plan *plan;
    sp_mark mark;
    bool is_drawn;
} point;

/* Stronger marks come first. */
typedef struct {
    const sp_job *job;
    double limit_gib;
    bool is_thinned;
    size_t count;
    point points[4 * MOST_SAMPLES + 2];
    sp_row_cursor cursor;
} cloud;

static void add_point(cloud *plans, const sp_plan *plan, sp_mark mark)
{
    sp_estimate_next_row(plans->job, &(sp_row){.plan = *plan}, 0, &plans->cursor);
    const double *values = plans->cursor.estimate.values;
    if (mark != SP_MARK_UNFIT || values[SP_COL_PEAK_GIB] <= FURTHEST_UNFIT * plans->limit_gib)
        plans->points[plans->count++] =
            (point){values[SP_COL_PEAK_GIB], values[SP_COL_TOKENS_PER_S], plan, mark, false};
}

static void add_rows(cloud *plans, const sp_row *rows, size_t n_rows, sp_mark mark)
{
    const size_t stride = n_rows / MOST_SAMPLES + 1;
    plans->is_thinned |= stride > 1;
    for (size_t i = 0; i < n_rows; i += stride)
        add_point(plans, &rows[i].plan, mark);
}

/* A front over many budgets fills the plane, so its plans on the recommended number of cards stand out. */
static void add_front(cloud *plans, const sp_row *rows, size_t n_rows, int cards, sp_mark mark)
{
    const bool on_those_cards = mark == SP_MARK_FRONT;
    size_t count = 0;
    for (size_t i = 0; i < n_rows; i++)
        count += (rows[i].plan.frame.cards == cards) == on_those_cards;
    const size_t stride = count / MOST_SAMPLES + 1;
    plans->is_thinned |= stride > 1;
    for (size_t i = 0, n_seen = 0; i < n_rows; i++)
        if ((rows[i].plan.frame.cards == cards) == on_those_cards && n_seen++ % stride == 0)
            add_point(plans, &rows[i].plan, mark);
}

static void gather(cloud *plans, const sp_result *result)
{
    const sp_sweep *sweep = &result->sweep;
    const size_t n_front = sp_front_size(sweep);
    size_t n_ranked = n_front;
    while (n_ranked < sweep->n_rows && sweep->rows[n_ranked].rank > 0)
        n_ranked++;
    add_point(plans, &result->recommended->plan, SP_MARK_RECOMMENDED);
    if (result->baseline.given && result->baseline.verdict == SP_VALID)
        add_point(plans, &result->baseline.plan, SP_MARK_BASELINE);
    add_front(plans, sweep->rows, n_front, result->recommended->plan.frame.cards, SP_MARK_FRONT);
    add_front(plans, sweep->rows, n_front, result->recommended->plan.frame.cards, SP_MARK_OTHER_CARDS);
    add_rows(plans, sweep->rows + n_front, n_ranked - n_front, SP_MARK_BEHIND);
    add_rows(plans, sweep->rows + n_ranked, sweep->n_rows - n_ranked, SP_MARK_UNFIT);
}

static sp_chart frame(const sp_html *html, const cloud *plans)
{
    double least_gib = INFINITY, most_gib = 0, least_rate = INFINITY, most_rate = 0;
    for (size_t i = 0; i < plans->count; i++) {
        least_gib = sp_min(least_gib, plans->points[i].peak_gib);
        most_gib = sp_max(most_gib, plans->points[i].peak_gib);
        least_rate = sp_min(least_rate, plans->points[i].tokens_per_s);
        most_rate = sp_max(most_rate, plans->points[i].tokens_per_s);
    }
    if (plans->limit_gib <= FURTHEST_LIMIT * most_gib)
        most_gib = sp_max(most_gib, plans->limit_gib);
    return (sp_chart){html, sp_linear_axis(least_gib, most_gib), sp_linear_axis(least_rate, most_rate)};
}

/* Draws the first point of each cell, and returns how many that is. The front has a finer grid of its own. */
static size_t thin(cloud *plans, const sp_chart *chart, int across)
{
    bool taken[2][FINEST_GRID + 1][FINEST_GRID / 2 + 1] = {0};
    size_t n_drawn = 0;
    for (size_t i = 0; i < plans->count; i++) {
        point *at = &plans->points[i];
        const bool is_front = at->mark >= SP_MARK_FRONT;
        const double cells = is_front ? sp_min(4 * across, FINEST_GRID) : across;
        bool *cell = &taken[is_front][(int)(cells * sp_axis_frac(&chart->x, at->peak_gib))]
                           [(int)(cells / 2 * sp_axis_frac(&chart->y, at->tokens_per_s))];
        at->is_drawn = !*cell || at->mark == SP_MARK_BASELINE;
        *cell = true;
        n_drawn += at->is_drawn;
    }
    return n_drawn;
}

static int by_mark_then_peak(const void *left, const void *right)
{
    const point *a = left, *b = right;
    if (a->mark != b->mark)
        return a->mark < b->mark ? -1 : 1;
    if (a->peak_gib != b->peak_gib)
        return a->peak_gib < b->peak_gib ? -1 : 1;
    return sp_plan_compare(a->plan, b->plan);
}

/* The most throughput that the front offers within each amount of memory. The points are sorted. */
static void draw_envelope(const sp_chart *chart, const cloud *plans)
{
    static const double shortest_frac = 0.005;
    const point *last = NULL;
    for (const point *at = plans->points; at < plans->points + plans->count; at++) {
        if (at->mark != SP_MARK_FRONT)
            continue;
        if (last && at->tokens_per_s - last->tokens_per_s < shortest_frac * (chart->y.most - chart->y.least))
            continue;
        if (last) {
            sp_chart_line(chart, "envelope", last->peak_gib, last->tokens_per_s, at->peak_gib,
                          last->tokens_per_s);
            sp_chart_line(chart, "envelope", at->peak_gib, last->tokens_per_s, at->peak_gib,
                          at->tokens_per_s);
        }
        last = at;
    }
}

static void draw_point(const sp_chart *chart, const point *at)
{
    char remark[SP_PHRASE_SIZE];
    sp_format(remark, sizeof remark, "%s tokens/s, %s GiB", sp_grouped(at->tokens_per_s, 0).text,
              sp_grouped(at->peak_gib, 2).text);
    sp_chart_mark(chart, at->mark, at->peak_gib, at->tokens_per_s, at->plan, remark);
}

static void write_legend(const sp_html *html, const cloud *plans, bool shows_limit)
{
    static const sp_label_id meanings[] = {SP_LABEL_DOES_NOT_FIT,   SP_LABEL_BEHIND_FRONT,
                                           SP_LABEL_ON_OTHER_CARDS, SP_LABEL_FRONT,
                                           SP_LABEL_BASELINE,       SP_LABEL_RECOMMENDED};
    bool is_used[SP_COUNT_OF(meanings)] = {0};
    for (size_t i = 0; i < plans->count; i++)
        is_used[plans->points[i].mark] |= plans->points[i].is_drawn;
    sp_html_put(html, "<p class=\"legend\">");
    for (int mark = SP_MARK_RECOMMENDED; mark >= 0; mark--)
        if (is_used[mark])
            sp_html_mark_key(html, (sp_mark)mark, sp_label(html->lang, meanings[mark]));
    sp_html_put(html, "<span>%s<i class=\"%s\"></i>%s %s GiB</span></p>", shows_limit ? "" : "\u2192 ",
                shows_limit ? "key limit" : "", SP_SAY(html, HBM_LIMIT),
                sp_trimmed(plans->limit_gib, 2).text);
    sp_html_put(html, "<p class=\"caption\">%s <span class=\"if-live\">%s</span></p>",
                plans->is_thinned ? SP_SAY(html, THINNED) : "", SP_SAY(html, CLICK_HINT));
}

sp_status sp_html_front_chart(const sp_html *html, const sp_result *result, sp_error *err)
{
    cloud *plans = sp_alloc(1, sizeof *plans);
    if (!plans)
        return SP_OUT_OF_MEMORY(err);
    plans->job = &result->job;
    plans->limit_gib = (result->job.cluster.hbm_bytes - result->job.cluster.headroom_bytes) / SP_GIB;
    gather(plans, result);
    const sp_chart chart = frame(html, plans);
    int across = FINEST_GRID;
    while (thin(plans, &chart, across) > MOST_MARKS)
        across = across * 7 / 8;
    plans->is_thinned |= thin(plans, &chart, across) + 2 < plans->count;
    qsort(plans->points, plans->count, sizeof *plans->points, by_mark_then_peak);

    sp_html_put(html, "<section class=\"scatter\"><h4>%s</h4>", SP_SAY(html, FRONT_HEADING));
    sp_chart_begin(&chart, SP_COL_PEAK_GIB, SP_COL_TOKENS_PER_S);
    const bool shows_limit = plans->limit_gib <= chart.x.most;
    if (shows_limit)
        sp_chart_line(&chart, "limit", plans->limit_gib, chart.y.least, plans->limit_gib, chart.y.most);
    draw_envelope(&chart, plans);
    for (size_t i = 0; i < plans->count; i++)
        if (plans->points[i].is_drawn)
            draw_point(&chart, &plans->points[i]);
    sp_chart_end(&chart);
    write_legend(html, plans, shows_limit);
    sp_html_put(html, "</section>\n");
    sp_free(plans);
    return SP_OK;
}
