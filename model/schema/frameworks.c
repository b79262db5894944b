/* docs/frameworks.md gives the upstream source of each option and rule. */
#include "model/schema/frameworks.h"

#include <assert.h>

enum {
    TITAN_FEATURES = SP_HAS_TP | SP_HAS_PP | SP_HAS_INTERLEAVING | SP_HAS_RING | SP_HAS_SELECTIVE |
                     SP_HAS_NO_RESHARD | SP_HAS_FP8 | SP_HAS_COMPILE | SP_HAS_ASYNC_TP | SP_HAS_BF16_WEIGHTS,
    TITAN_RULES = SP_RULE_ONE_SHARD_GROUP | SP_RULE_BALANCED_RING | SP_RULE_EVEN_EXPERT_SHARDS |
                  SP_RULE_FULL_PIPELINE | SP_RULE_UNTIED_PIPELINE | SP_RULE_CP_WITHOUT_WINDOWS |
                  SP_RULE_DDP_ALONE | SP_RULE_ALWAYS_HALVES,
    MINDSPEED_FEATURES = SP_HAS_RING | SP_HAS_ULYSSES | SP_HAS_PARTIAL_RECOMPUTE | SP_HAS_NO_RESHARD |
                         SP_HAS_CHUNKED_LOSS | SP_HAS_MC2 | SP_HAS_FP8 | SP_HAS_MUON,
};

const sp_framework sp_frameworks[SP_N_FRAMEWORKS] = {
    [SP_FRAMEWORK_SHEET] =
        {
            .name = "sheet",
            .version = "",
            .help = "The formula sheet's rule: cp ranks hold copies, and the smaller shard group divides the "
                    "larger.",
            .features = SP_HAS_EVERYTHING & ~SP_BEYOND_THE_SHEET,
            .rules = SP_RULE_SHEET,
        },
    [SP_FRAMEWORK_GENERIC] =
        {
            .name = "generic",
            .version = "",
            .help = "PyTorch FSDP2 with every option.",
            .features = SP_HAS_EVERYTHING,
        },
    [SP_FRAMEWORK_TORCHTITAN] =
        {
            .name = "torchtitan",
            .version = "0.2.2",
            .help = "Dense weights and experts are sharded over the same cards.",
            .features = TITAN_FEATURES | SP_HAS_DEEPEP,
            .rules = TITAN_RULES,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}},
        },
    [SP_FRAMEWORK_TORCHTITAN_NPU] =
        {
            .name = "torchtitan-npu",
            .version = "0.2.2.post1",
            .help = "torchtitan on Ascend, with an optimizer swap.",
            .features = TITAN_FEATURES | SP_HAS_ULYSSES | SP_HAS_SWAP_OPTIMIZER | SP_HAS_MUON,
            .rules = TITAN_RULES | SP_RULE_ULYSSES_ONLY_MLA,
            .needs_ascend = true,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}, {SP_SET_VENDOR_KERNELS, "true"}},
        },
    [SP_FRAMEWORK_MINDSPEED_LLM] =
        {
            .name = "mindspeed-llm",
            .version = "c77308a14b",
            .help = "Its FSDP2 backend: dense weights are sharded over all cards.",
            .features = MINDSPEED_FEATURES,
            .rules = SP_RULE_FSDP_SPANS_WORLD | SP_RULE_EVEN_EXPERT_SHARDS | SP_RULE_EFSDP_NEEDS_EP,
            .needs_ascend = true,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}, {SP_SET_CP_STYLE, "ulysses"}},
        },
    [SP_FRAMEWORK_MINDSPEED_MM] =
        {
            .name = "mindspeed-mm",
            .version = "57069cd55a",
            .help = "Its FSDP2 backend: fsdp and efsdp are independent, and both swaps exist.",
            .features = MINDSPEED_FEATURES | SP_HAS_SWAP_OPTIMIZER | SP_HAS_SWAP_ACTIVATION,
            .rules = SP_RULE_EVEN_EXPERT_SHARDS | SP_RULE_SWAP_ONLY_ADAMW | SP_RULE_EFSDP_NEEDS_EP,
            .needs_ascend = true,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}},
        },
    [SP_FRAMEWORK_VEOMNI] =
        {
            .name = "veomni",
            .version = "d9774494f5",
            .help = "FSDP2 with Ulysses; experts are sharded over the dense shard group.",
            .features = SP_HAS_ULYSSES | SP_HAS_NO_RESHARD | SP_HAS_SWAP_ACTIVATION | SP_HAS_CHUNKED_LOSS |
                        SP_HAS_COMPILE | SP_HAS_MUON,
            .rules = SP_RULE_ONE_SHARD_GROUP | SP_RULE_EVEN_EXPERT_SHARDS | SP_RULE_EXPERTS_ALWAYS_CUT |
                     SP_RULE_LONG_LOSS_CHUNKS,
            .defaults = {{SP_SET_EXPLICIT_PREFETCH, "true"}, {SP_SET_CP_STYLE, "ulysses"}},
        },
    [SP_FRAMEWORK_MEGATRON] =
        {
            .name = "megatron",
            .version = "d98e8a64dd",
            .help = "fsdp 1 is its distributed optimizer (ZeRO-1); more is Megatron-FSDP.",
            .features = SP_HAS_EVERYTHING &
                        ~(SP_HAS_CHUNKED_LOSS | SP_HAS_MC2 | SP_HAS_COMPILE | SP_HAS_BF16_WEIGHTS),
            .rules = SP_RULE_ONE_SHARD_GROUP | SP_RULE_ZERO1 | SP_RULE_BALANCED_RING |
                     SP_RULE_ULYSSES_KV_HEADS | SP_RULE_SWAP_ONLY_ADAMW | SP_RULE_SWAP_OR_RECOMPUTE,
            .selective = SP_SELECTIVE_MODULES,
            .defaults = {{SP_SET_FUSED_MLP, "true"},
                         {SP_SET_FUSED_LOSS, "true"},
                         {SP_SET_VENDOR_KERNELS, "true"}},
        },
};

