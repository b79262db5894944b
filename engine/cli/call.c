#include "engine/cli/call.h"

#include "engine/input/idle.h"
#include "engine/input/named_plan.h"
#include "engine/input/old_constants.h"
#include "engine/io/path.h"
#include "engine/launch/import/import.h"
#include "engine/result/advice.h"
#include "engine/result/lapsed.h"
#include "engine/result/reload.h"
#include "engine/result/stored.h"
#include "engine/view/notes.h"
#include "model/scenario/axis_inputs.h"
#include "model/scenario/build.h"
#include "model/scenario/one_plan.h"
#include "model/schema/characters.h"
#include "search/heap.h"

#include <string.h>

const char *sp_call_value_at(const sp_call *call, const char *name, int index)
{
    for (int i = 0; i < call->n_given; i++)
        if (strcmp(call->given[i].flag->name, name) == 0 && index-- == 0)
            return call->given[i].value;
    return NULL;
}

sp_status sp_call_values(const sp_call *call, const char *name, const char ***values, int *count,
                         sp_error *err)
{
    *count = 0;
    *values = sp_alloc((size_t)call->n_given, sizeof **values);
    if (!*values)
        return SP_OUT_OF_MEMORY(err);
    for (int i = 0; i < call->n_given; i++)
        if (strcmp(call->given[i].flag->name, name) == 0)
            (*values)[(*count)++] = call->given[i].value;
    return SP_OK;
}

const char *sp_call_value(const sp_call *call, const char *name)
{
    return sp_call_value_at(call, name, 0);
}

bool sp_call_switch(const sp_call *call, const char *name)
{
    const char *value = sp_call_value(call, name);
    return value && strcmp(value, "true") == 0;
}

sp_status sp_call_number(const sp_call *call, const char *name, double least, double most, bool whole,
                         double *value, sp_error *err)
{
    const char *text = sp_call_value(call, name);
    if (!text)
        return SP_OK;
    double number;
    char quoted[SP_QUOTED_SIZE];
    if (sp_number_parse(text, SP_TYPED, whole ? SP_WHOLE_NUMBER : SP_PERCENT, &number, err) != SP_OK ||
        number < least || number > most || (whole && number != floor(number)))
        return SP_REFUSE(err, "--%s: must be a %snumber from %g to %g, got %s", name, whole ? "whole " : "",
                         least, most, sp_quoted(text, quoted));
    *value = number;
    return SP_OK;
}

void sp_call_print_notes(sp_call *call)
{
    if (!sp_call_switch(call, "quiet"))
        sp_view_notes(&call->log, &call->log_style, &call->notes, SP_ASSUMPTION);
    sp_view_notes(&call->log, &call->log_style, &call->notes, SP_WARNING);
    call->notes.count = 0;
}

sp_status sp_call_commit(sp_call *call, sp_error *err)
{
    sp_call_print_notes(call);
    const bool lacks_memory = sp_sink_failed(&call->log) && sp_sink_flush(&call->log, err) == SP_NO_MEMORY;
    const sp_status status = lacks_memory ? SP_NO_MEMORY : sp_outputs_commit(&call->outputs, err);
    if (status != SP_OK)
        sp_sink_clear(&call->log);
    return status;
}

static sp_status load_scenario(sp_call *call, sp_scenario_use use, sp_inputs *in, sp_error *err)
{
    const sp_scenario_source source = {.path = call->n_operands > 0 ? call->operands[0] : NULL,
                                       .preset_id = sp_call_value(call, "preset"),
                                       .flags = &call->settings,
                                       .use = use};
    return sp_import_scenario(&source, sp_call_value(call, "args"), &call->read, in, err);
}

sp_status sp_call_scenario(sp_call *call, sp_inputs *in, sp_error *err)
{
    return load_scenario(call, SP_FOR_SWEEP, in, err);
}

static sp_status take_stored_row(sp_call *call, const sp_stored *stored, const char *which, sp_inputs *in,
                                 sp_error *err)
{
    size_t row;
    SP_TRY(sp_stored_find(stored, which, &row, err));
    if (!sp_stored_is_this_programs(stored))
        sp_note(&call->notes, SP_WARNING, SP_OTHER_VERSION_NOTE, sp_csv_path(stored->table),
                stored->record.program_version);
    if (sp_is_old_version(stored->record.program_version))
        sp_note_renewed_constants(&stored->record.inputs, &call->notes);
    const sp_plan *plan = &stored->record.sweep.rows[row].plan;
    *in = stored->record.inputs;
    SP_TRY(sp_plan_to_inputs(plan, SP_FROM_FILE, in, err));
    sp_error as_stored, with_flags;
    const bool has_lapsed = sp_is_refused_plan(in, &as_stored);
    SP_TRY(sp_pin_plan(plan, &call->settings, &call->read, in, err));
    call->has_lapsed_plan = has_lapsed && sp_is_refused_plan(in, &with_flags) &&
                            strcmp(as_stored.message, with_flags.message) == 0;
    return SP_OK;
}

