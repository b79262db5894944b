/* The table of trainers: each one's mesh rule, options and defaults. */
#ifndef SP_MODEL_SCHEMA_FRAMEWORKS_H
#define SP_MODEL_SCHEMA_FRAMEWORKS_H

#include "model/schema/settings.h"

#include <stdbool.h>

/* In the order of the setting's words. Those from SP_FIRST_TRAINER on are real programs. */
typedef enum {
    SP_FRAMEWORK_SHEET,
    SP_FRAMEWORK_GENERIC,
    SP_FRAMEWORK_TORCHTITAN,
    SP_FRAMEWORK_TORCHTITAN_NPU,
    SP_FRAMEWORK_MINDSPEED_LLM,
    SP_FRAMEWORK_MINDSPEED_MM,
    SP_FRAMEWORK_VEOMNI,
    SP_FRAMEWORK_MEGATRON,
    SP_N_FRAMEWORKS,
    SP_FIRST_TRAINER = SP_FRAMEWORK_TORCHTITAN
} sp_framework_id;

/* What a trainer may lack. */
typedef enum {
    SP_HAS_TP = 1 << 0,
    SP_HAS_PP = 1 << 1,
    SP_HAS_INTERLEAVING = 1 << 2,
    SP_HAS_RING = 1 << 3,
    SP_HAS_ULYSSES = 1 << 4,
    SP_HAS_SELECTIVE = 1 << 5,
    SP_HAS_PARTIAL_RECOMPUTE = 1 << 6,
    SP_HAS_NO_RESHARD = 1 << 7,
    SP_HAS_SWAP_OPTIMIZER = 1 << 8,
    SP_HAS_SWAP_ACTIVATION = 1 << 9,
    SP_HAS_CHUNKED_LOSS = 1 << 10,
    SP_HAS_DEEPEP = 1 << 11,
    SP_HAS_MC2 = 1 << 12,
    SP_HAS_FP8 = 1 << 13,
    SP_HAS_COMPILE = 1 << 14,
    SP_HAS_ASYNC_TP = 1 << 15,
    SP_HAS_MUON = 1 << 16,
    SP_HAS_MTP = 1 << 17,
    SP_HAS_BF16_WEIGHTS = 1 << 18,
    SP_HAS_EVERYTHING = (1 << 19) - 1,
    /* What the sheet's accounting has no formula for. */
    SP_BEYOND_THE_SHEET = SP_HAS_TP | SP_HAS_PP | SP_HAS_INTERLEAVING | SP_HAS_SELECTIVE | SP_HAS_NO_RESHARD |
                          SP_HAS_CHUNKED_LOSS
} sp_feature;

/* What a trainer asks of a mesh beyond the generic rule: cp divides fsdp, and fsdp x tp and ep x efsdp each
 * divide a stage's cards. */
typedef enum {
    SP_RULE_SHEET = 1 << 0,               /* the formula sheet's rule in place of the generic one */
    SP_RULE_ONE_SHARD_GROUP = 1 << 1,     /* ep x efsdp equals fsdp x tp */
    SP_RULE_FSDP_SPANS_WORLD = 1 << 2,    /* no dense replicas */
    SP_RULE_ZERO1 = 1 << 3,               /* fsdp 1 means a distributed optimizer, and efsdp is then 1 */
    SP_RULE_BALANCED_RING = 1 << 4,       /* with cp, a sequence is cut into 2 x cp x tp pieces */
    SP_RULE_EVEN_EXPERT_SHARDS = 1 << 5,  /* experts that are cut on dimension 1 must cut evenly */
    SP_RULE_FULL_PIPELINE = 1 << 6,       /* at least as many micro-batches as stages */
    SP_RULE_ULYSSES_KV_HEADS = 1 << 7,    /* Ulysses divides the key and value heads too */
    SP_RULE_EXPERTS_ALWAYS_CUT = 1 << 8,  /* with ep, experts are cut on dimension 1 however many there are */
    SP_RULE_UNTIED_PIPELINE = 1 << 9,     /* no pipeline with tied embeddings */
    SP_RULE_CP_WITHOUT_WINDOWS = 1 << 10, /* no cp with windowed attention or sinks */
    SP_RULE_ULYSSES_ONLY_MLA = 1 << 11,   /* only its MLA models have Ulysses */
    SP_RULE_SWAP_ONLY_ADAMW = 1 << 12,    /* Muon's state cannot be swapped */
    SP_RULE_SWAP_OR_RECOMPUTE = 1 << 13,  /* the input of a fully recomputed layer cannot be swapped */
    SP_RULE_DDP_ALONE = 1 << 14,          /* unsharded copies (fsdp 1, no ep) go with neither tp nor pp */
    SP_RULE_ALWAYS_HALVES = 1 << 15,      /* 2 x tp divides a sequence even without cp */
    SP_RULE_EFSDP_NEEDS_EP = 1 << 16,     /* with ep 1, experts are sharded with their layer */
    SP_RULE_LONG_LOSS_CHUNKS = 1 << 17    /* a piece of a chunked loss has at least 1,024 positions */
} sp_mesh_rule;

/* What `recompute: selective` repeats. */
typedef enum {
    SP_SELECTIVE_OPERATORS, /* all but attention, collectives and every other matrix product */
    SP_SELECTIVE_MODULES    /* norms and activation functions */
} sp_selective_style;

typedef struct {
    sp_setting_id id;
    const char *text;
} sp_framework_default;

enum { SP_MAX_FRAMEWORK_DEFAULTS = 12 };

typedef struct {
    const char *name, *version, *help;
    unsigned features, rules;
    bool needs_ascend;
    sp_selective_style selective;
    sp_framework_default defaults[SP_MAX_FRAMEWORK_DEFAULTS]; /* up to the first without a text */
} sp_framework;

extern const sp_framework sp_frameworks[SP_N_FRAMEWORKS];

/* The option as a user would ask for it: "tp above 1", "precision fp8". One bit only. */
const char *sp_feature_name(sp_feature feature);

/* Refuses the first of `needed` that the framework lacks, naming the trainers that have it. */
sp_status sp_framework_require(const sp_framework *framework, unsigned needed, sp_error *err);

#endif
