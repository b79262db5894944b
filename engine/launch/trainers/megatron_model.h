/* The planned model as arguments of Megatron-LM's pretrain_gpt.py. */
#ifndef SP_ENGINE_LAUNCH_TRAINERS_MEGATRON_MODEL_H
#define SP_ENGINE_LAUNCH_TRAINERS_MEGATRON_MODEL_H

#include "engine/io/sink.h"
#include "engine/launch/trainers/definition.h"

/* With SP_OWN_DEFINITION only the dimensions that the job has in either form. */
void sp_write_megatron_model(sp_sink *script, const sp_job *job, sp_definition definition, int tp);

#endif
