/* A number that changes whenever a scenario's result could. */
#ifndef SP_ENGINE_RESULT_FINGERPRINT_H
#define SP_ENGINE_RESULT_FINGERPRINT_H

#include "model/schema/inputs.h"

#include <stdint.h>

/* Of the program's version and of every setting that a record keeps, but for `shard`. */
uint64_t sp_fingerprint(const sp_inputs *in, uint64_t seed);

#endif
