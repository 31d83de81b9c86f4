/* Works on several models at once, each in a worker process. */
#ifndef MD_PIPELINE_MIGRATE_CREW_H
#define MD_PIPELINE_MIGRATE_CREW_H

#include "pipeline/migrate/work.h"

typedef struct md_crew md_crew;

/* Called once a job's record is on the disk. */
typedef md_status (*md_crew_callback)(void *context, md_arena *scratch, const md_job *job);

/* The crew ends with `arena`, and then kills any worker that is left. */
MD_MUST_USE md_status md_crew_create(md_arena *arena, const md_settings *settings,
                                     md_crew_callback done, void *context, md_crew **out_pool);
/* Waits for a free worker, and gives it a copy of the job. */
MD_MUST_USE md_status md_crew_start(md_crew *crew, const md_job *job);
MD_MUST_USE md_status md_crew_drain(md_crew *crew);

#endif
