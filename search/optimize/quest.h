/* One trainer's search, and one thread's part in it. The search is best first: a lead is a part of a plan
 * with a bound on the merit of all that complete it, and following it gives tighter leads, or plans. */
#ifndef SP_SEARCH_OPTIMIZE_QUEST_H
#define SP_SEARCH_OPTIMIZE_QUEST_H

#include "search/optimize/permits.h"
#include "search/optimize/pipes.h"
#include "search/optimize/podium.h"
#include "search/space/frames.h"

/* What is known of a lead. Its other axes have their usual values. */
typedef enum SP_SMALL {
    SP_LEAD_SPLIT,    /* tp, cp, ep and the like, and the micro-batch */
    SP_LEAD_COMPUTED, /* the same, bounded by its arithmetic */
    SP_LEAD_LINKED,   /* and by its exchanges */
    SP_LEAD_PLACED,   /* with the cards and pp */
    SP_LEAD_SHARDED,  /* bounded by its weights' memory and traffic too */
    SP_LEAD_NODE /* with all but the pipe, the shard degrees, the mode and what is repeated or offloaded */
} sp_lead_step;

typedef struct sp_thrift sp_thrift;

typedef struct {
    const sp_thrift *thrift; /* of its split, from SP_LEAD_PLACED on */
    double merit;            /* no plan of it has more */
    sp_plan plan;
    sp_lead_step step;
} sp_lead;

typedef struct {
    sp_lead *items;
    size_t count, capacity;
} sp_leads;

typedef struct {
    const sp_job *job;
    const sp_goal *goal;
    const sp_space *space;
    const int *cards; /* the counts in hand, ascending */
    int n_cards;
    sp_part shard;
    bool takes_any; /* the search ends at the first plan that fits */
    sp_pipes pipes;
    sp_loads loads;
    sp_permits permits;
    double margins_bytes[SP_N_MARGINS]; /* the podium's, or what `require` asks if that is more */
    sp_stage whole;                     /* the model as one stage */
} sp_quest;

typedef struct {
    const sp_quest *quest;
    sp_podium podium; /* as it stood before this lead, with what the lead has given */
    bool has_won;
    sp_thrift *thrifts;
    sp_leads leads;            /* that it gave */
    uint64_t n_timed, n_steps; /* plans whose step was worked out; work of any kind */
    double n_covered;
    bool out_of_memory;
} sp_scout;

/* Whether a plan that completes this one can be a winner, if it has so many further mechanisms or more, and
 * that price or more. */
bool sp_is_promising(const sp_scout *scout, const sp_plan *plan, int n_mechanisms, double n_micro_batches,
                     double least_step_s, double least_peak_bytes);

double sp_most_merit(const sp_scout *scout, const sp_plan *plan, double n_micro_batches, double least_step_s);

/* A bound adds up in another order than the estimate, and partly in floats. */
static inline double sp_at_least(double value)
{
    return value * (1 - 0x1p-18);
}

/* Whether a plan with that price or more can meet `require`. */
bool sp_may_meet_limits(const sp_scout *scout, const sp_plan *plan, double n_micro_batches,
                        double least_step_s, double least_peak_bytes);

/* Sets margins_bytes. */
void sp_set_margins(sp_quest *quest);

/* Whether `require` allows this value of an axis. */
bool sp_goal_allows(const sp_goal *goal, sp_dim dim, int value);

static inline bool sp_is_tried(const sp_quest *quest, sp_dim dim, int value)
{
    return sp_values_allow(&quest->space->dims[dim], value) && sp_goal_allows(quest->goal, dim, value);
}

/* Estimates a valid plan, and offers it to the podium. */
void sp_enter_plan(sp_scout *scout, const sp_plan *plan, sp_workings *workings);

void sp_add_lead(sp_scout *scout, const sp_lead *lead);

#endif
