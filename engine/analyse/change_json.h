/* A job's change as JSON. docs/nightly.md gives the format. */
#ifndef SP_ENGINE_ANALYSE_CHANGE_JSON_H
#define SP_ENGINE_ANALYSE_CHANGE_JSON_H

#include "engine/analyse/change.h"
#include "engine/io/json_write.h"

/* One object, as an item of a list. */
void sp_json_put_change(sp_json_writer *json, const sp_job_change *change);

#endif