/* NAME.csv:ROW. The last colon divides them, since a path may have colons and a plan_id has none. */
static sp_status load_stored_plan(sp_call *call, const char *reference, sp_inputs *in, sp_error *err)
{
    if (call->n_operands > 0 || sp_call_value(call, "preset") || sp_call_value(call, "args"))
        return SP_REFUSE(err, "--plan %s brings the scenario of its run record; give no other", reference);
    const char *colon = strrchr(reference, ':');
    char path[SP_PATH_SIZE];
    if (colon - reference >= SP_PATH_SIZE)
        return SP_REFUSE(err, "--plan: the path is longer than %d bytes", SP_PATH_SIZE - 1);
    sp_format(path, sizeof path, "%.*s", (int)(colon - reference), reference);
    call->has_named_plan = true;
    sp_stored *stored;
    SP_TRY(sp_stored_load(path, &call->read, &stored, err));
    const sp_status status = take_stored_row(call, stored, colon + 1, in, err);
    sp_stored_free(stored);
    return status;
}

/* A plan_id has dots too, between modules and in a layout. */
static bool looks_like_a_path(const char *word)
{
    const bool starts_as_plan =
        *word == 'c' && strncmp(word + 1 + strspn(word + 1, "0123456789"), "-fsdp", 5) == 0;
    return strchr(word, '/') || sp_path_has_extension(word, ".csv") || (strchr(word, '.') && !starts_as_plan);
}

static sp_status load_named_plan(sp_call *call, const char *id, sp_inputs *in, sp_error *err)
{
    if (looks_like_a_path(id))
        return SP_REFUSE(err, "--plan %s: which row? Give %s:1 for the first, or a plan_id after the colon",
                         id, id);
    call->has_named_plan = true;
    SP_TRY(load_scenario(call, SP_FOR_ONE_PLAN, in, err));
    return sp_pin_named_plan(id, "--plan", &call->settings, &call->read, in, err);
}

bool sp_call_names_a_row(const sp_call *call)
{
    const char *reference = sp_call_value(call, "plan");
    return reference && strchr(reference, ':');
}

sp_status sp_call_plan_scenario(sp_call *call, sp_inputs *in, sp_error *err)
{
    if (sp_inputs_has(&call->settings, SP_SET_MAX_CARDS))
        return SP_REFUSE(err, "--max-cards: %g is a budget for sweep; one plan needs --cards",
                         sp_inputs_number(&call->settings, SP_SET_MAX_CARDS));
    const char *reference = sp_call_value(call, "plan");
    if (!reference)
        return load_scenario(call, SP_FOR_ONE_PLAN, in, err);
    return sp_call_names_a_row(call) ? load_stored_plan(call, reference, in, err)
                                     : load_named_plan(call, reference, in, err);
}

sp_status sp_call_referenced_scenario(sp_call *call, const char *reference, sp_inputs *in, sp_error *err)
{
    const sp_scenario_source source = {.path = reference, .flags = &call->settings, .use = SP_FOR_ONE_PLAN};
    if (sp_path_exists(reference) || (!strchr(reference, ':') && looks_like_a_path(reference)))
        return sp_import_scenario(&source, NULL, &call->read, in, err);
    return (strchr(reference, ':') ? load_stored_plan : load_named_plan)(call, reference, in, err);
}

sp_status sp_call_name_the_file(const sp_call *call, const sp_inputs *in, sp_status status, sp_error *err)
{
    if (status != SP_BAD_INPUT || call->n_operands == 0 || sp_call_value(call, "plan"))
        return status;
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++) {
        const size_t length = strlen(sp_settings[id].name);
        if (in->values[id].origin == SP_FROM_FILE &&
            strncmp(err->message, sp_settings[id].name, length) == 0 && err->message[length] == ':') {
            sp_error_prefix(err, "%s", call->operands[0]);
            break;
        }
    }
    return status;
}

static sp_status build_plan(sp_inputs *in, sp_job *job, sp_plan *plan, sp_notes *notes, sp_error *err)
{
    SP_TRY(sp_job_build(in, job, notes, err));
    return sp_plan_from_inputs(in, job, plan, notes, err);
}

sp_status sp_call_build_plan(sp_call *call, sp_inputs *in, sp_job *job, sp_plan *plan, sp_error *err)
{
    const sp_status status =
        (call->has_lapsed_plan ? sp_build_lapsed_plan : build_plan)(in, job, plan, &call->notes, err);
    SP_TRY(sp_call_name_the_file(call, in, status, err));
    sp_check_usage(&(sp_usage){in, job, plan, .only_flags = call->has_named_plan}, &call->notes);
    sp_advise_on_job(in, job, &call->notes);
    sp_advise_on_plan(job, plan, &call->notes);
    return SP_OK;
}
