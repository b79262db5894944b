/* A Hugging Face config.json, through to one estimate. */
#include "engine/input/scenario.h"
#include "tests/fuzz/fuzz.h"

sp_status fuzz_read(const char *data, size_t length, sp_error *err)
{
    sp_inputs in = {0};
    sp_notes notes = {0};
    SP_TRY(sp_inputs_set(&in, SP_SET_MODEL, fuzz_put_file("config.json", data, length), SP_FROM_FLAG, err));
    SP_TRY(sp_inputs_set(&in, SP_SET_CARDS, "8", SP_FROM_FLAG, err));
    SP_TRY(sp_inputs_set(&in, SP_SET_SEQ_LEN, "4096", SP_FROM_FLAG, err));
    SP_TRY(sp_scenario_complete(&in, &(sp_read_options){.notes = &notes}, err));
    return fuzz_estimate(&in, err);
}
