/* docs/frameworks.md gives the upstream source of each option and rule. */
#include "model/schema/frameworks.h"

#include "model/schema/choices.h"

const sp_feature_row sp_feature_rows[SP_N_FEATURES] = {
#define SP_AXIS_FEATURE(id, axis, least, most, name) {name, SP_SET_##axis, least, most, false},
#define SP_JOB_FEATURE(id, setting, least, most, name) {name, SP_SET_##setting, least, most, true},
#include "model/schema/features.def"
};

#define PIPELINE (SP_HAS(PP) | SP_HAS(INTERLEAVING) | SP_HAS(ANY_LAYOUT))
#define TITAN_FEATURES                                                                                       \
    (PIPELINE | SP_HAS(TP) | SP_HAS(GATHERED_CP) | SP_HAS(SELECTIVE) | SP_HAS(NO_RESHARD) | SP_HAS(MXFP8) |  \
     SP_HAS(COMPILE) | SP_HAS(ASYNC_TP) | SP_HAS(BF16_WEIGHTS) | SP_HAS(ZERO_BUBBLE) | SP_HAS(ZBV) |         \
     SP_HAS(DUALPIPEV))
#define TITAN_022_FEATURES (TITAN_FEATURES | SP_HAS(RING) | SP_HAS(BATCH_OVERLAP) | SP_HAS(PARTIAL_RECOMPUTE))
#define MINDSPEED_FEATURES                                                                                   \
    (SP_HAS(RING) | SP_HAS(ULYSSES) | SP_HAS(PARTIAL_RECOMPUTE) | SP_HAS(NO_RESHARD) |                       \
     SP_HAS(CHUNKED_LOSS) | SP_HAS(MC2) | SP_HAS(MXFP8) | SP_HAS(MUON))
#define MEGATRON_FEATURES                                                                                    \
    (PIPELINE | SP_HAS(TP) | SP_HAS(PLAIN_TP) | SP_HAS(ASYNC_TP) | SP_HAS(ETP) | SP_HAS(RING) |              \
     SP_HAS(ULYSSES) | SP_HAS(GATHERED_CP) | SP_HAS(HYBRID_CP) | SP_HAS(SELECTIVE) |                         \
     SP_HAS(PARTIAL_RECOMPUTE) | SP_HAS(RECOMPUTE_MODULES) | SP_HAS(OFFLOAD_MODULES) |                       \
     SP_HAS(SWAP_OPTIMIZER) | SP_HAS(GATHERED_EP) | SP_HAS(LAYER_OVERLAP) | SP_HAS(BATCH_OVERLAP) |          \
     SP_HAS(FP8) | SP_HAS(MXFP8) | SP_HAS(FP8_PARAMS) | SP_HAS(MUON) | SP_HAS(MTP))

#define EACH_MODULE                                                                                          \
    {                                                                                                        \
        SP_MODULE_NORM, SP_MODULE_QKV, SP_MODULE_MLA_UP, SP_MODULE_ATTENTION, SP_MODULE_ATTENTION_OUT,       \
            SP_MODULE_MLP, SP_MODULE_ACTIVATION, SP_MODULE_DISPATCH, SP_MODULE_EXPERTS, SP_MODULE_SHARED     \
    }

enum {
    TITAN_RULES =
        SP_RULE_ONE_SHARD_GROUP | SP_RULE_BALANCED_RING | SP_RULE_EVEN_EXPERT_SHARDS | SP_RULE_FULL_PIPELINE,
    TITAN_022_RULES = TITAN_RULES | SP_RULE_DDP_ALONE | SP_RULE_ALWAYS_HALVES,
    MEGATRON_TRAITS = SP_REGATHERS_INPUTS | SP_WEIGHS_IN_ACTIVATION | SP_MAIN_GRADS | SP_FLAT_BUFFERS |
                      SP_MASTER_WEIGHTS | SP_FREES_STAGE_OUTPUTS | SP_FP32_LOGITS | SP_SAVES_NARROW,
    MOE_MODULES = SP_MODULE_DISPATCH | SP_MODULE_EXPERTS | SP_MODULE_SHARED
};

