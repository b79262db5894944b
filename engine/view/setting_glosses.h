/* A setting's name is its English label. Other languages put a gloss beside the name. */
#ifndef SP_ENGINE_VIEW_SETTING_GLOSSES_H
#define SP_ENGINE_VIEW_SETTING_GLOSSES_H

#include "engine/view/style.h"
#include "model/schema/settings.h"

/* A static text; "" in English, and for a setting that has none. */
const char *sp_setting_gloss(sp_lang lang, sp_setting_id id);

#endif
