/* The keys of the ModelSimulator web page (github.com/CurryRice233/ModelSimulator), in its version 1,
 * version 2 and flat spellings. The caller walks the JSON; sections carry no meaning on the way in. */
#ifndef SP_MODEL_SCHEMA_SIMULATOR_H
#define SP_MODEL_SCHEMA_SIMULATOR_H

#include "model/plan.h"
#include "model/schema/inputs.h"

enum { SP_MAX_SIMULATOR_KEYS = 40, SP_SIMULATOR_NAME_SIZE = 1024 };

/* A file's values so far. Zero it to start. */
typedef struct {
    struct {
        bool given;
        const char *spelling; /* the key that gave it in this layer, or NULL */
        double number;
    } values[SP_MAX_SIMULATOR_KEYS];
    char name[SP_SIMULATOR_NAME_SIZE];
} sp_simulator;

/* Whether an object under this key holds more keys: model, parallel, network, memory or options. */
bool sp_simulator_is_section(const char *key);

/* Whether the key is the simulator's and no setting's. One such key, or one section whose value is an object,
 * marks a simulator file. */
bool sp_simulator_is_own_key(const char *key);

/* Takes one key, `name` and `version` included, in any order. Refuses a bad value, a newer version, an
 * unknown key (with the nearest) and two spellings of a key that disagree. Messages name the key. */
sp_status sp_simulator_set(sp_simulator *file, const char *key, const char *text, sp_error *err);

/* Lets the keys that follow replace those so far: call it between a presets file's `default` and `values`. */
void sp_simulator_next_layer(sp_simulator *file);

/* Stores the settings that the file gives, its plan (settings of SP_GROUP_AXIS) included. */
sp_status sp_simulator_finish(const sp_simulator *file, sp_origin origin, sp_inputs *in, sp_notes *notes,
                              sp_error *err);

/* One key of an exported file. */
typedef struct {
    const char *section; /* NULL at the top level; the keys of a section are adjacent */
    const char *key;
    enum { SP_SIMULATOR_NUMBER, SP_SIMULATOR_FLAG, SP_SIMULATOR_TEXT } type;
    double number;
    const char *text; /* borrowed from the inputs, or static */
} sp_simulator_entry;

/* The keys of a version 2 file for a plan, its job and the inputs that built the job. An architecture is
 * written as its totals. Refuses a plan that the simulator cannot express. */
sp_status sp_simulator_export(const sp_inputs *in, const sp_job *job, const sp_plan *plan,
                              sp_simulator_entry entries[SP_MAX_SIMULATOR_KEYS], int *count, sp_error *err);

#endif
