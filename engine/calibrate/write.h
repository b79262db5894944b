/* A calibration as JSON. */
#ifndef SP_ENGINE_CALIBRATE_WRITE_H
#define SP_ENGINE_CALIBRATE_WRITE_H

#include "engine/calibrate/calibration.h"
#include "engine/io/sink.h"

/* The cluster file (docs/clusters.md): its preset, and every figure that is not the preset's, with its
 * source. */
void sp_write_cluster_file(sp_sink *sink, const sp_calibration *calibration);

/* Every figure that was tried, and every measurement beside its predictions. */
void sp_write_calibration_json(sp_sink *sink, const sp_calibration *calibration, const sp_notes *notes);

#endif
