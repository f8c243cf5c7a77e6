/* Shows a run as it goes: notices always, and a progress bar on a terminal. */
#include "tuner/cli/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "tuner/cli/console.h"

enum { USUAL_COLUMNS = 80, TEXT_COLUMNS = 48, NARROWEST_BAR = 8, WIDEST_BAR = 30 };
static const double redraw_interval_s = 0.05;
static const double pace_known_after_s = 1;
#define ERASE_REST_OF_LINE "\033[K"

/* The last column stays empty, since some terminals wrap as soon as it is filled. */
static int usable_columns(void)
{
    struct winsize size = {0};
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (known ? size.ws_col : USUAL_COLUMNS) - 1;
}

/* Of the stage; INFINITY when unknown. A race has no steady pace: its last rivals take longest. */
static double time_left_s(const at_progress_bar *bar, const at_progress *progress, double now_s)
{
    const double elapsed_s = now_s - bar->first_at_s;
    const double limit_s = fmax(progress->deadline_s - now_s, 0);
    if (progress->stage == AT_STAGE_RACING || elapsed_s < pace_known_after_s ||
        progress->done <= bar->first.done) {
        return limit_s;
    }
    return fmin(limit_s, elapsed_s * (double)(progress->total - progress->done) /
                             (double)(progress->done - bar->first.done));
}

static void add_time_left(at_text *line, double left_s)
{
    if (left_s < 100) {
        at_text_format(line, "  %.0f s left", ceil(left_s));
    } else if (isfinite(left_s)) {
        at_text_format(line, "  %.0f min left", left_s / 60);
    }
}

/* ASCII only, so that bytes are columns. */
static char *describe(const at_progress_bar *bar, const at_progress *progress, int columns)
{
    static const char *const stages[] = {[AT_STAGE_CHECKING] = "checking",
                                         [AT_STAGE_RACING] = "racing",
                                         [AT_STAGE_COUNTING] = "counters"};
    if (progress->stage == AT_STAGE_WAITING) {
        return at_duplicate("waiting for the GPU");
    }
    at_text line = {0};
    if (bar->problem_count > 1) {
        at_text_format(&line, "size %zu/%zu  ", progress->problem + 1, bar->problem_count);
    }
    at_text_format(&line, "%-8s ", stages[progress->stage]);
    const int width = AT_MIN(columns - TEXT_COLUMNS - (int)line.length, WIDEST_BAR);
    if (width >= NARROWEST_BAR && progress->total > 0) {
        const double filled = width * (double)progress->done / (double)progress->total;
        at_text_add(&line, "[");
        for (int i = 1; i <= width; i++) {
            at_text_add(&line, i <= filled ? "#" : ".");
        }
        at_text_add(&line, "] ");
    }
    at_text_format(&line, "%zu/%zu", progress->done, progress->total);
    if (!isnan(progress->best_us)) {
        at_text_format(&line, "  best %.1f us", progress->best_us);
    }
    add_time_left(&line, time_left_s(bar, progress, at_now_s()));
    return at_text_take(&line);
}

static void draw(void *context, const at_progress *progress)
{
    at_progress_bar *bar = context;
    const double now_s = at_now_s();
    /* The first to be done waited for the GPU and the compilers to start, so the pace follows it.
     */
    if (progress->stage != bar->first.stage || progress->problem != bar->first.problem ||
        progress->done < bar->first.done || bar->first.done == 0) {
        bar->first = *progress;
        bar->first_at_s = now_s;
    }
    if (bar->visible && now_s - bar->drawn_at_s < redraw_interval_s) {
        return;
    }
    const int columns = usable_columns();
    char *line = describe(bar, progress, columns);
    char *frame = at_format("\r%.*s" ERASE_REST_OF_LINE, columns, line);
    (void)at_write_all(STDERR_FILENO, frame, strlen(frame));
    free(frame);
    free(line);
    bar->visible = true;
    bar->drawn_at_s = now_s;
}

static void notice(void *context, const char *message)
{
    at_progress_bar_clear(context);
    at_show_notice(message);
}

at_observer at_progress_bar_start(at_progress_bar *bar, size_t problem_count)
{
    *bar = (at_progress_bar){.problem_count = problem_count};
    return (at_observer){
        .context = bar, .progress = at_is_terminal(STDERR_FILENO) ? draw : NULL, .notice = notice};
}

void at_progress_bar_clear(at_progress_bar *bar)
{
    static const char blank[] = "\r" ERASE_REST_OF_LINE;
    if (bar->visible) {
        (void)at_write_all(STDERR_FILENO, blank, strlen(blank));
        bar->visible = false;
    }
}
