#include "model/arch/arch.h"

static int whole(const sp_inputs *in, sp_setting_id id)
{
    return (int)sp_inputs_number(in, id);
}

static int whole_or(const sp_inputs *in, sp_setting_id id, int fallback)
{
    return whole(in, id) > 0 ? whole(in, id) : fallback;
}

static bool flag(const sp_inputs *in, sp_setting_id id)
{
    return sp_inputs_number(in, id) != 0;
}

/* Reads a dimension that `needer` cannot do without. */
static sp_status require(const sp_inputs *in, sp_setting_id id, const char *needer, int *value, sp_error *err)
{
    *value = whole(in, id);
    if (*value > 0)
        return SP_OK;
    const char *name = sp_settings[id].name;
    if (sp_inputs_stated(in, id))
        return SP_REFUSE(err, "%s: must be at least 1 for %s, got 0", name, needer);
    char option[64];
    sp_format(option, sizeof option, "--%s", name);
    for (char *c = option; *c; c++) {
        if (*c == '_')
            *c = '-';
    }
    const bool has_model = sp_inputs_has(in, SP_SET_MODEL);
    return SP_REFUSE(err, "%s: is missing, and %s needs it; give %s%s", name, needer, option,
                     has_model ? "" : ", or --model with a preset or a config.json");
}

/* Keeps products of two dimensions within an int. */
static sp_status check_width(const char *product, int count, int width, sp_error *err)
{
    if ((double)count * width > SP_MAX_WIDTH)
        return SP_REFUSE(err, "%s: must be at most %d, got %d x %d", product, SP_MAX_WIDTH, count, width);
    return SP_OK;
}

static sp_status read_shared_form(const sp_inputs *in, sp_arch *arch, sp_error *err)
{
    SP_TRY(require(in, SP_SET_LAYERS, "every model", &arch->layers, err));
    SP_TRY(require(in, SP_SET_HIDDEN, "every model", &arch->hidden, err));
    arch->dispatch_hidden = whole_or(in, SP_SET_DISPATCH_HIDDEN, arch->hidden);
    arch->experts = whole(in, SP_SET_EXPERTS);
    arch->topk = whole(in, SP_SET_TOPK);
    if (arch->experts > 0)
        SP_TRY(require(in, SP_SET_TOPK, "a model with experts", &arch->topk, err));
    if (arch->topk > arch->experts)
        return SP_REFUSE(err, "topk: must be at most experts (%d), got %d", arch->experts, arch->topk);
    return SP_OK;
}

static sp_status read_latent_attention(const sp_inputs *in, sp_arch *arch, sp_error *err)
{
    const char *needer = "latent attention (kv_lora_rank)";
    arch->q_lora_rank = whole(in, SP_SET_Q_LORA_RANK);
    arch->qk_rope_dim = whole(in, SP_SET_QK_ROPE_DIM);
    SP_TRY(require(in, SP_SET_QK_NOPE_DIM, needer, &arch->qk_nope_dim, err));
    if (!sp_inputs_stated(in, SP_SET_QK_ROPE_DIM))
        SP_TRY(require(in, SP_SET_QK_ROPE_DIM, needer, &arch->qk_rope_dim, err));
    SP_TRY(require(in, SP_SET_V_HEAD_DIM, needer, &arch->v_head_dim, err));
    arch->kv_heads = arch->heads;
    arch->head_dim = arch->qk_width = arch->qk_nope_dim + arch->qk_rope_dim;
    arch->v_width = arch->v_head_dim;
    SP_TRY(check_width("heads x (qk_nope_dim + qk_rope_dim)", arch->heads, arch->qk_width, err));
    return check_width("heads x v_head_dim", arch->heads, arch->v_width, err);
}

static const sp_setting_id latent_settings[] = {SP_SET_Q_LORA_RANK, SP_SET_QK_NOPE_DIM, SP_SET_QK_ROPE_DIM,
                                                SP_SET_V_HEAD_DIM};

static sp_status read_grouped_attention(const sp_inputs *in, sp_arch *arch, sp_error *err)
{
    for (size_t i = 0; i < SP_COUNT_OF(latent_settings); i++) {
        const sp_setting_id id = latent_settings[i];
        if (whole(in, id) > 0)
            return SP_REFUSE(err,
                             "%s: belongs to latent attention, which needs kv_lora_rank; got %d without it",
                             sp_settings[id].name, whole(in, id));
    }
    arch->kv_heads = whole_or(in, SP_SET_KV_HEADS, arch->heads);
    if (arch->heads % arch->kv_heads != 0)
        return SP_REFUSE(err, "kv_heads: must divide heads (%d), got %d", arch->heads, arch->kv_heads);
    if (whole(in, SP_SET_HEAD_DIM) == 0 && arch->hidden % arch->heads != 0)
        return SP_REFUSE(err, "heads: must divide hidden (%d) unless head_dim is given, got %d", arch->hidden,
                         arch->heads);
    arch->head_dim = whole_or(in, SP_SET_HEAD_DIM, arch->hidden / arch->heads);
    arch->qk_width = arch->v_width = arch->head_dim;
    arch->qk_norm = flag(in, SP_SET_QK_NORM);
    arch->qk_norm_wide = arch->qk_norm && flag(in, SP_SET_QK_NORM_WIDE);
    return check_width("heads x head_dim", arch->heads, arch->head_dim, err);
}

