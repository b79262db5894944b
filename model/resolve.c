#include "model/resolve.h"

#include "model/plan.h"

static sp_status set_default(sp_inputs *in, sp_setting_id id, double number, sp_error *err)
{
    return sp_inputs_has(in, id) ? SP_OK : sp_inputs_set_number(in, id, number, SP_FROM_DEFAULT, err);
}

static sp_status set_default_text(sp_inputs *in, sp_setting_id id, const char *text, sp_error *err)
{
    return sp_inputs_has(in, id) ? SP_OK : sp_inputs_set(in, id, text, SP_FROM_DEFAULT, err);
}

/* The first setting of a group that has a value; SP_N_SETTINGS if none has. */
static sp_setting_id first_given(const sp_inputs *in, sp_setting_group group)
{
    int id = 0;
    while (id < SP_N_SETTINGS && !(sp_settings[id].group == group && sp_inputs_has(in, (sp_setting_id)id)))
        id++;
    return (sp_setting_id)id;
}

bool sp_given_as_totals(const sp_inputs *in)
{
    return first_given(in, SP_GROUP_ARCH) == SP_N_SETTINGS;
}

static sp_status check_model_form(const sp_inputs *in, sp_error *err)
{
    if (sp_given_as_totals(in)) {
        if (first_given(in, SP_GROUP_TOTALS) == SP_N_SETTINGS)
            return SP_REFUSE(err, "model: none is given; name a preset or a config.json with --model, or "
                                  "give its dimensions or its per-layer totals");
        return SP_OK;
    }
    const sp_setting_id total =
        sp_inputs_has(in, SP_SET_ATTN_PARAMS_B) ? SP_SET_ATTN_PARAMS_B : SP_SET_EXPERT_PARAMS_B;
    if (sp_inputs_has(in, total))
        return SP_REFUSE(err,
                         "%s: %g gives the model as totals, but %s gives it as an architecture; use one form",
                         sp_settings[total].name, sp_inputs_number(in, total),
                         sp_settings[first_given(in, SP_GROUP_ARCH)].name);
    return SP_OK;
}

static sp_status resolve_accounting(sp_inputs *in, sp_error *err)
{
    const bool sheet_rule =
        sp_inputs_has(in, SP_SET_FRAMEWORK) && sp_inputs_number(in, SP_SET_FRAMEWORK) == SP_FRAMEWORK_SHEET;
    SP_TRY(
        set_default(in, SP_SET_ACCOUNTING, sp_given_as_totals(in) || sheet_rule ? SP_SHEET : SP_PHASES, err));
    if (sp_inputs_number(in, SP_SET_ACCOUNTING) == SP_SHEET)
        return set_default(in, SP_SET_FRAMEWORK, SP_FRAMEWORK_SHEET, err);

    if (sp_given_as_totals(in))
        return SP_REFUSE(
            err, "accounting: phases needs an architecture, and the model is given as per-layer totals");
    if (sheet_rule)
        return SP_REFUSE(err,
                         "framework: sheet goes with accounting sheet, not phases; use framework generic");
    if (sp_inputs_has(in, SP_SET_LAYER_ACTIVATION_GIB))
        return SP_REFUSE(err,
                         "layer_activation_gib: %g is for accounting sheet; phases derives activations from "
                         "the architecture",
                         sp_inputs_number(in, SP_SET_LAYER_ACTIVATION_GIB));
    return set_default(in, SP_SET_FRAMEWORK, SP_FRAMEWORK_GENERIC, err);
}

static sp_status apply_table_defaults(sp_inputs *in, sp_error *err)
{
    const sp_framework *framework = &sp_frameworks[(int)sp_inputs_number(in, SP_SET_FRAMEWORK)];
    for (int i = 0; i < SP_MAX_FRAMEWORK_DEFAULTS && framework->defaults[i].text; i++)
        SP_TRY(set_default_text(in, framework->defaults[i].id, framework->defaults[i].text, err));

    const bool as_totals = sp_given_as_totals(in);
    for (int id = 0; id < SP_N_SETTINGS; id++) {
        const sp_setting *setting = &sp_settings[id];
        if (setting->default_text[0] && !(as_totals && setting->group == SP_GROUP_ARCH))
            SP_TRY(set_default_text(in, (sp_setting_id)id, setting->default_text, err));
    }
    return SP_OK;
}