const sp_framework sp_frameworks[SP_N_FRAMEWORKS] = {
    [SP_FRAMEWORK_SHEET] =
        {
            .name = "sheet",
            .version = "",
            .help = "The formula sheet's rule: cp ranks hold copies, and the smaller shard group divides the "
                    "larger.",
            .features = SP_EVERY_FEATURE & ~SP_BEYOND_THE_SHEET,
            .rules = SP_RULE_CP_COPIES | SP_RULE_WARNS,
        },
    [SP_FRAMEWORK_GENERIC] =
        {
            .name = "generic",
            .version = "",
            .help = "PyTorch FSDP2 with every option.",
            .features = SP_EVERY_FEATURE & ~SP_HAS(REUSE_FP32_PARAMS),
            .recomputable = EACH_MODULE,
            .offloadable = EACH_MODULE,
        },
    [SP_FRAMEWORK_TORCHTITAN] =
        {
            .name = "torchtitan",
            .version = "0.2.2",
            .help = "Dense weights and experts are sharded over the same cards.",
            .features = TITAN_022_FEATURES | SP_HAS(FP8) | SP_HAS(DEEPEP) | SP_HAS(ETP),
            .rules = TITAN_022_RULES,
            .needs_gpu = true,
            .compiles_async_tp = true,
            .traits = SP_RECEIVE_BUFFERS | SP_RETAINS_GRAPH,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}},
        },
    [SP_FRAMEWORK_TORCHTITAN_NPU] =
        {
            .name = "torchtitan-npu",
            .version = "0.2.2.post1",
            .help = "torchtitan on Ascend, with an optimizer swap.",
            .features = TITAN_022_FEATURES | SP_HAS(HIF8) | SP_HAS(ULYSSES) | SP_HAS(SWAP_OPTIMIZER) |
                        SP_HAS(MUON) | SP_HAS(MTP),
            .rules = TITAN_022_RULES,
            .traits = SP_RECEIVE_BUFFERS | SP_RETAINS_GRAPH | SP_FP32_HYPER | SP_REPEATS_SPARSE,
            .cuts_in_order = true,
            .compiles_async_tp = true,
            .needs_ascend = true,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}, {SP_SET_VENDOR_KERNELS, "true"}},
        },
    [SP_FRAMEWORK_MINDSPEED_LLM] =
        {
            .name = "mindspeed-llm",
            .version = "c77308a14b",
            .help = "Its FSDP2 backend: dense weights are sharded over all cards.",
            .features = MINDSPEED_FEATURES | SP_HAS(GATHERED_CP),
            .rules = SP_RULE_FSDP_SPANS_WORLD | SP_RULE_EVEN_EXPERT_SHARDS | SP_RULE_EFSDP_NEEDS_EP,
            .traits = SP_UNSHARDED_HYPER | SP_SCANS_BY_HEADS | SP_COPIES_SCAN_KEYS,
            .key_gathering = SP_GATHERS_INPUTS,
            .cuts_in_order = true,
            .needs_ascend = true,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"},
                         {SP_SET_CP_STYLE, "ulysses"},
                         {SP_SET_VENDOR_KERNELS, "true"}},
        },
    [SP_FRAMEWORK_MINDSPEED_MM] =
        {
            .name = "mindspeed-mm",
            .version = "57069cd55a",
            .help = "Its FSDP2 backend: fsdp and efsdp are independent, and both swaps exist.",
            .features =
                MINDSPEED_FEATURES | SP_HAS(GATHERED_EP) | SP_HAS(SWAP_OPTIMIZER) | SP_HAS(SWAP_ACTIVATION),
            .rules = SP_RULE_EVEN_EXPERT_SHARDS | SP_RULE_EFSDP_NEEDS_EP,
            .needs_ascend = true,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}},
        },
    [SP_FRAMEWORK_VEOMNI] =
        {
            .name = "veomni",
            .version = "d9774494f5",
            .help = "FSDP2 with Ulysses; experts are sharded over the dense shard group.",
            .features = SP_HAS(ULYSSES) | SP_HAS(NO_RESHARD) | SP_HAS(SWAP_ACTIVATION) |
                        SP_HAS(CHUNKED_LOSS) | SP_HAS(COMPILE) | SP_HAS(MUON),
            .rules = SP_RULE_ONE_SHARD_GROUP | SP_RULE_EVEN_EXPERT_SHARDS | SP_RULE_EXPERTS_ALWAYS_CUT,
            .traits = SP_BLOCKING_SWAP,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"},
                         {SP_SET_CP_STYLE, "ulysses"},
                         {SP_SET_VENDOR_KERNELS, "true"}},
        },
    [SP_FRAMEWORK_MEGATRON] =
        {
            .name = "megatron",
            .version = "d98e8a64dd",
            .help = "fsdp 1 is its distributed optimizer (ZeRO-1); more is Megatron-FSDP.",
            .features = MEGATRON_FEATURES | SP_HAS(NO_RESHARD) | SP_HAS(SWAP_ACTIVATION) | SP_HAS(DEEPEP) |
                        SP_HAS(HYBRIDEP) | SP_HAS(NVFP4) | SP_HAS(PARTIAL_GRAPHS) | SP_HAS(FULL_GRAPHS),
            .patchable = SP_HAS(TE_LOSS) | SP_HAS(FP8_ACTIVATION_INPUTS) | SP_HAS(DUALPIPE) |
                         SP_HAS(FP8_DISPATCH) | SP_HAS(ROUTE_NODES),
            .rules = SP_RULE_ONE_SHARD_GROUP | SP_RULE_ZERO1 | SP_RULE_BALANCED_RING |
                     SP_RULE_ULYSSES_KV_HEADS | SP_RULE_SPLITS_KEY_HEADS,
            .traits = MEGATRON_TRAITS | SP_UPDATES_ON_HOST | SP_NORM_IN_PRODUCT | SP_ONLY_EXPERT_ACTIVATION |
                      SP_SCANS_BY_HEADS | SP_COPIES_SCAN_KEYS | SP_NORM_AFTER_SCAN,
            .recomputable = {SP_MODULE_NORM, SP_MODULE_MLA_UP, SP_MODULE_ATTENTION, SP_MODULE_MLP,
                             SP_MODULE_ACTIVATION, SP_MODULE_SHARED, MOE_MODULES},
            .offloadable = {SP_MODULE_NORM, SP_MODULE_QKV, SP_MODULE_ATTENTION,
                            SP_MODULE_ATTENTION | SP_MODULE_ATTENTION_OUT, SP_MIXER_MODULES,
                            SP_MODULE_ACTIVATION, SP_MODULE_DISPATCH, SP_ALL_MODULES},
            .selective = SP_MODULE_NORM | SP_MODULE_ACTIVATION,
            .defaults = {{SP_SET_FUSED_MLP, "true"},
                         {SP_SET_FUSED_LOSS, "true"},
                         {SP_SET_VENDOR_KERNELS, "true"}},
        },
    [SP_FRAMEWORK_MINDSPEED] =
        {
            .name = "mindspeed",
            .version = "c77308a14b",
            .help = "MindSpeed-LLM's Megatron backend, with the distributed optimizer: fsdp is 1.",
            .features = MEGATRON_FEATURES | SP_HAS(DUALPIPEV) | SP_HAS(HIF8) | SP_HAS(REUSE_FP32_PARAMS) |
                        SP_HAS(NO_RESHARD) | SP_HAS(SWAP_ACTIVATION) | SP_HAS(CHUNKED_LOSS),
            .rules = SP_RULE_ONE_SHARD_GROUP | SP_RULE_ZERO1 | SP_RULE_ONLY_ZERO1 | SP_RULE_BALANCED_RING,
            .traits = MEGATRON_TRAITS | SP_OFFLOADS_OUTPUT | SP_SCANS_BY_HEADS | SP_COPIES_SCAN_KEYS,
            .selective = SP_MODULE_ATTENTION,
            .key_gathering = SP_GATHERS_ALL_KEYS,
            .recomputable = {SP_MODULE_NORM, SP_MODULE_MLA_UP, SP_MODULE_ATTENTION, SP_MODULE_ACTIVATION,
                             SP_MODULE_ACTIVATION | SP_MODULE_DISPATCH, SP_MODULE_MLP,
                             SP_MODULE_DISPATCH | SP_MODULE_EXPERTS, MOE_MODULES},
            .offloadable = {SP_MODULE_ATTENTION, SP_MIXER_MODULES, SP_MIXER_MODULES | SP_MODULE_NORM},
            .needs_ascend = true,
            .defaults = {{SP_SET_FUSED_MLP, "true"}, {SP_SET_VENDOR_KERNELS, "true"}},
        },
    [SP_FRAMEWORK_TORCHTITAN_MAIN] =
        {
            .name = "torchtitan-main",
            .version = "b5bcd76c66",
            .help = "torchtitan's main branch, with a chunked loss, HybridEP, NVFP4 and graphs.",
            .features = TITAN_FEATURES | SP_HAS(FP8) | SP_HAS(NVFP4) | SP_HAS(DEEPEP) | SP_HAS(HYBRIDEP) |
                        SP_HAS(ETP) | SP_HAS(PLAIN_TP) | SP_HAS(CHUNKED_LOSS) | SP_HAS(FULL_GRAPHS) |
                        SP_HAS(MTP),
            .rules = TITAN_RULES,
            .traits = SP_RECEIVE_BUFFERS | SP_RETAINS_GRAPH | SP_COPIES_SCAN_KEYS,
            .needs_gpu = true,
            .compiles_async_tp = true,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}, {SP_SET_CP_STYLE, "allgather"}},
        },
};

bool sp_can_name(const uint16_t sets[SP_MAX_MODULE_SETS], unsigned modules)
{
    unsigned named = 0;
    for (int i = 0; i < SP_MAX_MODULE_SETS && sets[i]; i++)
        named |= sets[i] & ~modules ? 0 : sets[i];
    return named == modules;
}

sp_status sp_framework_require(const sp_framework *framework, sp_features needed, sp_error *err)
{
    const sp_features lacking = needed & ~framework->features;
    if (!lacking)
        return SP_OK;
    const sp_features first = lacking & -lacking;
    char others[SP_NOTE_SIZE] = "";
    for (int i = SP_FRAMEWORK_GENERIC; i < SP_N_FRAMEWORKS; i++)
        if (sp_frameworks[i].features & first)
            sp_append(others, sizeof others, "%s%s", others[0] ? ", " : "", sp_frameworks[i].name);
    return SP_REFUSE(err, "%s: framework %s does not have it; these do: %s", sp_feature_name(first),
                     framework->name, others);
}
