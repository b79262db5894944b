/* Lists of what is built in. */
#ifndef SP_ENGINE_VIEW_CATALOGUE_H
#define SP_ENGINE_VIEW_CATALOGUE_H

#include "engine/view/table.h"
#include "engine/view/text.h"
#include "model/presets/presets.h"
#include "model/schema/settings.h"

sp_status sp_view_models(sp_sink *sink, const sp_style *style, sp_error *err);
sp_status sp_view_clusters(sp_sink *sink, const sp_style *style, sp_error *err);

/* Every figure of one preset, with its source and whether it is assumed. */
sp_status sp_view_preset(sp_sink *sink, const sp_style *style, const sp_preset *preset, sp_error *err);

void sp_view_frameworks(sp_sink *sink, const sp_style *style);
void sp_view_settings(sp_sink *sink, const sp_style *style);
void sp_view_columns(sp_sink *sink, const sp_style *style);

/* A setting's help, with its values and its default. */
void sp_describe_setting(const sp_setting *setting, char text[SP_CELL_SIZE]);

#endif
