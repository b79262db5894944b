/* The changes of settings and of the program that lie between two results. */
#ifndef SP_ENGINE_ANALYSE_CAUSES_H
#define SP_ENGINE_ANALYSE_CAUSES_H

#include "engine/analyse/change.h"

/* Fills the change's settings, versions and effects. Its best plans are set already. */
sp_status sp_find_causes(const sp_record *before, const sp_record *after, sp_job_change *change,
                         sp_error *err);

#endif
