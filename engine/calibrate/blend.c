#include "engine/calibrate/blend.h"

#include "model/base/units.h"

typedef struct {
    double factor, chance;
} alternative;

enum { N_ALTERNATIVES = 3, N_TRIALS = N_ALTERNATIVES * N_ALTERNATIVES };

static const alternative widths[N_ALTERNATIVES] = {{0.25, 0.4}, {1, 0.4}, {2, 0.2}};
static const alternative noises[N_ALTERNATIVES] = {{0.5, 0.25}, {1, 0.5}, {2, 0.25}};

static sp_fit solve_under(const sp_fit *fit, double width_factor, double noise_factor)
{
    sp_fit trial = *fit;
    trial.noise *= noise_factor;
    for (int i = 0; i < trial.n_unknowns; i++) {
        trial.unknowns[i].own_sd *= width_factor;
        trial.unknowns[i].shared_sd *= width_factor;
    }
    sp_fit_refine(&trial);
    return trial;
}

void sp_fit_blend(sp_fit *fit)
{
    sp_fit trials[N_TRIALS];
    double log_weights[N_TRIALS];
    int best = 0;
    for (int t = 0; t < N_TRIALS; t++) {
        const alternative width = widths[t / N_ALTERNATIVES], noise = noises[t % N_ALTERNATIVES];
        trials[t] = solve_under(fit, width.factor, noise.factor);
        log_weights[t] = sp_fit_evidence(&trials[t]) + log(width.chance * noise.chance);
        best = log_weights[t] > log_weights[best] ? t : best;
    }
    *fit = trials[best];
    for (int i = 0; i < fit->n_unknowns; i++) {
        sp_unknown *unknown = &fit->unknowns[i];
        double total = 0, shift = 0;
        for (int t = 0; t < N_TRIALS; t++) {
            const double weight = exp(log_weights[t] - log_weights[best]);
            total += weight;
            shift += weight * (trials[t].unknowns[i].value - unknown->start);
        }
        unknown->value = sp_min(sp_max(unknown->start + shift / total, unknown->least), unknown->most);
    }
}
