/* One line on a terminal that says how far long work has got. */
#ifndef MD_CLI_PROGRESS_H
#define MD_CLI_PROGRESS_H

#include "base/progress.h"

#include <stdbool.h>

typedef struct cli_progress {
    md_progress listener;
    double next_seconds; /* When the line may next be drawn. */
    bool is_shown;
} cli_progress;

/* Listens to the work done in `arena`, if standard error is a terminal. */
void cli_progress_start(cli_progress *progress, md_arena *arena);
/* Takes the line away, so that something else can be printed. */
void cli_progress_clear(const md_arena *arena);

#endif
