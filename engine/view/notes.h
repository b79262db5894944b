/* Warnings and assumptions, as lines for standard error. */
#ifndef SP_ENGINE_VIEW_NOTES_H
#define SP_ENGINE_VIEW_NOTES_H

#include "engine/view/text.h"

/* The notes of one kind, a line each, starting with "note:" or "warning:". Only a terminal's lines are
 * wrapped, so that a log can be searched. */
void sp_view_notes(sp_sink *sink, const sp_style *style, const sp_notes *notes, sp_note_kind kind);

#endif
