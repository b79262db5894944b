#include "model/mesh/batch.h"

/* The multiple of `unit` that is within the job's bounds and nearest its aim, in units; 0 for none. */
static double nearest_multiple(const sp_job *job, double unit)
{
    const double least = ceil(job->least_batch / unit), most = floor(job->most_batch / unit);
    return least > most ? 0 : sp_min(sp_max(floor(job->aimed_batch / unit + 0.5), least), most);
}

double sp_micro_batches(const sp_job *job, const sp_frame *frame, int micro_batch)
{
    if (job->most_batch == 0)
        return 1;
    const double round_sequences = sp_data_ranks(frame) * micro_batch;
    const double n_rounds = frame->pp_chunks > 1 ? nearest_multiple(job, round_sequences * frame->pp) : 0;
    return n_rounds > 0 ? n_rounds * frame->pp : nearest_multiple(job, round_sequences);
}
