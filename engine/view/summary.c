#include "engine/view/summary.h"

#include "engine/analyse/difference.h"
#include "engine/analyse/distinct.h"
#include "engine/view/front_plot.h"
#include "engine/view/phrases.h"
#include "engine/view/table.h"
#include "search/optimize/optimize.h"

enum { MOST_TABLE_ROWS = 8, MOST_REASONS = 4, WIDE_TERMINAL = 105 };

typedef struct {
    sp_table table;
    const sp_result *result;
} summary;

/* A label and a text that is not translated: a user's, or a phrase in the reader's language. */
static void verbatim_fact(summary *s, sp_tone tone, const char *label, const char *text)
{
    sp_cell_message(&s->table, tone, "%s", label);
    sp_cell_text(&s->table, SP_PLAIN, text);
    sp_table_end_row(&s->table);
}

static sp_lang lang_of(const summary *s)
{
    return s->table.style->lang;
}

/* A label and a sentence. */
static SP_PRINTF(4, 5) void fact(summary *s, sp_tone tone, const char *label, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    verbatim_fact(s, tone, label, sp_vmessage_of(lang_of(s), format, args).text);
    va_end(args);
}

static void begin_facts(summary *s, sp_sink *sink, const sp_style *style, const sp_result *result)
{
    s->result = result;
    sp_table_begin(&s->table, sink, style, "lw");
    s->table.indent = 0;
}

static sp_figure count_of(uint64_t count)
{
    return sp_grouped((double)count, 0);
}

static sp_phrase value_of(const summary *s, const sp_estimate *estimate, sp_column_id column)
{
    return sp_value_phrase(lang_of(s), &s->result->job, estimate, column);
}

static void job_facts(summary *s)
{
    const sp_result *result = s->result;
    const sp_inputs *in = &result->inputs;
    const sp_job *job = &result->job;
    if (*sp_inputs_text(in, SP_SET_NAME))
        verbatim_fact(s, SP_STRONG, "Job", sp_inputs_text(in, SP_SET_NAME));
    verbatim_fact(s, SP_STRONG, "Model", sp_model_phrase(lang_of(s), in, job).text);
    const char *cluster = sp_inputs_text(in, SP_SET_CLUSTER);
    fact(s, SP_STRONG, "Cluster", "%s%s%s%s, %s GiB of HBM each", cluster, *cluster ? ": " : "",
         sp_inputs_is_single(in, SP_SET_CARDS) ? "" : "up to ",
         sp_cards_phrase(lang_of(s), &job->cluster, result->budget_cards).text,
         sp_trimmed(job->cluster.hbm_bytes / SP_GIB, 2).text);
}

static void search_facts(summary *s)
{
    const sp_result *result = s->result;
    const sp_field field = sp_field_of(&result->inputs, &result->job);
    char names[SP_NOTE_SIZE] = "";
    for (int i = 0; i < field.count; i++)
        sp_append(names, sizeof names, "%s%s", i > 0 ? ", " : "", field.jobs[i]->framework->name);
    verbatim_fact(s, SP_STRONG, "Trainers", names);
    if (result->sweep.counts.evaluated > 0)
        fact(s, SP_STRONG, "Searched", "%s combinations of the axes; %s plans were timed",
             sp_abridged((double)result->sweep.counts.plans).text,
             count_of(result->sweep.counts.evaluated).text);
}

static void count_facts(summary *s)
{
    if (s->result->job.searches_all) {
        search_facts(s);
        return;
    }
    const sp_counts *counts = &s->result->sweep.counts;
    char text[SP_CELL_SIZE];
    sp_format(text, sizeof text, "%s valid, %s fit", count_of(counts->plans).text,
              count_of(counts->fitting).text);
    if (counts->over_hbm > 0)
        sp_append(text, sizeof text, ", %s over HBM", count_of(counts->over_hbm).text);
    if (counts->over_host > 0)
        sp_append(text, sizeof text, ", %s over host memory", count_of(counts->over_host).text);
    fact(s, SP_STRONG, "Plans", "%s", text);
    const uint64_t many_plans = 1000000;
    if (counts->plans >= many_plans && counts->evaluated > 0)
        fact(s, SP_STRONG, "Timed", "%s of them%s", count_of(counts->evaluated).text,
             counts->evaluated < counts->plans ? "; the others do not fit, or a bound rules them out" : "");
    if (*sp_inputs_text(&s->result->inputs, SP_SET_REQUIRE))
        fact(s, SP_STRONG, "Required", "%s: removed %s of those that fit",
             sp_inputs_text(&s->result->inputs, SP_SET_REQUIRE), count_of(counts->filtered).text);
}

