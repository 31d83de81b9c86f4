/* One piece of work that goes on beside its caller's. */
#ifndef MD_BASE_BACKGROUND_H
#define MD_BASE_BACKGROUND_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct md_background md_background;

/* Calls `work` on a thread of its own, or at once where no thread can be had. The end of `arena`
 * asks it to stop, and waits for it. */
MD_MUST_USE md_status md_background_start(md_arena *arena,
                                          void (*work)(void *context, md_background *background),
                                          void *context, md_background **out_background);
/* For `work`: counts what it has done. False if it should stop. */
bool md_background_advance(md_background *background, uint64_t amount);
/* Waits for the end of the work, and meanwhile reports its progress towards `total`. */
void md_background_finish(md_background *background, const char *activity, uint64_t total);

#endif
