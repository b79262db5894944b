/* A drawing of the front, in characters. */
#ifndef SP_ENGINE_VIEW_FRONT_PLOT_H
#define SP_ENGINE_VIEW_FRONT_PLOT_H

#include "engine/result/result.h"
#include "engine/view/text.h"

/* Plots the first objective against the cards, where they vary on the front, or else against the second
 * objective. The result has a recommended row. Draws nothing when all plans fall on one spot. */
void sp_view_front_plot(sp_sink *sink, const sp_style *style, const sp_result *result);

#endif
