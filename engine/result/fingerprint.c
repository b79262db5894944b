#include "engine/result/fingerprint.h"

#include "engine/input/record_settings.h"
#include "engine/io/text_map.h"
#include "engine/io/version.h"

uint64_t sp_fingerprint(const sp_inputs *in, uint64_t seed)
{
    uint64_t hash = sp_text_hash(sp_program_version(), seed);
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++) {
        if (!sp_is_recorded(in, id) || id == SP_SET_SHARD)
            continue;
        char text[SP_VALUE_TEXT_SIZE];
        sp_inputs_write(in, id, text);
        hash = sp_text_hash(text, sp_text_hash(sp_settings[id].name, hash));
    }
    return hash;
}
