/* Threads that share out the items of one job at a time. */
#ifndef MD_BASE_POOL_H
#define MD_BASE_POOL_H

#include "base/arena.h"

enum { MD_MOST_THREADS = 1024 };

typedef struct md_pool md_pool;

/* `thread` is below md_pool_size, and no two calls of one job have it at once. */
typedef void (*md_pool_work)(void *context, size_t item, int thread);

/* How many processors this process may run on. */
int md_processor_count(void);

/* `size` counts the caller; 0 is md_processor_count(). The other threads start with the first job
 * of several items, sleep after a millisecond without one, and end with `arena`. */
MD_MUST_USE md_status md_pool_create(md_arena *arena, int size, md_pool **out_pool);
int md_pool_size(const md_pool *pool);

/* Calls `work` once for each item, and returns when all are done. Each thread starts on its own
 * run of neighbours, the same in every job, and then helps the others. The caller works too, and
 * never waits for a thread that has not begun. If the pool is busy, the caller does all alone. */
void md_pool_run(md_pool *pool, size_t item_count, md_pool_work work, void *context);

#endif
