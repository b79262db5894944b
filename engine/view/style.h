/* How a text view is drawn. All zeros is plain English ASCII, as for a file or a pipe. */
#ifndef SP_ENGINE_VIEW_STYLE_H
#define SP_ENGINE_VIEW_STYLE_H

#include <stdbool.h>

typedef enum { SP_ENGLISH, SP_CHINESE, SP_N_LANGS } sp_lang;

typedef struct {
    sp_lang lang;
    bool terminal, colour, unicode;
    int width; /* of the terminal, in columns; 0 when there is none */
} sp_style;

#endif