static sp_status read_attention(const sp_inputs *in, sp_arch *arch, sp_error *err)
{
    SP_TRY(require(in, SP_SET_HEADS, "an architecture", &arch->heads, err));
    arch->qkv_bias = flag(in, SP_SET_QKV_BIAS);
    arch->out_bias = flag(in, SP_SET_OUT_BIAS);
    arch->attention_sinks = flag(in, SP_SET_ATTENTION_SINKS);
    arch->kv_lora_rank = whole(in, SP_SET_KV_LORA_RANK);
    return arch->kv_lora_rank > 0 ? read_latent_attention(in, arch, err)
                                  : read_grouped_attention(in, arch, err);
}

static void read_window(const sp_inputs *in, sp_arch *arch)
{
    const int step = whole(in, SP_SET_FULL_ATTENTION_STEP);
    int windowed = arch->layers - (step > 0 ? arch->layers / step : 0);
    if (sp_inputs_has(in, SP_SET_WINDOW_LAYERS) && whole(in, SP_SET_WINDOW_LAYERS) < windowed)
        windowed = whole(in, SP_SET_WINDOW_LAYERS);
    if (windowed == 0 || whole(in, SP_SET_SLIDING_WINDOW) == 0)
        return;
    arch->sliding_window = whole(in, SP_SET_SLIDING_WINDOW);
    arch->window_layers = windowed;
    arch->window_chunked = flag(in, SP_SET_WINDOW_CHUNKED);
}

static sp_status read_layer_order(const sp_inputs *in, sp_arch *arch, sp_error *err)
{
    arch->moe_layer_step = whole_or(in, SP_SET_MOE_LAYER_STEP, 1);
    arch->dense_layers = whole(in, SP_SET_DENSE_LAYERS);
    if (arch->dense_layers > arch->layers)
        return SP_REFUSE(err, "dense_layers: must be at most layers (%d), got %d", arch->layers,
                         arch->dense_layers);
    int n_spans = 0;
    const sp_span *spans = sp_inputs_spans(in, SP_SET_DENSE_LAYER_IDS, &n_spans);
    for (int i = 0; i < n_spans; i++) {
        if (spans[i].last >= arch->layers)
            return SP_REFUSE(err, "dense_layer_ids: must be below layers (%d), got %g", arch->layers,
                             spans[i].last);
        for (int layer = (int)spans[i].first; layer <= (int)spans[i].last; layer++)
            arch->dense_layer_bits[layer / 8] |= (uint8_t)(1U << layer % 8);
    }
    return SP_OK;
}

static sp_status read_experts(const sp_inputs *in, sp_arch *arch, sp_error *err)
{
    SP_TRY(require(in, SP_SET_EXPERT_HIDDEN, "a model with experts", &arch->expert_hidden, err));
    arch->expert_bias = flag(in, SP_SET_EXPERT_BIAS);
    arch->router_bias = flag(in, SP_SET_ROUTER_BIAS);
    arch->shared_experts = whole(in, SP_SET_SHARED_EXPERTS);
    arch->shared_expert_hidden = whole_or(in, SP_SET_SHARED_EXPERT_HIDDEN, arch->expert_hidden);
    arch->shared_expert_gate = arch->shared_experts > 0 && flag(in, SP_SET_SHARED_EXPERT_GATE);
    return check_width("shared_experts x shared_expert_hidden", arch->shared_experts,
                       arch->shared_expert_hidden, err);
}

static sp_status read_mlps(const sp_inputs *in, sp_arch *arch, sp_error *err)
{
    arch->gated_mlp = !sp_inputs_has(in, SP_SET_GATED_MLP) || flag(in, SP_SET_GATED_MLP);
    arch->mlp_bias = flag(in, SP_SET_MLP_BIAS);
    arch->ffn_hidden = whole(in, SP_SET_FFN_HIDDEN);
    if (arch->experts == 0 && whole(in, SP_SET_SHARED_EXPERTS) > 0)
        return SP_REFUSE(err, "shared_experts: must be 0 in a model without experts, got %d",
                         whole(in, SP_SET_SHARED_EXPERTS));
    int n_moe_layers = 0;
    for (int layer = 0; layer < arch->layers; layer++)
        n_moe_layers += sp_layer_kind(arch, layer) == SP_MOE_LAYER;
    if (n_moe_layers < arch->layers)
        SP_TRY(require(in, SP_SET_FFN_HIDDEN, "a dense layer", &arch->ffn_hidden, err));
    if (n_moe_layers > 0)
        return read_experts(in, arch, err);
    arch->experts = arch->topk = 0;
    return SP_OK;
}

