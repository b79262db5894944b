/* The writers of each trainer's options, and what they share. docs/frameworks.md has the sources. */
#ifndef SP_ENGINE_LAUNCH_TRAINERS_TRAINER_H
#define SP_ENGINE_LAUNCH_TRAINERS_TRAINER_H

#include "engine/io/path.h"
#include "engine/launch/files.h"
#include "engine/launch/launch.h"
#include "engine/launch/trainers/definition.h"
#include "engine/launch/trainers/syntax.h"

/* Continues the draft of launch.sh with the array `trainer`, and drafts the files that it names. The plan is
 * valid for the trainer. */
typedef sp_status sp_trainer_writer(const sp_launch *launch, sp_definition definition, sp_launch_files *files,
                                    sp_error *err);

sp_trainer_writer sp_write_torchtitan, sp_write_megatron, sp_write_mindspeed_llm, sp_write_mindspeed_mm,
    sp_write_veomni;

/* The sizes of a weight and of its gradient and state, in bytes, as a trainer will really have them. */
typedef struct {
    double param, grad, optimizer, allgather, reduce_scatter;
} sp_element_sizes;

/* For a trainer that stores weights in `param_bytes`, and gathers and reduces in bf16 or fp32. */
sp_element_sizes sp_nearest_sizes(const sp_impl *impl, double param_bytes);

/* Warns of each size that the estimate took otherwise. */
void sp_compare_sizes(const sp_launch *launch, sp_element_sizes real);

/* Warns of a fused kernel that the estimate counts on, and the trainer's options do not turn on. */
void sp_compare_kernels(const sp_launch *launch, bool fuses_mlp, bool fuses_loss);

/* The start that the trainers with a YAML file and a Hugging Face model share. */
typedef struct {
    sp_yaml yaml;
    char model_folder[SP_PATH_SIZE];
    const char *tokenizer, *data; /* the user's, or placeholders */
} sp_yaml_trainer;

sp_status sp_begin_yaml_trainer(const sp_launch *launch, sp_definition definition, const char *entry,
                                sp_launch_files *files, sp_yaml_trainer *trainer, sp_error *err);

/* Positions of a sequence in one piece of a chunked loss. */
int sp_loss_chunk_length(const sp_launch *launch);

/* The MindSpeed pattern of the layers under full recompute. */
enum { SP_PATTERN_SIZE = 64 };
void sp_recompute_pattern(const sp_launch *launch, char out[SP_PATTERN_SIZE]);

#endif
