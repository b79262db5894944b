/* The plans that `search all` keeps of one trainer. Each is the winner of a contest with a total order, so
 * the order in which plans arrive leaves no trace. */
#ifndef SP_SEARCH_OPTIMIZE_PODIUM_H
#define SP_SEARCH_OPTIMIZE_PODIUM_H

#include "model/schema/inputs.h"
#include "search/goal.h"

/* What makes one plan better than another. */
typedef struct {
    enum { SP_FOR_ALL_CARDS, SP_FOR_EACH_CARD, SP_FOR_EACH_BOOKED_CARD } throughput;
    bool wants_fewest_cards; /* before any throughput */
    double tolerance_frac;
} sp_aim;

sp_aim sp_aim_of(const sp_inputs *in, sp_objective first);

/* Whether the search can follow this objective. Another only orders the rows that it found. */
bool sp_can_aim_at(sp_objective objective);

/* The throughput that the aim counts. */
double sp_merit(const sp_aim *aim, const sp_job *job, const sp_frame *frame, double tokens_per_s);

/* What a team must get to work beyond plain sharding: one for each axis in use, and two for the host. */
enum { SP_HOST_MECHANISMS = 2 };
static inline int sp_load_mechanisms(const sp_option *option)
{
    return (option->recompute != SP_RECOMPUTE_NONE) +
           SP_HOST_MECHANISMS * (option->swap_activation + (option->offload_modules != 0));
}
bool sp_is_mechanism(const sp_plan *plan, sp_dim dim);
int sp_count_mechanisms(const sp_plan *plan);

typedef struct {
    sp_plan plan;
    double merit; /* 0 for no plan */
    double margin_frac;
    int n_mechanisms;
    bool is_tight;
} sp_entrant;

/* The plan fits. */
sp_entrant sp_entrant_of(const sp_aim *aim, const sp_job *job, const sp_estimate *estimate);

bool sp_is_faster(const sp_aim *aim, const sp_entrant *a, const sp_entrant *b);

/* Whether a plan is no more than this share slower than the best. */
bool sp_is_within(const sp_aim *aim, const sp_entrant *plan, const sp_entrant *best, double frac);

enum { SP_ANY_FIT, SP_NOT_TIGHT, SP_N_MARGINS = 5, SP_MOST_MECHANISMS = SP_N_DIMS };
enum { SP_MOST_WINNERS = SP_N_MARGINS + SP_MOST_MECHANISMS };

/* Starts as all zeros but for the aim. */
typedef struct {
    sp_aim aim;
    sp_entrant by_margin[SP_N_MARGINS];           /* the fastest with each margin or more */
    sp_entrant by_mechanisms[SP_MOST_MECHANISMS]; /* the fastest that is not tight, with so many or fewer */
} sp_podium;

/* Returns whether it won anything. */
bool sp_podium_offer(sp_podium *podium, const sp_entrant *entrant);

void sp_podium_take(sp_podium *podium, const sp_podium *from);

/* The margin that each of those asks for. */
double sp_asked_margin_bytes(const sp_job *job, int at);

/* The least merit with which a plan can still be a winner, if it has so many mechanisms or more, and no more
 * than each of those margins. They never rise. */
void sp_podium_bars(const sp_podium *podium, int cards, int n_mechanisms, double bars[SP_N_MARGINS]);

/* The same for a plan with that peak or more. Infinite if it cannot fit. */
double sp_podium_floor(const sp_podium *podium, const sp_job *job, int cards, int n_mechanisms,
                       double least_peak_bytes);

/* Lists each once, leaving out those that are too far behind the fastest that is not tight. */
int sp_podium_winners(const sp_podium *podium, const sp_entrant *winners[SP_MOST_WINNERS]);

#endif
