/* The formulas that join a plan's parts into its peak and its step time. They are the only arithmetic that is
 * done for every plan, and use additions, multiplications and selects alone. None decreases when a byte count
 * or a time of a side grows, in floating point too, so the least and the greatest of many sides give exact
 * bounds. */
#ifndef SP_MODEL_COST_H
#define SP_MODEL_COST_H

#include "model/mesh/batch.h"
#include "model/time/time.h"

/* Reserved bytes at one moment, or bytes on the host. */
SP_INLINE double sp_held_bytes(double dense_bytes, double expert_bytes, double load_bytes)
{
    return (dense_bytes + expert_bytes) + load_bytes;
}

SP_INLINE double sp_peak_bytes(const sp_job *job, double reserved_bytes, double frame_buffer_bytes,
                               double sides_buffer_bytes)
{
    return reserved_bytes + ((job->cluster.context_bytes + frame_buffer_bytes) + sides_buffer_bytes);
}

SP_INLINE double sp_margin_bytes(const sp_job *job, double peak_bytes)
{
    return (job->cluster.hbm_bytes - job->cluster.headroom_bytes) - peak_bytes;
}

SP_INLINE bool sp_fits(const sp_job *job, double peak_bytes, double host_bytes)
{
    return (sp_margin_bytes(job, peak_bytes) >= 0) & (host_bytes <= job->cluster.host_bytes);
}

/* Exposed time of the weights and gradients of all a stage's units of one kind, over a step. The times are
 * the sums of both sides, which share the links. */
SP_INLINE double sp_sharding_s(const sp_load *load, sp_unit unit, sp_schedule schedule,
                               double n_micro_batches, double gather_s, double scatter_s, double allreduce_s)
{
    const double *window_s = load->window_s[unit];
    const double regather_s = unit < SP_N_KINDS ? schedule.regathers * gather_s : 0;
    const double first_forward_s = sp_exposed_s(gather_s, window_s[SP_FORWARD], load->leak_frac);
    const double last_backward_s =
        sp_exposed_s(regather_s + scatter_s + allreduce_s, window_s[SP_BACKWARD], load->leak_frac);
    const double other_forward_s = sp_max(schedule.repeats, schedule.regathers) * first_forward_s;
    const double other_backward_s =
        sp_exposed_s(regather_s + schedule.repeats * scatter_s, window_s[SP_BACKWARD], load->leak_frac);
    return load->count[unit] *
           (first_forward_s + last_backward_s + (n_micro_batches - 1) * (other_forward_s + other_backward_s));
}

/* sharding_s is the sum over the units in their order; the other two are sums of both sides. */
SP_INLINE double sp_stage_step_s(const sp_load *load, double sharding_s, double update_s,
                                 double optimizer_swap_s)
{
    return load->busy_s + sharding_s + update_s + optimizer_swap_s;
}

/* The columns that follow from the step time and the peak. */

SP_INLINE double sp_tokens_per_step(const sp_job *job, const sp_frame *frame, int micro_batch,
                                    double n_micro_batches)
{
    return sp_global_batch(frame, micro_batch, n_micro_batches) * job->seq_len;
}

SP_INLINE double sp_tokens_per_s(double tokens_per_step, double step_s)
{
    return tokens_per_step / step_s;
}

SP_INLINE double sp_tokens_per_s_per_card(double tokens_per_s, double cards)
{
    return tokens_per_s / cards;
}

SP_INLINE double sp_mfu_pct(const sp_job *job, double tokens_per_s, double cards)
{
    return sp_tokens_per_s_per_card(tokens_per_s, cards) *
           (100 * job->model_flops_per_token / job->cluster.peak_flops_per_s);
}

SP_INLINE double sp_train_days(const sp_job *job, double tokens_per_s)
{
    return job->train_tokens / (job->goodput_frac * 86400) / tokens_per_s;
}

SP_INLINE double sp_card_hours(const sp_job *job, double tokens_per_s, double cards)
{
    return sp_train_days(job, tokens_per_s) * (24 * cards);
}

SP_INLINE double sp_hbm_pct(const sp_job *job, double peak_bytes)
{
    return peak_bytes * (100 / job->cluster.hbm_bytes);
}

#endif
