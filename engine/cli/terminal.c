#include "engine/cli/terminal.h"

#include "engine/view/progress.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static const double first_draw_s = 0.3, redraw_s = 0.1;
enum { USUAL_WIDTH = 80 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool locale_is_utf8(void)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < SP_COUNT_OF(names); i++) {
        const char *locale = variable(names[i]);
        if (*locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

sp_style sp_style_of(int fd)
{
    if (!isatty(fd) || strcmp(variable("TERM"), "dumb") == 0)
        return (sp_style){0};
    struct winsize size;
    const bool has_size = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (sp_style){.terminal = true,
                      .colour = !*variable("NO_COLOR"),
                      .unicode = locale_is_utf8(),
                      .width = has_size ? size.ws_col : USUAL_WIDTH};
}

static double now_s(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A failed write stays in the sink, where main finds it. */
static void flush_log(sp_call *call)
{
    sp_error ignored;
    sp_sink_flush(&call->log, &ignored);
}

static bool draw_progress(void *context, double done_frac)
{
    sp_progress *progress = context;
    const double time_s = now_s(), elapsed_s = time_s - progress->started_s;
    if (elapsed_s < first_draw_s || time_s - progress->drawn_s < redraw_s)
        return true;
    progress->drawn_s = time_s;
    sp_view_progress(&progress->call->log, &progress->call->log_style, progress->activity, done_frac,
                     elapsed_s);
    flush_log(progress->call);
    return true;
}

sp_sweep_control sp_progress_begin(sp_progress *progress, sp_call *call, const char *activity)
{
    *progress = (sp_progress){.call = call, .activity = activity, .started_s = now_s()};
    const bool shows = call->log_style.terminal && !sp_call_switch(call, "quiet");
    return (sp_sweep_control){.progress = shows ? draw_progress : NULL, .context = progress};
}

void sp_progress_end(sp_progress *progress)
{
    if (progress->drawn_s == 0)
        return;
    sp_view_progress_erased(&progress->call->log);
    flush_log(progress->call);
}
