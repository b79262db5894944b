/* The limits of a job's trainer, and of its class for the model: limits.def. */
#ifndef SP_MODEL_TRAINERS_LIMITS_H
#define SP_MODEL_TRAINERS_LIMITS_H

#include "model/plan.h"

typedef enum {
#define SP_LIMIT(id, ...) SP_LIMIT_##id,
#include "model/trainers/limits.def"
#undef SP_LIMIT
    SP_N_LIMITS
} sp_limit;

/* VeOmni packs a micro-batch into one sequence, and cuts its loss into pieces of a length that no option
 * reaches. */
static inline long long sp_veomni_loss_pieces(long long micro_batch, int seq_len, int cp)
{
    const int piece_positions = 1024;
    return (micro_batch * (seq_len / cp) - 1) / piece_positions + 1;
}

/* Sets job->limits, from its framework and definition. */
void sp_list_limits(sp_job *job);

bool sp_has_limit(const sp_job *job, sp_limit limit);

bool sp_breaks_limit(const sp_job *job, sp_limit limit, const sp_frame *frame, const sp_option *option);

/* The first that a plan is beyond; else SP_N_LIMITS. */
sp_limit sp_broken_limit(const sp_job *job, const sp_frame *frame, const sp_option *option);

/* What the plan combines, as "pp above 1 with tied_embeddings". */
const char *sp_limit_text(sp_limit limit);

/* Whether a class of the user's would be free of it. */
bool sp_is_limit_of_class(sp_limit limit);

#endif
