/* The table of labels (labels.def), in each language. All texts are static. */
#ifndef SP_ENGINE_VIEW_LABELS_H
#define SP_ENGINE_VIEW_LABELS_H

#include "engine/view/style.h"
#include "model/schema/columns.h"

typedef enum {
#define SP_LABEL(id, ...) SP_LABEL_##id,
#define SP_COLUMN_LABEL(...)
#define SP_WORD_LABEL(...)
#include "engine/view/labels.def"
#undef SP_LABEL
#undef SP_COLUMN_LABEL
#undef SP_WORD_LABEL
    SP_N_LABELS
} sp_label_id;

const char *sp_label(sp_lang lang, sp_label_id id);

/* The column's name if it has no label. */
const char *sp_column_label(sp_lang lang, sp_column_id column);

/* A text column's value or a unit in that language; the word itself if the table lacks it. */
const char *sp_word_label(sp_lang lang, const char *word);

#endif
