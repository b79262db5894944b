#include "engine/result/result.h"

#include "engine/io/cpus.h"
#include "engine/result/advice.h"
#include "engine/result/invalid.h"
#include "search/heap.h"

int sp_thread_count(const sp_inputs *in)
{
    return sp_inputs_has(in, SP_SET_THREADS) ? (int)sp_inputs_number(in, SP_SET_THREADS)
                                             : sp_default_threads();
}

sp_sweep_control sp_control_for(const sp_inputs *in, const sp_sweep_control *control)
{
    sp_sweep_control full = control ? *control : (sp_sweep_control){0};
    if (full.n_threads == 0)
        full.n_threads = sp_thread_count(in);
    return full;
}

void sp_estimate_row(const sp_job *job, const sp_row *row, sp_estimate *estimate)
{
    sp_estimate_plan(job, &row->plan, estimate);
    estimate->values[SP_COL_PARETO_RANK] = row->rank;
}

void sp_estimate_next_row(const sp_job *job, const sp_row *row, unsigned groups, sp_row_cursor *cursor)
{
    const sp_frame *frame = &row->plan.frame;
    if (cursor->pp != frame->pp || cursor->pp_chunks != frame->pp_chunks) {
        cursor->pp = frame->pp;
        cursor->pp_chunks = frame->pp_chunks;
        sp_stages_of(job, frame->pp, frame->pp_chunks, &cursor->stages);
    }
    sp_estimate_groups(job, &row->plan, &cursor->stages, groups, &cursor->estimate);
    cursor->estimate.values[SP_COL_PARETO_RANK] = row->rank;
}

const sp_row *sp_recommend(const sp_job *job, const sp_row *rows, size_t n_rows)
{
    sp_row_cursor cursor = {0};
    const sp_row *first = NULL;
    for (size_t i = 0; i < n_rows; i++) {
        if (rows[i].rank == 0)
            continue;
        sp_estimate_next_row(job, &rows[i], 0, &cursor);
        if (!cursor.estimate.values[SP_COL_TIGHT])
            return &rows[i];
        if (!first)
            first = &rows[i];
    }
    return first;
}

static const sp_row *find_leanest(const sp_job *job, const sp_row *rows, size_t n_rows)
{
    sp_row_cursor cursor = {0};
    const sp_row *leanest = NULL;
    double least_gib = INFINITY;
    for (size_t i = 0; i < n_rows && rows[i].rank == 1; i++) {
        sp_estimate_next_row(job, &rows[i], 0, &cursor);
        if (!leanest || cursor.estimate.values[SP_COL_PEAK_GIB] < least_gib) {
            least_gib = cursor.estimate.values[SP_COL_PEAK_GIB];
            leanest = &rows[i];
        }
    }
    return leanest;
}

size_t sp_front_size(const sp_sweep *sweep)
{
    size_t size = 0;
    while (size < sweep->n_rows && sweep->rows[size].rank == 1)
        size++;
    return size;
}

sp_verdict sp_commonest_rejection(const sp_counts *counts)
{
    sp_verdict commonest = SP_VALID;
    uint64_t most = 0;
    for (sp_verdict verdict = SP_VALID + 1; verdict < SP_N_VERDICTS; verdict++) {
        if (counts->rejected[verdict] > most) {
            most = counts->rejected[verdict];
            commonest = verdict;
        }
    }
    return commonest;
}

sp_status sp_objectives_of(const sp_inputs *in, const sp_job *job, sp_sweep *sweep, sp_error *err)
{
    const sp_status status = sp_sweep_merge(in, job, NULL, 0, sweep, err); /* ranks nothing */
    sp_sweep_free(sweep);
    return status;
}

static sp_status select_columns(sp_result *result, const char *text, sp_error *err)
{
    return sp_selection_parse(text, &result->job, result->sweep.objectives, result->sweep.n_objectives,
                              &result->columns, err);
}

static sp_status read_baseline(sp_result *result, sp_error *err)
{
    const sp_job *job = &result->job;
    sp_baseline *baseline = &result->baseline;
    const char *id = sp_inputs_text(&result->inputs, SP_SET_BASELINE);
    if (!*id)
        return SP_OK;
    if (sp_plan_parse(job, id, &baseline->plan, err) != SP_OK) {
        sp_error_prefix(err, "baseline");
        return SP_BAD_INPUT;
    }
    baseline->given = true;
    baseline->verdict = sp_check_plan(job, job->framework, &baseline->plan);
    if (baseline->verdict == SP_VALID) {
        sp_estimate estimate;
        sp_estimate_plan(job, &baseline->plan, &estimate);
        baseline->fits = estimate.values[SP_COL_FITS] != 0;
    }
    return SP_OK;
}