static sp_status resolve_dtypes(sp_inputs *in, sp_error *err)
{
    const bool sheet = sp_inputs_number(in, SP_SET_ACCOUNTING) == SP_SHEET;
    const double like_bytes = sheet ? SP_FP32_BYTES : sp_inputs_number(in, SP_SET_PARAM_BYTES);
    SP_TRY(set_default(in, SP_SET_GRAD_BYTES, like_bytes, err));
    SP_TRY(set_default(in, SP_SET_OPTIMIZER_BYTES, 2 * like_bytes, err));
    SP_TRY(set_default(in, SP_SET_REDUCE_SCATTER_BYTES,
                       sheet ? sp_inputs_number(in, SP_SET_ALLGATHER_BYTES) : SP_FP32_BYTES, err));

    static const sp_setting_id dtypes[] = {SP_SET_ALLGATHER_BYTES, SP_SET_REDUCE_SCATTER_BYTES};
    for (size_t i = 0; i < SP_COUNT_OF(dtypes); i++) {
        const double bytes = sp_inputs_number(in, dtypes[i]);
        if (bytes != 1 && bytes != 2 && bytes != 4)
            return SP_REFUSE(err, "%s: must be 4, 2 or 1, got %g", sp_settings[dtypes[i]].name, bytes);
    }
    return SP_OK;
}

/* 0 stands for no link, which rejects the plans that need it. Just above 0, times would overflow. */
static sp_status check_links(const sp_inputs *in, sp_error *err)
{
    static const sp_setting_id links[] = {SP_SET_HOST_GIB_PER_S, SP_SET_NODE_GIB_PER_S,
                                          SP_SET_SUPERNODE_GIB_PER_S, SP_SET_INTER_GIB_PER_S};
    const double least = sp_settings[SP_SET_HBM_GIB_PER_S].least;
    for (size_t i = 0; i < SP_COUNT_OF(links); i++) {
        const double rate = sp_inputs_number(in, links[i]);
        if (rate > 0 && rate < least)
            return SP_REFUSE(err, "%s: must be 0 or at least %g, got %g", sp_settings[links[i]].name, least,
                             rate);
    }
    return SP_OK;
}

static sp_status resolve_cluster(sp_inputs *in, sp_notes *notes, sp_error *err)
{
    static const sp_setting_id required[] = {
        SP_SET_HBM_GIB,   SP_SET_HBM_GIB_PER_S,  SP_SET_PEAK_TFLOPS,    SP_SET_HOST_GIB_PER_S,
        SP_SET_NODE_SIZE, SP_SET_NODE_GIB_PER_S, SP_SET_INTER_GIB_PER_S};
    for (size_t i = 0; i < SP_COUNT_OF(required); i++)
        if (!sp_inputs_has(in, required[i]))
            return SP_REFUSE(err, "%s: is missing; give it, or base the cluster on a preset",
                             sp_settings[required[i]].name);

    /* The buffers are HCCL's defaults, which are larger than NCCL's. */
    static const sp_framework_default assumed[] = {{SP_SET_CHIP, "nvidia"},
                                                   {SP_SET_CONTEXT_GIB, "1"},
                                                   {SP_SET_COMM_BUFFER_MIB, "400"},
                                                   {SP_SET_P2P_BUFFER_MIB, "40"}};
    for (size_t i = 0; i < SP_COUNT_OF(assumed); i++) {
        if (!sp_inputs_has(in, assumed[i].id))
            sp_note(notes, SP_ASSUMPTION, "the cluster gives no %s: taking %s",
                    sp_settings[assumed[i].id].name, assumed[i].text);
        SP_TRY(set_default_text(in, assumed[i].id, assumed[i].text, err));
    }

    const double node_size = sp_inputs_number(in, SP_SET_NODE_SIZE),
                 supernode_size = sp_inputs_number(in, SP_SET_SUPERNODE_SIZE);
    if (supernode_size > 0 && node_size > supernode_size)
        return SP_REFUSE(err, "node_size: %g is larger than supernode_size %g", node_size, supernode_size);
    if (supernode_size > node_size && !sp_inputs_has(in, SP_SET_SUPERNODE_GIB_PER_S))
        sp_note(notes, SP_ASSUMPTION, "supernode_gib_per_s is not given: taking node_gib_per_s");
    if (sp_inputs_number(in, SP_SET_HEADROOM_GIB) >= sp_inputs_number(in, SP_SET_HBM_GIB))
        return SP_REFUSE(err, "headroom_gib: %g leaves nothing of hbm_gib %g",
                         sp_inputs_number(in, SP_SET_HEADROOM_GIB), sp_inputs_number(in, SP_SET_HBM_GIB));
    return check_links(in, err);
}

