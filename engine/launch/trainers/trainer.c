#include "engine/launch/trainers/trainer.h"

#include "engine/launch/trainers/hf_model.h"

#define OWN_MODEL_FOLDER "own_model"

static double bf16_or_fp32(double bytes)
{
    return bytes > SP_BF16_BYTES ? SP_FP32_BYTES : SP_BF16_BYTES;
}

sp_element_sizes sp_nearest_sizes(const sp_impl *impl, double param_bytes)
{
    return (sp_element_sizes){
        .param = param_bytes,
        .grad = param_bytes,
        .optimizer = 2 * param_bytes,
        .allgather = impl->fp8 && impl->allgather_bytes == 1 ? 1 : bf16_or_fp32(impl->allgather_bytes),
        .reduce_scatter = bf16_or_fp32(impl->reduce_scatter_bytes)};
}

void sp_compare_sizes(const sp_launch *launch, sp_element_sizes real)
{
    const sp_impl *impl = &launch->job->impl;
    const struct {
        sp_setting_id id;
        double planned, real;
    } sizes[] = {
        {SP_SET_PARAM_BYTES, impl->param_bytes, real.param},
        {SP_SET_GRAD_BYTES, impl->grad_bytes, real.grad},
        {SP_SET_OPTIMIZER_BYTES, impl->optimizer_bytes, real.optimizer},
        {SP_SET_ALLGATHER_BYTES, impl->allgather_bytes, real.allgather},
        {SP_SET_REDUCE_SCATTER_BYTES, impl->reduce_scatter_bytes, real.reduce_scatter},
    };
    for (size_t i = 0; i < SP_COUNT_OF(sizes); i++)
        if (sizes[i].planned != sizes[i].real)
            sp_note(launch->notes, SP_WARNING, "the estimate takes %s %g, but these options give %s %g",
                    sp_settings[sizes[i].id].name, sizes[i].planned, launch->job->framework->name,
                    sizes[i].real);
    if (real.allgather == SP_FP32_BYTES)
        sp_note(
            launch->notes, SP_WARNING,
            "with allgather_bytes 4, %s also computes in fp32; the estimate takes the activations and the "
            "speed of bf16",
            launch->job->framework->name);
}

static void warn_of_kernel(const sp_launch *launch, sp_setting_id id)
{
    sp_note(
        launch->notes, SP_WARNING,
        "the estimate takes %s, but these options do not give it to %s: without a kernel of your own, the "
        "plan needs more memory",
        sp_settings[id].name, launch->job->framework->name);
}

void sp_compare_kernels(const sp_launch *launch, bool fuses_mlp, bool fuses_loss)
{
    const sp_impl *impl = &launch->job->impl;
    if (impl->fused_mlp && !fuses_mlp && !impl->compile)
        warn_of_kernel(launch, SP_SET_FUSED_MLP);
    if (impl->fused_loss && !fuses_loss)
        warn_of_kernel(launch, SP_SET_FUSED_LOSS);
}

static const char *given_or_placeholder(const sp_launch *launch, const char *given, const char *flag,
                                        const char *placeholder)
{
    if (!given)
        sp_note(launch->notes, SP_WARNING, "%s has %s; edit it, or give %s",
                sp_launch_file_name(SP_FILE_TRAIN_YAML), placeholder, flag);
    return given ? given : placeholder;
}

sp_status sp_begin_yaml_trainer(const sp_launch *launch, sp_definition definition, const char *entry,
                                sp_launch_files *files, sp_yaml_trainer *trainer, sp_error *err)
{
    const sp_launch_options *options = &launch->options;
    sp_sink *script = sp_launch_draft(files, SP_FILE_LAUNCH_SH);
    if (definition == SP_OWN_DEFINITION) {
        SP_TRY(sp_path_join(trainer->model_folder, options->cluster_folder, OWN_MODEL_FOLDER, err));
        sp_write_text(script,
                      "if [[ ! -f $folder/" OWN_MODEL_FOLDER "/config.json ]]; then\n"
                      "    echo \"put the planned model's config.json in $folder/" OWN_MODEL_FOLDER "\" >&2\n"
                      "    exit 2\n"
                      "fi\n");
    } else {
        SP_TRY(sp_path_join(trainer->model_folder, options->cluster_folder, SP_HF_MODEL_FOLDER, err));
        sp_write_hf_model(sp_launch_draft(files, SP_FILE_HF_CONFIG), launch->job, definition);
    }
    sp_begin_arguments(script);
    sp_argument(script, "%s \"$folder/%s\"", entry, sp_launch_file_name(SP_FILE_TRAIN_YAML));
    sp_end_arguments(script);

    trainer->tokenizer =
        given_or_placeholder(launch, options->tokenizer, "--tokenizer", "/path/to/tokenizer");
    trainer->data = given_or_placeholder(launch, options->data, "--data", "/path/to/data");
    trainer->yaml = (sp_yaml){.sink = sp_launch_draft(files, SP_FILE_TRAIN_YAML)};
    sp_print(trainer->yaml.sink,
             "# %s on %s %s. The learning rate and checkpoints keep the trainer's defaults.\n",
             launch->plan_id, launch->job->framework->name, launch->job->framework->version);
    return SP_OK;
}

int sp_loss_chunk_length(const sp_launch *launch)
{
    const int positions = launch->job->seq_len / launch->plan.frame.cp;
    return (positions + launch->plan.option.loss_chunks - 1) / launch->plan.option.loss_chunks;
}

void sp_recompute_pattern(const sp_launch *launch, char out[SP_PATTERN_SIZE])
{
    const int layers = launch->plan.option.recompute_layers;
    if (layers > 0 && layers < launch->job->arch.layers)
        sp_format(out, SP_PATTERN_SIZE, "model.layers.{0-%d}", layers - 1);
    else
        sp_format(out, SP_PATTERN_SIZE, "model.layers.{*}");
}
