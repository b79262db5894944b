/* Lines of NAME=VALUE, as flags would give them, through to one estimate. */
#include "engine/input/scenario.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

/* A run record depends on this. */
static void check_reads_back(const sp_inputs *in, sp_setting_id id)
{
    static sp_inputs again;
    char text[SP_VALUE_TEXT_SIZE], text_again[SP_VALUE_TEXT_SIZE];
    sp_error err;
    sp_inputs_write(in, id, text);
    sp_inputs_unset(&again, id);
    fuzz_require(sp_inputs_set(&again, id, text, SP_FROM_FILE, &err) == SP_OK, err.message);
    sp_inputs_write(&again, id, text_again);
    sp_inputs_unset(&again, id);
    fuzz_require(strcmp(text, text_again) == 0, "a value reads back as it was written");
}

static sp_status read_line(const char *line, size_t length, sp_inputs *in, sp_error *err)
{
    char name[SP_VALUE_TEXT_SIZE];
    sp_format(name, sizeof name, "%.*s", (int)length, line);
    char *value = name + strcspn(name, "=");
    if (*value)
        *value++ = '\0';
    sp_setting_id id;
    SP_TRY(sp_setting_find(name, &id, err));
    SP_TRY(sp_inputs_set(in, id, value, SP_FROM_FLAG, err));
    check_reads_back(in, id);
    return SP_OK;
}

sp_status fuzz_read(const char *data, size_t length, sp_error *err)
{
    sp_inputs in = {0};
    for (const char *line = data; line < data + length; line += strcspn(line, "\n") + 1)
        SP_TRY(read_line(line, strcspn(line, "\n"), &in, err));
    SP_TRY(sp_scenario_complete(&in, NULL, err));
    return fuzz_estimate(&in, err);
}
