/* Works on several models at once, each in a process of its own. */
#ifndef MD_PIPELINE_MIGRATE_POOL_H
#define MD_PIPELINE_MIGRATE_POOL_H

#include "pipeline/migrate/work.h"

typedef struct md_pool md_pool;

/* Called once a job's record is on the disk. */
typedef md_status (*md_pool_callback)(void *context, md_arena *scratch, const md_job *job);

/* The pool ends with `arena`, and then kills any worker that is left. */
MD_MUST_USE md_status md_pool_create(md_arena *arena, const md_settings *settings,
                                     md_pool_callback done, void *context, md_pool **out_pool);
/* Waits for a free worker, and gives it a copy of the task. */
MD_MUST_USE md_status md_pool_start(md_pool *pool, const md_task *task);
MD_MUST_USE md_status md_pool_drain(md_pool *pool);

#endif