/* The commonest first. */
static void rejection_facts(summary *s)
{
    sp_counts left = s->result->sweep.counts;
    for (int i = 0; i <= MOST_REASONS; i++) {
        const sp_verdict reason = sp_commonest_rejection(&left);
        if (reason == SP_VALID)
            return;
        if (i == MOST_REASONS)
            fact(s, SP_STRONG, "", "and others, which the run record counts");
        else
            fact(s, SP_STRONG, i == 0 ? "Rejected" : "", "%s: %s", count_of(left.rejected[reason]).text,
                 sp_verdict_text(reason));
        left.rejected[reason] = 0;
    }
}

static void row_facts(summary *s, const char *path)
{
    const sp_result *result = s->result;
    const sp_sweep *sweep = &result->sweep;
    int n_fronts = 0;
    for (size_t i = result->n_written; i > 0 && n_fronts == 0; i--)
        n_fronts = sweep->rows[i - 1].rank;
    char text[SP_CELL_SIZE];
    sp_format(text, sizeof text, "%s row%s", count_of(result->n_written).text,
              sp_plural((double)result->n_written));
    if (sp_result_is_shard(result))
        sp_append(text, sizeof text, " of shard %d/%d", sweep->shard, sweep->n_shards);
    else if (n_fronts > 0)
        sp_append(text, sizeof text, " in %d front%s", n_fronts, sp_plural(n_fronts));
    sp_message line = sp_message_of(lang_of(s), "%s to ", text);
    sp_append(line.text, sizeof line.text, "%s",
              path ? path : sp_translated(lang_of(s), "standard output").text);
    verbatim_fact(s, SP_STRONG, "Wrote", line.text);
}

static void add_column(sp_selection *columns, sp_column_id column)
{
    if (column != SP_COL_CARDS && !sp_selection_has(columns, column)) /* the plan's name has the cards */
        columns->ids[columns->count++] = column;
}

static void front_row(summary *s, const sp_selection *columns, const sp_row *row)
{
    const bool recommended = row == s->result->recommended;
    sp_estimate estimate;
    sp_estimate_row(&s->result->job, row, &estimate);
    sp_cell(&s->table, recommended ? SP_GOOD : SP_PLAIN, "%s%zu", recommended ? "> " : "",
            (size_t)(row - s->result->sweep.rows) + 1);
    sp_cell_text(&s->table, recommended ? SP_GOOD : SP_PLAIN,
                 sp_row_phrase(&s->result->job, &row->plan).text);
    for (int i = 0; i < columns->count; i++)
        sp_cell_text(&s->table, SP_PLAIN, value_of(s, &estimate, columns->ids[i]).text);
    if (estimate.values[SP_COL_TIGHT])
        sp_cell_message(&s->table, SP_RISKY, "tight");
    sp_table_end_row(&s->table);
}

/* Of many distinct rows it takes some at even steps, from the first to the last, and the two that are named.
 */
static size_t choose_rows(const sp_result *result, const sp_row *leanest,
                          const sp_row *chosen[MOST_TABLE_ROWS + 2])
{
    sp_distinct_rows rows;
    size_t n_distinct = 0, n_chosen = 0;
    for (sp_begin_distinct_rows(result, leanest, &rows); sp_next_distinct_row(&rows);)
        n_distinct++;
    const size_t n_steps = n_distinct < MOST_TABLE_ROWS ? n_distinct : MOST_TABLE_ROWS;
    sp_begin_distinct_rows(result, leanest, &rows);
    for (size_t i = 0, step = 0; i < n_distinct; i++) {
        const sp_row *row = sp_next_distinct_row(&rows);
        const bool on_step = n_steps == 1 || i == step * (n_distinct - 1) / (n_steps - 1);
        step += on_step;
        if (on_step || row == result->recommended || row == leanest)
            chosen[n_chosen++] = row;
    }
    return n_chosen;
}

