/* A calibration for people: each measurement's error before and after, and what became of each figure. */
#ifndef SP_ENGINE_VIEW_CALIBRATION_VIEW_H
#define SP_ENGINE_VIEW_CALIBRATION_VIEW_H

#include "engine/calibrate/calibration.h"
#include "engine/view/text.h"

void sp_view_calibration(sp_sink *sink, const sp_style *style, const sp_calibration *calibration);

#endif