sp_status sp_arch_build(const sp_inputs *in, bool as_totals, sp_arch *arch, sp_error *err)
{
    *arch = (sp_arch){0};
    SP_TRY(read_shared_form(in, arch, err));
    if (as_totals)
        return SP_OK;
    SP_TRY(read_attention(in, arch, err));
    SP_TRY(require(in, SP_SET_VOCAB, "an architecture", &arch->vocab, err));
    arch->tied_embeddings = flag(in, SP_SET_TIED_EMBEDDINGS);
    arch->mtp_layers = whole(in, SP_SET_MTP_LAYERS);
    read_window(in, arch);
    SP_TRY(read_layer_order(in, arch, err));
    return read_mlps(in, arch, err);
}

static void drop_if_turned_off(sp_inputs *in, sp_setting_id owner, const sp_setting_id *ids, size_t count)
{
    if (whole(in, owner) > 0)
        return;
    for (size_t i = 0; i < count; i++) {
        if (whole(in, ids[i]) > 0 && in->values[ids[i]].origin < in->values[owner].origin)
            sp_inputs_unset(in, ids[i]);
    }
}

static void warn_of_unused(const sp_inputs *in, sp_setting_id id, const char *reason, sp_notes *notes)
{
    if (sp_inputs_stated(in, id) && whole(in, id) > 0)
        sp_note(notes, SP_WARNING, "%s has no effect %s", sp_settings[id].name, reason);
}

/* Activations grow in proportion to the length, as they do with flash attention. An activation that overrides
 * the one beside activation_seq_len is already meant for seq_len. */
static sp_status scale_activation(sp_inputs *in, sp_notes *notes, sp_error *err)
{
    const sp_value activation = in->values[SP_SET_LAYER_ACTIVATION_GIB];
    const int from = whole(in, SP_SET_ACTIVATION_SEQ_LEN);
    const int to = whole_or(in, SP_SET_SEQ_LEN, from);
    const bool overridden = activation.origin > in->values[SP_SET_ACTIVATION_SEQ_LEN].origin;
    sp_inputs_unset(in, SP_SET_ACTIVATION_SEQ_LEN);
    if (from == 0 || from == to || overridden || activation.origin == SP_UNSET)
        return SP_OK;
    const double scaled_gib = activation.number * to / from;
    sp_note(notes, SP_ASSUMPTION, "layer_activation_gib was scaled from %g for seq_len %d to %g for %d",
            activation.number, from, scaled_gib, to);
    return sp_inputs_set_number(in, SP_SET_LAYER_ACTIVATION_GIB, scaled_gib, activation.origin, err);
}

sp_status sp_arch_settle(sp_inputs *in, sp_notes *notes, sp_error *err)
{
    static const sp_setting_id expert_settings[] = {SP_SET_TOPK, SP_SET_SHARED_EXPERTS, SP_SET_EXPERT_HIDDEN};
    drop_if_turned_off(in, SP_SET_EXPERTS, expert_settings, SP_COUNT_OF(expert_settings));
    drop_if_turned_off(in, SP_SET_KV_LORA_RANK, latent_settings, SP_COUNT_OF(latent_settings));
    if (whole(in, SP_SET_EXPERTS) == 0)
        warn_of_unused(in, SP_SET_EXPERT_HIDDEN, "without experts", notes);
    else if (in->values[SP_SET_EXPERT_HIDDEN].origin == SP_FROM_PRESET &&
             whole(in, SP_SET_DENSE_LAYERS) == 0 && whole(in, SP_SET_MOE_LAYER_STEP) <= 1 &&
             !sp_inputs_has(in, SP_SET_DENSE_LAYER_IDS))
        warn_of_unused(in, SP_SET_FFN_HIDDEN, "without a dense layer; an expert's width is expert_hidden",
                       notes);
    if (whole(in, SP_SET_KV_LORA_RANK) > 0) {
        const char *reason =
            "with latent attention, whose heads are set by qk_nope_dim, qk_rope_dim and v_head_dim";
        warn_of_unused(in, SP_SET_HEAD_DIM, reason, notes);
        if (whole(in, SP_SET_KV_HEADS) != whole(in, SP_SET_HEADS))
            warn_of_unused(in, SP_SET_KV_HEADS, "with latent attention, where every head has its own keys",
                           notes);
    }
    return scale_activation(in, notes, err);
}

sp_unit sp_layer_kind(const sp_arch *arch, int layer)
{
    if (layer >= arch->layers)
        layer = arch->layers - 1;
    const bool off_step = arch->moe_layer_step > 1 && (layer + 1) % arch->moe_layer_step != 0;
    const bool listed = arch->dense_layer_bits[layer / 8] >> layer % 8 & 1;
    const bool dense = arch->experts == 0 || layer < arch->dense_layers || off_step || listed;
    return dense ? SP_DENSE_LAYER : SP_MOE_LAYER;
}