static void write_front(summary *s, sp_sink *sink, const sp_style *style, const sp_row *leanest)
{
    const sp_result *result = s->result;
    const sp_sweep *sweep = &result->sweep;
    const size_t n_front = sp_front_size(sweep);
    const sp_row *shown[MOST_TABLE_ROWS + 2];
    const size_t n_shown = choose_rows(result, leanest, shown);
    sp_selection columns = {0};
    for (int i = 0; i < sweep->n_objectives; i++)
        add_column(&columns, sweep->objectives[i].column);
    add_column(&columns, SP_COL_TOKENS_PER_S);
    add_column(&columns, SP_COL_PEAK_GIB);
    if (sp_line_width(style) >= WIDE_TERMINAL) {
        add_column(&columns, SP_COL_MFU_PCT);
        add_column(&columns,
                   sp_column_applies(&result->job, SP_COL_TRAIN_DAYS) ? SP_COL_TRAIN_DAYS : SP_COL_STEP_S);
    }

    sp_write_char(sink, '\n');
    sp_write_message(sink, style, SP_STRONG, "The front");
    sp_print_message(sink, style, ": %s plan%s%s", count_of(n_front).text, sp_plural((double)n_front),
                     n_shown < n_front ? ", among them" : "");
    sp_table_begin(&s->table, sink, style, "rlrrrrrrrrrr");
    sp_cell_message(&s->table, SP_FAINT, "row");
    sp_cell_text(&s->table, SP_FAINT, "plan_id");
    for (int i = 0; i < columns.count; i++)
        sp_cell_text(&s->table, SP_FAINT, sp_columns[columns.ids[i]].name);
    sp_table_end_row(&s->table);
    for (size_t i = 0; i < n_shown; i++)
        front_row(s, &columns, shown[i]);
    sp_table_end(&s->table);
}

static void name_row(summary *s, sp_tone tone, const char *label, const sp_row *row)
{
    fact(s, tone, label, "%s (row %zu)", sp_row_phrase(&s->result->job, &row->plan).text,
         (size_t)(row - s->result->sweep.rows) + 1);
}

static void recommended_facts(summary *s, const sp_estimate *best)
{
    const sp_result *result = s->result;
    const sp_job *job = &result->job;
    name_row(s, SP_GOOD, "Recommended", result->recommended);
    fact(s, SP_PLAIN, "", "%s, MFU %s%%", sp_throughput_phrase(lang_of(s), best).text,
         value_of(s, best, SP_COL_MFU_PCT).text);
    fact(s, SP_PLAIN, "", "peak %s GiB, %s to spare; a step of %s tokens takes %s s, bound by %s",
         value_of(s, best, SP_COL_PEAK_GIB).text, value_of(s, best, SP_COL_MARGIN_GIB).text,
         sp_abridged(best->values[SP_COL_TOKENS_PER_STEP]).text, value_of(s, best, SP_COL_STEP_S).text,
         value_of(s, best, SP_COL_BOTTLENECK).text);
    const int cards = best->plan.frame.cards, idle = result->budget_cards - cards;
    if (idle > 0)
        fact(s, SP_PLAIN, "", "uses %s, and leaves %d of %d cards idle",
             sp_cards_phrase(lang_of(s), &job->cluster, cards).text, idle, result->budget_cards);
    if (sp_column_applies(job, SP_COL_TRAIN_DAYS))
        fact(s, SP_PLAIN, "", "%s tokens take %s days and %s card hours, at %g%% goodput",
             sp_abridged(job->train_tokens).text, value_of(s, best, SP_COL_TRAIN_DAYS).text,
             value_of(s, best, SP_COL_CARD_HOURS).text, 100 * job->goodput_frac);
}

/* "74.59 GiB, 1,234,567 tokens/s" */
static sp_phrase figures_of(const summary *s, const sp_estimate *estimate)
{
    sp_phrase phrase;
    sp_format(phrase.text, sizeof phrase.text, "%s tokens/s, peak %s GiB",
              value_of(s, estimate, SP_COL_TOKENS_PER_S).text, value_of(s, estimate, SP_COL_PEAK_GIB).text);
    return phrase;
}

static void leanest_facts(summary *s, const sp_row *row)
{
    const sp_result *result = s->result;
    if (row == result->recommended) {
        fact(s, SP_STRONG, "Leanest", "the same plan");
        return;
    }
    sp_estimate leanest;
    sp_estimate_row(&result->job, row, &leanest);
    name_row(s, SP_STRONG, "Leanest", row);
    fact(s, SP_PLAIN, "", "%s", figures_of(s, &leanest).text);
}