sp_status sp_resolve_cluster_figures(sp_inputs *in, sp_notes *notes, sp_error *err)
{
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++)
        if (sp_is_cluster_figure(id) && sp_settings[id].default_text[0])
            SP_TRY(set_default_text(in, id, sp_settings[id].default_text, err));
    return resolve_cluster(in, notes, err);
}

/* The batch may be given in sequences or in tokens; the stronger origin decides. */
static sp_status resolve_batch(sp_inputs *in, sp_error *err)
{
    const sp_value *sequences = &in->values[SP_SET_GLOBAL_BATCH],
                   *tokens = &in->values[SP_SET_GLOBAL_BATCH_TOKENS];
    if (sequences->number == 0 || tokens->number == 0)
        return SP_OK;
    if (sequences->origin == tokens->origin)
        return SP_REFUSE(err, "global_batch: %g is given together with global_batch_tokens; give one of them",
                         sequences->number);
    sp_inputs_unset(in,
                    sequences->origin < tokens->origin ? SP_SET_GLOBAL_BATCH : SP_SET_GLOBAL_BATCH_TOKENS);
    return SP_OK;
}

sp_status sp_resolve_inputs(sp_inputs *in, sp_notes *notes, sp_error *err)
{
    SP_TRY(check_model_form(in, err));
    SP_TRY(resolve_accounting(in, err));
    SP_TRY(apply_table_defaults(in, err));
    SP_TRY(resolve_dtypes(in, err));
    SP_TRY(resolve_cluster(in, notes, err));
    if (!sp_inputs_has(in, SP_SET_SEQ_LEN))
        return SP_REFUSE(err,
                         "seq_len: is missing; give the training sequence length, such as --seq-len 4096");
    return resolve_batch(in, err);
}

/* Whether a list has an item that starts within the bounds. A range that starts lower has other values to
 * offer. */
static bool asks_for(const sp_inputs *in, sp_setting_id id, double least, double most)
{
    int count = 0;
    const sp_span *spans = sp_inputs_spans(in, id, &count);
    for (int i = 0; i < count; i++)
        if (spans[i].first >= least && spans[i].first <= most)
            return true;
    return false;
}

static unsigned stated_features(const sp_inputs *in, const sp_job *job)
{
    const bool one_stage = sp_inputs_is_single(in, SP_SET_PP) && sp_inputs_number(in, SP_SET_PP) == 1;
    const struct {
        sp_setting_id id;
        sp_feature feature;
        double least, most;
    } options[] = {
        {SP_SET_TP, SP_HAS_TP, 2, SP_ALL},
        {SP_SET_PP, SP_HAS_PP, 2, SP_ALL},
        {SP_SET_PP_CHUNKS, SP_HAS_INTERLEAVING, 2, SP_ALL},
        {SP_SET_CP_STYLE, SP_HAS_RING, SP_RING, SP_RING},
        {SP_SET_CP_STYLE, SP_HAS_ULYSSES, SP_ULYSSES, SP_ULYSSES},
        {SP_SET_RECOMPUTE, SP_HAS_SELECTIVE, SP_RECOMPUTE_SELECTIVE, SP_RECOMPUTE_SELECTIVE},
        /* With a pipeline, a small count may still be all of a stage's layers. */
        {SP_SET_RECOMPUTE_LAYERS, SP_HAS_PARTIAL_RECOMPUTE, 1, one_stage ? job->arch.layers - 1 : 0},
        {SP_SET_RESHARD, SP_HAS_NO_RESHARD, false, false},
        {SP_SET_SWAP_OPTIMIZER, SP_HAS_SWAP_OPTIMIZER, true, true},
        {SP_SET_SWAP_ACTIVATION, SP_HAS_SWAP_ACTIVATION, true, true},
        {SP_SET_LOSS_CHUNKS, SP_HAS_CHUNKED_LOSS, 2, SP_ALL},
        {SP_SET_DISPATCHER, SP_HAS_DEEPEP, SP_DEEPEP, SP_DEEPEP},
        {SP_SET_DISPATCHER, SP_HAS_MC2, SP_MC2, SP_MC2},
    };
    unsigned features = job->features;
    for (size_t i = 0; i < SP_COUNT_OF(options); i++)
        if (asks_for(in, options[i].id, options[i].least, options[i].most))
            features |= options[i].feature;
    return features;
}

