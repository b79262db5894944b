/* The output of nccl-tests or hccl_test, through to the fit of a cluster's links. */
#include "engine/calibrate/calibration.h"
#include "tests/fuzz/fuzz.h"

sp_status fuzz_read(const char *data, size_t length, sp_error *err)
{
    sp_inputs flags = {0};
    SP_TRY(sp_inputs_set(&flags, SP_SET_CLUSTER, "h100", SP_FROM_FLAG, err));
    const sp_log_source log = {.path = fuzz_put_file("benchmark.log", data, length),
                               .common = {.collective = SP_ALL_GATHER, .ranks = 16, .ranks_per_node = 8}};
    sp_notes notes = {0};
    sp_calibration *calibration;
    SP_TRY(sp_calibrate(&(sp_measurements){.logs = &log, .n_logs = 1, .flags = &flags},
                        &(sp_read_options){.notes = &notes}, &calibration, err));
    fuzz_require(isfinite(calibration->log_errors.after_pct), "the fit has an error");
    sp_calibration_free(calibration);
    return SP_OK;
}
