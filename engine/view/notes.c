#include "engine/view/notes.h"

#include <limits.h>
#include <string.h>

void sp_view_notes(sp_sink *sink, const sp_style *style, const sp_notes *notes, sp_note_kind kind)
{
    const char *prefix = kind == SP_WARNING ? "warning: " : "note: ";
    for (int i = 0; i < notes->count; i++) {
        if (notes->items[i].kind != kind)
            continue;
        sp_write_toned(sink, style, kind == SP_WARNING ? SP_RISKY : SP_FAINT, prefix);
        sp_write_wrapped(sink, notes->items[i].text, (int)strlen(prefix),
                         style->terminal ? sp_line_width(style) : INT_MAX);
        sp_write_char(sink, '\n');
    }
}
