/* What depends on a terminal: its style, and the progress bar. */
#ifndef SP_ENGINE_CLI_TERMINAL_H
#define SP_ENGINE_CLI_TERMINAL_H

#include "engine/cli/call.h"
#include "search/sweep.h"

/* Honours NO_COLOR and TERM=dumb, and draws with Unicode only in a UTF-8 locale. */
sp_style sp_style_of(int fd);

typedef struct {
    sp_call *call;
    const char *activity;
    double started_s, drawn_s; /* drawn_s is 0 until the bar shows */
} sp_progress;

/* A control that draws a bar on the log, if that is a terminal and the work lasts. Both are borrowed. */
sp_sweep_control sp_progress_begin(sp_progress *progress, sp_call *call, const char *activity);

/* Erases the bar. */
void sp_progress_end(sp_progress *progress);

#endif