const char *sp_feature_name(sp_feature feature)
{
    static const struct {
        sp_feature feature;
        const char *name;
    } names[] = {
        {SP_HAS_TP, "tp above 1"},
        {SP_HAS_PP, "pp above 1"},
        {SP_HAS_INTERLEAVING, "pp_chunks above 1"},
        {SP_HAS_RING, "cp_style ring"},
        {SP_HAS_ULYSSES, "cp_style ulysses"},
        {SP_HAS_SELECTIVE, "recompute selective"},
        {SP_HAS_PARTIAL_RECOMPUTE, "recompute_layers below all"},
        {SP_HAS_NO_RESHARD, "reshard false"},
        {SP_HAS_SWAP_OPTIMIZER, "swap_optimizer"},
        {SP_HAS_SWAP_ACTIVATION, "swap_activation"},
        {SP_HAS_CHUNKED_LOSS, "loss_chunks above 1"},
        {SP_HAS_DEEPEP, "dispatcher deepep"},
        {SP_HAS_MC2, "dispatcher mc2"},
        {SP_HAS_FP8, "precision fp8"},
        {SP_HAS_COMPILE, "compile"},
        {SP_HAS_ASYNC_TP, "async_tp"},
        {SP_HAS_MUON, "optimizer muon"},
        {SP_HAS_MTP, "mtp_layers"},
        {SP_HAS_BF16_WEIGHTS, "param_bytes below 4"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(names); i++)
        if (names[i].feature == feature)
            return names[i].name;
    assert(!"every feature has a name");
    return "";
}

sp_status sp_framework_require(const sp_framework *framework, unsigned needed, sp_error *err)
{
    const unsigned lacking = needed & ~framework->features;
    if (!lacking)
        return SP_OK;
    const sp_feature first = (sp_feature)(lacking & -lacking);
    char others[SP_NOTE_SIZE] = "";
    for (int i = SP_FRAMEWORK_GENERIC; i < SP_N_FRAMEWORKS; i++)
        if (sp_frameworks[i].features & first)
            sp_append(others, sizeof others, "%s%s", others[0] ? ", " : "", sp_frameworks[i].name);
    return SP_REFUSE(err, "%s: framework %s does not have it; these do: %s", sp_feature_name(first),
                     framework->name, others);
}