static sp_status check_card_options(const sp_job *job, unsigned features, sp_notes *notes, sp_error *err)
{
    const sp_cluster *cluster = &job->cluster;
    char chip[SP_NUMBER_SIZE];
    sp_setting_word(SP_SET_CHIP, (int)cluster->chip, chip, sizeof chip);
    if ((features & SP_HAS_FP8) && cluster->fp8_speedup == 0)
        return SP_REFUSE(err, "precision: fp8 needs a card that has it, and this cluster's fp8_speedup is 0");
    /* The fused operators send uneven pieces (AlltoAllV), which MC2 lacks on A2. */
    if ((features & SP_HAS_MC2) && cluster->chip != SP_ASCEND_A3 && cluster->chip != SP_ASCEND_950)
        return SP_REFUSE(err, "dispatcher: mc2 needs Ascend A3 (910C) or 950, and this cluster's chip is %s",
                         chip);
    if ((features & SP_HAS_DEEPEP) && sp_is_ascend(cluster))
        sp_note(notes, SP_WARNING,
                "DeepEP is a GPU library, and this cluster's chip is %s; mc2 is the fused dispatcher there",
                chip);
    if (job->framework->needs_ascend && !sp_is_ascend(cluster))
        sp_note(notes, SP_WARNING, "%s runs on Ascend, and this cluster's chip is %s", job->framework->name,
                chip);
    return SP_OK;
}

static void warn_of_idle_options(const sp_inputs *in, const sp_job *job, sp_notes *notes)
{
    const bool without_full = sp_inputs_is_single(in, SP_SET_RECOMPUTE) &&
                              sp_inputs_number(in, SP_SET_RECOMPUTE) != SP_RECOMPUTE_FULL;
    const sp_value *layers = &in->values[SP_SET_RECOMPUTE_LAYERS];
    if (without_full && layers->origin >= in->values[SP_SET_RECOMPUTE].origin &&
        asks_for(in, SP_SET_RECOMPUTE_LAYERS, 1, SP_ALL - 1))
        sp_note(notes, SP_WARNING, "recompute_layers has no effect without recompute full");
    if (job->impl.expert_imbalance > 1 && !sp_has_experts(job))
        sp_note(notes, SP_WARNING, "expert_imbalance has no effect without experts");
}

sp_status sp_check_stated_options(const sp_inputs *in, const sp_job *job, sp_notes *notes, sp_error *err)
{
    const unsigned features = stated_features(in, job);
    const unsigned uncosted = job->accounting == SP_SHEET ? features & SP_BEYOND_THE_SHEET : 0;
    if (uncosted)
        return SP_REFUSE(err,
                         "%s: accounting sheet has no formula for it; give the model as an architecture and "
                         "use accounting phases",
                         sp_feature_name((sp_feature)(uncosted & -uncosted)));
    SP_TRY(sp_framework_require(job->framework, features, err));
    const int all_layers = job->arch.layers + job->arch.mtp_layers;
    if (asks_for(in, SP_SET_RECOMPUTE_LAYERS, all_layers + 1, SP_ALL - 1))
        return SP_REFUSE(err, "recompute_layers: %g is more than the model's %d layers",
                         sp_inputs_number(in, SP_SET_RECOMPUTE_LAYERS), all_layers);
    warn_of_idle_options(in, job, notes);
    return check_card_options(job, features, notes, err);
}
