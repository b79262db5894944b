/* The sections of plan_view.c, and what they share. */
#ifndef SP_ENGINE_VIEW_PLAN_SECTIONS_H
#define SP_ENGINE_VIEW_PLAN_SECTIONS_H

#include "engine/view/phrases.h"
#include "engine/view/table.h"

typedef struct {
    sp_sink *sink;
    const sp_style *style;
    sp_lang lang;
    const sp_job *job;
    const sp_estimate *estimate;
    const double *values; /* the estimate's */
} sp_plan_page;

/* Writes a heading, and begins its table. `remark` may be NULL. */
void sp_section_begin(const sp_plan_page *page, sp_label_id heading, const char *remark, sp_table *table,
                      const char *layout);

static inline bool sp_has_tier(const sp_cluster *cluster, sp_tier tier)
{
    return tier != SP_TIER_SUPERNODE || cluster->supernode_size > cluster->node_size;
}

void sp_view_card_memory(const sp_plan_page *page);
void sp_view_model_memory(const sp_plan_page *page);
void sp_view_collectives(const sp_plan_page *page);
void sp_view_step(const sp_plan_page *page);
void sp_view_traffic(const sp_plan_page *page);
void sp_view_stages(const sp_plan_page *page);

#endif
