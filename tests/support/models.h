/* Settings and architectures for tests. */
#ifndef SP_TESTS_SUPPORT_MODELS_H
#define SP_TESTS_SUPPORT_MODELS_H

#include "model/arch/arch.h"

/* Stores settings written as "layers=2 hidden=64". A bad one fails the test. */
void put_settings(sp_inputs *in, sp_origin origin, const char *settings);

/* Settles the inputs, builds their architecture and counts it. A refusal fails the test. */
sp_params counted_arch(sp_inputs *in, sp_arch *arch);

/* "DMM" for a dense layer and two with experts. Valid until the next call. */
const char *layer_kinds(const sp_arch *arch);

#endif
