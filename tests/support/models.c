#include "tests/support/models.h"

#include "tests/support/check.h"

#include <stdio.h>

void put_settings(sp_inputs *in, sp_origin origin, const char *settings)
{
    char name[64];
    char value[256];
    int length = 0;
    for (; sscanf(settings, " %63[^=]=%255s%n", name, value, &length) == 2; settings += length) {
        sp_setting_id id;
        sp_error err;
        if (sp_setting_find(name, &id, &err) != SP_OK || sp_inputs_set(in, id, value, origin, &err) != SP_OK)
            fail_msg("%s", err.message);
    }
}

sp_params counted_arch(sp_inputs *in, sp_arch *arch)
{
    sp_error err;
    if (sp_arch_settle(in, NULL, &err) != SP_OK || sp_arch_build(in, false, arch, &err) != SP_OK)
        fail_msg("%s", err.message);
    sp_params params;
    sp_count_params(arch, &params);
    return params;
}

const char *layer_kinds(const sp_arch *arch)
{
    static char kinds[SP_MAX_LAYERS + 1];
    for (int layer = 0; layer < arch->layers; layer++)
        kinds[layer] = sp_layer_kind(arch, layer) == SP_MOE_LAYER ? 'M' : 'D';
    kinds[arch->layers] = '\0';
    return kinds;
}
