/* Sweeps a scenario with libshardplan and prints its five best plans.
 *
 *     cc best_plans.c $(pkg-config --cflags --libs shardplan) -o best_plans
 *     ./best_plans scenario.json [SETTING VALUE]...
 */
#include <shardplan.h>

#include <inttypes.h>
#include <stdio.h>

enum { MOST_ROWS = 5 };

static int print_plans(sp_plans *plans)
{
    for (size_t i = 0; sp_plans_note(plans, i); i++)
        fprintf(stderr, "note: %s\n", sp_plans_note(plans, i));
    printf("%" PRIu64 " valid plans, %" PRIu64 " fit\n", sp_plans_valid(plans), sp_plans_fitting(plans));

    for (size_t row = 0; row < sp_plans_rows(plans) && row < MOST_ROWS; row++) {
        const char *id;
        double tokens_per_s, peak_gib;
        if (sp_plans_text(plans, row, "plan_id", &id) != SP_DONE ||
            sp_plans_number(plans, row, "tokens_per_s", &tokens_per_s) != SP_DONE ||
            sp_plans_number(plans, row, "peak_gib", &peak_gib) != SP_DONE) {
            fprintf(stderr, "%s\n", sp_plans_error(plans));
            return 2;
        }
        printf("%s: %.0f tokens/s, %.1f GiB%s\n", id, tokens_per_s, peak_gib,
               row == sp_plans_recommended(plans) ? " (recommended)" : "");
    }
    return sp_plans_fitting(plans) > 0 ? 0 : 1;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc % 2 != 0) {
        fprintf(stderr, "usage: best_plans SCENARIO.json [SETTING VALUE]...\n");
        return 2;
    }
    sp_planner *planner = sp_planner_new();
    if (!planner) {
        fprintf(stderr, "out of memory\n");
        return 2;
    }

    sp_plans *plans = NULL;
    sp_outcome outcome = sp_planner_set_file(planner, argv[1], NULL);
    for (int i = 2; i < argc && outcome == SP_DONE; i += 2)
        outcome = sp_planner_set(planner, argv[i], argv[i + 1]);
    if (outcome == SP_DONE)
        outcome = sp_planner_sweep(planner, &plans);

    int status = 2;
    if (outcome == SP_DONE)
        status = print_plans(plans);
    else
        fprintf(stderr, "%s\n", sp_planner_error(planner));
    sp_plans_free(plans);
    sp_planner_free(planner);
    return status;
}
