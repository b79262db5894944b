/* A scenario file of any kind: flat, a simulator's, a run record or a cluster file. */
#include "engine/input/scenario.h"
#include "engine/input/record.h"
#include "tests/fuzz/fuzz.h"

sp_status fuzz_read(const char *data, size_t length, sp_error *err)
{
    static sp_record record;
    const char *path = fuzz_put_file("scenario.json", data, length);
    (void)sp_record_load(path, NULL, &record, err);

    sp_inputs in;
    sp_scenario_source source = {.path = path, .preset_id = "deep", .use = SP_FOR_SWEEP};
    if (sp_scenario_load(&source, NULL, &in, err) != SP_OK) {
        source.preset_id = NULL;
        SP_TRY(sp_scenario_load(&source, NULL, &in, err));
    }
    source.use = SP_FOR_ONE_PLAN;
    SP_TRY(sp_scenario_load(&source, NULL, &in, err));
    if (!sp_inputs_has(&in, SP_SET_LAYERS)) /* a cluster file */
        return SP_OK;
    return fuzz_estimate(&in, err);
}
