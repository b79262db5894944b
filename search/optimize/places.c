#include "search/optimize/places.h"

#include "model/mesh/batch.h"
#include "search/heap.h"
#include "search/optimize/splits.h"

typedef struct {
    sp_bounder *bounder;
    sp_lead lead;
    int n_mechanisms;
    double work_s;
    int *counts, n_counts; /* of cards that suit the split and may win, ascending */
} placing;

/* No pipe gives a step more; 0 if the batch cannot be divided. */
static double most_micro_batches(const sp_job *job, const sp_plan *plan)
{
    const double count = sp_micro_batches(job, &plan->frame, plan->option.micro_batch);
    const double round_sequences = sp_global_batch(&plan->frame, plan->option.micro_batch, 1);
    return count == 0 || plan->frame.pp == 1 ? count
                                             : sp_max(count, floor(job->most_batch / round_sequences));
}

static bool fills_stages(const sp_frame *frame, int cards)
{
    return cards % (frame->pp * frame->tp * frame->cp) == 0 &&
           (frame->pp == 1 || cards / frame->pp % sp_expert_cards(frame) == 0);
}

/* A stage takes each_s or more for a micro-batch. */
static void add_placed(const placing *p, sp_lead lead, double each_s)
{
    sp_scout *scout = p->bounder->scout;
    const sp_quest *quest = scout->quest;
    const sp_job *job = quest->job;
    const double n_micro_batches = most_micro_batches(job, &lead.plan);
    const double step_s = sp_max(n_micro_batches * each_s, n_micro_batches * p->work_s / lead.plan.frame.pp +
                                                               job->constants.step_overhead_s);
    lead.merit = sp_most_merit(scout, &lead.plan, n_micro_batches, step_s);
    if (n_micro_batches == 0 ||
        lead.merit < sp_podium_floor(&scout->podium, job, lead.plan.frame.cards, p->n_mechanisms, 0))
        return;
    sp_frame piped = lead.plan.frame;
    const sp_pipe *pipe = &quest->pipes.pipes[quest->pipes.of_depth[piped.pp].first];
    sp_take_pipe(pipe, &quest->pipes.layouts[pipe->first_layout], &piped);
    if (sp_check_frame(job, job->framework, &piped) == SP_VALID)
        sp_add_lead(scout, &lead);
}

/* Where there are several counts, one bound on them all comes first. Without a pipeline FSDP has none, since
 * its buffers grow with its degree. */
static bool add_counts(const placing *p, sp_lead lead)
{
    sp_frame *frame = &lead.plan.frame;
    int first = 0, last = p->n_counts - 1;
    while (first <= last && !fills_stages(frame, p->counts[first]))
        first++;
    while (first < last && !fills_stages(frame, p->counts[last]))
        last--;
    double each_s = 0;
    if (first < last && (frame->pp > 1 || frame->zero1) &&
        p->bounder->scout->quest->job->accounting->has_phases) {
        frame->cards = p->counts[last];
        if (!sp_bound_counts(p->bounder, &lead, p->counts[first], &each_s))
            return false;
    }
    for (int i = first; i <= last && each_s < INFINITY; i++) {
        frame->cards = p->counts[i];
        if (fills_stages(frame, frame->cards))
            add_placed(p, lead, each_s);
    }
    return true;
}

static bool add_depths(const placing *p)
{
    const sp_quest *quest = p->bounder->scout->quest;
    const sp_framework *framework = quest->job->framework;
    const bool has_zero1 = sp_is_zero1(framework, 1) && sp_is_tried(quest, SP_DIM_FSDP, 1);
    const int most_depth = sp_most_slots(quest->job);
    sp_lead lead = p->lead;
    lead.step = SP_LEAD_PLACED;
    for (int pp = 1; pp <= most_depth; pp++) {
        if (quest->pipes.of_depth[pp].first == quest->pipes.of_depth[pp].end ||
            !sp_goal_allows(quest->goal, SP_DIM_PP, pp))
            continue;
        lead.plan.frame.pp = (uint16_t)pp;
        lead.plan.option.reshard = sp_default_reshard(&lead.plan.frame);
        for (int zero1 = (framework->rules & SP_RULE_ONLY_ZERO1) != 0; zero1 <= has_zero1; zero1++) {
            lead.plan.frame.zero1 = zero1;
            if (!add_counts(p, lead))
                return false;
        }
    }
    return true;
}

bool sp_place_split(sp_bounder *bounder, const sp_lead *split, double work_s)
{
    const sp_scout *scout = bounder->scout;
    const sp_quest *quest = scout->quest;
    placing p = {bounder,
                 *split,
                 sp_count_mechanisms(&split->plan),
                 work_s,
                 sp_alloc((size_t)quest->n_cards, sizeof *p.counts),
                 0};
    sp_plan plan = split->plan;
    for (int i = 0; p.counts && i < quest->n_cards; i++) {
        const int cards = plan.frame.cards = quest->cards[i];
        if (fills_stages(&plan.frame, cards) &&
            sp_most_merit(scout, &plan, 1, work_s) >=
                sp_podium_floor(&scout->podium, quest->job, cards, p.n_mechanisms, 0) &&
            sp_suits(quest, plan.frame, cards))
            p.counts[p.n_counts++] = cards;
    }
    const bool has_room = p.counts && add_depths(&p);
    sp_free(p.counts);
    return has_room;
}
