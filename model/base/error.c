#include "model/base/error.h"

#include <string.h>

void sp_error_set(sp_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sp_vformat(err->message, sizeof err->message, format, args);
    va_end(args);
}

void sp_error_prefix(sp_error *err, const char *format, ...)
{
    const sp_error inner = *err;
    va_list args;
    va_start(args, format);
    /* Half the room at most, so that a long path cannot push out the cause. */
    sp_vformat(err->message, sizeof err->message / 2, format, args);
    va_end(args);
    sp_append(err->message, sizeof err->message, ": %s", inner.message);
}

void sp_note(sp_notes *notes, sp_note_kind kind, const char *format, ...)
{
    if (!notes || notes->count == SP_MAX_NOTES)
        return;
    char *text = notes->items[notes->count].text;
    va_list args;
    va_start(args, format);
    sp_vformat(text, SP_NOTE_SIZE, format, args);
    va_end(args);
    for (int i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i].text, text) == 0)
            return;
    if (notes->count == SP_MAX_NOTES - 1) {
        sp_format(text, SP_NOTE_SIZE, "further notes were left out");
        kind = SP_WARNING;
    }
    notes->items[notes->count++].kind = kind;
}