static int budget_cards_of(const sp_inputs *in)
{
    double most = sp_inputs_number(in, SP_SET_MAX_CARDS);
    if (most > 0)
        return (int)most;
    int n_spans;
    const sp_span *spans = sp_inputs_spans(in, SP_SET_CARDS, &n_spans);
    for (int i = 0; i < n_spans; i++)
        most = sp_max(most, spans[i].last);
    return (int)most;
}

/* Everything that can be refused without a sweep. */
static sp_status prepare(sp_result *result, sp_error *err)
{
    SP_TRY(sp_job_build(&result->inputs, &result->job, &result->notes, err));
    SP_TRY(sp_objectives_of(&result->inputs, &result->job, &result->sweep, err));
    SP_TRY(select_columns(result, sp_inputs_text(&result->inputs, SP_SET_COLUMNS), err));
    result->budget_cards = budget_cards_of(&result->inputs);
    sp_advise_on_job(&result->inputs, &result->job, &result->notes);
    return read_baseline(result, err);
}

sp_status sp_result_finish(sp_status status, sp_result **result)
{
    if (status != SP_OK) {
        sp_result_free(*result);
        *result = NULL;
    }
    return status;
}

sp_status sp_result_new(const sp_inputs *scenario, const sp_notes *notes, sp_result **result, sp_error *err)
{
    *result = sp_alloc(1, sizeof **result);
    if (!*result)
        return SP_OUT_OF_MEMORY(err);
    (*result)->inputs = *scenario;
    if (notes)
        (*result)->notes = *notes;
    return sp_result_finish(prepare(*result, err), result);
}

static sp_status conclude(sp_result *result, sp_error *err)
{
    const sp_sweep *sweep = &result->sweep;
    result->n_written = sweep->n_rows;
    if (sp_result_is_shard(result))
        return select_columns(result, "default", err);
    if (sweep->counts.plans == 0 && sp_is_beyond_cards(sp_why_none_is_valid(result, err))) {
        sp_error_prefix(err, "no plan is valid");
        return SP_BAD_INPUT;
    }

    const double max_rows = sp_inputs_number(&result->inputs, SP_SET_MAX_ROWS);
    if ((double)sweep->n_rows > max_rows)
        result->n_written = (size_t)max_rows;
    result->recommended = sp_recommend(&result->job, sweep->rows, result->n_written);
    result->leanest = find_leanest(&result->job, sweep->rows, result->n_written);
    sp_advise_on_rows(result);
    sp_baseline *baseline = &result->baseline;
    if (!baseline->fits)
        return SP_OK;
    for (size_t i = 0; i < sweep->n_rows && !baseline->is_row; i++)
        baseline->is_row = sp_plan_compare(&sweep->rows[i].plan, &baseline->plan) == 0;
    return sp_sweep_rank_of(&result->inputs, &result->job, sweep, &baseline->plan, &baseline->rank, err);
}

sp_status sp_result_run(const sp_inputs *scenario, const sp_notes *notes, const sp_sweep_control *control,
                        sp_result **result, sp_error *err)
{
    SP_TRY(sp_result_new(scenario, notes, result, err));
    sp_result *run = *result;
    const sp_sweep_control full = sp_control_for(&run->inputs, control);
    sp_status status = sp_sweep_run(&run->inputs, &run->job, &full, &run->sweep, err);
    if (status == SP_OK)
        status = conclude(run, err);
    return sp_result_finish(status, result);
}

sp_status sp_result_from_plans(sp_result *result, const sp_sweep *totals, const sp_plan *plans,
                               size_t n_plans, sp_error *err)
{
    sp_sweep *sweep = &result->sweep;
    SP_TRY(sp_sweep_merge(&result->inputs, &result->job, plans, n_plans, sweep, err));
    sweep->counts = totals->counts;
    sweep->most_cards = totals->most_cards;
    sweep->most_valid_cards = totals->most_valid_cards;
    sweep->has_closest = totals->has_closest;
    sweep->closest = totals->closest;
    return conclude(result, err);
}

void sp_result_free(sp_result *result)
{
    if (result)
        sp_sweep_free(&result->sweep);
    sp_free(result);
}
