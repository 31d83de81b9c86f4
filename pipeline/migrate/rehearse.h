/* A dry run: it reads each model, converts none, and leaves nothing on the disk. */
#ifndef MD_PIPELINE_MIGRATE_REHEARSE_H
#define MD_PIPELINE_MIGRATE_REHEARSE_H

#include "pipeline/migrate/find.h"
#include "pipeline/migrate/settings.h"

MD_MUST_USE md_status md_rehearse(md_arena *arena, const md_settings *settings, md_search *search);

#endif
