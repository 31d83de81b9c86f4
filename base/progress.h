/* How long work says where it has got to. */
#ifndef MD_BASE_PROGRESS_H
#define MD_BASE_PROGRESS_H

#include "base/arena.h"

/* `report` is called often, and only on the thread that started the work, so it must be quick.
 * An activity is over when `done` reaches `total`; one that fails or is cut short never says so. */
typedef struct md_progress {
    void (*report)(void *self, const char *activity, uint64_t done, uint64_t total);
    void *self;
} md_progress;

/* Tells the listener of the job that owns `arena`, if there is one. */
static inline void md_progress_report(const md_arena *arena, const char *activity, uint64_t done,
                                      uint64_t total) {
    if (arena->progress)
        arena->progress->report(arena->progress->self, activity, done, total);
}

#endif
