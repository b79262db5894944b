/* The table of trainers: each one's mesh rule, options and defaults. */
#ifndef SP_MODEL_SCHEMA_FRAMEWORKS_H
#define SP_MODEL_SCHEMA_FRAMEWORKS_H

#include "model/schema/settings.h"
#include "model/schema/traits.h"

#include <stdbool.h>
#include <stdint.h>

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
    SP_FRAMEWORK_MINDSPEED,
    SP_FRAMEWORK_TORCHTITAN_MAIN,
    SP_N_FRAMEWORKS,
    SP_FIRST_TRAINER = SP_FRAMEWORK_TORCHTITAN
} sp_framework_id;

typedef enum {
#define SP_AXIS_FEATURE(id, ...) SP_FEATURE_##id,
#define SP_JOB_FEATURE SP_AXIS_FEATURE
#include "model/schema/features.def"
#undef SP_AXIS_FEATURE
#undef SP_JOB_FEATURE
    SP_N_FEATURES
} sp_feature;

/* A set of them. */
typedef uint64_t sp_features;

#define SP_HAS(id) ((sp_features)1 << SP_FEATURE_##id)
#define SP_EVERY_FEATURE (((sp_features)1 << SP_N_FEATURES) - 1)

/* What the sheet's accounting has no formula for. */
#define SP_BEYOND_THE_SHEET                                                                                  \
    (SP_HAS(TP) | SP_HAS(PP) | SP_HAS(INTERLEAVING) | SP_HAS(SELECTIVE) | SP_HAS(NO_RESHARD) |               \
     SP_HAS(CHUNKED_LOSS) | SP_HAS(ZERO_BUBBLE) | SP_HAS(ZBV) | SP_HAS(DUALPIPEV) | SP_HAS(DUALPIPE) |       \
     SP_HAS(ANY_LAYOUT) | SP_HAS(ETP) | SP_HAS(PLAIN_TP) | SP_HAS(RECOMPUTE_MODULES) |                       \
     SP_HAS(OFFLOAD_MODULES) | SP_HAS(FP8_PARAMS) | SP_HAS(REUSE_FP32_PARAMS) | SP_HAS(PARTIAL_GRAPHS) |     \
     SP_HAS(FULL_GRAPHS) | SP_HAS(LAYER_OVERLAP) | SP_HAS(BATCH_OVERLAP))

typedef struct {
    const char *name; /* as a user would ask for it: "tp above 1", "precision fp8" */
    sp_setting_id setting;
    double least, most; /* the setting's values that need it */
    bool is_of_job;     /* else of a plan's axis */
} sp_feature_row;

extern const sp_feature_row sp_feature_rows[SP_N_FEATURES];

/* The first of a set that is not empty. */
static inline const char *sp_feature_name(sp_features features)
{
    return sp_feature_rows[__builtin_ctzll(features)].name;
}

/* What a trainer asks of a mesh beyond the generic rule: cp divides fsdp, and fsdp x tp and ep x efsdp each
 * divide a stage's cards. */
typedef enum {
    SP_RULE_CP_COPIES = 1 << 0,          /* cp ranks hold copies, and the shard groups need only nest */
    SP_RULE_ONE_SHARD_GROUP = 1 << 1,    /* ep x efsdp equals fsdp x tp */
    SP_RULE_FSDP_SPANS_WORLD = 1 << 2,   /* no dense replicas */
    SP_RULE_ZERO1 = 1 << 3,              /* fsdp 1 means a distributed optimizer, and efsdp is then 1 */
    SP_RULE_BALANCED_RING = 1 << 4,      /* with cp, a sequence is cut into 2 x cp x tp pieces */
    SP_RULE_EVEN_EXPERT_SHARDS = 1 << 5, /* experts that are cut on dimension 1 must cut evenly */
    SP_RULE_FULL_PIPELINE = 1 << 6,      /* at least as many micro-batches as stages */
    SP_RULE_ULYSSES_KV_HEADS = 1 << 7,   /* Ulysses divides the key and value heads too */
    SP_RULE_EXPERTS_ALWAYS_CUT = 1 << 8, /* with ep, experts are cut on dimension 1 however many there are */
    SP_RULE_DDP_ALONE = 1 << 9,          /* with tp or pp, fsdp 1 has neither copies nor mixed precision */
    SP_RULE_ALWAYS_HALVES = 1 << 10,     /* 2 x tp divides a sequence even without cp */
    SP_RULE_EFSDP_NEEDS_EP = 1 << 11,    /* with ep 1, experts are sharded with their layer */
    SP_RULE_ONLY_ZERO1 = 1 << 12,        /* fsdp is 1 */
    SP_RULE_WARNS = 1 << 13,             /* one plan that breaks a rule is estimated all the same */
    SP_RULE_SPLITS_KEY_HEADS = 1 << 14,  /* tp may be a multiple of kv_heads too */
} sp_mesh_rule;

/* What cp ranks gather for compressed attention. */
typedef enum {
    SP_GATHERS_COMPRESSED, /* the compressed keys; a window's inputs come from the rank before */
    SP_GATHERS_ALL_KEYS,   /* also the window's keys, and what overlapping compressors weigh */
    SP_GATHERS_INPUTS      /* the window's keys and the block's inputs, which every rank then compresses */
} sp_key_gathering;

typedef struct {
    sp_setting_id id;
    const char *text;
} sp_framework_default;

enum { SP_MAX_FRAMEWORK_DEFAULTS = 12, SP_MAX_MODULE_SETS = 11 };

typedef struct {
    const char *name, *version, *help;
    sp_features features;
    sp_features patchable; /* not upstream, but teams add them: a stated one is taken, with a warning */
    unsigned rules, traits;
    unsigned selective; /* the sp_module bits that `recompute: selective` repeats; 0 for SP_BY_OPERATOR */
    /* The sets of modules that its options can name, up to the first 0. A plan takes a union of them. */
    uint16_t recomputable[SP_MAX_MODULE_SETS], offloadable[SP_MAX_MODULE_SETS];
    sp_key_gathering key_gathering;
    bool cuts_in_order; /* where keys are narrow and gathered, a cp rank has one stretch of the sequence */
    bool needs_ascend, needs_gpu;
    bool compiles_async_tp; /* async_tp turns compile on, unless that is given */
    sp_framework_default defaults[SP_MAX_FRAMEWORK_DEFAULTS]; /* up to the first without a text */
} sp_framework;

extern const sp_framework sp_frameworks[SP_N_FRAMEWORKS];

/* Whether the modules are a union of the sets. */
bool sp_can_name(const uint16_t sets[SP_MAX_MODULE_SETS], unsigned modules);

/* Refuses the first of `needed` that the framework lacks, naming the trainers that have it. */
sp_status sp_framework_require(const sp_framework *framework, sp_features needed, sp_error *err);

#endif