static void baseline_facts(summary *s, const sp_estimate *best)
{
    const sp_baseline *baseline = &s->result->baseline;
    const sp_phrase id = sp_plan_phrase(&baseline->plan);
    if (baseline->verdict != SP_VALID) {
        fact(s, SP_STRONG, "Baseline", "%s is not valid here: %s", id.text,
             sp_verdict_text(baseline->verdict));
        return;
    }
    if (!baseline->fits)
        fact(s, SP_STRONG, "Baseline", "%s does not fit", id.text);
    else if (baseline->rank == 0)
        fact(s, SP_STRONG, "Baseline", "%s lies beyond the fronts kept; --fronts all gives its rank",
             id.text);
    else if (!baseline->is_row)
        fact(s, SP_STRONG, "Baseline", "%s is outside this sweep, and would have rank %d", id.text,
             baseline->rank);
    else
        fact(s, SP_STRONG, "Baseline", "%s has rank %d%s", id.text, baseline->rank,
             baseline->rank == 1 ? ", on the front" : "");
    sp_estimate own;
    sp_estimate_row(&s->result->job, &(sp_row){.plan = baseline->plan}, &own);
    fact(s, SP_PLAIN, "", "%s", figures_of(s, &own).text);
    if (sp_plan_compare(&baseline->plan, &best->plan) == 0) {
        fact(s, SP_PLAIN, "", "it is the recommended plan");
        return;
    }
    sp_difference difference;
    sp_difference_of(&own, best, &difference);
    const double gain_pct = difference.gain_pct;
    const double added_gib = best->values[SP_COL_PEAK_GIB] - own.values[SP_COL_PEAK_GIB];
    fact(s, SP_PLAIN, "", "the recommended plan %s %s%% in throughput, with %s GiB %s at its peak",
         gain_pct < 0 ? "loses" : "gains", sp_grouped(fabs(gain_pct), 1).text,
         sp_grouped(fabs(added_gib), 2).text, added_gib < 0 ? "less" : "more");
    const char *reason = sp_main_reason(&difference);
    if (reason)
        fact(s, SP_PLAIN, "", "the main reason: the faster plan has %s", reason);
    if (reason && difference.is_within_error)
        fact(s, SP_PLAIN, "", "the difference in throughput is within the model's error");
    if (best->plan.frame.cards != baseline->plan.frame.cards)
        fact(s, SP_PLAIN, "", "it has %d cards against %d; each gives %s tokens/s against %s",
             best->plan.frame.cards, baseline->plan.frame.cards,
             value_of(s, best, SP_COL_TOKENS_PER_S_PER_CARD).text,
             value_of(s, &own, SP_COL_TOKENS_PER_S_PER_CARD).text);
}

static void closed_facts(summary *s, const sp_glance *glance)
{
    char names[SP_CELL_SIZE] = "";
    for (sp_dim dim = 0; dim < SP_N_DIMS; dim++)
        if (sp_axis_is_closed(&s->result->inputs, &s->result->job, dim))
            sp_append(names, sizeof names, "%s%s", *names ? ", " : "",
                      sp_settings[sp_dims[dim].setting].name);
    if (!*names)
        return;
    verbatim_fact(s, SP_STRONG, "Not searched", names);
    fact(s, SP_PLAIN, "", "the command shardplan optimize searches these too");
    const double least_gain_pct = 1;
    if (glance->gain_pct < least_gain_pct)
        fact(s, SP_PLAIN, "", "a quick part of that search gains nothing on these cards and at this batch");
    else
        fact(s, SP_PLAIN, "",
             "a quick part of that search gains %s%% on these cards and at this batch, with %s [%s]",
             sp_grouped(glance->gain_pct, 0).text, sp_plan_phrase(&glance->plan).text, glance->trainer);
}

void sp_view_summary(sp_sink *sink, const sp_style *style, const sp_result *result, const sp_glance *glance,
                     const char *path)
{
    summary s;
    begin_facts(&s, sink, style, result);
    job_facts(&s);
    count_facts(&s);
    rejection_facts(&s);
    row_facts(&s, path);
    sp_table_end(&s.table);
    if (!result->recommended)
        return;

    const sp_row *leanest = sp_leanest_that_matters(result);
    write_front(&s, sink, style, leanest);
    if (style->terminal)
        sp_view_front_plot(sink, style, result);
    sp_write_char(sink, '\n');
    sp_estimate best;
    sp_estimate_row(&result->job, result->recommended, &best);
    begin_facts(&s, sink, style, result);
    recommended_facts(&s, &best);
    leanest_facts(&s, leanest);
    if (result->baseline.given)
        baseline_facts(&s, &best);
    closed_facts(&s, glance);
    sp_table_end(&s.table);
}

