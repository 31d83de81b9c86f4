#include "cli/progress.h"

#include "base/clock.h"
#include "base/str.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const double QUIET_SECONDS = 0.5; /* Work that ends sooner shows nothing. */
static const double REDRAW_SECONDS = 0.1;

static void clear(cli_progress *progress) {
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}

static void report(void *self, const char *activity, uint64_t done, uint64_t total) {
    cli_progress *progress = self;
    if (done >= total) {
        clear(progress);
        return;
    }
    double now = md_clock_seconds();
    if (now < progress->next_seconds)
        return;
    progress->next_seconds = now + REDRAW_SECONDS;
    progress->is_shown = true;
    fprintf(stderr, "\r%s: %d%%\033[K", activity, (int)(100 * (double)done / (double)total));
}

void cli_progress_start(cli_progress *progress, md_arena *arena) {
    *progress = (cli_progress){{report, progress}, md_clock_seconds() + QUIET_SECONDS};
    /* A job that a shell runs in the background would draw over the prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (isatty(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp()) &&
        !md_str_is(md_str_of(getenv("TERM")), "dumb"))
        arena->progress = &progress->listener;
}

void cli_progress_clear(const md_arena *arena) {
    if (arena->progress)
        clear(arena->progress->self);
}
