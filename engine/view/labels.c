#include "engine/view/labels.h"

#include <string.h>

/* Each table takes its own kind of row from labels.def. */
#define SKIP(...)

static const char *const labels[SP_N_LABELS][SP_N_LANGS] = {
#define SP_LABEL(id, ...) {__VA_ARGS__},
#define SP_COLUMN_LABEL SKIP
#define SP_WORD_LABEL SKIP
#include "engine/view/labels.def"
#undef SP_LABEL
#undef SP_COLUMN_LABEL
};

static const char *const column_labels[SP_N_COLUMNS][SP_N_LANGS] = {
#define SP_LABEL SKIP
#define SP_COLUMN_LABEL(id, ...) [SP_COL_##id] = {__VA_ARGS__},
#include "engine/view/labels.def"
#undef SP_COLUMN_LABEL
#undef SP_WORD_LABEL
};

static const char *const words[][SP_N_LANGS] = {
#define SP_COLUMN_LABEL SKIP
#define SP_WORD_LABEL(...) {__VA_ARGS__},
#include "engine/view/labels.def"
};

const char *sp_label(sp_lang lang, sp_label_id id)
{
    return labels[id][lang];
}

const char *sp_column_label(sp_lang lang, sp_column_id column)
{
    return column_labels[column][lang] ? column_labels[column][lang] : sp_columns[column].name;
}

const char *sp_word_label(sp_lang lang, const char *word)
{
    for (size_t i = 0; i < SP_COUNT_OF(words); i++)
        if (strcmp(words[i][SP_ENGLISH], word) == 0)
            return words[i][lang];
    return word;
}