void sp_view_brief(sp_sink *sink, const sp_style *style, const sp_result *result, const char *path,
                   void (*add_facts)(sp_table *table, void *context), void *context)
{
    summary s;
    sp_estimate best;
    sp_estimate_row(&result->job, result->recommended, &best);
    begin_facts(&s, sink, style, result);
    job_facts(&s);
    count_facts(&s);
    if (path)
        row_facts(&s, path);
    recommended_facts(&s, &best);
    add_facts(&s.table, context);
    if (result->baseline.given)
        baseline_facts(&s, &best);
    sp_table_end(&s.table);
}

static void closest_facts(summary *s, const sp_no_fit *no_fit)
{
    const sp_cluster *cluster = &s->result->job.cluster;
    const sp_estimate *closest = &no_fit->closest;
    const double *values = closest->values;
    fact(s, SP_STRONG, "Closest", "%s", sp_plan_phrase(&closest->plan).text);
    if (values[SP_COL_MARGIN_GIB] < 0)
        fact(s, SP_PLAIN, "", "needs %s GiB of HBM, and %s may be used",
             value_of(s, closest, SP_COL_PEAK_GIB).text,
             sp_trimmed((cluster->hbm_bytes - cluster->headroom_bytes) / SP_GIB, 2).text);
    if (values[SP_COL_HOST_USED_GIB] > cluster->host_bytes / SP_GIB)
        fact(s, SP_PLAIN, "", "swaps %s GiB to the host, and host_gib is %s",
             value_of(s, closest, SP_COL_HOST_USED_GIB).text,
             sp_trimmed(cluster->host_bytes / SP_GIB, 2).text);
    fact(s, SP_PLAIN, "", "its largest memory term is %s, %s GiB", sp_columns[no_fit->largest_term].name,
         value_of(s, closest, no_fit->largest_term).text);
}

static void fewest_facts(summary *s, const sp_fewest *fewest)
{
    if (fewest->cards > 0)
        fact(s, SP_STRONG, "Fewest cards", "%s would do: --cards %d",
             sp_cards_phrase(lang_of(s), &s->result->job.cluster, fewest->cards).text, fewest->cards);
    else if (fewest->is_certain)
        fact(s, SP_STRONG, "Fewest cards",
             "no number of cards would do: context_gib leaves no HBM for tensors");
    else
        fact(s, SP_STRONG, "Fewest cards",
             "none found: no count that was tried, up to %s, would do within the other constraints",
             count_of((uint64_t)fewest->most_tried).text);
    if (fewest->cards > 0 && !fewest->is_certain)
        fact(s, SP_PLAIN, "", "smaller counts were only sampled; --max-cards %d tries them all",
             fewest->cards);
}

static void remedy_facts(summary *s, const sp_no_fit *no_fit)
{
    fewest_facts(s, &no_fit->fewest);
    if (*no_fit->widening)
        fact(s, SP_STRONG, "Wider search", "%s finds a plan that fits: %s", no_fit->widening,
             sp_plan_phrase(&no_fit->widened).text);
}

static void reach_facts(summary *s, const sp_no_fit *no_fit)
{
    for (int i = 0; i < no_fit->shortfall.n_reaches; i++) {
        char text[SP_CELL_SIZE] = "";
        sp_append_reach(text, sizeof text, &s->result->job, &no_fit->shortfall, i);
        fact(s, SP_STRONG, i == 0 ? "Missed" : "", "%s", text);
    }
}

void sp_view_no_fit(sp_sink *sink, const sp_style *style, const sp_result *result, const sp_no_fit *no_fit)
{
    const sp_counts *counts = &result->sweep.counts;
    summary s;
    begin_facts(&s, sink, style, result);
    if (result->job.searches_all && counts->fitting > 0)
        fact(&s, SP_BAD, "No plan left", "plans fit, but none was found that meets --require '%s'",
             sp_inputs_text(&result->inputs, SP_SET_REQUIRE));
    else if (result->job.searches_all && counts->plans > 0)
        fact(&s, SP_BAD, "Nothing fits", "under any option that was open");
    else if (counts->fitting > 0)
        fact(&s, SP_BAD, "No plan left", "%s fit, but none meets --require '%s'",
             count_of(counts->fitting).text, sp_inputs_text(&result->inputs, SP_SET_REQUIRE));
    else if (counts->plans > 0)
        fact(&s, SP_BAD, "Nothing fits", "none of the %s valid plans", count_of(counts->plans).text);
    else
        fact(&s, SP_BAD, "Nothing fits", "no plan is valid: %s", no_fit->invalid_cause.message);
    reach_facts(&s, no_fit);
    if (no_fit->has_closest)
        closest_facts(&s, no_fit);
    if (counts->fitting == 0)
        remedy_facts(&s, no_fit);
    sp_table_end(&s.table);
}
