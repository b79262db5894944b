/* Nobody knows beforehand how far a site lies from its preset, or how well the model follows its runs. So the
 * fit is made under narrower and wider priors, and less and more noise, and the results are averaged by how
 * well each explains the points (Bayesian model averaging). Runs that agree with each other then move the
 * figures far, and runs that scatter move them little. */
#ifndef SP_ENGINE_CALIBRATE_BLEND_H
#define SP_ENGINE_CALIBRATE_BLEND_H

#include "engine/calibrate/fit.h"

/* Replaces the values of a solved fit. Findings stay, and the noise and the priors become the likeliest of
 * those tried. */
void sp_fit_blend(sp_fit *fit);

#endif
